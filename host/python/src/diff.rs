//! Comparisons of words that exist already.

use std::path::PathBuf;
use std::sync::Arc;

use lockstep::{Diff, Side};
use lockstep_diff::{Matching, Order};
use pyo3::prelude::*;

use crate::calls::{long, raise};
use crate::files::{File, read_known, read_options};
use crate::layout::Layout;
use crate::report::Report;
use crate::words::{GivenEvent, batch};

#[derive(FromPyObject)]
pub enum GivenSide<'py> {
    File(Bound<'py, File>),
    Path(PathBuf),
    Events(Vec<GivenEvent>),
}

/// The rules of comparison, by the names of their flags.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Rules {
    ports: Vec<String>,
    pipeline: Option<String>,
    settings: Vec<String>,
    known: Option<PathBuf>,
    tolerance: Option<f64>,
    latency: Option<u64>,
    any_order: bool,
    by_index: bool,
    allow_truncation: bool,
    ignore_trailing_zeros: bool,
    ignore_boundaries: bool,
    ignore_flags: bool,
    ignore_addresses: bool,
    ignore_padding: bool,
    allow_skew: bool,
    links_by_position: bool,
}

#[pyfunction]
pub fn diff(
    py: Python<'_>,
    sides: [GivenSide<'_>; 2],
    layout: Option<&Layout>,
    rules: Rules,
    reading: Vec<(String, String)>,
) -> PyResult<Report> {
    let [expected, actual] = sides.map(|side| match side {
        GivenSide::File(file) => Ok(Side::File(Arc::clone(&file.get().0))),
        GivenSide::Path(path) => Ok(Side::Path(path)),
        GivenSide::Events(events) => batch(py, &events).map(Side::Words),
    });
    let mut diff = Diff::new(expected?, actual?);
    (diff.reading, diff.matching) = (read_options(&reading)?, rules.matching()?);
    diff.matching.layout = layout.map(|layout| layout.0.clone());
    (diff.ports, diff.pipeline, diff.settings) = (rules.ports, rules.pipeline, rules.settings);
    long(py, &diff.monitor.clone(), move || Report::of(&diff.run()?))
}

impl Rules {
    fn matching(&self) -> PyResult<Matching> {
        let mut matching = Matching::default();
        matching.order = match (self.any_order, self.by_index) {
            (true, true) => return Err(raise("any_order and by_index contradict each other")),
            (any, by_index) => any.then_some(Order::Any).or(by_index.then_some(Order::Indexed)),
        };
        let known = read_known(self.known.as_deref())?;
        (matching.known, matching.tolerance) = (known, self.tolerance);
        matching.latency = self.latency;
        matching.allow_truncation = self.allow_truncation;
        matching.ignore_trailing_zeros = self.ignore_trailing_zeros;
        matching.ignore_boundaries = self.ignore_boundaries;
        matching.ignore_flags = self.ignore_flags;
        matching.ignore_addresses = self.ignore_addresses;
        matching.ignore_padding = self.ignore_padding;
        matching.allow_skew = self.allow_skew;
        matching.links_by_position = self.links_by_position;
        Ok(matching)
    }
}
