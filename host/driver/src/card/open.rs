//! Checks a request against the xclbin files and the cards, and only then programs the cards.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use super::banks::keep_sets_that_fit;
use super::kernels::nearest;
use super::locks::{self, Candidate, NotTaken};
use super::pairing::{Backend, Pair};
use super::signature::Signature;
use super::survey::{Request, Survey};
use super::units::{Choice, Names, choose_units};
use super::xclbin::Xclbin;
use crate::opencl::{self, Context, Program};
use crate::pipeline::Pipeline;

/// Compute units on one card that together run a whole pipeline.
#[derive(Clone, Debug)]
pub struct Placement {
    /// The card's firmware.
    pub program: Program,
    /// For each kernel of the plan, the `kernel:{instance}` name of the compute unit that runs it.
    pub kernels: BTreeMap<String, String>,
}

/// Files that hold the wanted kernels, paired with cards that have not been touched.
#[derive(Debug)]
pub struct Checked {
    survey: Survey,
    /// For each file, its sets of compute units.
    sets: Vec<Vec<Names>>,
    request: Request,
    warnings: Vec<String>,
}

/// Programmed cards. Another file can be loaded once every clone of their programs is dropped.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cards {
    /// Every set of compute units: the first set of each card, then the second of each, and so on.
    /// It is never empty.
    pub placements: Vec<Placement>,
    /// The UUID of each different file that was loaded.
    pub uuids: Vec<String>,
    /// The time that programming took.
    pub programming: Duration,
    /// Whether XRT drives real cards, or an emulation.
    pub backend: Backend,
    /// The files, the cards and any emulation, for a summary.
    pub description: String,
    /// What the user should know, although the run can go on.
    pub warnings: Vec<String>,
    /// What a reader of the verdict should know.
    pub notes: Vec<String>,
}

/// Why cards could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The checks found these problems, and no card was touched.
    #[error("no card was programmed:\n  {}", .0.join("\n  "))]
    Refused(Vec<String>),
    /// A card could not be programmed, although its file had passed the checks.
    #[error("{}{}", .0, where_to_look(.0))]
    Programming(opencl::Error),
    /// The run was stopped while it waited for a card.
    #[error("interrupted while waiting for a card")]
    Stopped,
}

const MAY_BE_STALE: &str = "XRT does not load an xclbin that the card already holds, so words that \
                            an earlier run left in its FIFOs may reach this one; --fresh loads it again.";

impl From<NotTaken> for Error {
    fn from(cause: NotTaken) -> Self {
        match cause {
            NotTaken::Stopped => Self::Stopped,
            NotTaken::Ours(cards) => Self::Programming(opencl::Error::InUse(cards)),
            NotTaken::Io(path, cause) => {
                Self::Refused(vec![format!("cannot lock {}: {cause}", path.display())])
            }
        }
    }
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
    let choose = |file: &Xclbin| {
        let mut choice = choose_units(&stages, file, &request.renames);
        keep_sets_that_fit(&mut choice, &stages, file);
        choice
    };
    check_with(&stages, request, choose)?.program()
}

/// Makes every check that needs no programming, and reports all problems at once.
///
/// Each of `stages` lists kernels that may share buffers and streams. The stages are taken to run
/// one after another, each with the banks to itself; [`open`] makes all their buffers fit at once.
pub fn check(stages: &[Vec<Signature>], request: &Request) -> Result<Checked, Error> {
    check_with(stages, request, |file| choose_units(stages, file, &request.renames))
}

fn check_with(
    stages: &[Vec<Signature>],
    request: &Request,
    choose: impl Fn(&Xclbin) -> Choice,
) -> Result<Checked, Error> {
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
        let choice = choose(file);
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
        Ok(Checked { survey, sets, request: request.clone(), warnings: distinct(warnings) })
    } else {
        Err(Error::Refused(distinct(problems.into_iter().chain(warnings))))
    }
}

impl Checked {
    /// Locks a card for each file and programs it. XRT offers no deadline for this.
    ///
    /// Unless cards were chosen, a spare of the same type stands in for one that another run has
    /// locked. If none is free, this says so through `tracing` and waits.
    pub fn program(self) -> Result<Cards, Error> {
        let Survey { files, cards, pairing, backend, .. } = &self.survey;
        let pairs: Vec<_> = pairing.pairs.iter().filter(|pair| !pair.spare).collect();
        opencl::release_ended();
        let wanted: Vec<_> = pairs.iter().map(|pair| self.candidates(pair)).collect();
        let taken = locks::take(&wanted, self.request.patience.as_ref())?;
        let moved =
            pairs.iter().zip(&taken).map(|(pair, taken)| Pair { card: taken.card, ..**pair });
        let pairs: Vec<_> = moved.collect();
        if self.request.fresh {
            opencl::load_afresh().map_err(Error::Programming)?;
        }
        let _progress = tracing::info_span!("programming the card").entered();
        let start = Instant::now();
        let mut placements = Vec::new();
        for (pair, taken) in pairs.iter().zip(taken) {
            // Only in a context with one device does XRT fix a buffer's bank as it is bound.
            let program = Context::holding(&cards[pair.card], taken.lock)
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
            notes: Vec::from_iter((!self.request.fresh).then(|| MAY_BE_STALE.to_owned())),
        })
    }

    /// The cards on which a pair's file may go, in order.
    fn candidates(&self, pair: &Pair) -> Vec<Candidate> {
        let Survey { cards, backend, .. } = &self.survey;
        let would_do = |&card: &usize| match self.request.devices[..] {
            [] => cards[card].name == cards[pair.card].name,
            _ => card == pair.card,
        };
        let candidate = |card| Candidate::new(card, &cards[card], *backend);
        (0..cards.len()).filter(would_do).map(candidate).collect()
    }
}

fn where_to_look(error: &opencl::Error) -> &'static str {
    match error {
        opencl::Error::InUse(_) | opencl::Error::NoFreshLoad => "",
        _ => "; XRT prints its reason on standard error, or in `dmesg`",
    }
}

fn distinct(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.into_iter().filter(|text| seen.insert(text.clone())).collect()
}
