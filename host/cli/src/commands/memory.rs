//! `lockstep bench memory`, and `lockstep list memory`.

mod choices;
mod results;

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context as _, Result, ensure};
use lockstep_host::card::{self, Backend, Request};
use lockstep_host::membench::{self, Benchmark, Form, Mode, Scale};
use lockstep_host::opencl::{Context, DeviceKind, Program};
use serde_json::json;

use self::choices::{Choices, SETTINGS};
use self::results::Results;
use super::list::{settings_table, table};
use crate::check::TargetArgs;
use crate::report::{Progress, Report};

/// Kernels on a device, with the names that open them.
struct Loaded {
    program: Program,
    names: BTreeMap<String, String>,
    scale: Scale,
}

/// Runs the benchmark with the values of `--set`.
pub fn measure(settings: &[String], target: &TargetArgs, report: &mut Report) -> Result<()> {
    report.pipeline = "memory".to_owned();
    ensure!(
        target.plan.is_none(),
        "bench memory has no --plan; give --set form=single or parallel"
    );
    let (choices, patience) = (Choices::parse(settings)?, target.patience()?);
    report.settings = choices.given.clone();
    let Loaded { program, names, scale } = match target.xclbin[..] {
        [] => compile(target, &choices, report)?,
        _ => program_card(&target.card_request()?, &choices, report)?,
    };
    // A card's copies may go through the host, so they say nothing of its memory.
    let has_baseline = program.context().device().kind != DeviceKind::Card;
    let mut benchmark = Benchmark::new(program, names, scale, patience)?;
    let mut results = Results::new(scale);

    let progress = Progress::new("modes", Some(choices.modes.len() as u64));
    let mut measure_all = || {
        let smallest = choices.modes.iter().min_by_key(|mode| mode.streams);
        if let Some(mode) = smallest.filter(|_| has_baseline) {
            results.copy = benchmark.measure_copy(mode)?;
        }
        for mode in &choices.modes {
            results.modes.push((mode.clone(), benchmark.measure(mode)?));
            progress.advance(1);
        }
        Ok(())
    };
    let ending = measure_all();
    report.tally = benchmark.tally().clone();
    report.measured = results.measured()?;
    report.complete = ending.is_ok();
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

fn compile(target: &TargetArgs, choices: &Choices, report: &mut Report) -> Result<Loaded> {
    let device = target.choose_device()?;
    report.target = device.to_string();
    let scale = choices.scale(device.kind);
    membench::check_size(Some(&device), &choices.modes, scale.elements)?;
    let text = match &target.source {
        Some(path) => lockstep_diff::files::read_text(path)
            .with_context(|| format!("cannot read {}", path.display()))?,
        None => membench::source(&choices.modes),
    };
    report.own_kernels = target.source.is_none();
    let program = Program::compile(&Context::new(&device)?, &text, &scale.form.options())?;
    Ok(Loaded { program, names: BTreeMap::new(), scale })
}

fn program_card(request: &Request, choices: &Choices, report: &mut Report) -> Result<Loaded> {
    let Request { xclbins, devices, .. } = request;
    ensure!(xclbins.len().max(devices.len()) == 1, "the benchmark takes one xclbin and one card");
    let scale = choices.scale(DeviceKind::Card);
    ensure!(scale.form == Form::Single, "--set form=parallel: a card runs single work-items");
    membench::check_size(None, &choices.modes, scale.elements)?;
    let signatures = choices.modes.iter().map(|mode| vec![mode.signature(scale.elements)]);
    let mut cards = card::check(&signatures.collect::<Vec<_>>(), request)?.program()?;
    report.target = cards.description;
    report.emulation = cards.backend != Backend::Hardware;
    report.xclbin_uuids = cards.uuids;
    report.warnings = cards.warnings;
    let placement = cards.placements.swap_remove(0);
    Ok(Loaded { program: placement.program, names: placement.kernels, scale })
}
