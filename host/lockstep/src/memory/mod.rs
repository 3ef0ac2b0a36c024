//! The benchmark of a device's memory.

mod choices;
mod results;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use lockstep_host::card::{self, Request};
use lockstep_host::membench::{self, Benchmark, Form, Mode, Scale};
use lockstep_host::opencl::{Context, DeviceKind, Program};
use serde_json::json;

use self::choices::{Choices, SETTINGS};
use self::results::Results;
use crate::pipelines::settings_table;
use crate::target::cards;
use crate::text::table;
use crate::{Check, DeviceChoice, Error, Monitor, Outcome, Target, Work};

/// Kernels on a device, with the names that open them.
struct Loaded {
    program: Program,
    names: BTreeMap<String, String>,
    scale: Scale,
}

/// Runs the benchmark with a check's settings, on its target.
pub fn measure(check: &Check) -> Outcome {
    Outcome::of(|outcome| measure_into(check, outcome).map_err(Error::target))
}

fn measure_into(check: &Check, outcome: &mut Outcome) -> Result<()> {
    let Check { pipeline, target, options, monitor } = check;
    outcome.subject.pipeline = "memory".to_owned();
    outcome.subject.files = target.files();
    let choices = Choices::parse(&pipeline.settings)?;
    let patience = monitor.patience(options.timeout.unwrap_or_else(|| target.default_timeout()));
    outcome.subject.settings = choices.given.clone();
    let Loaded { program, names, scale } = match target {
        Target::Default => compile(&DeviceChoice::default(), &choices, monitor, outcome)?,
        Target::Device(choice) => compile(choice, &choices, monitor, outcome)?,
        Target::Cards(request) => {
            let mut request = request.clone();
            request.patience = Some(patience.clone());
            program_card(&request, &choices, outcome)?
        }
        _ => bail!("the memory benchmark runs on an OpenCL device or a card"),
    };
    // A card's copies may go through the host, so they say nothing of its memory.
    let has_baseline = program.context().device().kind != DeviceKind::Card;
    let mut benchmark = Benchmark::new(program, names, scale, patience)?;
    let mut results = Results::new(scale);

    let advance =
        monitor.begin(Work::Counted { unit: "modes", total: Some(choices.modes.len() as u64) });
    let mut measure_all = || {
        let smallest = choices.modes.iter().min_by_key(|mode| mode.streams);
        if let Some(mode) = smallest.filter(|_| has_baseline) {
            results.copy = benchmark.measure_copy(mode)?;
        }
        for mode in &choices.modes {
            results.modes.push((mode.clone(), benchmark.measure(mode)?));
            advance(1);
        }
        Ok(())
    };
    let ending = measure_all();
    outcome.tally = benchmark.tally().clone();
    outcome.measured = results.measured()?;
    outcome.complete = ending.is_ok();
    match ending {
        Err(lockstep_host::Error::Stopped) => Ok(()),
        ending => Ok(ending?),
    }
}

/// The settings, modes and signatures, as text or as JSON; or the OpenCL C.
pub fn listing(settings: &[String], as_source: bool, as_json: bool) -> Result<String> {
    let modes = Choices::parse(settings)?.modes;
    if as_source {
        return Ok(membench::source(&modes));
    }
    let mut seen = HashSet::new();
    let distinct = modes.iter().filter(|mode| seen.insert(mode.kernel()));
    let kernels: Vec<_> = distinct.map(|mode| mode.signature(0).to_string()).collect();
    if as_json {
        let listed =
            json!({"name": "memory", "settings": SETTINGS, "modes": modes, "kernels": kernels});
        return Ok(format!("{listed:#}\n"));
    }
    let row = |mode: &Mode| {
        [mode.name.clone(), mode.streams.to_string(), mode.width.to_string(), mode.kernel()]
    };
    Ok(format!(
        "{}\n{}\nKernels to build an xclbin against:\n\n{}\n",
        table(["mode", "streams", "width", "kernel"], modes.iter().map(row)),
        settings_table(SETTINGS),
        kernels.join("\n\n")
    ))
}

fn compile(
    choice: &DeviceChoice,
    choices: &Choices,
    monitor: &Monitor,
    outcome: &mut Outcome,
) -> Result<Loaded> {
    ensure!(
        choice.form.is_none(),
        "bench memory has no --plan; give --set form=single or parallel"
    );
    let device = choice.choose()?;
    outcome.subject.target = device.to_string();
    let scale = choices.scale(device.kind);
    membench::check_size(Some(&device), &choices.modes, scale.elements)?;
    let text = choice.source_text()?.unwrap_or_else(|| membench::source(&choices.modes));
    outcome.subject.own_kernels = choice.source.is_none();
    let _compiling = monitor.begin(Work::Uncounted("compiling the kernels"));
    let program = Program::compile(&Context::new(&device)?, &text, &scale.form.options())?;
    Ok(Loaded { program, names: BTreeMap::new(), scale })
}

fn program_card(request: &Request, choices: &Choices, outcome: &mut Outcome) -> Result<Loaded> {
    let Request { xclbins, devices, .. } = request;
    ensure!(xclbins.len().max(devices.len()) == 1, "the benchmark takes one xclbin and one card");
    let scale = choices.scale(DeviceKind::Card);
    ensure!(scale.form == Form::Single, "--set form=parallel: a card runs single work-items");
    membench::check_size(None, &choices.modes, scale.elements)?;
    let signatures = choices.modes.iter().map(|mode| vec![mode.signature(scale.elements)]);
    let mut cards = card::check(&signatures.collect::<Vec<_>>(), request)?.program()?;
    cards::record(&cards, &mut outcome.subject, &mut outcome.observed);
    let placement = cards.placements.swap_remove(0);
    Ok(Loaded { program: placement.program, names: placement.kernels, scale })
}
