//! The choice of compute units: sets of them that can each run a whole pipeline at the same time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::kernels::{self, Found, Rename};
use super::signature::{Passed, Signature};
use super::xclbin::{ArgumentKind, ComputeUnit, Kernel, Memory, Xclbin};

/// A compute unit in an xclbin.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    kernel: &'a Kernel,
    unit: &'a ComputeUnit,
}

/// For each of our kernels' names, the compute unit that runs it.
type UnitSet<'a> = BTreeMap<&'a str, Unit<'a>>;

/// For each kernel of the plan, the `kernel:{instance}` name of the compute unit that runs it.
pub type Names = BTreeMap<String, String>;

/// The outcome of [`choose_units`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Choice {
    /// The sets of compute units. Each maps every kernel of the plan to the `kernel:{instance}`
    /// name of the unit that runs it.
    pub sets: Vec<Names>,
    /// Why the file cannot be used. If there is no problem, there is a set.
    pub problems: Vec<String>,
    /// What the user should know, although the file can be used.
    pub warnings: Vec<String>,
}

struct Chooser<'a> {
    file: &'a Xclbin,
    /// For each stream, a number that it shares with all that compute units join it to.
    networks: Vec<usize>,
    /// How many sets have each compute unit, by its name.
    uses: HashMap<String, usize>,
}

impl<'a> Unit<'a> {
    /// The name that `clCreateKernel` takes for this unit alone.
    fn opencl_name(&self) -> String {
        format!("{}:{{{}}}", self.kernel.name, self.unit.instance)
    }

    /// The index of the bank in which XRT puts a buffer that is first given to this argument: the
    /// last that it reaches, since groups of banks come after their members.
    pub fn bank(&self, argument: usize) -> Option<usize> {
        self.unit.memories(argument).last()
    }

    fn name(&self) -> String {
        format!("{}:{}", self.kernel.name, self.unit.instance)
    }

    fn streams(&self, file: &'a Xclbin) -> impl Iterator<Item = usize> + use<'a> {
        let memories = self.unit.connections().map(|(_, memory)| memory);
        memories.filter(|&memory| file.memories.get(memory).is_some_and(|found| found.is_stream))
    }

    fn has_streams(&self) -> bool {
        self.kernel.args.iter().any(|argument| argument.kind == ArgumentKind::Stream)
    }
}

/// The compute unit that one of a set's names opens.
pub fn find_unit<'a>(file: &'a Xclbin, opencl_name: &str) -> Option<Unit<'a>> {
    let units =
        |kernel: &'a Kernel| kernel.compute_units.iter().map(move |unit| Unit { kernel, unit });
    file.kernels.iter().flat_map(units).find(|unit| unit.opencl_name() == opencl_name)
}

/// Checks the kernels of every stage against `file`, and shares out its compute units.
///
/// Units that only use memory may be in several sets, as XRT queues their work. A unit with a stream
/// is in one set only, or two events could change places between its ends.
pub fn choose_units(stages: &[Vec<Signature>], file: &Xclbin, renames: &[Rename]) -> Choice {
    let mut choice = Choice::default();
    let mut chooser = Chooser { file, networks: networks(file), uses: HashMap::new() };
    let mut found_stages = Vec::new();
    for stage in stages {
        let mut found = Vec::new();
        for signature in stage {
            match kernels::find(signature, file, renames) {
                Ok(kernel) => found.push(kernel),
                Err(problems) => choice.problems.extend(problems),
            }
        }
        if !chooser.extend(&mut UnitSet::new(), &found, 0, Links::Any) {
            choice.problems.push(chooser.unreachable_bank(&found));
        }
        found_stages.push(found);
    }
    if !choice.problems.is_empty() {
        return choice;
    }

    while let Some(set) = chooser.next_set(&found_stages, Links::Seen) {
        choice.sets.push(set);
    }
    // A stream may pass through what an xclbin does not list, such as an AI engine or the shell.
    if choice.sets.is_empty() {
        choice.sets.extend(chooser.next_set(&found_stages, Links::Any));
        match choice.sets.is_empty() {
            true => choice.problems.push(NO_SET.to_owned()),
            false => choice.warnings.push(UNLINKED.to_owned()),
        }
    }
    let units = found_stages.iter().flatten().flat_map(candidates).map(|unit| unit.name());
    let idle: BTreeSet<_> = units.filter(|name| !chooser.uses.contains_key(name)).collect();
    if !idle.is_empty() && !choice.sets.is_empty() {
        let idle = Vec::from_iter(idle).join(", ");
        choice.warnings.push(format!(
            "no event will reach {idle}, for want of free units to work with; \
             --kernel OURS=KERNEL:INSTANCE chooses one"
        ));
    }
    choice
}

const NO_SET: &str = "no compute units reach the banks that every stage needs of them";
const UNLINKED: &str = "no stream is listed between the kernels of a stage that have streams; \
                        if none joins them, they will hang";

/// Whether the units of a stage that have streams must be seen to be linked.
#[derive(Clone, Copy, PartialEq)]
enum Links {
    Seen,
    Any,
}

impl<'a> Chooser<'a> {
    /// The set of least used units, if it has one that no set had before.
    fn next_set(&mut self, stages: &[Vec<Found<'a>>], links: Links) -> Option<Names> {
        let mut set = UnitSet::new();
        let complete = stages.iter().all(|stage| self.extend(&mut set, stage, 0, links));
        if !complete || set.values().all(|unit| self.uses.contains_key(&unit.name())) {
            return None;
        }
        for unit in set.values() {
            *self.uses.entry(unit.name()).or_default() += 1;
        }
        Some(set.iter().map(|(&ours, unit)| (ours.to_owned(), unit.opencl_name())).collect())
    }

    /// Adds units for the launches of a stage from `next` on, and says whether there are any.
    fn extend(
        &self,
        set: &mut UnitSet<'a>,
        stage: &[Found<'a>],
        next: usize,
        links: Links,
    ) -> bool {
        let Some(found) = stage.get(next) else { return true };
        let name = &*found.signature.kernel;
        let works = |set: &mut UnitSet<'a>| {
            let launches = &stage[..=next];
            self.bank_conflict(set, launches).is_none()
                && (links == Links::Any || self.linked(set, launches))
                && self.extend(set, stage, next + 1, links)
        };
        if set.contains_key(name) {
            return works(set);
        }
        let uses = |unit: &Unit<'_>| self.uses.get(&unit.name()).copied().unwrap_or(0);
        let taken = |unit: &Unit<'_>| set.values().any(|other| std::ptr::eq(other.unit, unit.unit));
        let mut units: Vec<_> =
            candidates(found).filter(|unit| !unit.has_streams() || uses(unit) == 0).collect();
        units.sort_by_cached_key(|unit| (taken(unit), uses(unit)));
        for unit in units {
            set.insert(name, unit);
            if works(set) {
                return true;
            }
        }
        set.remove(name);
        false
    }

    /// Describes a buffer that overfills its bank, or that an argument cannot reach there.
    fn bank_conflict(&self, set: &UnitSet<'a>, launches: &[Found<'a>]) -> Option<String> {
        let mut homes = HashMap::new();
        let mut filled = HashMap::<usize, u64>::new();
        for found in launches {
            let unit = set[&*found.signature.kernel];
            for (index, parameter) in found.signature.parameters.iter().enumerate() {
                let Passed::Buffer { identity, least_bytes, .. } = &parameter.passed else {
                    continue;
                };
                let is_new = !homes.contains_key(identity);
                let &mut (owner, bank) = homes.entry(identity).or_insert((unit, unit.bank(index)?));
                let Memory { tag, bytes: limit, .. } = &self.file.memories[bank];
                let bytes = filled.entry(bank).or_default();
                *bytes = bytes.saturating_add(if is_new { *least_bytes } else { 0 });
                if *limit > 0 && *bytes > *limit {
                    return Some(format!(
                        "{} needs at least {bytes} bytes in {tag}, which has a limit of {limit}",
                        unit.name()
                    ));
                }
                if !unit.unit.memories(index).any(|memory| memory == bank) {
                    return Some(format!(
                        "banks do not connect: {} has {identity} in {tag}, which argument \
                         {index} ({}) of {} does not reach",
                        owner.name(),
                        parameter.name,
                        unit.name()
                    ));
                }
            }
        }
        None
    }

    fn unreachable_bank(&self, stage: &[Found<'a>]) -> String {
        let first = |found: &Found<'a>| Some((&*found.signature.kernel, candidates(found).next()?));
        let set = stage.iter().filter_map(first).collect();
        self.bank_conflict(&set, stage).unwrap_or_else(|| NO_SET.to_owned())
    }

    fn linked(&self, set: &UnitSet<'a>, launches: &[Found<'a>]) -> bool {
        let units = launches.iter().map(|found| set[&*found.signature.kernel]);
        let network = |unit: Unit<'a>| unit.streams(self.file).next().map(|at| self.networks[at]);
        let mut networks = units.filter(Unit::has_streams).map(network);
        let first = networks.next().flatten();
        networks.all(|other| first.is_some() && other == first)
    }
}

fn candidates<'a>(found: &Found<'a>) -> impl Iterator<Item = Unit<'a>> {
    found.units.iter().map(|&unit| Unit { kernel: found.kernel, unit })
}

fn networks(file: &Xclbin) -> Vec<usize> {
    let mut networks: Vec<_> = (0..file.memories.len()).collect();
    for kernel in &file.kernels {
        for unit in &kernel.compute_units {
            let streams = Unit { kernel, unit }.streams(file);
            let joined: BTreeSet<_> = streams.map(|stream| networks[stream]).collect();
            let Some(&lowest) = joined.first() else { continue };
            networks.iter_mut().filter(|old| joined.contains(old)).for_each(|old| *old = lowest);
        }
    }
    networks
}
