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
        let (first, second) = (line.z_at(self.radii[0]), line.z_at(self.radii[1]));
        self.between(first.min(second) - window, first.max(second) + window)
    }

    /// Every point to which the line from `inner` may have a slope in this range, and a few more.
    pub fn ahead(&self, inner: Point, [low, high]: [i64; 2]) -> &'a [Point] {
        let z = |slope: i64| {
            self.radii.map(|r| i64::from(inner.z) + ((i64::from(r - inner.r) * slope) >> 17))
        };
        let (under, over) = (z(low - 1), z(high + 1));
        self.between(under[0].min(under[1]), over[0].max(over[1]))
    }

    #[inline(always)]
    fn between(&self, low: i64, high: i64) -> &'a [Point] {
        let start =
            |bin: i64| self.starts[bin.clamp(0, self.starts.len() as i64 - 1) as usize] as usize;
        let bin = |z: i64| (z - self.lowest_z) >> self.bin_bits;
        self.binned.get(start(bin(low))..start(bin(high) + 1)).unwrap_or_default()
    }
}
