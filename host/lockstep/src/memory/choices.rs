//! The benchmark's settings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use lockstep_host::membench::{Direction, Form, Mode, Scale};
use lockstep_host::opencl::DeviceKind;

use crate::pipelines::{Setting, Settings};

pub const SETTINGS: &[Setting] = &[
    Setting { key: "modes", default: "all 16", about: "the modes to run, such as loads8,stores8" },
    Setting {
        key: "streams",
        default: "those of the modes",
        about: "measure modes with these numbers of streams, such as 2,16; from 1 to 64",
    },
    Setting {
        key: "width",
        default: "those of the modes",
        about: "measure modes that take this many elements in a step, such as 1,8; from 1 to 64",
    },
    Setting {
        key: "elements",
        default: "10000000; on a CPU 2000000",
        about: "the elements, of 8 bytes, in each stream",
    },
    Setting { key: "iterations", default: "5", about: "the timed repetitions" },
    Setting {
        key: "form",
        default: "parallel; on a card single",
        about: "single (one thread, as on an FPGA) or parallel",
    },
];

/// The limits of a mode's streams and of its width, which keep a kernel's arguments and code small.
const RANGE: RangeInclusive<usize> = 1..=64;
const ELEMENTS: usize = 10_000_000;
/// Still beyond a CPU's caches, and over in seconds.
const CPU_ELEMENTS: usize = 2_000_000;
const ITERATIONS: usize = 5;
const STREAMS: [usize; 3] = [4, 5, 8];

/// The settings, checked.
pub struct Choices {
    pub given: BTreeMap<String, String>,
    pub modes: Vec<Mode>,
    elements: Option<usize>,
    iterations: usize,
    is_parallel: Option<bool>,
}

impl Choices {
    pub fn parse(pairs: &[String]) -> Result<Self> {
        let settings = Settings::parse(pairs, SETTINGS)?;
        let iterations = settings.get("iterations")?.unwrap_or(ITERATIONS);
        ensure!(iterations > 0, "--set iterations=0: there must be at least 1");
        Ok(Self {
            given: settings.given().clone(),
            modes: modes(settings.given())?,
            elements: settings.get("elements")?,
            iterations,
            is_parallel: settings.choice("form", &[("single", false), ("parallel", true)])?,
        })
    }

    /// The scale on a kind of device.
    pub fn scale(&self, kind: DeviceKind) -> Scale {
        let elements = if kind == DeviceKind::Cpu { CPU_ELEMENTS } else { ELEMENTS };
        let is_parallel = self.is_parallel.unwrap_or(kind != DeviceKind::Card);
        Scale {
            elements: self.elements.unwrap_or(elements),
            iterations: self.iterations,
            form: if is_parallel { Form::parallel(kind) } else { Form::Single },
        }
    }
}

fn modes(given: &BTreeMap<String, String>) -> Result<Vec<Mode>> {
    let all = match (numbers(given, "streams")?, numbers(given, "width")?) {
        (None, None) => Mode::standard(),
        (streams, widths) => {
            let (streams, widths) = (streams.unwrap_or(STREAMS.into()), widths.unwrap_or(vec![1]));
            let mut modes = Vec::new();
            for direction in Direction::ALL {
                for &count in &streams {
                    modes.extend(widths.iter().map(|&width| Mode::new(direction, count, width)));
                }
            }
            modes
        }
    };
    let Some(list) = given.get("modes") else { return Ok(all) };
    let wanted: Vec<_> = list.split(',').map(str::trim).collect();
    let names: Vec<_> = all.iter().map(|mode| &*mode.name).collect();
    for name in &wanted {
        ensure!(names.contains(name), "--set modes={list}: choose among {}", names.join(", "));
    }
    Ok(all.into_iter().filter(|mode| wanted.contains(&&*mode.name)).collect())
}

/// A list's numbers, ascending and each once.
fn numbers(given: &BTreeMap<String, String>, key: &str) -> Result<Option<Vec<usize>>> {
    let Some(list) = given.get(key) else { return Ok(None) };
    let number = |text: &str| text.trim().parse().ok().filter(|number| RANGE.contains(number));
    let numbers: Option<Vec<_>> = list.split(',').map(number).collect();
    let numbers = numbers.with_context(|| {
        format!(
            "--set {key}={list}: give numbers from {} to the limit of {}",
            RANGE.start(),
            RANGE.end()
        )
    })?;
    Ok(Some(RANGE.filter(|number| numbers.contains(number)).collect()))
}
