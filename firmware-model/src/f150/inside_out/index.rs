//! The hits of one layer, binned in z, so that a search looks at few of them.

use super::fit::{Line, Point};

/// Bins for each hit.
pub const FINENESS: usize = 4;

pub struct Layer<'a> {
    /// In stream order.
    pub points: &'a [Point],
    binned: &'a [Point],
    /// Where each bin starts in `binned`, and where the last ends.
    starts: &'a [u32],
    radii: [i32; 2],
    lowest_z: i64,
    bin_bits: u32,
}

impl<'a> Layer<'a> {
    /// The length of `starts` for this many points.
    pub const fn bounds(points: usize) -> usize {
        FINENESS * points + 1
    }

    pub fn new(points: &'a [Point], binned: &'a mut [Point], starts: &'a mut [u32]) -> Self {
        let range = |of: fn(&Point) -> i32| {
            [points.iter().map(of).min(), points.iter().map(of).max()]
                .map(Option::unwrap_or_default)
        };
        let [low, high] = range(|point| point.z);
        let width =
            ((high - low) as usize / (FINENESS * points.len()).max(1) + 1).next_power_of_two();
        let bin = |point: &Point| (point.z - low) as usize / width;

        starts.fill(0);
        points.iter().for_each(|point| starts[bin(point)] += 1);
        for bin in 1..starts.len() {
            starts[bin] += starts[bin - 1];
        }
        for point in points {
            starts[bin(point)] -= 1;
            binned[starts[bin(point)] as usize] = *point;
        }
        let radii = range(|point| point.r);
        Self { points, binned, starts, radii, lowest_z: low.into(), bin_bits: width.ilog2() }
    }

    /// Every point within `window` of the line in z, and a few more, in no order.
    #[inline(always)]
    pub fn near(&self, line: &Line, window: i64) -> &'a [Point] {
        let [first, second] = self.radii.map(|r| line.z_at(r) - self.lowest_z);
        let start =
            |bin: i64| self.starts[bin.clamp(0, self.starts.len() as i64 - 1) as usize] as usize;
        let low = (first.min(second) - window) >> self.bin_bits;
        let high = (first.max(second) + window) >> self.bin_bits;
        &self.binned[start(low)..start(high + 1)]
    }
}
