//! One thread's instances of the designs, and how their replies become a batch of outputs.

use std::collections::{BTreeMap, HashMap};
use std::mem::discriminant;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use lockstep_diff::{Batch, Event, Fault, FaultKind, Stream, Words};
use lockstep_host::device::{MARKER, take_written};
use lockstep_host::pipeline::{Binding, Extent, Pipeline};
use lockstep_host::target::Slot;

use super::kernel::{Kernel, Written, written_name};
use crate::{Calls, Instance, Reply, Result};

/// Calls go to a design once their buffers take this much.
const SENT_BYTES: usize = 8 << 20;

/// How long a design keeps its static variables and registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Each batch starts from power-up, so a failure needs no event from another batch.
    PerBatch,
    /// All the events of a thread are one sequence of calls.
    Continuous,
}

/// The cycle in which each word was written, by its port and its event's position.
pub type Cycles = HashMap<(String, usize), Vec<u64>>;

pub struct DesignSlot {
    pipeline: Arc<Pipeline>,
    kernels: Arc<[Kernel]>,
    instances: Vec<(Box<dyn Instance>, Calls)>,
    state: State,
    printed: String,
    cycles: Cycles,
}

/// One kernel's view of the events that are on their way through its stage.
struct Pass<'a> {
    pipeline: &'a Pipeline,
    kernel: &'a Kernel,
    /// The stage's launches, all of which may write its outputs.
    stage: &'a [Kernel],
    is_last: bool,
    outputs: &'a mut Batch,
    cycles: &'a mut Cycles,
}

impl DesignSlot {
    /// `waveforms` has a path for each kernel, or none.
    pub fn new(
        pipeline: &Arc<Pipeline>,
        kernels: &Arc<[Kernel]>,
        state: State,
        waveforms: &[PathBuf],
    ) -> Result<Self> {
        let start = |(index, kernel): (usize, &Kernel)| {
            let instance = kernel.design.start(waveforms.get(index).map(PathBuf::as_path))?;
            Ok((instance, Calls::new(&kernel.call)))
        };
        Ok(Self {
            pipeline: Arc::clone(pipeline),
            kernels: Arc::clone(kernels),
            instances: kernels.iter().enumerate().map(start).collect::<Result<_>>()?,
            state,
            printed: String::new(),
            cycles: Cycles::default(),
        })
    }

    /// Ends the instances, and with them their waveforms.
    pub fn finish(self) -> Cycles {
        self.cycles
    }

    pub fn perform(
        &mut self,
        inputs: &Batch,
        likely: Option<&Batch>,
        outputs: &mut Batch,
    ) -> Result<()> {
        (outputs.marker, outputs.unread) = (Some(MARKER), Some(BTreeMap::new()));
        self.instances
            .iter_mut()
            .for_each(|(_, calls)| calls.restart = self.state == State::PerBatch);
        let (kernels, mut events, mut first) = (Arc::clone(&self.kernels), inputs.events(), 0);
        for stage in kernels.chunk_by(|one, other| one.stage == other.stage) {
            let mut done = 0;
            while done < events {
                done = self.run_stage(stage, first, done..events, (inputs, likely), outputs)?;
                let hang = outputs.faults.iter().find(|fault| fault.kind == FaultKind::Timeout);
                events = hang.map_or(events, |fault| fault.position);
            }
            first += stage.len();
        }
        outputs.faults.sort_by_key(|fault| fault.position);
        self.printed = self.instances.iter_mut().map(|(instance, _)| instance.printed()).collect();
        Ok(())
    }

    /// Takes the first few of `events` through a stage's kernels, and gives the position after them.
    fn run_stage(
        &mut self,
        stage: &[Kernel],
        first: usize,
        mut events: Range<usize>,
        (inputs, likely): (&Batch, Option<&Batch>),
        outputs: &mut Batch,
    ) -> Result<usize> {
        let mut written: Vec<Written> = Vec::new();
        for (index, (kernel, (instance, calls))) in
            stage.iter().zip(&mut self.instances[first..]).enumerate()
        {
            calls.arguments.iter_mut().for_each(Stream::clear);
            calls.likely.iter_mut().for_each(Vec::clear);
            calls.stalls.clear();
            for position in events.clone() {
                let event = Event::new(&inputs.streams, &outputs.streams, position);
                kernel.push(calls, &self.pipeline, event, written.get(position - events.start))?;
                push_likely(kernel, calls, likely, position);
                let bytes = calls.arguments.iter().map(|stream| stream.words.view().bytes().len());
                if index == 0 && bytes.sum::<usize>() > SENT_BYTES {
                    events.end = position + 1;
                    break;
                }
            }
            written.resize_with(if stage.len() > 1 { events.len() } else { 0 }, Written::new);
            let (pipeline, cycles, is_last) =
                (&*self.pipeline, &mut self.cycles, index + 1 == stage.len());
            let mut pass = Pass { pipeline, kernel, stage, is_last, outputs, cycles };
            let mut position = events.start;
            instance.perform(calls, &mut |reply| {
                pass.take(reply, position, written.get_mut(position - events.start));
                position += 1;
            })?;
            calls.restart = false;
            events.end = position;
        }
        Ok(events.end)
    }
}

/// Tells the latest call how many words the reference wrote to each output, and read of each input.
fn push_likely(kernel: &Kernel, calls: &mut Calls, expected: Option<&Batch>, position: usize) {
    let Some(expected) = expected else { return };
    for (index, arg) in kernel.launch.args.iter().enumerate() {
        let words = match (&arg.binding, &expected.unread) {
            (Binding::Output(output), _) => {
                expected.event(position).port(&output.port).map(|it| it.len())
            }
            (Binding::Input(input), Some(unread)) => {
                let left =
                    (!unread.is_empty()).then(|| unread.get(&(position, input.port.clone())));
                let given = calls.words(index, calls.len() - 1).len();
                Some(given.saturating_sub(left.flatten().copied().unwrap_or(0)))
            }
            _ => None,
        };
        calls.likely[index].extend(words.map(|words| words as u32));
    }
}

impl Pass<'_> {
    /// `written` is `None` in a stage of one launch, whose reply has all that there is.
    fn take(&mut self, reply: &Reply, position: usize, mut written: Option<&mut Written>) {
        let args = &self.kernel.launch.args;
        for ((arg, words), cycles) in args.iter().zip(&reply.words).zip(&reply.cycles) {
            let Some(name) = written_name(&arg.binding, &arg.name) else { continue };
            if let Some(written) = &mut written {
                written.insert((discriminant(&arg.binding), name.to_owned()), words.clone());
            }
            if !cycles.is_empty() && matches!(arg.binding, Binding::Output(_) | Binding::Return(_))
            {
                self.cycles.insert((name.to_owned(), position), cycles.clone());
            }
        }
        for &(index, left) in &reply.unread {
            if let (Binding::Input(input), Some(unread)) =
                (&args[index].binding, &mut self.outputs.unread)
            {
                unread.insert((position, input.port.clone()), left);
            }
        }
        if !reply.trace.is_empty() {
            self.outputs.traces.push((position, reply.trace.clone()));
        }
        let ports = &self.kernel.outputs;
        if let Some(failure) = &reply.failure {
            // Every output gets a fault, so that the call fails whichever of them are compared.
            let named = failure.argument.and_then(|index| written_name(&args[index].binding, ""));
            let blamed =
                named.filter(|named| ports.iter().any(|port| port == named)).unwrap_or(&ports[0]);
            let others = ports.iter().map(String::as_str).filter(|port| *port != blamed);
            let faults = std::iter::once((blamed, failure.index, failure.message.clone()))
                .chain(others.map(|port| (port, 0, format!("the call failed; see {blamed}"))));
            self.outputs.faults.extend(faults.map(|(port, index, message)| Fault {
                kind: failure.kind,
                position,
                port: port.to_owned(),
                index,
                message,
            }));
        }
        if !self.is_last {
            return;
        }
        let left = |binding: &Binding, name: &str| match &written {
            Some(written) => written.get(&(discriminant(binding), name.to_owned())),
            None => Some(&reply.words[args.iter().position(|arg| arg.binding == *binding)?]),
        };
        for port in ports {
            let fault = self.append(port, left).filter(|_| reply.failure.is_none());
            self.outputs.faults.extend(fault.map(|fault| Fault { position, ..fault }));
        }
    }

    /// Appends an event to an output port, from the buffers that `left` finds.
    fn append<'w>(
        &mut self,
        name: &str,
        left: impl Fn(&Binding, &str) -> Option<&'w Words>,
    ) -> Option<Fault> {
        let (port, stream) = (self.pipeline.port(name)?, self.outputs.stream_mut(name)?);
        let bindings =
            self.stage.iter().flat_map(|kernel| &kernel.launch.args).map(|arg| &arg.binding);
        let (mut room, mut count) = (None, 0);
        for binding in bindings.filter(|binding| written_name(binding, "") == Some(name)) {
            let Some(words) = left(binding, name).map(Words::view) else { continue };
            match binding {
                Binding::Output(output) => room = Some((words, &output.extent)),
                Binding::Return(_) => room = Some((words, &Extent::Whole)),
                Binding::Counts(_) => {
                    count = words.as_slice::<u32>().first().map_or(0, |&it| it as usize)
                }
                _ => {}
            }
        }
        let fault = room
            .and_then(|(room, extent)| take_written(port, extent, room, count, &mut stream.words));
        stream.end_event();
        fault
    }
}

impl Slot for DesignSlot {
    fn run(
        &mut self,
        inputs: &Batch,
        likely: Option<&Batch>,
        outputs: &mut Batch,
    ) -> std::result::Result<(), lockstep_host::Error> {
        Ok(self.perform(inputs, likely, outputs)?)
    }

    fn printed(&self) -> &str {
        &self.printed
    }
}
