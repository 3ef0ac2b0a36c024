//! Pairs expected records with actual ones.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};

use super::Tolerated;
use super::rule::Rule;

/// How many unpaired records are looked at for the one that is most alike.
const RIVALS: usize = 32;

/// For each expected record, the actual one that stands for it.
pub struct Pairing {
    pub partners: Vec<Option<usize>>,
    owners: Vec<Option<usize>>,
}

impl Pairing {
    /// The most pairs that can be made of each expected record and those of its `candidates` that `fit`.
    /// Taking the first free candidate would not do: within a tolerance it may be another's only one.
    pub fn largest<I: Iterator<Item = usize>>(
        counts: [usize; 2],
        candidates: impl Fn(usize) -> I,
        fit: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut pairing = Self { partners: vec![None; counts[0]], owners: vec![None; counts[1]] };
        // What a failed search went through cannot help a later one, so it stays marked.
        let mut reached_from = HashMap::new();
        for expected in 0..counts[0] {
            let (mut queue, mut visited, mut free) = (VecDeque::from([expected]), Vec::new(), None);
            while let (None, Some(seeker)) = (free, queue.pop_front()) {
                let is_free =
                    |&actual: &usize| pairing.owners[actual].is_none() && fit(seeker, actual);
                free = candidates(seeker).find(is_free).map(|actual| (seeker, actual));
                for actual in candidates(seeker).take_while(|_| free.is_none()) {
                    if let Entry::Vacant(entry) = reached_from.entry(actual)
                        && fit(seeker, actual)
                    {
                        entry.insert(seeker);
                        visited.push(actual);
                        queue.extend(pairing.owners[actual]);
                    }
                }
            }
            let succeeded = free.is_some();
            while let Some((seeker, actual)) = free {
                free = pairing.partners[seeker].map(|given_up| (reached_from[&given_up], given_up));
                pairing.join(seeker, actual);
            }
            for actual in visited.iter().filter(|_| succeeded) {
                reached_from.remove(actual);
            }
        }
        pairing
    }

    /// Pairs the records that are the same under a rule.
    pub fn same(rule: &Rule, [expected, actual]: [&[Vec<u64>]; 2]) -> Self {
        let mut by_key: HashMap<_, Vec<(f64, usize)>> = HashMap::new();
        for (index, record) in actual.iter().enumerate() {
            by_key.entry(rule.key(record)).or_default().push((rule.coordinate(record), index));
        }
        by_key.values_mut().for_each(|alike| alike.sort_by(|a, b| a.0.total_cmp(&b.0)));
        let windows: Vec<&[(f64, usize)]> = expected
            .iter()
            .map(|record| {
                let alike = by_key.get(&rule.key(record)).map_or(&[][..], Vec::as_slice);
                let start =
                    alike.partition_point(|other| other.0 < rule.coordinate(record) - rule.reach());
                let length = alike[start..]
                    .partition_point(|other| other.0 <= rule.coordinate(record) + rule.reach());
                &alike[start..start + length]
            })
            .collect();
        Self::largest(
            [expected.len(), actual.len()],
            |seeker| windows[seeker].iter().map(|&(_, index)| index),
            |seeker, index| rule.near(&expected[seeker], &actual[index]),
        )
    }

    /// Pairs what is left where the first `context` words agree, so that a wrong record is reported by
    /// its fields and not as one missing and one extra.
    pub fn with_nearest(
        mut self,
        rule: &Rule,
        [expected, actual]: [&[Vec<u64>]; 2],
        context: usize,
    ) -> Self {
        let context = |record: &[u64]| rule.key(record)[..context].to_vec();
        let mut left: HashMap<_, VecDeque<usize>> = HashMap::new();
        self.extra()
            .for_each(|index| left.entry(context(&actual[index])).or_default().push_back(index));
        for (seeker, record) in expected.iter().enumerate() {
            if self.partners[seeker].is_some() {
                continue;
            }
            let Some(rivals) = left.get_mut(&context(record)) else { continue };
            let nearest = (0..rivals.len().min(RIVALS))
                .min_by_key(|&at| rule.distance(record, &actual[rivals[at]]));
            if let Some(index) = nearest.and_then(|at| rivals.remove(at)) {
                self.join(seeker, index);
            }
        }
        self
    }

    /// For each expected record its partner without the allowed differences, and then the extra records.
    pub fn reconcile(
        &self,
        rule: &Rule,
        [expected, actual]: [&[Vec<u64>]; 2],
        tolerated: &mut Tolerated,
    ) -> (Vec<Option<Vec<u64>>>, Vec<Vec<u64>>) {
        self.note_order(tolerated);
        let partners = expected.iter().zip(&self.partners);
        let paired = partners
            .map(|(record, partner)| Some(rule.reconcile(record, &actual[(*partner)?], tolerated)));
        (paired.collect(), self.extra().map(|index| actual[index].clone()).collect())
    }

    /// The actual records that stand for none.
    pub fn extra(&self) -> impl Iterator<Item = usize> {
        (0..self.owners.len()).filter(|&index| self.owners[index].is_none())
    }

    pub fn note_order(&self, tolerated: &mut Tolerated) {
        let partners = self.partners.iter().flatten();
        tolerated.add(
            "records out of order",
            partners.clone().zip(partners.skip(1)).filter(|(a, b)| a > b).count(),
        );
    }

    fn join(&mut self, expected: usize, actual: usize) {
        (self.partners[expected], self.owners[actual]) = (Some(actual), Some(expected));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partners(candidates: &[&[usize]]) -> Vec<Option<usize>> {
        Pairing::largest(
            [candidates.len(), 4],
            |seeker| candidates[seeker].iter().copied(),
            |_, _| true,
        )
        .partners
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
