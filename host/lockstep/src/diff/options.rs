//! What a comparison of stored words is asked to do.

use std::path::PathBuf;
use std::sync::Arc;

use lockstep_diff::files::{ReadOptions, VectorFile};
use lockstep_diff::{Batch, Matching};

use crate::Monitor;

/// Compares words that exist already: two vector files, two vector sets, or two batches in memory.
#[derive(Clone)]
#[non_exhaustive]
pub struct Diff {
    /// The reference.
    pub expected: Side,
    /// What is checked against it.
    pub actual: Side,
    /// The words' layout, order and tolerance, the known failures, and how two files are aligned.
    pub matching: Matching,
    /// How to read a file that does not say.
    pub reading: ReadOptions,
    /// Reading options for the expected file alone, each as `KEY=VALUE` by its flag's name.
    pub reading_expected: Vec<String>,
    /// The same for the actual file.
    pub reading_actual: Vec<String>,
    /// The ports to compare. With none, all.
    pub ports: Vec<String>,
    /// The pipeline that gives the ports their meaning, where no manifest names it.
    pub pipeline: Option<String>,
    /// That pipeline's settings, each as `KEY=VALUE`.
    pub settings: Vec<String>,
    /// Whether two files are read once more, for the hashes in a report.
    pub hashes_files: bool,
    /// What hears of the progress.
    pub monitor: Monitor,
}

/// One side of a [`Diff`].
#[derive(Clone)]
#[non_exhaustive]
pub enum Side {
    /// A vector file, or the folder of a vector set.
    Path(PathBuf),
    /// Events in memory, by port.
    Words(Batch),
    /// A file that has been read, or words that stand for one. It is compared as files are.
    File(Arc<VectorFile>),
}

impl Diff {
    /// A comparison by the strictest rules.
    pub fn new(expected: Side, actual: Side) -> Self {
        let (matching, reading, ports, pipeline, settings, monitor) = Default::default();
        Self {
            expected,
            actual,
            matching,
            reading,
            reading_expected: Vec::new(),
            reading_actual: Vec::new(),
            ports,
            pipeline,
            settings,
            hashes_files: true,
            monitor,
        }
    }
}
