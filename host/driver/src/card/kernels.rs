//! Whether an xclbin's kernels are the ones that the host will call.

use std::fmt;
use std::str::FromStr;

use super::signature::{Passed, Signature};
use super::xclbin::{ArgumentKind, ComputeUnit, Kernel, Xclbin};

/// How many other kernels a message about a missing one names.
const SUGGESTIONS: usize = 4;

/// `OURS=THEIRS`: the firmware's name for one of our kernels.
///
/// `THEIRS` may narrow the compute units, as `kernel:instance` or `kernel:{one,another}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rename {
    pub(super) ours: String,
    theirs: String,
    instances: Vec<String>,
}

/// One of our kernels, found in an xclbin.
pub struct Found<'a> {
    pub signature: &'a Signature,
    pub kernel: &'a Kernel,
    /// The compute units that may run it; never none.
    pub units: Vec<&'a ComputeUnit>,
}

impl FromStr for Rename {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (ours, theirs) = text.split_once('=').unwrap_or((text, ""));
        let (theirs, instances) = theirs.split_once(':').unwrap_or((theirs, ""));
        if ours.is_empty() || theirs.is_empty() {
            return Err("write OURS=THEIRS");
        }
        let instances = instances.split(['{', ',', '}', ' ']).filter(|name| !name.is_empty());
        let instances = instances.map(str::to_owned).collect();
        Ok(Self { ours: ours.to_owned(), theirs: theirs.to_owned(), instances })
    }
}

impl fmt::Display for Rename {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.ours, self.theirs)?;
        match &self.instances[..] {
            [] => Ok(()),
            instances => write!(f, ":{{{}}}", instances.join(",")),
        }
    }
}

/// Finds a kernel in `file`, or gives everything that keeps it from being called as `signature` says.
pub fn find<'a>(
    signature: &'a Signature,
    file: &'a Xclbin,
    renames: &[Rename],
) -> Result<Found<'a>, Vec<String>> {
    let ours = &signature.kernel;
    let rename = renames.iter().rfind(|rename| rename.ours == *ours);
    let name = rename.map_or(ours, |rename| &rename.theirs);
    let Some(kernel) = file.kernel(name) else { return Err(vec![missing(ours, name, file)]) };

    let instances = rename.map_or(&[][..], |rename| &rename.instances);
    let mut problems = unknown_instances(kernel, instances);
    let named = |unit: &&ComputeUnit| instances.is_empty() || instances.contains(&unit.instance);
    let (free_running, units): (Vec<_>, Vec<_>) =
        kernel.compute_units.iter().filter(named).partition(|unit| unit.free_running);
    if kernel.compute_units.is_empty() {
        problems.push(format!("kernel {name} has no compute unit"));
    } else if units.is_empty() && !free_running.is_empty() {
        problems.push(format!("kernel {name} is free-running, so the host cannot start it"));
    }
    problems.extend(wrong_arguments(signature, kernel));
    problems.extend(units.iter().flat_map(|unit| unconnected_buffers(kernel, unit, file)));
    if problems.is_empty() { Ok(Found { signature, kernel, units }) } else { Err(problems) }
}

/// Up to [`SUGGESTIONS`] of `names`, those most like `name` first.
pub fn nearest<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let mut names: Vec<_> = names.into_iter().map(|other| (likeness(other), other)).collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0));
    names.iter().take(SUGGESTIONS).map(|(_, name)| *name).collect::<Vec<_>>().join(", ")
}

fn missing(ours: &str, theirs: &str, file: &Xclbin) -> String {
    let role = if ours == theirs { String::new() } else { format!(" (for {ours})") };
    let startable = |kernel: &&Kernel| kernel.compute_units.iter().any(|unit| !unit.free_running);
    let others = file.kernels.iter().filter(startable).map(|kernel| &*kernel.name);
    match &*nearest(theirs, others) {
        "" => format!("no kernel {theirs}{role}, nor any other that the host can start"),
        near => format!("no kernel {theirs}{role}; nearest: {near} (--kernel {ours}=NAME renames)"),
    }
}

fn unknown_instances(kernel: &Kernel, instances: &[String]) -> Vec<String> {
    let present = || kernel.compute_units.iter().map(|unit| &*unit.instance);
    let unknown = instances.iter().filter(|&name| !present().any(|other| other == name));
    let problem = |name: &String| {
        let near = nearest(name, present());
        format!("kernel {} has no compute unit {name}; nearest: {near}", kernel.name)
    };
    unknown.map(problem).collect()
}

fn wrong_arguments(signature: &Signature, kernel: &Kernel) -> Vec<String> {
    let (ours, theirs, name) = (&signature.parameters, &kernel.args, &kernel.name);
    let mut problems = Vec::new();
    // Streams are never set, so either side may have more of them at its end.
    let passed = ours.iter().rposition(|parameter| parameter.passed != Passed::Stream);
    let taken = theirs.iter().rposition(|argument| argument.kind != ArgumentKind::Stream);
    if passed.max(taken) >= Some(ours.len().min(theirs.len())) {
        let wanted: Vec<_> = ours.iter().map(|parameter| &*parameter.name).collect();
        let (count, wanted_count, wanted) = (theirs.len(), wanted.len(), wanted.join(", "));
        problems.push(format!(
            "kernel {name} has an argument count of {count}, but the host passes {wanted_count}: {wanted}"
        ));
    }
    for (index, (parameter, argument)) in ours.iter().zip(theirs).enumerate() {
        let given = match parameter.passed {
            Passed::Buffer { .. } => describe(ArgumentKind::Buffer, 0),
            Passed::Scalar(bytes) => describe(ArgumentKind::Scalar, bytes as u64),
            Passed::Stream => describe(ArgumentKind::Stream, 0),
        };
        let taken = describe(argument.kind, argument.host_size);
        if given != taken {
            problems.push(format!(
                "argument {index} of kernel {name} ({}) is a {taken}, but the host's ({}) is a {given}",
                argument.name, parameter.name
            ));
        }
    }
    problems
}

fn describe(kind: ArgumentKind, bytes: u64) -> String {
    match kind {
        ArgumentKind::Scalar => format!("scalar of {bytes} bytes"),
        _ => kind.to_string(),
    }
}

/// XRT crashes on these, where it does not refuse them.
fn unconnected_buffers(kernel: &Kernel, unit: &ComputeUnit, file: &Xclbin) -> Vec<String> {
    let is_bank = |memory: usize| file.memories.get(memory).is_some_and(|m| m.used && !m.is_stream);
    let arguments = kernel.args.iter().enumerate();
    let unconnected = arguments.filter(|(index, argument)| {
        argument.kind == ArgumentKind::Buffer && !unit.memories(*index).any(is_bank)
    });
    let problems = unconnected.map(|(index, argument)| {
        format!(
            "section CONNECTIVITY gives argument {index} ({}) of {}:{} no memory bank that is in use",
            argument.name, kernel.name, unit.instance
        )
    });
    problems.collect()
}
