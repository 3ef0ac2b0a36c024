//! Two vector sets. The second may be a bare folder that a simulator wrote.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use lockstep_diff::files::{self, FileFormat};
use lockstep_diff::set::SetReader;
use lockstep_diff::{Batch, Comparison, EventReader, Format, Port};
use lockstep_host::pipeline::{Available, Pipeline, Wanted};

use super::options::Diff;
use crate::check::open_for_set;
use crate::pipelines::{self, BUILT_IN};
use crate::variety::Variety;
use crate::{Monitor, Outcome, Work};

/// A batch has as many events as first reach one of these.
const BATCH_WORDS: usize = 1 << 20;
const BATCH_EVENTS: usize = 1024;

type Sets = [SetReader; 2];

/// The ports to read.
struct Ports {
    /// Inputs of the expected set, which say where a wrong word came from.
    inputs: Vec<Port>,
    compared: Vec<Port>,
}

pub fn compare(diff: &Diff, folders: [&Path; 2], outcome: &mut Outcome) -> Result<()> {
    let sets = [SetReader::open(folders[0])?, SetReader::open(folders[1])?];
    let mut ports = match pipeline_name(diff, &sets)? {
        Some(name) => {
            let mut chosen = crate::Pipeline::named(&name);
            chosen.settings.clone_from(&diff.settings);
            let pipeline = open_for_set(&chosen, folders[0], &mut outcome.subject)?;
            pipeline_ports(&pipeline, &diff.ports, &sets, outcome)?
        }
        None => bare_ports(diff, &sets, outcome)?,
    };
    ports
        .compared
        .iter_mut()
        .for_each(|port| port.order = diff.matching.order.unwrap_or(port.order));
    outcome.subject.seed = sets[0].seed();
    for set in &sets {
        outcome.subject.add_set(set)?;
    }
    for port in &ports.compared {
        if let Some(set) = sets.iter().find(|set| !set.has(&port.name)) {
            bail!(
                "{} lacks the port {}; to leave it out, name the others with --ports",
                set.folder().display(),
                port.name
            );
        }
    }
    ensure!(!ports.compared.is_empty(), "neither set holds a port to compare");
    stream(&sets, ports, &diff.monitor, outcome)
}

/// The pipeline that the user or a manifest names, or else the built-in one that has all the ports.
fn pipeline_name(diff: &Diff, sets: &Sets) -> Result<Option<String>> {
    if let [Some(expected), Some(actual)] = sets.each_ref().map(SetReader::pipeline) {
        ensure!(expected == actual, "the sets are of different pipelines: {expected} and {actual}");
    }
    if diff.pipeline.is_some() || diff.matching.layout.is_some() {
        ensure!(
            diff.matching.layout.is_none() || diff.pipeline.is_none(),
            "give --layout or --pipeline, not both"
        );
        return Ok(diff.pipeline.clone());
    }
    if let Some(name) = sets.iter().find_map(SetReader::pipeline) {
        return Ok(pipelines::built_in(name).is_ok().then(|| name.to_owned()));
    }
    for built_in in BUILT_IN.iter().filter(|_| diff.reading.width.is_none()) {
        let pipeline = built_in.open_default()?.pipeline;
        let knows = |name| pipeline.port(name).is_some() || pipeline.constant(name).is_some();
        if sets[0].names().all(knows) && sets[0].names().next().is_some() {
            return Ok(Some(pipeline.name));
        }
    }
    Ok(None)
}

/// The outputs that `run` would compare. Inputs join them only if the sets differ there.
fn pipeline_ports(
    pipeline: &Pipeline,
    named: &[String],
    sets: &Sets,
    outcome: &mut Outcome,
) -> Result<Ports> {
    if let Some(name) = named.iter().find(|name| pipeline.port(name).is_none()) {
        let names: Vec<_> = pipeline.ports.iter().map(|port| port.name.as_str()).collect();
        bail!("{} has no port {name:?}; it has {}", pipeline.name, names.join(", "));
    }
    for constant in &pipeline.constants {
        let width = constant.words.width();
        if let (Some(expected), Some(actual)) =
            (sets[0].constant(&constant.name, width)?, sets[1].constant(&constant.name, width)?)
            && expected.view().bytes() != actual.view().bytes()
        {
            outcome.observed.warnings.push(format!("the two sets differ in {}", constant.name));
        }
    }
    let inputs: Vec<_> =
        pipeline.inputs().filter(|port| sets[0].has(&port.name)).cloned().collect();
    let mut compared = Vec::new();
    for port in pipeline.inputs() {
        let in_both = sets.iter().all(|set| set.has(&port.name));
        if named.contains(&port.name) || named.is_empty() && in_both && !is_equal(port, sets)? {
            compared.push(port.clone());
        }
    }
    for port in pipeline.select(Available::Inputs, None, Wanted::All)?.compared {
        let is_usual = !port.on_request && sets.iter().any(|set| set.has(&port.name));
        if named.contains(&port.name) || named.is_empty() && is_usual {
            compared.push(port);
        } else if !port.on_request {
            outcome.subject.not_compared.push(port.name);
        }
    }
    Ok(Ports { inputs, compared })
}

fn is_equal(port: &Port, sets: &Sets) -> Result<bool> {
    let mut scratch = Outcome::default();
    stream(
        sets,
        Ports { inputs: Vec::new(), compared: vec![port.clone()] },
        &Monitor::default(),
        &mut scratch,
    )?;
    Ok(scratch.tally.findings_total == 0)
}

/// The ports of sets whose pipeline is not known: every file that holds events.
fn bare_ports(diff: &Diff, sets: &Sets, outcome: &mut Outcome) -> Result<Ports> {
    ensure!(diff.settings.is_empty(), "--set needs to know the pipeline: pass --pipeline");
    sets.iter()
        .find_map(SetReader::pipeline)
        .unwrap_or_default()
        .clone_into(&mut outcome.subject.pipeline);
    let layout = &diff.matching.layout;
    let has_lengths = sets[0].names().any(|name| sets[0].has_lengths(name));
    let is_constant = |name: &str| {
        has_lengths && sets[0].has(name) && sets.iter().all(|set| !set.has_lengths(name))
    };
    let named = &diff.ports;
    let names = sets.iter().flat_map(SetReader::names).chain(named.iter().map(String::as_str));
    let mut compared = Vec::new();
    for name in names.collect::<BTreeSet<_>>() {
        if !named.iter().any(|one| one == name) && (is_constant(name) || !named.is_empty()) {
            outcome.subject.not_compared.push(name.to_owned());
            continue;
        }
        let mut port = match layout {
            Some(layout) => layout.clone(),
            None => Port::new(name, Format::Bits(width(name, diff, sets)?)),
        };
        name.clone_into(&mut port.name);
        compared.push(port);
    }
    Ok(Ports { inputs: Vec::new(), compared })
}

/// The width that the user or a manifest gives, or else that of the longest word.
fn width(name: &str, diff: &Diff, sets: &Sets) -> Result<u32> {
    let mut options = diff.reading.clone();
    if let Some(width) = options.width.or(sets.iter().filter_map(|set| set.width(name)).max()) {
        return Ok(width);
    }
    options.format = Some(FileFormat::Memh);
    let mut holders = sets.iter().filter(|set| set.has(name));
    holders.try_fold(1, |width, set| Ok(files::read(&set.path(name), &options)?.width().max(width)))
}

/// Compares batch by batch, so that memory does not grow with the sets.
fn stream(
    [expected, actual]: &Sets,
    ports: Ports,
    monitor: &Monitor,
    outcome: &mut Outcome,
) -> Result<()> {
    let Ports { mut inputs, compared } = ports;
    inputs.retain(|input| compared.iter().all(|port| port.name != input.name));
    let all = [&inputs[..], &compared].concat();
    let (mut reader, mut outputs) = (expected.events(&all)?, actual.outputs(&compared)?);
    let (mut wanted, mut next, mut found) =
        (Batch::new(&all), Batch::new(&all), Batch::new(&compared));
    let comparison = Comparison::new(compared.clone()).for_one_run();
    let advance = monitor.begin(Work::Counted { unit: "events", total: expected.count_events() });
    let mut variety = Variety::default();

    fill(&mut reader, &mut wanted)?;
    loop {
        next.reset(wanted.first_event + wanted.events() as u64);
        fill(&mut reader, &mut next)?;
        found.reset(wanted.first_event);
        outputs.read(&mut found, wanted.events(), Some(&wanted))?;
        variety.add(&compared, &wanted);
        if next.events() == 0 {
            break;
        }
        outcome.tally.merge(comparison.batch(&wanted, &wanted, &found));
        advance(wanted.events() as u64);
        std::mem::swap(&mut wanted, &mut next);
    }
    outputs.finish(&mut found)?;
    outcome.tally.merge(comparison.batch(&wanted, &wanted, &found));
    outcome.observed.weak = variety.weak();
    outcome.observed.notes.extend(reader.notes());
    Ok(())
}

fn fill(reader: &mut impl EventReader, batch: &mut Batch) -> Result<()> {
    let words =
        |batch: &Batch| batch.streams.iter().map(|stream| stream.words.len()).sum::<usize>();
    while batch.events() < BATCH_EVENTS && words(batch) < BATCH_WORDS {
        if !reader.read(batch).map_err(anyhow::Error::from_boxed)? {
            break;
        }
    }
    Ok(())
}
