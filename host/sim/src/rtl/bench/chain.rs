//! Takes a chain of calls from the first one's start to the last one's results.

use std::ops::Range;

use super::clock::{Clocked, Stop};
use super::load;
use crate::Calls;
use crate::rtl::bus::{Access, Sink, Source, Stalls};
use crate::rtl::measures::Measure;
use crate::rtl::wiring::Neighbours;

/// The bits of the control register.
const START: u32 = 1;
const DONE: u32 = 1 << 1;
const CONTINUE: u32 = 1 << 4;
/// How long a stream is watched for words beyond those expected: between calls, and after a batch.
const SHORT_WATCH: u64 = 2;
const LONG_WATCH: u64 = 256;
/// A stream that goes on for this long after its last expected word will not stop.
const ENDLESS: u64 = 1 << 14;

type Outcome = Result<(), Stop>;

/// What is known of a call that has begun, besides its results.
pub struct Record {
    first_cycle: u64,
    pub measure: Measure,
    /// What the design reached and compared from this call's start to the next one's.
    pub trace: Vec<u64>,
}

pub struct Chain<'a> {
    clocked: &'a mut Clocked,
    calls: &'a Calls,
    range: Range<usize>,
    begun: Vec<Record>,
    first_cycle: u64,
    /// The cycle by which the chain must have ended.
    deadline: u64,
}

impl<'a> Chain<'a> {
    pub fn new(clocked: &'a mut Clocked, calls: &'a Calls, range: Range<usize>) -> Self {
        let cycle = clocked.cycle;
        Self { clocked, calls, range, begun: Vec::new(), first_cycle: cycle, deadline: cycle }
    }

    pub fn run(&mut self) -> Outcome {
        self.rewind();
        if self.clocked.cycle == 0 {
            self.clocked.neighbours.control.check_idle(self.clocked.model.wires())?;
        }
        for call in self.range.clone() {
            self.start(call)?;
        }
        if self.clocked.setup.wiring.flush {
            return self.flush();
        }
        self.until(|it| it.control.has_finished_all())?;
        self.drain()?;
        let Neighbours { sources, banks, .. } = &self.clocked.neighbours;
        sources.iter().try_for_each(|source| source.check_read(banks))?;
        load::fetch_registers(self.clocked);
        self.until_hosts_are_idle()
    }

    pub fn is_attributed(&self) -> bool {
        self.clocked.neighbours.outputs.iter().all(|output| output.is_attributed(self.range.len()))
    }

    /// How many calls gave all their results. If the chain was stopped, the next is to blame.
    pub fn sound_calls(&self, is_stopped: bool) -> usize {
        let Neighbours { control, sinks, .. } = &self.clocked.neighbours;
        let finished = sinks.iter().map(Sink::finished).fold(control.finished(), usize::min);
        if is_stopped { finished.min(self.range.len() - 1) } else { self.range.len() }
    }

    /// A record for each call that began. The first has the cycles of them all.
    pub fn into_records(mut self) -> Vec<Record> {
        self.end_trace();
        let Neighbours { control, sinks, .. } = &self.clocked.neighbours;
        let is_calm = self.begun.iter().all(|record| record.measure.is_calm);
        let Some(first) = self.begun.first_mut() else { return Vec::new() };
        first.measure.cycles = self.clocked.cycle - self.first_cycle;
        // With no done, the latency is the time to the first word.
        if control.is_free_running() && !sinks.is_empty() {
            let waits = sinks.iter().filter_map(|sink| sink.first?.checked_sub(first.first_cycle));
            first.measure.latency = waits.min();
        }
        // A later call's stalls also hold up the results of the first.
        first.measure.latency = first.measure.latency.filter(|_| is_calm);
        self.begun
    }

    fn end_trace(&mut self) {
        if let Some((position, latest)) = self.begun.iter_mut().enumerate().next_back() {
            latest.trace =
                self.clocked.model.take_trace(self.range.start + position, self.calls.len());
        }
    }

    fn rewind(&mut self) {
        let it = &mut self.clocked.neighbours;
        it.control.rewind();
        it.banks.iter_mut().for_each(|bank| bank.clear());
        it.outputs.iter_mut().for_each(|output| output.rewind());
        it.sources.iter_mut().for_each(Source::rewind);
        it.sinks.iter_mut().for_each(Sink::rewind);
        self.clocked.quiet = 0;
    }

    /// Runs a call until the design has taken its inputs.
    fn start(&mut self, call: usize) -> Outcome {
        self.end_trace();
        let (stalls, setup) = (Stalls(self.calls.stalls[call]), self.clocked.setup.clone());
        let words: usize =
            (0..self.calls.arguments.len()).map(|it| self.calls.words(it, call).len()).sum();
        self.deadline = (self.clocked.cycle + setup.limits.per_word * words as u64)
            .saturating_add(setup.limits.call);
        load::load(self.clocked, self.calls, call).map_err(Stop::Refused)?;
        let it = &mut self.clocked.neighbours;
        it.hosts.iter_mut().for_each(|host| host.begin(stalls));
        it.memories.iter_mut().for_each(|memory| memory.begin(stalls));
        it.inputs.iter_mut().for_each(|input| input.begin(stalls));
        it.outputs.iter_mut().for_each(|output| output.begin(stalls));
        for sink in &mut it.sinks {
            sink.begin(load::expected_bytes(&setup, sink, self.calls, call), stalls);
        }
        load::set_registers(self.clocked);
        self.until_hosts_are_idle()?;

        let it = &mut self.clocked.neighbours;
        it.sources.iter_mut().for_each(|source| source.begin(&it.banks, stalls));
        it.control.begin(stalls);
        let is_calm =
            is_calm(it) && self.begun.last().is_none_or(|earlier| earlier.measure.is_calm);
        let measure = Measure { is_calm, ..Measure::default() };
        self.begun.push(Record { first_cycle: self.clocked.cycle, measure, trace: Vec::new() });
        if let Some(register) = setup.wiring.control_register {
            let (slave, address) = (register.slave, register.address);
            let accesses =
                [Access::Write { address, value: START }, Access::Poll { address, mask: DONE }];
            self.clocked.neighbours.hosts[slave].queue.extend(accesses);
            self.until_hosts_are_idle()?;
            self.clocked.neighbours.control.finish();
            let resume = register.is_chain.then_some(Access::Write { address, value: CONTINUE });
            self.clocked.neighbours.hosts[slave].queue.extend(resume);
        }
        self.until(|it| it.control.has_accepted_all())
    }

    /// Takes what the streams still bring after the last call has ended.
    fn drain(&mut self) -> Outcome {
        let limits = self.clocked.setup.limits;
        let is_last = self.range.end == self.calls.len();
        let watch = if is_last { LONG_WATCH } else { SHORT_WATCH };
        let it = &mut self.clocked.neighbours;
        it.sinks.iter_mut().for_each(|sink| sink.starved = 0);
        let is_free_running = it.control.is_free_running();
        let patience = if is_free_running { limits.owed } else { LONG_WATCH };
        self.until(|it| it.sinks.iter().all(|sink| !sink.is_owed() || sink.starved >= patience))?;

        // A design that can wait is also watched for a late write or a second done.
        let idle = if is_last && !is_free_running { LONG_WATCH / 8 } else { 0 };
        let start = self.clocked.cycle;
        let is_dry =
            |sink: &Sink| sink.starved >= if sink.is_open_ended() { LONG_WATCH } else { watch };
        loop {
            let (it, waited) = (&self.clocked.neighbours, self.clocked.cycle - start);
            let is_cut_off = waited >= ENDLESS && !it.sinks.iter().any(Sink::is_open_ended);
            if waited >= idle && it.sinks.iter().all(is_dry) || is_cut_off {
                return Ok(());
            }
            self.deadline += u64::from(waited < ENDLESS);
            self.step()?;
        }
    }

    /// Repeats the last call's input until the results of all calls have come out.
    fn flush(&mut self) -> Outcome {
        while self.clocked.neighbours.sinks.iter().any(Sink::is_owed) {
            if self.clocked.neighbours.sources.iter().all(Source::is_empty) {
                load::load(self.clocked, self.calls, self.range.end - 1).map_err(Stop::Refused)?;
                let it = &mut self.clocked.neighbours;
                it.sources.iter_mut().for_each(|source| source.begin(&it.banks, Stalls::default()));
            }
            self.step()?;
        }
        Ok(())
    }

    fn until_hosts_are_idle(&mut self) -> Outcome {
        self.until(|it| it.hosts.iter().all(|host| host.queue.is_empty()))
    }

    fn until(&mut self, is_over: impl Fn(&Neighbours) -> bool) -> Outcome {
        while !is_over(&self.clocked.neighbours) {
            self.step()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self) -> Outcome {
        if self.clocked.quiet > self.clocked.setup.limits.quiet
            || self.clocked.cycle > self.deadline
        {
            return Err(self.hang());
        }
        let cycle = self.clocked.cycle;
        let now = self.clocked.tick()?;
        if let Some(latest) = self.begun.last_mut().filter(|_| now.is_accepted) {
            latest.measure.interval = Some(cycle + 1 - latest.first_cycle);
        }
        // A later call's time would include its wait behind the first.
        if let Some(first) = self.begun.first_mut().filter(|_| now.is_done && now.oldest == Some(0))
        {
            first.measure.latency = Some(cycle - first.first_cycle);
        }
        Ok(())
    }

    /// Says what the bench has been waiting for.
    #[cold]
    fn hang(&self) -> Stop {
        let Clocked { neighbours: it, setup, quiet, cycle, .. } = &*self.clocked;
        let control = it.control.block_pins().filter(|_| !it.control.has_finished_all());
        let control = control
            .map(|pins| pins.ready.filter(|_| !it.control.has_accepted_all()).unwrap_or(pins.done));
        let refused = it
            .sources
            .iter()
            .find(|source| !source.is_empty())
            .and_then(|source| source.pins.ready);
        let owed = it.sinks.iter().find(|sink| sink.is_owed()).map(|sink| sink.pins.valid);
        let pin = it.hosts.iter().find_map(|host| host.awaited()).or(control);
        let pin = pin.or(refused.or(owed).filter(|_| it.control.is_free_running()));
        let awaited = match pin {
            Some(pin) => &setup.ports[pin.index].name,
            None if it.control.has_finished_all() => "the end of the output",
            None => "the done bit of the control register",
        };
        let how = match *quiet > setup.limits.quiet {
            true => format!("no word has moved for {} cycles", setup.limits.quiet),
            false => format!(
                "the call has taken {} cycles",
                cycle - self.begun.last().map_or(self.first_cycle, |it| it.first_cycle)
            ),
        };
        Stop::Hung(format!(
            "hang while waiting for {awaited}: {how} (max_cycles in [rtl] sets the limit)"
        ))
    }
}

/// Whether no neighbour will hold the design up.
fn is_calm(it: &Neighbours) -> bool {
    it.control.is_calm()
        && it.inputs.iter().all(|input| input.is_calm())
        && it.outputs.iter().all(|output| output.is_calm())
        && it.sources.iter().all(Source::is_calm)
        && it.sinks.iter().all(Sink::is_calm)
        && it.hosts.iter().all(|host| host.is_calm())
        && it.memories.iter().all(|memory| memory.is_calm())
}
