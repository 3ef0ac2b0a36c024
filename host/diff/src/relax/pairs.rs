//! Pairs expected with actual words or records, where their order does not matter.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::iter;
use std::ops::Range;

use super::record::{Record, RecordRule};
use crate::tolerance::rank;

/// How many unpaired records are looked at for the one that is most alike.
const RIVALS: usize = 32;

/// For each expected item, the actual one that stands for it.
#[derive(Clone, Debug)]
pub struct Pairs {
    partners: Vec<Option<usize>>,
    owners: Vec<Option<usize>>,
}

/// An item in the order of the search: those that may be the same have one key and lie close along it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ranked<K> {
    pub key: K,
    pub along: i128,
    pub index: usize,
}

impl Pairs {
    /// No pairs yet, among this many expected and actual items.
    pub(crate) fn none([expected, actual]: [usize; 2]) -> Self {
        Self { partners: vec![None; expected], owners: vec![None; actual] }
    }

    /// The most pairs that can be made of each expected item and those of its `rivals` that `fit`.
    pub fn largest<I: Iterator<Item = usize>>(
        counts: [usize; 2],
        rivals: impl Fn(usize) -> I,
        fit: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut pairs = Self::none(counts);
        pairs.enlarge(|seeker| rivals(seeker).map(|index| index..index + 1), fit);
        pairs
    }

    /// The most pairs of records that are the same under a rule.
    pub fn of_same(rule: &impl RecordRule, records: [&[Record]; 2]) -> Self {
        let ([expected, actual], sweep) = (records, rule.sweep());
        let sorted = records.map(|records| {
            let ranked = records.iter().map(Record::values).enumerate().map(|(index, values)| {
                let along = sweep.map_or(0, |(term, _)| rank(&term.field, term.bits(values)));
                Ranked { key: rule.key(values), along, index }
            });
            let mut ranked: Vec<_> = ranked.collect();
            ranked.sort_unstable();
            ranked
        });
        let is_near = |left: usize, right: usize| {
            sweep.is_none_or(|(term, within)| {
                let [left, right] = [&expected[left], &actual[right]].map(Record::values);
                within.allows(&term.field, term.bits(left), term.bits(right))
            })
        };
        Self::of_sorted(
            records.map(<[_]>::len),
            &sorted,
            Some(|seeker: &Ranked<_>| seeker.window(&sorted[1], is_near)),
            |left, right| rule.distance([&expected[left], &actual[right]]) == 0,
        )
    }

    /// The most pairs that `fit`. An expected item's partner lies in its `window` of the actual ones.
    /// Where only equal items fit, one pass finds them all, and no window is needed.
    pub(crate) fn of_sorted<K: Ord>(
        counts: [usize; 2],
        [expected, actual]: &[Vec<Ranked<K>>; 2],
        window: Option<impl Fn(&Ranked<K>) -> Range<usize>>,
        fit: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut by_rank = Self::none([expected.len(), actual.len()]);
        let (mut left, mut right) = (0, 0);
        while let (Some(one), Some(other)) = (expected.get(left), actual.get(right)) {
            if one.key == other.key && fit(one.index, other.index) {
                by_rank.join(left, right);
                (left, right) = (left + 1, right + 1);
            } else if (&one.key, one.along) <= (&other.key, other.along) {
                left += 1;
            } else {
                right += 1;
            }
        }
        if let Some(window) = window {
            by_rank.enlarge(
                |left| iter::once(window(&expected[left])),
                |left, right| fit(expected[left].index, actual[right].index),
            );
        }
        let mut pairs = Self::none(counts);
        by_rank
            .iter()
            .for_each(|[left, right]| pairs.join(expected[left].index, actual[right].index));
        pairs
    }

    /// Makes as many more pairs as possible. To take the first free rival would not do: within a
    /// tolerance it may be another's only one. So earlier pairs give way, along an augmenting path.
    fn enlarge<I: Iterator<Item = Range<usize>>>(
        &mut self,
        rivals: impl Fn(usize) -> I,
        fit: impl Fn(usize, usize) -> bool,
    ) {
        let mut free: BTreeSet<_> = self.extra().collect();
        if free.is_empty() {
            return;
        }
        // What a failed search went through cannot help a later one, so it stays out of this set.
        let mut unvisited: BTreeSet<_> = self.iter().map(|[_, actual]| actual).collect();
        let mut reached_from = vec![0; self.owners.len()];
        let (mut queue, mut visited) = (VecDeque::new(), Vec::new());
        for start in self.missing().collect::<Vec<_>>() {
            let mut found = None;
            queue.clear();
            queue.push_back(start);
            visited.clear();
            while let (None, Some(seeker)) = (found, queue.pop_front()) {
                let fits = |actual: &usize| fit(seeker, *actual);
                let mut candidates = rivals(seeker).flat_map(|range| free.range(range)).copied();
                found = candidates.find(fits).map(|actual| (seeker, actual));
                for range in rivals(seeker).take_while(|_| found.is_none()) {
                    for actual in unvisited.extract_if(range, fits) {
                        reached_from[actual] = seeker;
                        visited.push(actual);
                        queue.extend(self.owners[actual]);
                    }
                }
            }
            if let Some((_, actual)) = found {
                free.remove(&actual);
                unvisited.extend(visited.iter().copied().chain([actual]));
            }
            while let Some((seeker, actual)) = found {
                found = self.partners[seeker].map(|given_up| (reached_from[given_up], given_up));
                self.join(seeker, actual);
            }
        }
    }

    /// Pairs the records that are left, where the first `context` values of their keys agree. A wrong
    /// record is then reported by its fields, and not as one missing and one extra.
    #[must_use]
    pub fn with_nearest(
        mut self,
        rule: &impl RecordRule,
        [expected, actual]: [&[Record]; 2],
        context: usize,
    ) -> Self {
        let mut groups: BTreeMap<Vec<u64>, [Vec<usize>; 2]> = BTreeMap::new();
        let missing = self.missing().map(|index| (0, index, &expected[index]));
        for (side, index, record) in missing.chain(self.extra().map(|at| (1, at, &actual[at]))) {
            let mut key = rule.key(record.values());
            key.truncate(context);
            groups.entry(key).or_default()[side].push(index);
        }
        for [missing, extra] in groups.values() {
            let distance =
                |left: usize, right: usize| rule.distance([&expected[left], &actual[right]]);
            self.join_nearest([missing, extra], RIVALS, distance);
        }
        self
    }

    /// Pairs unpaired items, the most alike first. Each is held against at most `rivals` others, so
    /// long lists should be in an order that brings partners near each other.
    pub(crate) fn join_nearest(
        &mut self,
        [missing, extra]: [&[usize]; 2],
        rivals: usize,
        mut distance: impl FnMut(usize, usize) -> usize,
    ) {
        if missing.len().max(extra.len()) <= rivals {
            let all =
                missing.iter().flat_map(|&left| extra.iter().map(move |&right| (left, right)));
            let mut all: Vec<_> =
                all.map(|(left, right)| (distance(left, right), left, right)).collect();
            all.sort_unstable();
            for (_, left, right) in all {
                if self.partners[left].or(self.owners[right]).is_none() {
                    self.join(left, right);
                }
            }
            return;
        }
        let mut extra: VecDeque<_> = extra.iter().copied().collect();
        for &left in missing {
            let nearest = (0..extra.len().min(rivals)).min_by_key(|&at| distance(left, extra[at]));
            let Some(right) = nearest.and_then(|at| extra.remove(at)) else { break };
            self.join(left, right);
        }
    }

    /// The actual item that stands for an expected one.
    pub fn partner(&self, expected: usize) -> Option<usize> {
        self.partners[expected]
    }

    /// The expected and the actual item of each pair, in the expected order.
    pub fn iter(&self) -> impl Iterator<Item = [usize; 2]> + Clone {
        (0..).zip(&self.partners).filter_map(|(expected, actual)| Some([expected, (*actual)?]))
    }

    /// The expected items that have no partner.
    pub fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.partners.len()).filter(|&index| self.partners[index].is_none())
    }

    /// The actual items that stand for none.
    pub fn extra(&self) -> impl Iterator<Item = usize> {
        (0..self.owners.len()).filter(|&index| self.is_extra(index))
    }

    pub(crate) fn is_extra(&self, actual: usize) -> bool {
        self.owners[actual].is_none()
    }

    pub(crate) fn join(&mut self, expected: usize, actual: usize) {
        (self.partners[expected], self.owners[actual]) = (Some(actual), Some(expected));
    }
}

impl<K: Ord> Ranked<K> {
    /// Those of the sorted actual items that have this one's key, and are near it along the sweep.
    pub fn window(&self, actual: &[Self], is_near: impl Fn(usize, usize) -> bool) -> Range<usize> {
        let is_inside = |other: &Self| other.key == self.key && is_near(self.index, other.index);
        let is_below = |other: &Self| (&other.key, other.along) < (&self.key, self.along);
        let start = actual.partition_point(|other| is_below(other) && !is_inside(other));
        start..start + actual[start..].partition_point(is_inside)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partners(rivals: &[&[usize]]) -> Vec<Option<usize>> {
        let of = |seeker: usize| rivals[seeker].iter().copied();
        Pairs::largest([rivals.len(), 4], of, |_, _| true).partners
    }

    #[test]
    fn earlier_pairs_give_way_to_a_record_with_no_other_choice() {
        assert_eq!(partners(&[&[0, 1], &[1, 2], &[0]]), [Some(1), Some(2), Some(0)]);
    }

    #[test]
    fn one_actual_record_never_stands_for_two() {
        assert_eq!(partners(&[&[0], &[0], &[0, 3], &[]]), [Some(0), None, Some(3), None]);
    }
}
