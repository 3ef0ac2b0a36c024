//! The `[rtl]` table of a pipeline file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;

/// Where a design's RTL is, and what its ports do not tell.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// Verilog files or their folders, an HLS solution or component folder, an IP zip or an `.xo`.
    pub paths: Vec<PathBuf>,
    /// The top module, where neither the metadata nor the call names it.
    pub top: Option<String>,
    /// More folders for `` `include``.
    pub include: Vec<PathBuf>,
    /// The folder that relative paths start from.
    #[serde(skip)]
    pub base: PathBuf,
    /// The C++ that the RTL was made from. Its pragmas say how arrays are split.
    #[serde(skip)]
    pub cxx: Vec<PathBuf>,
    /// Whether the summary lists the lines that were never reached.
    pub coverage: bool,

    pub(super) defines: Vec<String>,
    pub(super) parameters: BTreeMap<String, Parameter>,
    pub(super) clock: Vec<String>,
    pub(super) reset: Vec<String>,
    pub(super) reset_n: Vec<String>,
    /// For an argument, the name that its ports go by.
    pub(super) rename: BTreeMap<String, String>,
    pub(super) tie: BTreeMap<String, u64>,
    pub(super) ignore: Vec<String>,
    pub(super) registers: BTreeMap<String, u64>,
    pub(super) partition: BTreeMap<String, Splits>,
    pub(super) reshape: BTreeMap<String, Splits>,
    pub(super) read_latency: BTreeMap<String, u8>,
    pub(super) latency: Option<u32>,
    pub(super) interval: Option<u32>,
    pub(super) max_cycles: Option<u64>,
    pub(super) overlap: Option<bool>,
    pub(super) flush: bool,
    pub(super) waveform_depth: Option<u8>,
}

/// The value of a top module's parameter.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a number or a string")]
pub(super) enum Parameter {
    Number(i64),
    Text(String),
}

/// How the dimensions of an array are spread over banks, or over the lanes of a word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Splits(pub Vec<Split>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Split {
    /// From 1, outermost first. Zero stands for all.
    pub dim: usize,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Complete,
    Cyclic,
    Block,
}

impl Style {
    const NAMES: [(&str, Self); 3] =
        [("complete", Self::Complete), ("cyclic", Self::Cyclic), ("block", Self::Block)];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|&(_, style)| style)
    }
}

impl TryFrom<String> for Splits {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let split = |part: &str| {
            let (style, dim) = part.split_once("dim=").unwrap_or((part, "1"));
            Some(Split { style: Style::named(style.trim())?, dim: dim.trim().parse().ok()? })
        };
        let splits = text.split(',').map(split).collect::<Option<_>>();
        splits.map(Self).ok_or_else(|| {
            format!("`{text}` is not cyclic, block or complete, with or without a dim=N after it")
        })
    }
}

impl fmt::Display for Splits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self
            .0
            .iter()
            .map(|split| format!("{} dim={}", Style::NAMES[split.style as usize].0, split.dim));
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

impl fmt::Display for Parameter {
    /// As Verilog: a string that starts with a digit is a literal such as `8'hff`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) if text.starts_with(|first: char| first.is_ascii_digit()) => {
                f.write_str(text)
            }
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}
