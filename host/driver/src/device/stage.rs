//! One stage on one queue: its kernels and buffers, and how far it has got in the present round.

use super::argument::{BufferArg, buffer_key, narrow};
use super::buffer::DeviceBuffer;
use super::round::Round;
use super::stride::Stride;
use super::work::Work;
use crate::Error;
use crate::card::Placement;
use crate::opencl::{Command, Grid, Kernel, State};
use crate::pipeline::{Binding, Launch, Pipeline, Plan, Range, Stage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Its inputs are not all there.
    Waiting,
    /// It has launched, and some outputs are not yet read.
    Busy,
    Done,
}

pub struct StageRun {
    pub stage: Stage,
    pub phase: Phase,
    calls: Vec<Call>,
    buffers: Vec<BufferArg>,
    /// The output buffers that are not yet read.
    unread: Vec<usize>,
}

struct Call {
    launch: Launch,
    kernel: Kernel,
    max_group: usize,
    /// For each argument that is a buffer, its index and that of the stage's buffer.
    buffers: Vec<(usize, usize)>,
    command: Option<Command>,
}

impl StageRun {
    pub fn new(
        work: &Work,
        pipeline: &Pipeline,
        stage: &Stage,
        plan: &Plan,
        placement: &Placement,
    ) -> Result<Self, Error> {
        let (mut calls, mut buffers) = (Vec::new(), Vec::<BufferArg>::new());
        for launch in &plan.launches {
            if launch.args.iter().any(|arg| matches!(arg.binding, Binding::Return(_))) {
                return Err(not_for_devices(&format!("the return value of {}", launch.kernel)));
            }
            let kernel = placement
                .program
                .kernel(placement.kernels.get(&launch.kernel).unwrap_or(&launch.kernel))?;
            let (takes, given) = (kernel.arg_count()?, launch.args.len());
            // A card was checked before programming, and may differ by streams at the end.
            if takes != given && !work.is_on_card() {
                let name = kernel.name();
                return Err(Error::Pipeline(format!(
                    "the kernel {name} takes {takes} arguments, and its plan gives {given}"
                )));
            }
            let max_group = if launch.range == Range::Single { 1 } else { kernel.max_group()? };
            let mut call = Call {
                launch: launch.clone(),
                kernel,
                max_group,
                buffers: Vec::new(),
                command: None,
            };
            for (index, arg) in launch.args.iter().enumerate() {
                let Some(key) = buffer_key(&arg.binding) else { continue };
                let known =
                    buffers.iter().position(|buffer| buffer_key(&buffer.binding) == Some(key));
                call.buffers.push((index, known.unwrap_or(buffers.len())));
                if known.is_none() {
                    buffers.push(BufferArg::new(work, pipeline, arg)?);
                }
            }
            calls.push(call);
        }
        let run = Self {
            stage: stage.clone(),
            phase: Phase::Waiting,
            calls,
            buffers,
            unread: Vec::new(),
        };
        match stage.outputs.iter().find(|port| run.output(port).is_none()) {
            Some(port) => {
                Err(Error::Pipeline(format!("no kernel of the stage {} writes {port}", stage.name)))
            }
            None => Ok(run),
        }
    }

    /// Enqueues the stage's uploads, fills and kernels. `earlier` are the stages before it.
    pub fn start(
        &mut self,
        work: &mut Work,
        round: &mut Round<'_>,
        earlier: &[Self],
    ) -> Result<(), Error> {
        // XRT puts a buffer in a bank when it becomes an argument, so that comes before any transfer.
        for (position, buffer) in self.buffers.iter_mut().enumerate() {
            if buffer.reserve(work, round)? {
                for call in &mut self.calls {
                    for &(index, _) in call.buffers.iter().filter(|(_, bound)| *bound == position) {
                        call.kernel.set_buffer(index, &buffer.memory.handle)?;
                    }
                }
            }
        }
        for buffer in &mut self.buffers {
            let source = match &buffer.binding {
                Binding::Input(input) => {
                    earlier.iter().find_map(|stage| stage.copyable(&input.port))
                }
                _ => None,
            };
            buffer.load(work, round, source)?;
        }
        self.unread =
            (0..self.buffers.len()).filter(|&index| self.buffers[index].output.is_some()).collect();
        self.plant(work, round)?;
        self.buffers.iter().try_for_each(|buffer| buffer.memory.settle_on_card(work))?;
        for call in &mut self.calls {
            call.enqueue(work, round, &mut self.buffers)?;
        }
        for buffer in
            self.buffers.iter_mut().filter(|buffer| matches!(buffer.binding, Binding::Counts(_)))
        {
            buffer.memory.download(
                work,
                std::slice::from_ref(&(0..round.positions.len())),
                size_of::<u32>(),
            )?;
        }
        // Downloads that need no count queue up behind the kernels, without waiting for them.
        self.phase = Phase::Busy;
        self.collect(work, round, false)
    }

    /// Reads on, if the device has caught up.
    pub fn poll(&mut self, work: &mut Work, round: &mut Round<'_>) -> Result<(), Error> {
        // The latest command first, so that most polls are one query.
        let pending =
            self.buffers.iter().rev().flat_map(|buffer| buffer.memory.pending.iter().rev());
        for command in pending.chain(self.calls.iter().flat_map(|call| &call.command)) {
            if command.state()? != State::Done {
                return Ok(());
            }
        }
        self.collect(work, round, true)?;
        if self.unread.is_empty() {
            self.phase = Phase::Done;
        }
        Ok(())
    }

    /// The kernels of this round that have not ended, and whether each is running.
    pub fn unfinished(&self) -> Result<Vec<(&str, State)>, Error> {
        let mut unfinished = Vec::new();
        for call in self.calls.iter().filter(|_| self.phase == Phase::Busy) {
            let state = call.command.as_ref().map_or(Ok(State::Done), Command::state)?;
            if state != State::Done {
                unfinished.push((call.kernel.name(), state));
            }
        }
        Ok(unfinished)
    }

    /// The kernels of a stage that ended without finishing an output.
    pub fn cut_short(&self) -> impl Iterator<Item = &str> {
        let mut outputs = self.buffers.iter().filter_map(|buffer| buffer.output.as_ref());
        let is_cut_short = outputs.any(|output| output.looks_cut_short);
        self.calls.iter().filter(move |_| is_cut_short).map(|call| call.kernel.name())
    }

    fn collect(
        &mut self,
        work: &mut Work,
        round: &mut Round<'_>,
        has_counts: bool,
    ) -> Result<(), Error> {
        for index in std::mem::take(&mut self.unread) {
            let counts = match self.counts_of(index) {
                Some(_) if !has_counts => {
                    self.unread.push(index);
                    continue;
                }
                Some(counts) => {
                    let downloaded = self.buffers[counts]
                        .memory
                        .downloaded(u32::BITS, Stride::new(u32::BITS, None))?;
                    downloaded.known(0..round.positions.len()).as_slice::<u32>().to_vec()
                }
                None => Vec::new(),
            };
            if let BufferArg { memory, output: Some(state), .. } = &mut self.buffers[index]
                && !state.collect(work, memory, &counts, round)?
            {
                self.unread.push(index);
            }
        }
        Ok(work.queue.flush()?)
    }

    fn plant(&mut self, work: &mut Work, round: &Round<'_>) -> Result<(), Error> {
        let Some(planted) = round.planted else { return Ok(()) };
        for index in self.unread.clone() {
            let BufferArg { memory, output: Some(state), .. } = &mut self.buffers[index] else {
                continue;
            };
            let Some(stream) = planted.stream(state.name()) else { continue };
            let counts = state.plant(work, memory, stream, round.positions.start)?;
            if let Some(index) = self.counts_of(index) {
                self.buffers[index].memory.scatter(
                    work,
                    &counts,
                    std::slice::from_ref(&(0..counts.len())),
                )?;
            }
        }
        Ok(())
    }

    fn output(&self, port: &str) -> Option<&BufferArg> {
        self.buffers
            .iter()
            .find(|buffer| buffer.output.as_ref().is_some_and(|state| state.name() == port))
    }

    fn copyable(&self, port: &str) -> Option<&DeviceBuffer> {
        let buffer = self.output(port)?;
        buffer.output.as_ref()?.is_contiguous().then_some(&buffer.memory)
    }

    fn counts_of(&self, output: usize) -> Option<usize> {
        let port = self.buffers[output].output.as_ref()?.name();
        self.buffers
            .iter()
            .position(|buffer| matches!(&buffer.binding, Binding::Counts(of) if of == port))
    }
}

fn not_for_devices(what: &str) -> Error {
    Error::Pipeline(format!("a device cannot pass {what}; use a pointer"))
}

impl Call {
    fn enqueue(
        &mut self,
        work: &mut Work,
        round: &Round<'_>,
        buffers: &mut [BufferArg],
    ) -> Result<(), Error> {
        for (index, arg) in self.launch.args.iter().enumerate() {
            match &arg.binding {
                Binding::Length32(port) => {
                    self.kernel.set_scalar(index, narrow(round.feed(port)?.words().len())?)?
                }
                Binding::Length64(port) => {
                    self.kernel.set_scalar(index, round.feed(port)?.words().len() as u64)?
                }
                Binding::Events => self.kernel.set_scalar(index, narrow(round.positions.len())?)?,
                Binding::U32(value) => self.kernel.set_scalar(index, *value)?,
                Binding::U64(value) => self.kernel.set_scalar(index, *value)?,
                Binding::Value { port, .. } => match *round.feed(port)?.words().bytes() {
                    [a] => self.kernel.set_scalar(index, a)?,
                    [a, b] => self.kernel.set_scalar(index, [a, b])?,
                    [a, b, c, d] => self.kernel.set_scalar(index, [a, b, c, d])?,
                    [a, b, c, d, e, f, g, h] => {
                        self.kernel.set_scalar(index, [a, b, c, d, e, f, g, h])?
                    }
                    _ => {
                        return Err(not_for_devices(&format!("{port}, of over 64 bits, by value")));
                    }
                },
                _ => {}
            }
        }
        self.command = None;
        let Some(grid) = self.grid(round)? else { return Ok(()) };
        let after: Vec<_> = self
            .buffers
            .iter()
            .flat_map(|&(_, buffer)| buffers[buffer].memory.pending.clone())
            .collect();
        let command = work.queue.launch(&self.kernel, grid, &after)?;
        for &(_, buffer) in &self.buffers {
            if buffers[buffer].is_written() {
                buffers[buffer].memory.pending = vec![command.clone()];
            }
        }
        self.command = Some(work.note(&format!("kernel {}", self.launch.kernel), command));
        Ok(())
    }

    /// The work-items of this round; `None` if there are none.
    fn grid(&self, round: &Round<'_>) -> Result<Option<Grid>, Error> {
        let (items, rows, group) = match &self.launch.range {
            Range::Single => return Ok(Some(Grid::Task)),
            Range::Items { count, group } => (round.total(count)?, 1, *group),
            Range::WordsByEvent { port, group } => {
                (round.feed(port)?.lengths().max().unwrap_or(0), round.positions.len(), *group)
            }
        };
        let group =
            if group <= self.max_group { group } else { 1 << self.max_group.max(1).ilog2() };
        Ok((items > 0).then_some(Grid::Items { items, rows, group }))
    }
}
