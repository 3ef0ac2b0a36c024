//! The times of a run's steps, for JSON and for the terminal.

use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use lockstep_host::{Profile, Times};
use serde::Serialize;

use crate::text::{grouped, printable};

/// The times that one step took.
#[derive(Serialize)]
pub struct Step {
    step: String,
    count: u64,
    median_ns: f64,
    mean_ns: f64,
    deviation_ns: f64,
    min_ns: f64,
    max_ns: f64,
}

impl Step {
    pub fn new(step: &str, times: &Times) -> Self {
        Self {
            step: step.to_owned(),
            count: times.count(),
            median_ns: times.median(),
            mean_ns: times.mean(),
            deviation_ns: times.deviation(),
            min_ns: times.min(),
            max_ns: times.max(),
        }
    }

    pub fn all(profile: &Profile) -> Vec<Self> {
        profile.steps().map(|(step, times)| Self::new(step, times)).collect()
    }

    pub fn table(steps: &[Self]) -> String {
        let mut table = Table::new();
        table.load_style(NOTHING).set_header([
            "step",
            "times",
            "median",
            "mean",
            "deviation",
            "min",
            "max",
        ]);
        for step in steps {
            let times = [step.median_ns, step.mean_ns, step.deviation_ns, step.min_ns, step.max_ns];
            table.add_row(
                [printable(&step.step), grouped(step.count)].into_iter().chain(times.map(duration)),
            );
        }
        table
            .column_iter_mut()
            .skip(1)
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
        table.trim_fmt() + "\n"
    }
}

/// A time in the unit that suits it.
pub fn duration(nanoseconds: f64) -> String {
    format!("{:.1?}", std::time::Duration::from_nanos(nanoseconds as u64))
}
