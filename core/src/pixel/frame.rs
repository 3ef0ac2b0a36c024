//! From a ROC's rows and columns to its module's x and y, and back.
//!
//! A module is two lines of eight ROCs. ROCs 0 to 7 run one way along y, and 8 to 15 come back on
//! the other side, turned by half a circle.

const ROCS_IN_LINE: u32 = 8;

/// A pixel in its ROC's frame. It may lie off the ROC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pixel {
    /// The row.
    pub row: u32,
    /// The column.
    pub col: u32,
}

impl Pixel {
    /// The rows of a ROC.
    pub const ROWS: u32 = 80;
    /// The columns of a ROC.
    pub const COLS: u32 = 52;

    /// Whether it lies on the ROC.
    #[inline(always)]
    pub const fn is_valid(self) -> bool {
        (self.row < Self::ROWS) & (self.col < Self::COLS)
    }
}

/// A pixel in its module's frame. It may lie off the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Position {
    /// Across the module.
    pub x: u32,
    /// Along the module.
    pub y: u32,
}

impl Position {
    /// The far corner of a module.
    pub const MAX: Self = Self { x: 2 * Pixel::ROWS - 1, y: ROCS_IN_LINE * Pixel::COLS - 1 };
}

/// Which way round a module is mounted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Orientation {
    /// ROC 0 is at low x and high y.
    A,
    /// ROC 0 is at high x and low y.
    B,
}

impl Orientation {
    /// Where a pixel of ROC `roc_in_det` lies on the module. As upstream, nothing is checked and
    /// the arithmetic wraps.
    #[inline(always)]
    pub fn position(self, roc_in_det: u32, pixel: Pixel) -> Position {
        let second_line = roc_in_det >= ROCS_IN_LINE;
        let in_line = if second_line { roc_in_det - ROCS_IN_LINE } else { roc_in_det };
        let along = in_line.wrapping_mul(Pixel::COLS).wrapping_add(pixel.col);
        if second_line == (self == Self::A) {
            Position { x: Position::MAX.x.wrapping_sub(pixel.row), y: along }
        } else {
            Position { x: pixel.row, y: Position::MAX.y.wrapping_sub(along) }
        }
    }

    /// The ROC and pixel at a position, if that is on the module.
    pub fn pixel(self, position: Position) -> Option<(u32, Pixel)> {
        let from_far_x = Position::MAX.x.checked_sub(position.x)?;
        let from_far_y = Position::MAX.y.checked_sub(position.y)?;
        let high_x = position.x >= Pixel::ROWS;
        let (row, along) = if high_x { (from_far_x, position.y) } else { (position.x, from_far_y) };
        let line_start = if high_x == (self == Self::A) { ROCS_IN_LINE } else { 0 };
        Some((line_start + along / Pixel::COLS, Pixel { row, col: along % Pixel::COLS }))
    }
}

#[cfg(test)]
mod tests {
    use super::Orientation::{A, B};
    use super::*;

    #[test]
    fn each_line_of_each_orientation_has_its_own_corner() {
        let pixel = Pixel { row: 2, col: 5 };
        for (orientation, roc, x, y) in
            [(A, 1, 2, 358), (A, 9, 157, 57), (B, 1, 157, 57), (B, 9, 2, 358)]
        {
            assert_eq!(orientation.position(roc, pixel), Position { x, y });
        }
    }

    #[test]
    fn every_position_on_a_module_has_its_own_pixel() {
        for orientation in [A, B] {
            for position in (0..160).flat_map(|x| (0..416).map(move |y| Position { x, y })) {
                let (roc, pixel) = orientation.pixel(position).unwrap();
                assert!(roc < 16 && pixel.is_valid());
                assert_eq!(orientation.position(roc, pixel), position);
            }
            assert_eq!(orientation.pixel(Position { x: 160, y: 0 }), None);
            assert_eq!(orientation.pixel(Position { x: 0, y: 416 }), None);
        }
    }
}
