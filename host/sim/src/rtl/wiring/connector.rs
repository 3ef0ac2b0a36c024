//! Gives each match its bank and its state machine.

use super::context::Context;
use super::fit::{Items, Room};
use super::gaps;
use super::handshakes::{Dialect, Handshake};
use super::matching::{Gap, Match};
use super::names::Part;
use super::packing::Packing;
use super::plan::{Flow, Link, Mapped, Pointer, Wiring};
use super::terminals::{Carrier, Terminal};
use crate::Direction;
use crate::rtl::bus::{
    Bank, Payload, Ram, ScalarInput, ScalarOutput, ScalarPins, Sink, Source, StreamPins,
};
use crate::rtl::project::Place;

pub struct Connector<'a> {
    context: Context<'a>,
    /// For each stream, its ports that carry data.
    payloads: Vec<Vec<Payload>>,
    pub wiring: Wiring,
    pub gaps: Vec<Gap>,
}

impl<'a> Connector<'a> {
    pub fn new(context: Context<'a>, wiring: Wiring) -> Self {
        let payloads = vec![Vec::new(); context.interfaces.streams.len()];
        Self { context, payloads, wiring, gaps: Vec::new() }
    }

    pub fn add(&mut self, it: &Match) {
        let Match { terminal, part, is_address } = it;
        let argument = &self.context.call.arguments[part.argument];
        let packing = match self.context.packing(it) {
            Ok(packing) => packing,
            Err(misfit) => return self.gaps.push(gaps::misfit(misfit, argument, terminal)),
        };
        let flow = match terminal.carrier {
            Carrier::Scalar(_) | Carrier::Stream { .. } => {
                Flow::Held { is_written: terminal.is_written }
            }
            _ => Flow::Stored,
        };
        let bank = if *is_address {
            let bank = self.link(part.argument, &terminal.name, Flow::Stored, Some(packing));
            let address = self.link(part.argument, &terminal.name, flow, None);
            self.wiring.pointers.push(Pointer::Placed {
                bank,
                address,
                bits: terminal.bits as u32,
            });
            address
        } else {
            self.wiring
                .left_out
                .extend(unread_bits(terminal, &packing).filter(|_| argument.is_written()));
            self.link(part.argument, &terminal.name, flow, Some(packing))
        };
        match terminal.carrier {
            Carrier::Scalar(index) => self.add_scalar(index, bank, terminal.is_read),
            Carrier::Stream { stream, pin } => self.payloads[stream].push(Payload { pin, bank }),
            Carrier::Memory(index) => self.add_memory(index, bank, &argument.name),
            Carrier::Register { slave, ref register } => {
                let is_fetched = terminal.is_written && argument.is_written() && !is_address;
                let is_result = argument.direction == Direction::Out
                    && matches!(register.place, Place::Words(_));
                let is_set = terminal.is_read && !(is_fetched && is_result);
                self.wiring.mapped.push(Mapped {
                    slave,
                    register: register.clone(),
                    bank,
                    is_set,
                    is_fetched,
                });
            }
        }
    }

    /// Adds a bank, and gives its position.
    fn link(&mut self, argument: usize, name: &str, flow: Flow, packing: Option<Packing>) -> usize {
        let stride = packing.as_ref().map_or(size_of::<u64>(), Packing::stride);
        let is_input = !self.context.call.arguments[argument].is_written();
        self.wiring.neighbours.banks.push(Bank::new(stride, is_input));
        self.wiring.links.push(Link { argument, name: name.to_owned(), flow, packing });
        self.wiring.links.len() - 1
    }

    fn add_memory(&mut self, index: usize, bank: usize, argument: &str) {
        let memory = &self.context.interfaces.memories[index];
        let step =
            if memory.counts_bytes { memory.width.div_ceil(8).next_power_of_two() } else { 1 };
        let latency =
            self.context.options.read_latency.get(argument).map_or(1, |&cycles| cycles.into());
        self.wiring.neighbours.rams.push(Ram::new(&memory.ports, bank, step.into(), latency));
    }

    fn add_scalar(&mut self, index: usize, bank: usize, is_input: bool) {
        let Context { interfaces, ports, is_free_running, .. } = self.context;
        let scalar = &interfaces.scalars[index];
        let pins = ScalarPins { data: scalar.data, valid: scalar.valid, ack: scalar.ack, bank };
        let has_sources = || {
            interfaces.scalars.iter().any(|it| it.valid.is_some() && ports[it.data.index].is_input)
                || interfaces.streams.iter().any(|it| it.is_input)
        };
        match pins.valid {
            // With no start and no done, it is a stream of one word for each call.
            Some(valid) if is_free_running && has_sources() => {
                let (payloads, keeps) = (vec![Payload { pin: pins.data, bank }], Vec::new());
                let pins = StreamPins {
                    valid,
                    ready: pins.ack,
                    is_fifo: false,
                    payloads,
                    last: None,
                    keeps,
                };
                self.add_stream(is_input, pins);
            }
            _ if is_input => {
                let is_released = self.context.may_overlap()
                    && interfaces.block.is_some_and(|block| block.is_strict);
                self.wiring.neighbours.inputs.push(ScalarInput::new(pins, is_released));
            }
            _ => self.wiring.neighbours.outputs.push(ScalarOutput::new(pins, is_free_running)),
        }
    }

    /// Adds the streams, once every match has been added. If all else `is_settled`, a valid that
    /// qualifies nothing is a gap.
    pub fn add_streams(&mut self, is_settled: bool) {
        let is_settled = is_settled && self.gaps.is_empty();
        for (stream, payloads) in
            self.context.interfaces.streams.iter().zip(std::mem::take(&mut self.payloads))
        {
            if !payloads.is_empty() {
                let pins = self.framed(stream, payloads);
                self.add_stream(stream.is_input, pins);
            } else if is_settled {
                self.gaps.push(gaps::spare_port(
                    &self.context.ports[stream.valid.index].name,
                    stream.is_input,
                ));
            }
        }
    }

    /// A stream's ports. Its side channels that carry no argument frame its packets, or are left out.
    fn framed(&mut self, stream: &Handshake, payloads: Vec<Payload>) -> StreamPins {
        let (mut last, mut keeps) = (None, Vec::new());
        for &(side, pin) in &stream.sides {
            match side {
                _ if payloads.iter().any(|payload| payload.pin == pin) => {}
                "last" => last = Some(pin),
                "keep" | "strb" if stream.is_input => keeps.push(pin),
                "keep" if pin.width as usize == payloads[0].pin.bytes() => keeps.push(pin),
                _ => self.wiring.left_out.push(self.context.ports[pin.index].name.clone()),
            }
        }
        let is_fifo = stream.dialect == Dialect::Fifo;
        StreamPins { valid: stream.valid, ready: stream.ready, is_fifo, payloads, last, keeps }
    }

    fn add_stream(&mut self, is_input: bool, pins: StreamPins) {
        let Wiring { neighbours, links, .. } = &mut self.wiring;
        let flow = if is_input { Flow::Sent } else { Flow::Received(neighbours.sinks.len()) };
        pins.payloads.iter().for_each(|payload| links[payload.bank].flow = flow);
        if is_input {
            let interval = if pins.ready.is_none() { self.context.interval() } else { 1 };
            neighbours.sources.push(Source::new(pins, interval));
        } else {
            neighbours.sinks.push(Sink::new(pins));
        }
    }

    /// Puts an argument at address zero of an AXI4 master. False if another is there.
    pub fn add_fixed(&mut self, argument: usize, master: usize) -> bool {
        let is_there =
            |it: &Pointer| matches!(*it, Pointer::Fixed { master: other, .. } if other == master);
        if self.wiring.pointers.iter().any(is_there) {
            return false;
        }
        let whole = Part { argument, path: Vec::new(), indices: Vec::new() };
        let items = Items::new(&self.context.call.arguments[argument], &whole, &[]);
        let packing = items.fit(Room::Memory, (&[], &[]), None, None).ok();
        let bank =
            self.link(argument, &self.context.interfaces.masters[master].0, Flow::Stored, packing);
        self.wiring.pointers.push(Pointer::Fixed { bank, master });
        true
    }

    /// Whether the options say what to do with a register that no argument matches.
    pub fn settle_register(&mut self, carrier: &Carrier) -> bool {
        let (Carrier::Register { slave, register }, options) = (carrier, self.context.options)
        else {
            return false;
        };
        let is_named = |name: &String| name.eq_ignore_ascii_case(&register.name);
        let tie = options.tie.iter().find(|(name, _)| is_named(name));
        if let (Some((_, value)), Place::Words(offsets)) = (tie, &register.place) {
            let halves =
                [*value as u32, (value >> 32) as u32].into_iter().chain(std::iter::repeat(0));
            let writes = offsets.iter().zip(halves).map(|(&offset, half)| (*slave, offset, half));
            self.wiring.tied_registers.extend(writes);
            return true;
        }
        options.ignore.iter().any(is_named)
    }
}

/// The bits of an output that are not compared, unless they are the usual padding of a bus.
fn unread_bits(terminal: &Terminal, packing: &Packing) -> Option<String> {
    let (width, _) = packing.number.filter(|_| terminal.is_written)?;
    let needed = match terminal.carrier {
        Carrier::Scalar(_) => width,
        Carrier::Register { .. } => return None,
        Carrier::Memory(_) => width.next_multiple_of(8).next_power_of_two(),
        Carrier::Stream { .. } => width.next_multiple_of(8),
    };
    (needed < packing.lane_bits).then(|| format!("{} above its low {width} bits", terminal.name))
}
