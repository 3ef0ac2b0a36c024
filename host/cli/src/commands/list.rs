//! `lockstep list`.

use std::fmt::Write as _;
use std::io::Write as _;

use anyhow::{Context, Result, ensure};
use lockstep::memory;
use lockstep::pipelines::{self, BUILT_IN, Setting, Settings, settings_table};
use lockstep::text::table;
use lockstep_core::Layout;
use lockstep_diff::{Format, Port};
use lockstep_host::card::Signature;
use lockstep_host::pipeline::{Pipeline, Plan};
use serde_json::{Value, json};

use super::Status;

/// Show the pipelines, or one's stages, ports, settings, layouts and kernel signatures
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep list
  lockstep list f150
  lockstep list pixel --toml > mine.toml")]
pub struct Args {
    /// pixel, f150, ecal, memory, or a pipeline's TOML file
    pipeline: Option<String>,
    /// Change a setting, such as a capacity
    #[arg(long, value_name = "KEY=VALUE", requires = "pipeline")]
    set: Vec<String>,
    /// Print it as a pipeline file, to adapt to firmware with other signatures
    #[arg(long, requires = "pipeline", group = "form")]
    toml: bool,
    /// Print its kernels in OpenCL C
    #[arg(long, requires = "pipeline", group = "form")]
    source: bool,
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let text = match args.pipeline.as_deref() {
        None => overview(args.json),
        Some("memory") => {
            ensure!(!args.toml, "the memory benchmark is no pipeline, so it has no pipeline file");
            memory::listing(&args.set, args.source, args.json)?
        }
        Some(name) => {
            let recipe = pipelines::find(name)?;
            let settings = recipe.settings()?;
            let pipeline = recipe.open_with(&Settings::parse(&args.set, settings)?)?.pipeline;
            match args {
                Args { source: true, .. } => source(&pipeline)?,
                Args { toml: true, .. } => pipelines::user::to_toml(&pipeline),
                Args { json: true, .. } => format!("{:#}\n", as_json(&pipeline, settings)),
                _ => as_text(&pipeline, settings)?,
            }
        }
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(Status::Success)
}

fn overview(json: bool) -> String {
    let memory = ("memory", "Load and store bandwidth of a device, for `lockstep bench`");
    let all = BUILT_IN.iter().map(|pipeline| (pipeline.name, pipeline.about)).chain([memory]);
    if json {
        let pipelines: Vec<_> =
            all.map(|(name, about)| json!({ "name": name, "about": about })).collect();
        return format!("{:#}\n", json!({ "pipelines": pipelines }));
    }
    table(["pipeline", "what it is"], all.map(|(name, about)| [name.to_owned(), about.to_owned()]))
}

fn source(pipeline: &Pipeline) -> Result<String> {
    let mut sources =
        pipeline.stages.iter().filter_map(|stage| stage.portable.as_ref()?.source.as_ref());
    Ok(sources.next().context("this pipeline has no kernels in OpenCL C")?.text.clone())
}

fn as_text(pipeline: &Pipeline, settings: &[Setting]) -> Result<String> {
    let stages = pipeline
        .stages
        .iter()
        .map(|stage| [stage.name.clone(), stage.inputs.join(", "), stage.outputs.join(", ")]);
    let ports = pipeline.ports.iter().map(|port| {
        [
            port.name.clone(),
            port.width().to_string(),
            role(pipeline, port).to_owned(),
            format_name(port).to_owned(),
        ]
    });
    let constants = pipeline.constants.iter().map(|constant| {
        [
            constant.name.clone(),
            constant.words.width().to_string(),
            "once a set".to_owned(),
            String::new(),
        ]
    });
    let layouts = layouts(pipeline).into_iter().map(|layout| {
        let fields = layout
            .fields
            .iter()
            .map(|field| format!("{} {}:{}", field.name, field.msb(), field.lsb));
        [layout.name.to_owned(), fields.collect::<Vec<_>>().join(", ")]
    });
    let mut text = [
        table(["stage", "reads", "writes"], stages),
        table(["port", "bits", "role", "layout"], ports.chain(constants)),
        settings_table(settings),
        table(["layout", "fields"], layouts),
    ]
    .join("\n");
    let signatures = signatures(pipeline);
    if !signatures.is_empty() {
        text += "\nKernels to build an xclbin against:\n";
    }
    signatures
        .iter()
        .try_for_each(|signature| writeln!(text, "\n{}", signature.to_string().trim_end()))?;
    Ok(text)
}

fn as_json(pipeline: &Pipeline, settings: &[Setting]) -> Value {
    let stages = pipeline.stages.iter().map(
        |stage| json!({ "name": stage.name, "inputs": stage.inputs, "outputs": stage.outputs }),
    );
    let ports = pipeline.ports.iter().map(|port| {
        json!({ "name": port.name, "width": port.width(), "role": role(pipeline, port), "layout": format_name(port) })
    });
    let constants = pipeline
        .constants
        .iter()
        .map(|constant| json!({ "name": constant.name, "width": constant.words.width() }));
    json!({
        "name": pipeline.name,
        "stages": Value::from_iter(stages),
        "ports": Value::from_iter(ports),
        "constants": Value::from_iter(constants),
        "settings": settings,
        "layouts": Value::from_iter(layouts(pipeline).iter().map(|layout| layout.name)),
        "cases": pipeline.cases,
        "kernels": Value::from_iter(signatures(pipeline).iter().map(Signature::to_string)),
    })
}

fn role(pipeline: &Pipeline, port: &Port) -> &'static str {
    match pipeline.producer(&port.name) {
        None => "input",
        Some(_) if port.on_request => "output on request",
        Some(_) => "output",
    }
}

fn format_name(port: &Port) -> &str {
    match &port.format {
        Format::Layout(layout) => layout.name,
        Format::Grammar(grammar) => grammar.name(),
        _ => "",
    }
}

fn layouts(pipeline: &Pipeline) -> Vec<Layout<'static>> {
    let built_in = pipelines::built_in(&pipeline.name).map_or(&[][..], |pipeline| pipeline.layouts);
    let mut layouts = built_in.to_vec();
    for port in &pipeline.ports {
        if let Format::Layout(layout) = port.format
            && layouts.iter().all(|known| known.name != layout.name)
        {
            layouts.push(layout);
        }
    }
    layouts
}

fn signatures(pipeline: &Pipeline) -> Vec<Signature> {
    let plans = pipeline.stages.iter().filter_map(|stage| stage.card.as_ref());
    plans.flat_map(|plan: &Plan| Signature::of_plan(pipeline, plan)).collect()
}
