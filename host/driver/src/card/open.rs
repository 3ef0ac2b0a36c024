//! From a request to programmed cards: every check first, and then the one step that touches them.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use super::kernels::nearest;
use super::units::{Names, choose_units};
use super::{Backend, Request, Signature, Survey};
use crate::opencl::{self, Context, Program};
use crate::pipeline::Pipeline;

/// Compute units on one card that together run a whole pipeline.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The card's firmware.
    pub program: Program,
    /// For each of our kernels' names, the name that opens its compute unit.
    pub kernels: BTreeMap<String, String>,
}

/// Files that hold the wanted kernels, paired with cards that have not been touched.
#[derive(Debug)]
pub struct Checked {
    survey: Survey,
    /// For each file, its sets of compute units.
    sets: Vec<Vec<Names>>,
    warnings: Vec<String>,
}

/// Programmed cards. Another file can be loaded once every clone of their programs is dropped.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cards {
    /// Every set of compute units, with the cards taking turns. There is one at least.
    pub placements: Vec<Placement>,
    /// The UUID of each different file that was loaded.
    pub uuids: Vec<String>,
    /// The time that programming took.
    pub programming: Duration,
    /// What stands behind XRT.
    pub backend: Backend,
    /// The files, the cards and any emulation, for a summary.
    pub description: String,
    /// What the user should know, although the run can go on.
    pub warnings: Vec<String>,
}

/// Why cards could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Everything that the checks found.
    #[error("no card was programmed:\n  {}", .0.join("\n  "))]
    Refused(Vec<String>),
    /// XRT refused a file that had passed them.
    #[error("{0}; XRT prints its reason on standard error, or in `dmesg`")]
    Programming(opencl::Error),
}

/// Checks a pipeline's card plans against the request's files, and programs the cards.
pub fn open(pipeline: &Pipeline, request: &Request) -> Result<Cards, Error> {
    let (mut stages, mut problems) = (Vec::new(), Vec::new());
    for stage in &pipeline.stages {
        match &stage.card {
            Some(plan) => stages.push(Signature::of_plan(pipeline, plan)),
            None => problems.push(format!("stage {} has no kernels for a card", stage.name)),
        }
    }
    if !problems.is_empty() {
        return Err(Error::Refused(problems));
    }
    check(&stages, request)?.program()
}

/// Makes every check that needs no programming, and reports all problems at once.
///
/// Each of `stages` lists kernels that may share buffers and streams.
pub fn check(stages: &[Vec<Signature>], request: &Request) -> Result<Checked, Error> {
    let survey = Survey::new(request);
    let mut problems: Vec<_> = survey.unreadable.iter().map(ToString::to_string).collect();
    let mut warnings = survey.pairing.warnings.clone();

    let ours = || stages.iter().flatten().map(|signature| &*signature.kernel);
    for rename in request.renames.iter().filter(|rename| ours().all(|name| name != rename.ours)) {
        let (name, near) = (&rename.ours, nearest(&rename.ours, ours()));
        warnings.push(format!("--kernel {name}: this run calls no such kernel; nearest: {near}"));
    }

    let mut sets = Vec::new();
    for (index, file) in survey.files.iter().enumerate() {
        let choice = choose_units(stages, file, &request.renames);
        let is_left_over = survey.pairing.problems.is_empty()
            && survey.pairing.pairs.iter().all(|pair| pair.file != index);
        if !is_left_over {
            let in_file = |text: &String| format!("{}: {text}", file.path.display());
            problems.extend(choice.problems.iter().map(in_file));
            warnings.extend(choice.warnings.iter().map(in_file));
        }
        sets.push(choice.sets);
    }
    problems.extend(survey.pairing.problems.iter().cloned());
    if problems.is_empty() {
        Ok(Checked { survey, sets, warnings: distinct(warnings) })
    } else {
        Err(Error::Refused(distinct(problems.into_iter().chain(warnings))))
    }
}

impl Checked {
    /// Programs the cards that are not spares. XRT offers no deadline for this.
    pub fn program(self) -> Result<Cards, Error> {
        let Survey { files, cards, pairing, backend, .. } = &self.survey;
        let pairs: Vec<_> = pairing.pairs.iter().filter(|pair| !pair.spare).collect();
        let start = Instant::now();
        let mut placements = Vec::new();
        for pair in &pairs {
            // Only in a context with one device does XRT fix a buffer's bank as it is bound.
            let program = Context::new(&cards[pair.card])
                .and_then(|context| Program::load(&context, files[pair.file].bytes(), ""))
                .map_err(Error::Programming)?;
            let placement =
                |kernels: &Names| Placement { program: program.clone(), kernels: kernels.clone() };
            placements.extend(self.sets[pair.file].iter().map(placement).enumerate());
        }
        placements.sort_by_key(|&(turn, _)| turn);

        let loaded = pairs
            .iter()
            .map(|pair| format!("{} with {}", cards[pair.card], files[pair.file].path.display()));
        let mut description = loaded.collect::<Vec<_>>().join(" and ");
        match backend {
            Backend::Hardware => {}
            Backend::Noop => description += ", in XRT's noop emulation, which runs no kernel",
            emulation => description += &format!(", in XRT's {emulation}"),
        }
        Ok(Cards {
            placements: placements.into_iter().map(|(_, placement)| placement).collect(),
            uuids: distinct(pairs.iter().map(|pair| files[pair.file].uuid.clone())),
            programming: start.elapsed(),
            backend: *backend,
            description,
            warnings: self.warnings,
        })
    }
}

fn distinct(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.into_iter().filter(|text| seen.insert(text.clone())).collect()
}
