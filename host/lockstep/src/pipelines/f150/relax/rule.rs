//! What each field of a record may differ by.

use lockstep_core::{Field, Layout};
use lockstep_diff::Within;
use lockstep_diff::relax::{Judgement, Leeway, Pairs, Record, RecordRule, Term};

use super::Allowed;

const NEAR: &str = "positions within tolerance";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Exact,
    /// An end mark or a count. It is checked on the stream as sent, and changes when records move.
    Implied,
    Masked,
    /// A length in mm.
    Position,
    /// A hit's φ, on which the tolerance is an arc at the hit's radius.
    Azimuth,
    /// An entry of an RDO list.
    Channel,
}

/// The rule for one kind of record.
pub struct Rule {
    terms: Vec<Term>,
    /// The role of each term.
    roles: Vec<Role>,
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

    /// For records of these fields, each with the position of the value that holds it.
    pub fn new(allowed: &Allowed, fields: impl Iterator<Item = (usize, Field<'static>)>) -> Self {
        let terms: Vec<_> = fields.map(|(value, field)| Term { value, field }).collect();
        let is_hit = terms.iter().any(|term| term.field.name == "rad");
        let role = |term: &Term| match term.field.name {
            "last" | "lastofslice" | "lastword" | "word_count" => Role::Implied,
            name if allowed.masks(name) => Role::Masked,
            name if name.starts_with("rdo_list") => Role::Channel,
            _ if allowed.tolerance == 0.0 => Role::Exact,
            "phi" if is_hit => Role::Azimuth,
            "rad" | "z" | "d0" | "z0" => Role::Position,
            name if name.contains("position") => Role::Position,
            _ => Role::Exact,
        };
        Self { roles: terms.iter().map(role).collect(), terms, tolerance: allowed.tolerance }
    }

    /// For one word that only restates how many records there are.
    pub fn implied(width: u32) -> Self {
        let terms = vec![Term { value: 0, field: Field::new("count", 0, width) }];
        Self { terms, roles: vec![Role::Implied], tolerance: 0.0 }
    }

    /// Pairs and compares records. One with no equal is held against those that share the first
    /// `context` values of its key.
    pub fn compare_in_any_order(
        &self,
        records: [&[Record]; 2],
        context: usize,
        judgement: &mut Judgement<'_>,
    ) {
        let pairs = Pairs::of_same(self, records).with_nearest(self, records, context);
        judgement.compare_pairs(self, &pairs, records);
    }

    fn with(&self, role: Role) -> impl Iterator<Item = &Term> {
        self.terms
            .iter()
            .zip(&self.roles)
            .filter(move |(_, own)| **own == role)
            .map(|(term, _)| term)
    }

    fn named(&self, name: &str) -> Option<&Term> {
        self.terms.iter().find(|term| term.field.name == name)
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

impl RecordRule for Rule {
    fn terms(&self) -> &[Term] {
        &self.terms
    }

    fn leeway(&self, term: usize, records @ [expected, actual]: [&[u64]; 2]) -> Option<Leeway> {
        match self.roles[term] {
            Role::Exact => None,
            Role::Implied => Some(Leeway::IMPLIED),
            Role::Masked => Some(Leeway::new(Within::Anything, "masked fields")),
            Role::Position => Some(Leeway::new(Within::Real(self.tolerance), NEAR)),
            Role::Azimuth => {
                let rad = self.named("rad")?;
                let radius = rad.field.real(rad.bits(expected))?;
                Some(Leeway::new(
                    Within::Angle(self.tolerance / radius),
                    "azimuths within tolerance",
                ))
            }
            Role::Channel => {
                let agree =
                    records.into_iter().all(|record| self.lists_part_of_its_cluster(record))
                        || self.channels(expected) == self.channels(actual);
                agree.then_some(Leeway::new(Within::Anything, "other channels in an RDO list"))
            }
        }
    }

    fn key(&self, record: &[u64]) -> Vec<u64> {
        let mut key = vec![0; record.len()];
        self.with(Role::Exact)
            .for_each(|term| key[term.value] |= term.bits(record) << term.field.lsb);
        if !self.lists_part_of_its_cluster(record) {
            key.extend(self.channels(record));
        }
        key
    }

    fn sweep(&self) -> Option<(Term, Within)> {
        let term = self.with(Role::Position).find(|term| term.field.name != "rad")?;
        Some((*term, Within::Real(self.tolerance)))
    }
}
