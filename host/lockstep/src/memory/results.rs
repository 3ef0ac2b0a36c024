//! The benchmark's figures as a table, as JSON and as a chart.

use anyhow::Result;
use comfy_table::presets::NOTHING;
use comfy_table::{CellAlignment, Table};
use lockstep_host::membench::{Direction, Form, Measurement, Mode, Scale, Step};
use minijinja::Environment;
use serde_json::{Value, json};

use crate::Measured;
use crate::text::grouped;

/// Every mode that was asked for. One that failed, or was never reached, has no measurement.
pub struct Results {
    scale: Scale,
    pub copy: Option<Measurement>,
    pub modes: Vec<(Mode, Option<Measurement>)>,
}

impl Results {
    pub fn new(scale: Scale) -> Self {
        Self { scale, copy: None, modes: Vec::new() }
    }

    pub fn measured(&self) -> Result<Measured> {
        let mode = |(mode, measurement): &(Mode, Option<Measurement>)| {
            let mut figures = json!(mode);
            figures["verified"] = measurement.is_some().into();
            for (name, step) in measurement.iter().flat_map(steps) {
                figures[name] = step_json(step);
            }
            figures
        };
        let json = [
            ("elements", self.scale.elements.into()),
            ("iterations", self.scale.iterations.into()),
            ("form", self.form().into()),
            ("copy", self.copy.as_ref().map(|copy| step_json(&copy.kernel)).into()),
            ("modes", self.modes.iter().map(mode).collect()),
        ];
        let json = json.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Ok(Measured { json, text: self.text(), html: self.chart()? })
    }

    fn form(&self) -> &'static str {
        if self.scale.form == Form::Single { "single" } else { "parallel" }
    }

    fn caption(&self) -> String {
        let Scale { elements, iterations, .. } = self.scale;
        let (elements, form) = (grouped(elements as u64), self.form());
        format!("GB/s, median of {iterations}; {elements} elements a stream; {form} form")
    }

    fn copy_rate(&self) -> Option<f64> {
        self.copy.as_ref()?.kernel.rate()
    }

    /// A heading, and a row for the copy and for each mode.
    fn rows(&self) -> Vec<[String; 7]> {
        let copy = self.copy.iter().map(|copy| ("device's own copy", Some(copy)));
        let modes =
            self.modes.iter().map(|(mode, measurement)| (&*mode.name, measurement.as_ref()));
        let rows = copy.chain(modes).map(|(name, measurement)| {
            let figure =
                |figure: &dyn Fn(&Measurement) -> Option<f64>, digits: usize, unit: &str| {
                    let figure = measurement.and_then(figure);
                    figure.map_or("-".to_owned(), |figure| format!("{figure:.digits$}{unit}"))
                };
            [
                name.to_owned(),
                figure(&|measured| measured.upload.rate(), 1, ""),
                figure(&|measured| measured.kernel.rate(), 1, ""),
                figure(&|measured| measured.download.rate(), 1, ""),
                figure(
                    &|measured| Some(100.0 * measured.kernel.rate()? / self.copy_rate()?),
                    0,
                    "%",
                ),
                figure(&|measured| Some(measured.kernel.times.median() / 1e3), 1, " µs"),
                figure(&|measured| Some(measured.kernel.times.deviation() / 1e3), 1, " µs"),
            ]
        });
        let heading =
            ["mode", "upload", "kernel", "download", "of copy", "kernel time", "deviation"];
        [heading.map(str::to_owned)].into_iter().chain(rows).collect()
    }

    fn text(&self) -> String {
        let mut table = Table::new();
        table.load_style(NOTHING).add_rows(self.rows());
        for column in table.column_iter_mut().skip(1) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        format!("{}\n{}", self.caption(), table.trim_fmt())
    }

    fn chart(&self) -> Result<String> {
        let rate = |direction, variant: &str| {
            let is_it = |mode: &Mode| mode.direction == direction && mode.variant() == variant;
            let (_, measurement) = self.modes.iter().find(|(mode, _)| is_it(mode))?;
            measurement.as_ref()?.kernel.rate()
        };
        let mut variants = Vec::new();
        for (mode, _) in &self.modes {
            if !variants.contains(&mode.variant()) {
                variants.push(mode.variant());
            }
        }
        let pairs = variants.iter().map(|variant| {
            let (streams, rest) = variant.split_once('_').unwrap_or((variant, ""));
            let [loads, stores] = Direction::ALL.map(|direction| rate(direction, variant));
            json!({"streams": streams, "variant": rest, "loads": loads, "stores": stores})
        });
        let rates = self.modes.iter().filter_map(|(_, measured)| measured.as_ref()?.kernel.rate());
        let context = json!({
            "caption": self.caption(),
            "pairs": Vec::from_iter(pairs),
            "copy": self.copy_rate(),
            "top": rates.chain(self.copy_rate()).reduce(f64::max),
            "rows": self.rows(),
        });
        let context = minijinja::value::Serde(context);
        Ok(Environment::new().render_named_str(
            "chart.html",
            include_str!("chart.html"),
            context,
        )?)
    }
}

fn steps(measurement: &Measurement) -> [(&'static str, &Step); 3] {
    let Measurement { upload, kernel, download, .. } = measurement;
    [("upload", upload), ("kernel", kernel), ("download", download)]
}

fn step_json(step: &Step) -> Value {
    let times = &step.times;
    json!({
        "bytes": step.bytes,
        "gb_per_s": step.rate(),
        "median_ns": times.median(),
        "mean_ns": times.mean(),
        "deviation_ns": times.deviation(),
        "min_ns": times.min(),
        "max_ns": times.max(),
    })
}
