//! The memory benchmark: are many store streams cheaper than many load streams?
//!
//! The question and the sixteen modes are those of
//! [fpga-streams-bandwith](https://github.com/fm16191/fpga-streams-bandwith). `docs/memory.md` is
//! the user's view.

mod kernels;
mod limits;
mod measurement;
mod mode;
mod trial;

use std::collections::BTreeMap;

use lockstep_diff::Tally;

pub use kernels::{Form, source};
pub use limits::check_size;
pub use measurement::{Measurement, Step};
pub use mode::{Direction, Mode};

use crate::opencl::{self, Program, Queue};
use crate::{Error, Patience};
use mode::ELEMENT_BYTES;
use trial::{Outcome, Trial, Work};

/// Measures modes on one device, and verifies every element that they give.
pub struct Benchmark {
    program: Program,
    names: BTreeMap<String, String>,
    queue: Queue,
    scale: Scale,
    patience: Patience,
    tally: Tally,
    is_hung: bool,
}

/// The size of a measurement, and whether its kernels run in one thread or many.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The elements in a stream.
    pub elements: usize,
    /// The timed repetitions, which follow one that is not timed.
    pub iterations: usize,
    /// The form that the kernels were built in.
    pub form: Form,
}

impl Benchmark {
    /// Prepares to run a program's kernels. `names` gives those that are opened under another name.
    pub fn new(
        program: Program,
        names: BTreeMap<String, String>,
        scale: Scale,
        patience: Patience,
    ) -> Result<Self, Error> {
        let queue = Queue::new(program.context())?;
        Ok(Self { program, names, queue, scale, patience, tally: Tally::default(), is_hung: false })
    }

    /// Measures a mode. A wrong element or a hang gives findings instead of times.
    pub fn measure(&mut self, mode: &Mode) -> Result<Option<Measurement>, Error> {
        if self.is_hung {
            return Ok(None);
        }
        let name = mode.kernel();
        let kernel = self.program.kernel(self.names.get(&name).unwrap_or(&name))?;
        let grid = self.scale.form.grid(mode, self.scale.elements);
        self.repeat(mode, self.scale.elements, Work::Launch(kernel.into(), grid))
    }

    /// Measures the device's own copy from buffer to buffer, moving as many bytes as `mode` does.
    pub fn measure_copy(&mut self, mode: &Mode) -> Result<Option<Measurement>, Error> {
        if self.is_hung {
            return Ok(None);
        }
        let largest = self.program.context().device().max_buffer_bytes as usize / ELEMENT_BYTES;
        let elements = (self.scale.elements * (mode.streams + 1) / 2).min(largest);
        self.repeat(&Mode::copy(), elements, Work::Copy)
    }

    /// What verification has found so far. Each repetition is an event, and each output a port.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    fn repeat(
        &mut self,
        mode: &Mode,
        elements: usize,
        work: Work,
    ) -> Result<Option<Measurement>, Error> {
        let mut trial = Trial::new(&self.queue, mode, elements, work, &self.patience)?;
        let mut measurement = trial.blank_measurement();
        for iteration in 0..=self.scale.iterations {
            let (upload, kernel, download) = match trial.run(&mut self.tally) {
                Ok(Outcome::Verified { upload, kernel, download }) => (upload, kernel, download),
                Ok(Outcome::Wrong) => return Ok(None),
                unfinished => {
                    self.is_hung = true;
                    opencl::abandon(trial);
                    return Ok(unfinished.map(|_| None)?);
                }
            };
            if iteration > 0 {
                measurement.upload.times.record(upload);
                measurement.kernel.times.record(kernel);
                measurement.download.times.record(download);
            }
        }
        Ok(Some(measurement))
    }
}
