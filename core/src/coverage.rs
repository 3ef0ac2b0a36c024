//! Which of a model's named cases an event reached.

use core::ops::{BitOr, BitOrAssign};

/// A set of cases, each known by its position in its model's list of names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Coverage(u128);

impl Coverage {
    /// The most cases that a model can name.
    pub const CAPACITY: usize = u128::BITS as usize;
    /// No case.
    pub const NONE: Self = Self(0);

    /// Adds a case. Positions from [`Self::CAPACITY`] up are ignored.
    #[inline(always)]
    pub fn reach(&mut self, case: impl Into<usize>) {
        self.reach_if(true, case);
    }

    /// Adds a case if `condition` holds.
    #[inline(always)]
    pub fn reach_if(&mut self, condition: bool, case: impl Into<usize>) {
        let position = case.into();
        if position < Self::CAPACITY {
            self.0 |= u128::from(condition) << position;
        }
    }

    /// Whether the case is in the set.
    pub fn has(self, case: impl Into<usize>) -> bool {
        let position = case.into();
        position < Self::CAPACITY && self.0 >> position & 1 == 1
    }
}

impl BitOr for Coverage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Coverage {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_join_and_ignore_cases_past_their_capacity() {
        let (mut low, mut high) = (Coverage::NONE, Coverage::NONE);
        low.reach(0usize);
        low.reach_if(false, 1usize);
        high.reach(0usize);
        high.reach(127usize);
        high.reach(128usize);
        low |= high;
        assert_eq!((0..200usize).filter(|&case| low.has(case)).collect::<Vec<_>>(), [0, 127]);
    }
}
