//! Findings that are alike, and known failures as a tally counts them.

use serde::{Deserialize, Serialize};

use crate::values::Values;
use crate::{Finding, Kind};

/// The findings of one kind in one field of one port. A word with two wrong fields is in two groups.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group {
    /// The port or link.
    pub port: String,
    /// The field of a wrong value, as `LAYOUT.FIELD` in a port of records. Other kinds have none, and
    /// nor have bits that are in no field.
    pub field: Option<String>,
    /// What is wrong.
    pub kind: Kind,
    /// The number of findings.
    pub count: u64,
    /// The earliest [`Self::MAX_FINDINGS`] of them.
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub(crate) seen: Seen,
}

/// What the findings of a group held, from which its entry for a file of known failures is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Seen {
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub event: Values,
    /// Gathered only for findings that have no value to go by.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub index: Values,
    /// The raw integers of the field, or else of the whole word.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub expected: Values,
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub actual: Values,
    /// The range of actual less expected.
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub offset: Values,
}

impl Group {
    /// The most findings that a group keeps.
    pub const MAX_FINDINGS: usize = 3;

    /// The port, field and kind. Failures with equal keys are alike.
    pub fn key(&self) -> (&str, Option<&str>, Kind) {
        (&self.port, self.field.as_deref(), self.kind)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.count += other.count;
        keep_earliest(&mut self.findings, other.findings, Self::MAX_FINDINGS, |one| one.event);
        let (seen, more) = (&mut self.seen, other.seen);
        seen.event.merge(&more.event);
        seen.index.merge(&more.index);
        seen.expected.merge(&more.expected);
        seen.actual.merge(&more.actual);
        seen.offset.merge(&more.offset);
        seen.offset = seen.offset.bounds().map(Values::from).unwrap_or_default();
    }
}

/// An entry of a file of known failures, and how often it fired.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KnownFailure {
    /// The line at which the entry begins.
    pub line: u64,
    /// The port or link.
    pub port: String,
    /// The field, as in a [`Group`].
    pub field: Option<String>,
    /// What is wrong.
    pub kind: Kind,
    /// Why the failure is accepted.
    pub reason: String,
    /// The last day on which it is accepted, as `2027-03-31`.
    pub expires: Option<String>,
    /// Whether that day has passed. What the entry names is then among the findings.
    pub expired: bool,
    /// Whether it has a condition on the expected word, the offset or an input.
    #[serde(default)]
    pub(crate) asks_for_values: bool,
    /// The failures that the entry names.
    pub count: u64,
    /// The earliest of them.
    pub first_finding: Option<Finding>,
}

impl KnownFailure {
    /// What tells entries apart, which may share a line.
    pub(crate) fn key(&self) -> (u64, &str, Option<&str>, Kind, &str) {
        (self.line, &self.port, self.field.as_deref(), self.kind, &self.reason)
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.expired |= other.expired;
        self.first_finding = earlier(self.first_finding.take(), other.first_finding);
    }
}

/// What a field is called. In a port of records, its layout's name stands before its own.
pub(crate) fn field_name(layout: Option<&str>, field: &str) -> String {
    layout.map_or(field.to_owned(), |layout| format!("{layout}.{field}"))
}

pub(crate) fn earlier(one: Option<Finding>, other: Option<Finding>) -> Option<Finding> {
    one.into_iter().chain(other).min_by_key(|finding| finding.event)
}

/// Both lists ascend by event, and the sort is stable, so the order within an event is kept.
pub(crate) fn keep_earliest<T>(
    kept: &mut Vec<T>,
    more: Vec<T>,
    limit: usize,
    event: fn(&T) -> u64,
) {
    if !more.is_empty() {
        kept.extend(more);
        kept.sort_by_key(event);
        kept.truncate(limit);
    }
}
