//! Which design is the target of a run and which its reference, and how many events they get at a time.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use lockstep_diff::Batch;
use lockstep_host::pipeline::Selection;
use lockstep_host::target::{self as driver, ExecTarget};
use lockstep_sim::{DesignTarget, PythonTarget, State, rtl};

use super::building::{Firmware, add_project, builder, to_error};
use super::choice::DesignChoice;
use crate::monitor::COMMAND_TIMEOUT;
use crate::pipelines::user::{Designs, Program};
use crate::{Error, Monitor, Result};

/// How long one call of a design may take. A search does not wait so long for a C++ function.
pub(crate) const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const SEARCH_CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// The most events and bytes in a batch of a search. Each batch starts a design afresh, which takes
/// time, and each waits for the feedback of an earlier one.
const CXX_BATCH: (usize, usize) = (2048, 256 << 10);
const RTL_BATCH: (usize, usize) = (512, 128 << 10);
/// The same for the round of a thorough search that takes a design's state past 16-bit counters.
const LONG_BATCH: (usize, usize) = (70_000, 16 << 20);
const LEAST_BATCH: usize = 8;
/// A batch is also cut to about this effort, as a search cannot end or report in the middle of one.
const BATCH_EFFORT: Duration = Duration::from_millis(500);
/// The events that are run to judge that effort: a few, and more if those were quick.
const SAMPLES: [usize; 2] = [LEAST_BATCH, 64];

/// Who does what in a run.
pub(crate) struct Roles {
    pub(super) file: Designs,
    target: Option<Firmware>,
    /// A C++ function that gives the expected outputs.
    reference: Option<Firmware>,
    is_search: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) monitor: Monitor,
    /// Each design that has been opened, with a hash of it.
    opened: RefCell<Vec<(Arc<DesignTarget>, String)>>,
}

impl Roles {
    /// `choice` is `None` where the target is no design, or only the reference runs.
    pub fn new(
        mut file: Designs,
        choice: Option<DesignChoice>,
        is_search: bool,
        timeout: Option<Duration>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let functions = file.cxx.as_mut();
        if let (Some(functions), Some(rtl)) =
            (functions.filter(|it| it.sources.files.is_empty()), &file.rtl)
        {
            let survey =
                rtl::Survey::new(rtl, &builder(monitor, CALL_TIMEOUT)?).map_err(to_error)?;
            add_project(&mut functions.sources, &survey);
        }
        let target = choice.map(|choice| choice.firmware(&mut file)).transpose()?;
        let reference = file.cxx.as_ref().and_then(|functions| {
            let has_model = file.has_base || file.model.is_some();
            let function = functions.reference.clone().or_else(|| functions.top.clone());
            let firmware = Firmware::Cxx(functions.sources.clone(), function);
            // A function that is held against itself always matches.
            let is_target =
                target.as_ref().is_some_and(|target| target.is_same_function(&firmware));
            (functions.reference.is_some() || !has_model && !is_target)
                .then_some((firmware, is_target))
        });
        if let Some((Firmware::Cxx(_, Some(function)), true)) = &reference {
            return Err(Error::options(format!("{function} is both the target and the reference")));
        }
        let reference = reference.map(|(firmware, _)| firmware);
        Ok(Self {
            file,
            target,
            reference,
            is_search,
            timeout,
            monitor: monitor.clone(),
            opened: RefCell::default(),
        })
    }

    pub fn has_design_target(&self) -> bool {
        self.target.is_some()
    }

    /// Whether the target is RTL, whose calls are stalled.
    pub fn has_stalls(&self) -> bool {
        matches!(self.target, Some(Firmware::Rtl(_)))
    }

    /// Whether a design tells a search what it did with each event.
    pub fn has_feedback(&self) -> bool {
        self.is_search && (self.target.is_some() || self.reference.is_some())
    }

    /// The designs' files and folders.
    pub fn files(&self) -> Vec<PathBuf> {
        self.target.iter().chain(&self.reference).flat_map(Firmware::paths).collect()
    }

    /// The reference that the pipeline names in place of its stages' models, if it names one.
    pub fn reference(&self, selection: &Selection) -> Result<Option<Arc<dyn driver::Target>>> {
        let Selection { pipeline, compared, .. } = selection.clone();
        let patience = self.monitor.patience(self.timeout.unwrap_or(COMMAND_TIMEOUT));
        Ok(Some(match (&self.reference, &self.file.model, &pipeline.reference) {
            (Some(function), ..) => self.open(function, selection)?,
            (_, Some(Program::Python(function, folder)), _) => {
                Arc::new(PythonTarget::new(function, folder.clone(), pipeline, compared, patience))
            }
            (.., Some(command)) => {
                Arc::new(ExecTarget::new(command, Arc::clone(&pipeline), compared, patience))
            }
            _ => return Ok(None),
        }))
    }

    /// The target, if it is a design.
    pub fn target(&self, selection: &Selection) -> Result<Option<Arc<dyn driver::Target>>> {
        let Some(firmware) = &self.target else { return Ok(None) };
        Ok(Some(self.open(firmware, selection)?))
    }

    /// What tells the designs opened so far from others, so that no campaign mixes them.
    pub fn identity(&self) -> String {
        self.opened.borrow().iter().flat_map(|(_, hash)| [" ", hash]).collect()
    }

    /// The events in a batch of a search through a design, if they are like `first`.
    pub fn batch(&self, first: &Batch) -> Option<NonZeroUsize> {
        let limits = match self.target.as_ref().filter(|_| self.is_search)? {
            Firmware::Cxx(..) => CXX_BATCH,
            Firmware::Rtl(_) => RTL_BATCH,
        };
        self.batch_within(limits, first)
    }

    /// The same where a design is to run for long from one power-up.
    pub fn long_batch(&self, first: &Batch) -> Option<NonZeroUsize> {
        self.target.as_ref().and_then(|_| self.batch_within(LONG_BATCH, first))
    }

    fn batch_within(&self, (events, bytes): (usize, usize), first: &Batch) -> Option<NonZeroUsize> {
        let fitting = bytes * first.events() / crate::failure::bytes(first).max(1);
        let mut batch = fitting.min(events);
        for sample in SAMPLES {
            if batch > sample {
                batch = batch.min(self.bearable_events(first, sample));
            }
        }
        NonZeroUsize::new(batch.max(LEAST_BATCH))
    }

    /// How many events the designs get through with a batch's effort, by a `sample` of `first`.
    fn bearable_events(&self, first: &Batch, sample: usize) -> usize {
        let sample = crate::failure::excerpt(first, 0..first.events().min(sample));
        let opened = self.opened.borrow();
        // RTL may hang on an event that its reference, which is opened first, fails on.
        let effort: Duration = opened.iter().map_while(|(design, _)| design.effort(&sample)).sum();
        (sample.events() as f64 * BATCH_EFFORT.div_duration_f64(effort)) as usize
    }

    fn open(&self, firmware: &Firmware, selection: &Selection) -> Result<Arc<DesignTarget>> {
        let is_hasty = self.is_search && matches!(firmware, Firmware::Cxx(..));
        let timeout =
            self.timeout.unwrap_or(if is_hasty { SEARCH_CALL_TIMEOUT } else { CALL_TIMEOUT });
        // A command starts afresh for each batch, so a design that is held against one must too.
        let has_command = selection.pipeline.reference.is_some() || self.target.is_none();
        let state = if self.is_search || has_command { State::PerBatch } else { State::Continuous };
        let builder = builder(&self.monitor, timeout)?.with_feedback(self.is_search);
        let target = Arc::new(firmware.open(selection, state, &builder)?);
        self.opened.borrow_mut().push((Arc::clone(&target), firmware.fingerprint(&builder)));
        Ok(target)
    }
}
