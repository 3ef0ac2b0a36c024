//! The lines of an `[rtl]` table, for `init` to write.

use super::options::Options;
use super::project::Project;
use super::verilator::Port;
use super::wiring::{self, Gap, Wiring};
use crate::{Call, Error, Result};

/// Every line but the paths. Where only the user can know a value, it is `"?"`.
pub fn lines(
    call: &Call,
    ports: &[Port],
    project: &Project,
    options: &Options,
) -> Result<Vec<String>> {
    let (mut options, mut lines) = (options.clone(), Vec::new());
    let (wiring, gaps) = loop {
        let (wiring, gaps) = wiring::connect(call, ports, project, &options)?;
        let mut pairs = gaps.iter().filter_map(|gap| gap.only_pair.clone());
        let Some((argument, port)) =
            pairs.find(|(argument, _)| !options.rename.contains_key(argument))
        else {
            break (wiring, gaps);
        };
        lines.push(format!(
            "rename.{argument} = {port:?}  # Check: no other port is left for {argument}."
        ));
        options.rename.insert(argument, port);
    };
    lines.extend(learnt(project, call, &wiring));
    let mut keys = Vec::new();
    for Gap { problem, remedy, .. } in gaps {
        let Some((key, value)) = remedy else {
            return Err(Error::Design(format!("cannot connect {}: {problem}", project.name)));
        };
        let remark = format!("# Fill in {value}: {problem}.");
        lines.push(if keys.contains(&key) { remark } else { format!("{key} = \"?\"  {remark}") });
        keys.push(key);
    }
    Ok(lines)
}

/// The lines for what was learnt from elsewhere than the ports.
fn learnt(project: &Project, call: &Call, wiring: &Wiring) -> Vec<String> {
    let (directives, neighbours) = (&project.directives, &wiring.neighbours);
    let mut lines = Vec::new();
    if project.module != call.kernel {
        lines.push(format!("top = {:?}", project.module));
    }
    for (key, all) in [("partition", &directives.partition), ("reshape", &directives.reshape)] {
        let own = all.iter().filter(|(name, _)| call.argument(name).is_some());
        lines.extend(
            own.map(|(name, splits)| format!("{key}.{name} = \"{splits}\"  # From its directive.")),
        );
    }
    if directives.has_stable_input {
        lines.push("overlap = false  # An input is declared stable.".to_owned());
    }
    let is_streaming = !neighbours.sources.is_empty() && !neighbours.sinks.is_empty();
    let is_free_running = neighbours.control.is_free_running() && neighbours.hosts.is_empty();
    if project.is_generated() && is_free_running && is_streaming {
        lines.push(
            "flush = true  # A pipeline of HLS may stand still until more input comes.".to_owned(),
        );
    }
    lines
}
