//! The `[stages]` of a pipeline file.

use anyhow::Result;
use lockstep_host::pipeline::{Binding, Pipeline, Plan, Scope, Source, Stage};
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, Entries};
use super::plans::{ArgEntry, LaunchEntry, Lengths, Surroundings, among};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageEntry {
    inputs: Option<Vec<Spanned<String>>>,
    outputs: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    opencl: Vec<LaunchEntry>,
    #[serde(default)]
    gpu: Vec<LaunchEntry>,
    #[serde(default)]
    card: Vec<LaunchEntry>,
}

impl StageEntry {
    /// Whether it names this port as an output.
    pub fn writes(&self, port: &str) -> bool {
        let args =
            [&self.opencl, &self.gpu, &self.card].into_iter().flatten().flat_map(|it| &it.args);
        let named = args.flat_map(|arg| arg.get_ref().output.iter().chain(&arg.get_ref().returns));
        named.chain(self.outputs.iter().flatten().map(Spanned::get_ref)).any(|name| name == port)
    }

    /// The ports in `listed`, or without that list, those that the kernels' arguments name.
    fn ports(
        &self,
        listed: &Option<Vec<Spanned<String>>>,
        of_arg: fn(&ArgEntry) -> Option<&String>,
        pipeline: &Pipeline,
        document: &Document,
    ) -> Result<Vec<String>> {
        let launches = [&self.opencl, &self.gpu, &self.card].into_iter().flatten();
        let named = |arg: &Spanned<ArgEntry>| {
            Some(Spanned::new(arg.span(), of_arg(arg.get_ref())?.clone()))
        };
        let names = listed
            .clone()
            .unwrap_or_else(|| launches.flat_map(|it| &it.args).filter_map(named).collect());
        let known: Vec<_> = pipeline.ports.iter().map(|port| port.name.clone()).collect();
        let mut ports = Vec::new();
        for name in names {
            let port = among(name.get_ref(), &known, "the ports")
                .map_err(|cause| document.error(&name, cause))?;
            if !ports.contains(&port) {
                ports.push(port);
            }
        }
        Ok(ports)
    }

    /// The stage's plans for any OpenCL device, for a GPU and for a card.
    fn plans(
        &self,
        around: &Surroundings<'_>,
        source: Option<&Source>,
    ) -> Result<[Option<Plan>; 3]> {
        let compiled = |entries: &[LaunchEntry]| match (around.plan(entries)?, source) {
            (Some(plan), Some(source)) => {
                Ok(Some(Plan::compiled(source.clone(), plan.scope, plan.launches)))
            }
            (Some(_), None) => Err(around
                .document
                .error(&entries[0].kernel, "name its OpenCL C file with source =")),
            (None, _) => Ok(None),
        };
        let card = around.plan(&self.card)?;
        if card.as_ref().is_some_and(|plan| plan.scope != Scope::Event) {
            return Err(around
                .document
                .error(&self.card[0].kernel, "a card launches once an event"));
        }
        Ok([compiled(&self.opencl)?, compiled(&self.gpu)?, card])
    }

    fn resolve(
        &self,
        name: &Spanned<String>,
        pipeline: &Pipeline,
        lengths: &Lengths,
        source: Option<&Source>,
        document: &Document,
    ) -> Result<Stage> {
        let mut stage = Stage::new(document.identifier(name)?, &[], &[]);
        stage.inputs = self.ports(
            &self.inputs,
            |arg| arg.input.as_ref().or(arg.value.as_ref()).or(arg.starts_as.as_ref()),
            pipeline,
            document,
        )?;
        stage.outputs = self.ports(
            &self.outputs,
            |arg| arg.output.as_ref().or(arg.returns.as_ref()),
            pipeline,
            document,
        )?;
        if stage.inputs.is_empty() || stage.outputs.is_empty() {
            return Err(document.error(name, format!("the stage {name} needs inputs and outputs")));
        }
        let plans =
            self.plans(&Surroundings { pipeline, stage: &stage, lengths, document }, source)?;
        for plan in plans.iter().flatten() {
            if let Some(port) = stage.outputs.iter().find(|port| !writes(plan, port)) {
                return Err(
                    document.error(name, format!("no kernel of a plan of {name} writes {port}"))
                );
            }
        }
        [stage.portable, stage.gpu, stage.card] = plans;
        if stage.card.is_none() {
            let same_kernels = stage.portable.clone().filter(|plan| plan.scope == Scope::Event);
            stage.card = same_kernels.map(|plan| Plan::card(plan.launches));
        }
        Ok(stage)
    }
}

fn writes(plan: &Plan, port: &str) -> bool {
    let mut args = plan.launches.iter().flat_map(|launch| &launch.args);
    args.any(|arg| match &arg.binding {
        Binding::Output(output) => output.port == port,
        Binding::Return(returned) => returned == port,
        _ => false,
    })
}

/// The stages, each after those whose outputs it reads.
pub fn resolve(
    entries: &Entries<StageEntry>,
    pipeline: &Pipeline,
    lengths: &Lengths,
    source: Option<&Source>,
    document: &Document,
) -> Result<Vec<Stage>> {
    let mut waiting: Vec<(&Spanned<String>, Stage)> = Vec::new();
    for (name, entry) in &entries.0 {
        let stage = entry.resolve(name, pipeline, lengths, source, document)?;
        for (other, earlier) in &waiting {
            if let Some(port) = stage.outputs.iter().find(|port| earlier.outputs.contains(port)) {
                return Err(document.error(name, format!("both {other} and {name} write {port}")));
            }
        }
        waiting.push((name, stage));
    }

    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        // Going back from stage to stage ends at one that is ready, or comes round.
        let mut path = vec![0];
        let feeds = |reader: usize| {
            let inputs = &waiting[reader].1.inputs;
            waiting
                .iter()
                .position(|(_, stage)| stage.outputs.iter().any(|port| inputs.contains(port)))
        };
        while let Some(writer) = feeds(path[path.len() - 1]) {
            if let Some(start) = path.iter().position(|&seen| seen == writer) {
                let circle = std::iter::once(&writer).chain(path[start..].iter().rev());
                let names: Vec<_> = circle.map(|&stage| waiting[stage].1.name.as_str()).collect();
                let cause = format!("the stages form a cycle: {}", names.join(" -> "));
                return Err(document.error(waiting[writer].0, cause));
            }
            path.push(writer);
        }
        ordered.push(waiting.remove(path[path.len() - 1]).1);
    }
    Ok(ordered)
}

/// Gives the stages of a built-in pipeline the plans that a file has for them. `printed` is that
/// pipeline with its default settings, and `source` gives the file's code in place of a stage's own.
pub fn replace_plans(
    entries: &Entries<StageEntry>,
    pipeline: &mut Pipeline,
    printed: &Pipeline,
    source: impl Fn(Option<&Source>) -> Result<Option<Source>>,
    document: &Document,
) -> Result<()> {
    for plan in
        pipeline.stages.iter_mut().flat_map(|stage| [&mut stage.portable, &mut stage.gpu]).flatten()
    {
        plan.source = source(plan.source.as_ref())?;
    }
    let names: Vec<_> = printed.stages.iter().map(|stage| stage.name.clone()).collect();
    for (name, entry) in &entries.0 {
        among(name.get_ref(), &names, "the base's stages")
            .map_err(|cause| document.error(name, cause))?;
        if entry.inputs.is_some() || entry.outputs.is_some() {
            return Err(document.error(name, "a stage's inputs and outputs come from the base"));
        }
        let is_named = |stage: &Stage| stage.name == *name.get_ref();
        // The settings may have left this stage out.
        let Some(position) = pipeline.stages.iter().position(is_named) else { continue };
        let Some(default) = printed.stages.iter().find(|stage| is_named(stage)) else { continue };
        let current = &pipeline.stages[position];
        let code = current.portable.as_ref().and_then(|plan| plan.source.as_ref());
        let [portable, gpu, card] = entry.plans(
            &Surroundings { pipeline: printed, stage: default, lengths: &Lengths::new(), document },
            code,
        )?;

        let stage = &mut pipeline.stages[position];
        if portable.is_some() && gpu.is_none() {
            stage.gpu = None;
        }
        let plans = [
            (portable, &default.portable, &mut stage.portable),
            (gpu, &default.gpu, &mut stage.gpu),
            (card, &default.card, &mut stage.card),
        ];
        for (edited, default, current) in plans {
            if let Some(edited) = edited {
                *current = Some(follow_settings(edited, default.as_ref(), current.as_ref()));
            }
        }
    }
    Ok(())
}

/// Lets what the user left as it was printed, such as a buffer's size, change with the settings.
fn follow_settings(mut edited: Plan, default: Option<&Plan>, current: Option<&Plan>) -> Plan {
    let (Some(default), Some(current)) = (default, current) else { return edited };
    if (edited.scope, &edited.launches) == (default.scope, &default.launches) {
        return current.clone();
    }
    let pairs = || default.launches.iter().zip(&current.launches);
    for launch in &mut edited.launches {
        if let Some((_, now)) =
            pairs().find(|(then, _)| (&then.kernel, &then.range) == (&launch.kernel, &launch.range))
        {
            launch.range = now.range.clone();
        }
        for arg in &mut launch.args {
            let mut args = pairs().flat_map(|(then, now)| then.args.iter().zip(&now.args));
            if let Some((_, now)) = args.find(|(then, now)| *then == arg && then.name == now.name) {
                *arg = now.clone();
            }
        }
    }
    edited
}
