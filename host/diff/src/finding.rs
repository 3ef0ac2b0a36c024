//! One thing that is wrong in a target's output.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Number;

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A word has the wrong value.
    Value,
    /// A word is absent, or was never written.
    Missing,
    /// A word should not be there.
    Extra,
    /// A word has unknown (X, Z or U) bits.
    Unknown,
    /// The words break their grammar, or their count is wrong.
    Framing,
    /// The target did not finish.
    Timeout,
    /// The design aborted or was killed, or a sanitizer stopped it.
    Crash,
    /// The design broke a rule of its bus or handshake.
    Protocol,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One field of a wrong word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldDifference {
    /// The field's name; where there is no field, the bits, as in `bits 7:4`.
    pub name: String,
    /// The raw integer expected; `None` if that side has no word, or the field has unknown bits.
    pub expected: Option<Number>,
    /// The raw integer found, likewise.
    pub actual: Option<Number>,
    /// Whether the field is a float, whose raw integers are its bits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub float: bool,
    /// The real value expected of a float or a scaled field. It is text, as JSON has no NaN.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_real: Option<String>,
    /// The real value found, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual_real: Option<String>,
    /// The real value found less the one expected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub difference: Option<String>,
    /// How many floats apart the two are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ulps: Option<u64>,
}

/// Where a word stands in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The file.
    pub file: String,
    /// The line, from 1, if the file is text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The number of the link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<u32>,
    /// The frame, clock or sample number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<u64>,
    /// The bin of a binned memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bin: Option<u64>,
    /// The address in a memory or bin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<u64>,
    /// The simulation time in picoseconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_ps: Option<u64>,
}

/// One thing that is wrong: mostly one word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub kind: Kind,
    /// The event's index in the whole run.
    pub event: u64,
    /// The port or link.
    pub port: String,
    /// The word's index in its event: among the expected words, or for an extra one the actual.
    pub index: u64,
    /// The fields that differ; of a missing or extra word, all of them.
    pub fields: Vec<FieldDifference>,
    /// The expected word in hex, with `x` for a digit that has unknown bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The actual word, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The word's index among the actual words, where that is not `index`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual_index: Option<u64>,
    /// What the words alone do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The record and layout that the word belongs to, in a port with a grammar.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    /// The input that the word came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// The stage that wrote the word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<String>,
    /// The earlier stage at fault, if this word's stage had wrong inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consequence_of: Option<String>,
    /// Where the expected word stands in its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_at: Option<Location>,
    /// Where the actual word stands in its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actual_at: Option<Location>,
    /// The clock cycle in which a simulated design gave the word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycle: Option<u64>,
}

impl Finding {
    pub(crate) fn new(kind: Kind, event: u64, port: &str, index: u64) -> Self {
        Self {
            kind,
            event,
            port: port.to_owned(),
            index,
            fields: Vec::new(),
            expected: None,
            actual: None,
            actual_index: None,
            message: None,
            record: None,
            origin: None,
            stage: None,
            consequence_of: None,
            expected_at: None,
            actual_at: None,
            cycle: None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        self.link.map_or(Ok(()), |link| write!(f, ", link {link}"))?;
        self.frame.map_or(Ok(()), |frame| write!(f, ", frame {frame}"))?;
        self.bin.map_or(Ok(()), |bin| write!(f, ", bin {bin}"))?;
        self.address.map_or(Ok(()), |address| write!(f, ", address {address:#x}"))?;
        self.time_ps.map_or(Ok(()), |time| write!(f, ", {} ns", time as f64 / 1000.0))
    }
}
