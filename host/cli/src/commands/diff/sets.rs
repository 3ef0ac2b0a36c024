//! `lockstep diff` of two vector sets. The second may be a bare folder that a simulator wrote.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use lockstep_diff::files::{self, FileFormat};
use lockstep_diff::set::SetReader;
use lockstep_diff::{Batch, Comparison, EventReader, Format, Port};
use lockstep_host::pipeline::{Available, Pipeline, Wanted};

use super::Args;
use crate::check::{GeneratorArgs, PipelineArgs, Source, Workload};
use crate::commands::reading;
use crate::pipelines::{self, BUILT_IN};
use crate::report::{Progress, Report};

/// A batch has as many events as first reach one of these.
const BATCH_WORDS: usize = 1 << 20;
const BATCH_EVENTS: usize = 1024;

/// What the ports of two sets mean.
#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Two vector sets")]
#[group(id = "sets")]
pub struct Flags {
    /// Compare these ports only
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ports: Vec<String>,
    /// The sets' pipeline, or its TOML file [default: from the manifest, or the ports' names]
    #[arg(long, value_name = "PIPELINE")]
    pipeline: Option<String>,
    /// Change a setting of that pipeline
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

type Sets = [SetReader; 2];

/// The ports to read.
struct Ports {
    /// Inputs of the expected set, which say where a wrong word came from.
    inputs: Vec<Port>,
    compared: Vec<Port>,
}

pub fn compare(args: &Args, report: &mut Report) -> Result<()> {
    let sets = [SetReader::open(&args.expected)?, SetReader::open(&args.actual)?];
    let mut ports = match pipeline_name(args, &sets)? {
        Some(pipeline) => {
            let named = PipelineArgs {
                pipeline,
                set: args.sets.set.clone(),
                conditions: None,
                stage: None,
            };
            let source = Source::Inputs(&[args.expected.clone().into()], &args.reading.options());
            let workload =
                Workload::open(&named, GeneratorArgs { events: None, seed: None }, source, report)?;
            pipeline_ports(&workload.pipeline, &args.sets.ports, &sets, report)?
        }
        None => bare_ports(args, &sets, report)?,
    };
    ports.compared.iter_mut().for_each(|port| port.order = args.order().unwrap_or(port.order));
    report.seed = sets[0].seed();
    for set in &sets {
        report.input_hashes.insert(set.folder().display().to_string(), set.sha256()?);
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
    stream(&sets, ports, report)
}

/// The pipeline that the user or a manifest names, or else the built-in one that has all the ports.
fn pipeline_name(args: &Args, sets: &Sets) -> Result<Option<String>> {
    if let [Some(expected), Some(actual)] = sets.each_ref().map(SetReader::pipeline) {
        ensure!(expected == actual, "the sets are of different pipelines: {expected} and {actual}");
    }
    if args.sets.pipeline.is_some() || args.layout.is_some() {
        ensure!(
            args.layout.is_none() || args.sets.pipeline.is_none(),
            "give --layout or --pipeline, not both"
        );
        return Ok(args.sets.pipeline.clone());
    }
    if let Some(name) = sets.iter().find_map(SetReader::pipeline) {
        return Ok(pipelines::built_in(name).is_ok().then(|| name.to_owned()));
    }
    for built_in in BUILT_IN.iter().filter(|_| args.reading.options().width.is_none()) {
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
    report: &mut Report,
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
            report.warnings.push(format!("the two sets differ in {}", constant.name));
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
            report.not_compared.push(port.name);
        }
    }
    Ok(Ports { inputs, compared })
}

fn is_equal(port: &Port, sets: &Sets) -> Result<bool> {
    let mut scratch = Report::default();
    stream(sets, Ports { inputs: Vec::new(), compared: vec![port.clone()] }, &mut scratch)?;
    Ok(scratch.tally.findings_total == 0)
}

/// The ports of sets whose pipeline is not known: every file that holds events.
fn bare_ports(args: &Args, sets: &Sets, report: &mut Report) -> Result<Ports> {
    ensure!(args.sets.set.is_empty(), "--set needs to know the pipeline: pass --pipeline");
    sets.iter().find_map(SetReader::pipeline).unwrap_or_default().clone_into(&mut report.pipeline);
    let layout = args.layout.as_deref().map(reading::layout).transpose()?;
    let has_lengths = sets[0].names().any(|name| sets[0].has_lengths(name));
    let is_constant = |name: &str| {
        has_lengths && sets[0].has(name) && sets.iter().all(|set| !set.has_lengths(name))
    };
    let named = &args.sets.ports;
    let names = sets.iter().flat_map(SetReader::names).chain(named.iter().map(String::as_str));
    let mut compared = Vec::new();
    for name in names.collect::<BTreeSet<_>>() {
        if !named.iter().any(|one| one == name) && (is_constant(name) || !named.is_empty()) {
            report.not_compared.push(name.to_owned());
            continue;
        }
        let mut port = match &layout {
            Some(layout) => layout.clone(),
            None => Port::new(name, Format::Bits(width(name, args, sets)?)),
        };
        name.clone_into(&mut port.name);
        compared.push(port);
    }
    Ok(Ports { inputs: Vec::new(), compared })
}

/// The width that the user or a manifest gives, or else that of the longest word.
fn width(name: &str, args: &Args, sets: &Sets) -> Result<u32> {
    let mut options = args.reading.options();
    if let Some(width) = options.width.or(sets.iter().filter_map(|set| set.width(name)).max()) {
        return Ok(width);
    }
    options.format = Some(FileFormat::Memh);
    let mut holders = sets.iter().filter(|set| set.has(name));
    holders.try_fold(1, |width, set| Ok(files::read(&set.path(name), &options)?.width().max(width)))
}

/// Compares batch by batch, so that memory does not grow with the sets.
fn stream([expected, actual]: &Sets, ports: Ports, report: &mut Report) -> Result<()> {
    let Ports { mut inputs, compared } = ports;
    inputs.retain(|input| compared.iter().all(|port| port.name != input.name));
    let all = [&inputs[..], &compared].concat();
    let (mut reader, mut outputs) = (expected.events(&all)?, actual.outputs(&compared)?);
    let (mut wanted, mut next, mut found) =
        (Batch::new(&all), Batch::new(&all), Batch::new(&compared));
    let comparison = Comparison::new(compared).for_one_run();
    let progress = Progress::new("events", expected.count_events());

    fill(&mut reader, &mut wanted)?;
    loop {
        next.reset(wanted.first_event + wanted.events() as u64);
        fill(&mut reader, &mut next)?;
        found.reset(wanted.first_event);
        outputs.read(&mut found, wanted.events(), Some(&wanted))?;
        if next.events() == 0 {
            break;
        }
        report.tally.merge(comparison.batch(&wanted, &wanted, &found));
        progress.advance(wanted.events() as u64);
        std::mem::swap(&mut wanted, &mut next);
    }
    outputs.finish(&mut found)?;
    report.tally.merge(comparison.batch(&wanted, &wanted, &found));
    report.notes.extend(reader.notes());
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
