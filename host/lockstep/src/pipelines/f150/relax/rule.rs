//! When two records count as the same, field by field.

use std::f64::consts::TAU;

use lockstep_core::{Field, Layout};

use super::{Allowed, Tolerated};

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Exact,
    /// An end mark. It is checked on the stream as sent, and moves when records do.
    Mark,
    Masked,
    /// A length in mm.
    Position,
    /// A hit's φ, on which the tolerance is an arc at the hit's radius.
    Azimuth,
    /// An entry of an RDO list.
    Channel,
}

/// A field of a record, which is a list of words.
#[derive(Clone, Copy)]
struct Term {
    word: usize,
    field: Field<'static>,
    role: Role,
}

impl Term {
    fn bits(&self, record: &[u64]) -> u64 {
        record[self.word] >> self.field.lsb & self.field.mask()
    }

    fn real(&self, record: &[u64]) -> f64 {
        self.field.real(self.bits(record)).unwrap_or(0.0)
    }
}

/// The rule for one kind of record.
pub struct Rule {
    terms: Vec<Term>,
    tolerance: f64,
}

impl Rule {
    /// For records of these words.
    pub fn of_layouts(allowed: &Allowed, layouts: &[Layout<'static>]) -> Self {
        let fields = layouts.iter().enumerate();
        Self::new(
            allowed,
            fields.flat_map(|(word, layout)| layout.fields.iter().map(move |&field| (word, field))),
        )
    }

    pub fn new(allowed: &Allowed, fields: impl Iterator<Item = (usize, Field<'static>)>) -> Self {
        let fields: Vec<_> = fields.collect();
        let is_hit = fields.iter().any(|(_, field)| field.name == "rad");
        let role = |name: &str| match name {
            "last" | "lastofslice" | "lastword" => Role::Mark,
            _ if allowed.masks(name) => Role::Masked,
            _ if name.starts_with("rdo_list") => Role::Channel,
            _ if allowed.tolerance == 0.0 => Role::Exact,
            "phi" if is_hit => Role::Azimuth,
            "rad" | "z" | "d0" | "z0" => Role::Position,
            _ if name.contains("position") => Role::Position,
            _ => Role::Exact,
        };
        let terms =
            fields.iter().map(|&(word, field)| Term { word, field, role: role(field.name) });
        Self { terms: terms.collect(), tolerance: allowed.tolerance }
    }

    fn with(&self, role: Role) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(move |term| term.role == role)
    }

    fn named(&self, name: &str) -> Option<&Term> {
        self.terms.iter().find(|term| term.field.name == name)
    }

    /// What records must have in common to be the same.
    pub fn key(&self, record: &[u64]) -> Vec<u64> {
        let mut key = vec![0; record.len()];
        self.with(Role::Exact)
            .for_each(|term| key[term.word] |= term.bits(record) << term.field.lsb);
        if !self.lists_part_of_its_cluster(record) {
            key.extend(self.channels(record));
        }
        key
    }

    /// A coordinate in which records that are the same lie within [`Self::reach`] of each other.
    pub fn coordinate(&self, record: &[u64]) -> f64 {
        let term = self.with(Role::Position).find(|term| term.field.name != "rad");
        term.map_or(0.0, |term| term.real(record))
    }

    pub fn reach(&self) -> f64 {
        self.tolerance
    }

    /// Whether the positions of two records with one key agree.
    pub fn near(&self, expected: &[u64], actual: &[u64]) -> bool {
        let mut positions = self.with(Role::Position).chain(self.with(Role::Azimuth));
        positions.all(|term| self.allows(term, expected, actual))
    }

    /// The number of fields that differ by more than is allowed.
    pub fn distance(&self, expected: &[u64], actual: &[u64]) -> usize {
        self.terms.iter().filter(|term| !self.allows(term, expected, actual)).count()
    }

    /// The actual record, with the expected value in each field that is allowed to differ as it does.
    pub fn reconcile(
        &self,
        expected: &[u64],
        actual: &[u64],
        tolerated: &mut Tolerated,
    ) -> Vec<u64> {
        let mut record = actual.to_vec();
        for term in self.terms.iter().filter(|term| term.bits(expected) != term.bits(actual)) {
            if self.allows(term, expected, actual) {
                record[term.word] ^= (term.bits(expected) ^ term.bits(actual)) << term.field.lsb;
                match term.role {
                    Role::Masked => tolerated.add("masked fields", 1),
                    Role::Channel => tolerated.add("other channels in an RDO list", 1),
                    Role::Position | Role::Azimuth => {
                        tolerated.add("positions within tolerance", 1)
                    }
                    Role::Exact | Role::Mark => {}
                }
            }
        }
        record
    }

    fn allows(&self, term: &Term, expected: &[u64], actual: &[u64]) -> bool {
        let apart = || (term.real(expected) - term.real(actual)).abs();
        term.bits(expected) == term.bits(actual)
            || match term.role {
                Role::Exact => false,
                Role::Mark | Role::Masked => true,
                Role::Position => apart() <= self.tolerance,
                Role::Azimuth => {
                    let radius = self.named("rad").map_or(0.0, |rad| rad.real(expected));
                    apart().min((TAU - apart()).abs()) * radius <= self.tolerance
                }
                Role::Channel => {
                    [expected, actual]
                        .into_iter()
                        .all(|record| self.lists_part_of_its_cluster(record))
                        || self.channels(expected) == self.channels(actual)
                }
            }
    }

    fn channels(&self, record: &[u64]) -> Vec<u64> {
        let mut channels: Vec<_> = self.with(Role::Channel).map(|term| term.bits(record)).collect();
        channels.sort_unstable();
        channels
    }

    /// Whether the RDO list is full, and the cluster's extents leave room for more channels.
    fn lists_part_of_its_cluster(&self, record: &[u64]) -> bool {
        let extent = |name| self.named(name).map_or(1, |term| term.bits(record));
        let room = extent("channels_in_phi") * extent("channels_in_eta");
        room > self.with(Role::Channel).count() as u64
            && self.with(Role::Channel).all(|term| term.bits(record) != 0)
    }
}
