//! Gives each match its bank and its state machine.

use super::fit::{Items, Misfit, Room};
use super::gaps;
use super::handshakes::{Dialect, Handshake, SIDES};
use super::interfaces::Interfaces;
use super::matching::{Gap, Match, Matcher};
use super::names::{Names, Part};
use super::packing::Packing;
use super::plan::{ControlRegister, Flow, Link, Mapped, Neighbours, Overlap, Pointer, Wiring};
use super::pool::Pool;
use super::terminals::{self, Carrier};
use crate::rtl::bus::{
    Bank, Control, LiteMaster, Payload, Pin, Ram, ScalarInput, ScalarOutput, ScalarPins, Sink,
    Source, StreamPins,
};
use crate::rtl::options::Options;
use crate::rtl::project::{Place, Project, Register, RegisterMap};
use crate::rtl::verilator::Port;
use crate::{Call, Result};

struct Connector<'a> {
    call: &'a Call,
    project: &'a Project,
    options: &'a Options,
    ports: &'a [Port],
    interfaces: &'a Interfaces,
    matches: &'a [Match],
    is_free_running: bool,
    /// For each stream, its ports that carry data.
    payloads: Vec<Vec<Payload>>,
    wiring: Wiring,
    gaps: Vec<Gap>,
}

/// The wiring, which may only be run if there are no gaps.
pub fn connect(
    call: &Call,
    ports: &[Port],
    project: &Project,
    options: &Options,
) -> Result<(Wiring, Vec<Gap>)> {
    let names = Names::new(call, options);
    let interfaces =
        Interfaces::sort(&mut Pool::new(ports), options, &|name| names.find_spelt(name).is_some())?;
    let maps = terminals::register_maps(&interfaces, project, options, Some(call))?;
    let is_member = |stem: &str, side: &str| {
        names.find(&format!("{stem}_{side}")).is_some_and(|part| part.path == [side])
    };
    let matcher = Matcher {
        call,
        names: &names,
        interfaces: &interfaces,
        metadata: &project.metadata,
        options,
    };
    let (matches, mut spare) = matcher.pair(terminals::list(&interfaces, &maps, ports, &is_member));

    let wiring = unconnected(&interfaces, &maps, ports, options);
    let mut connector = Connector {
        call,
        project,
        options,
        ports,
        interfaces: &interfaces,
        matches: &matches,
        is_free_running: wiring.neighbours.control.is_free_running(),
        payloads: vec![Vec::new(); interfaces.streams.len()],
        wiring,
        gaps: Vec::new(),
    };
    matches.iter().for_each(|it| connector.add(it));
    let mut lacking = Vec::new();
    for (index, argument) in call.arguments.iter().enumerate() {
        if options.ignore.contains(&argument.name)
            || matches.iter().any(|it| it.part.argument == index)
        {
            continue;
        }
        match matcher.fixed_master(index, &matches).filter(|&master| !connector.has_fixed(master)) {
            Some(master) => connector.add_fixed(index, master),
            None => lacking.push(argument),
        }
    }
    spare.retain(|terminal| !connector.settle_register(&terminal.carrier));
    connector.add_streams(spare.is_empty() && lacking.is_empty());
    connector.choose_timing();

    let mut all = gaps::unknown_names(call, ports, &maps, options);
    all.extend(gaps::unmapped(&interfaces, &maps).chain(gaps::unmatched(&lacking, &spare)));
    all.extend(gaps::unwritten(call, &matches));
    all.extend(connector.gaps);
    all.dedup();
    Ok((connector.wiring, all))
}

/// The wiring of all that carries no argument.
fn unconnected(
    interfaces: &Interfaces,
    maps: &[RegisterMap],
    ports: &[Port],
    options: &Options,
) -> Wiring {
    let register = maps.iter().enumerate().find_map(|(slave, map)| {
        Some(ControlRegister { slave, address: map.control?, is_chain: map.is_chain })
    });
    let control_register = register.filter(|_| interfaces.block.is_none());
    let control = match (interfaces.block, control_register) {
        (Some(pins), _) => Control::pins(pins),
        (None, Some(_)) => Control::registers(),
        (None, None) => Control::timed(0, 1),
    };
    let left_out = interfaces.left_out.iter().map(|pin| ports[pin.index].name.clone());
    Wiring {
        neighbours: Neighbours {
            control,
            inputs: Vec::new(),
            outputs: Vec::new(),
            sources: Vec::new(),
            sinks: Vec::new(),
            rams: Vec::new(),
            hosts: interfaces
                .slaves
                .iter()
                .map(|(_, pins)| LiteMaster::new(pins.clone()))
                .collect(),
            memories: interfaces.masters.iter().map(|(_, memory)| memory.clone()).collect(),
            banks: Vec::new(),
        },
        links: Vec::new(),
        mapped: Vec::new(),
        pointers: Vec::new(),
        control_register,
        clocks: interfaces.clocks.clone(),
        resets: interfaces.resets.clone(),
        ties: interfaces.ties.clone(),
        tied_registers: Vec::new(),
        interrupt: interfaces.interrupt,
        overlap: Overlap::Never,
        flush: options.flush,
        ends_with_streams: false,
        left_out: left_out.chain(options.ignore.iter().cloned()).collect(),
    }
}

impl Connector<'_> {
    fn add(&mut self, it: &Match) {
        let Match { terminal, part, is_address } = it;
        let packing = match self.fit(it) {
            Ok(packing) => packing,
            Err(misfit) => {
                return self.gaps.push(gaps::misfit(
                    misfit,
                    &self.call.arguments[part.argument],
                    terminal,
                ));
            }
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
            let used = packing
                .number
                .map(|(width, _)| width)
                .filter(|_| terminal.is_written && matches!(terminal.carrier, Carrier::Scalar(_)));
            if let Some(width) = used.filter(|&width| width < packing.lane_bits) {
                self.wiring.left_out.push(format!("{} above its low {width} bits", terminal.name));
            }
            self.link(part.argument, &terminal.name, flow, Some(packing))
        };
        match &terminal.carrier {
            &Carrier::Scalar(index) => self.add_scalar(index, bank, terminal.is_read),
            &Carrier::Stream { stream, pin } => self.payloads[stream].push(Payload { pin, bank }),
            &Carrier::Memory(index) => {
                let memory = &self.interfaces.memories[index];
                let step = if memory.counts_bytes {
                    memory.width.div_ceil(8).next_power_of_two()
                } else {
                    1
                };
                let latency =
                    self.options.read_latency.get(&self.call.arguments[part.argument].name);
                let ram = Ram::new(
                    &memory.ports,
                    bank,
                    step.into(),
                    latency.map_or(1, |&cycles| cycles.into()),
                );
                self.wiring.neighbours.rams.push(ram);
            }
            Carrier::Register { slave, register } => {
                let argument = &self.call.arguments[part.argument];
                let is_fetched = terminal.is_written && argument.is_written() && !is_address;
                let is_result = argument.direction == crate::Direction::Out
                    && matches!(register.place, Place::Words(_));
                let is_set = terminal.is_read && !(is_fetched && is_result);
                self.wiring.mapped.push(Mapped {
                    slave: *slave,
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
        self.wiring
            .neighbours
            .banks
            .push(Bank::new(stride, !self.call.arguments[argument].is_written()));
        self.wiring.links.push(Link { argument, name: name.to_owned(), flow, packing });
        self.wiring.links.len() - 1
    }

    fn fit(
        &self,
        Match { terminal, part, is_address }: &Match,
    ) -> std::result::Result<Packing, Misfit> {
        let argument = &self.call.arguments[part.argument];
        let is_on = |stream: usize, it: &&Match| matches!(it.terminal.carrier, Carrier::Stream { stream: other, .. } if other == stream);
        let (mut elsewhere, bits) = (&[][..], terminal.bits);
        let room = match &terminal.carrier {
            _ if *is_address => Room::Memory,
            Carrier::Register {
                register: Register { place: Place::Window { .. }, .. }, ..
            } => Room::Memory,
            Carrier::Scalar(_) | Carrier::Register { .. } => Room::Word(bits),
            Carrier::Memory(_) => Room::Words(bits),
            &Carrier::Stream { stream, .. } => {
                let Handshake { dialect, sides, .. } = &self.interfaces.streams[stream];
                let beside: Vec<_> = self.matches.iter().filter(|it| is_on(stream, it)).collect();
                if !sides.is_empty() && beside.len() > 1 {
                    elsewhere = &SIDES[..];
                }
                match beside.len() {
                    1 if *dialect != Dialect::Fifo => {
                        Room::Bytes { bits, can_split: !sides.is_empty() }
                    }
                    _ => Room::Words(bits),
                }
            }
        };
        let is_sibling = |other: &&Part| {
            (other.argument, &other.path, other.indices.len())
                == (part.argument, &part.path, part.indices.len())
        };
        let siblings = || self.matches.iter().map(|it| &it.part).filter(is_sibling);
        let banks = (0..part.indices.len())
            .map(|dim| siblings().map(|it| it.indices[dim] + 1).max().unwrap_or(1));
        let directives = &self.project.directives;
        let [partition, reshape] = [
            (&self.options.partition, &directives.partition),
            (&self.options.reshape, &directives.reshape),
        ]
        .map(|(given, found)| given.get(&argument.name).or(found.get(&argument.name)));
        let items = Items::new(argument, part, elsewhere);
        let banks: Vec<_> = banks.collect();
        let fit = |room| items.fit(room, (&part.indices, &banks), partition, reshape);
        // A whole array may go in one transfer, beside other ports.
        fit(room).or_else(|misfit| match terminal.carrier {
            Carrier::Stream { .. } => fit(Room::Word(bits)).map_err(|_| misfit),
            _ => Err(misfit),
        })
    }

    fn add_scalar(&mut self, index: usize, bank: usize, is_input: bool) {
        let scalar = &self.interfaces.scalars[index];
        let pins = ScalarPins { data: scalar.data, valid: scalar.valid, ack: scalar.ack, bank };
        let is_paced = |it: &super::interfaces::Scalar| {
            it.valid.is_some() && self.ports[it.data.index].is_input
        };
        let has_sources = self.interfaces.scalars.iter().any(is_paced)
            || self.interfaces.streams.iter().any(|it| it.is_input);
        match pins.valid {
            // With no start and no done, it is a stream of one word for each call.
            Some(valid) if self.is_free_running && has_sources => {
                let payloads = vec![Payload { pin: pins.data, bank }];
                self.add_stream(
                    is_input,
                    StreamPins {
                        valid,
                        ready: pins.ack,
                        is_fifo: false,
                        payloads,
                        last: None,
                        keeps: Vec::new(),
                    },
                );
            }
            _ if is_input => {
                let is_released = self.may_overlap()
                    && self.interfaces.block.is_some_and(|block| block.is_strict);
                self.wiring.neighbours.inputs.push(ScalarInput::new(pins, is_released));
            }
            _ => self.wiring.neighbours.outputs.push(ScalarOutput::new(pins, self.is_free_running)),
        }
    }

    fn add_streams(&mut self, is_all_matched: bool) {
        for (stream, payloads) in
            self.interfaces.streams.iter().zip(std::mem::take(&mut self.payloads))
        {
            if payloads.is_empty() {
                let is_unexplained =
                    stream.data.is_none() && is_all_matched && self.gaps.is_empty();
                self.gaps.extend(is_unexplained.then(|| {
                    gaps::spare_port(&self.ports[stream.valid.index].name, stream.is_input)
                }));
                continue;
            }
            let framing = stream
                .sides
                .iter()
                .filter(|(_, pin)| payloads.iter().all(|payload| payload.pin != *pin));
            let (mut last, mut keeps) = (None, Vec::<Pin>::new());
            for &(side, pin) in framing {
                match side {
                    "last" => last = Some(pin),
                    "keep" => keeps.push(pin),
                    "strb" if stream.is_input => keeps.push(pin),
                    _ => self.wiring.left_out.push(self.ports[pin.index].name.clone()),
                }
            }
            let is_fifo = stream.dialect == Dialect::Fifo;
            self.add_stream(
                stream.is_input,
                StreamPins {
                    valid: stream.valid,
                    ready: stream.ready,
                    is_fifo,
                    payloads,
                    last,
                    keeps,
                },
            );
        }
    }

    fn add_stream(&mut self, is_input: bool, pins: StreamPins) {
        let flow =
            if is_input { Flow::Sent } else { Flow::Received(self.wiring.neighbours.sinks.len()) };
        pins.payloads.iter().for_each(|payload| self.wiring.links[payload.bank].flow = flow);
        if is_input {
            let interval = if pins.ready.is_none() { self.interval() } else { 1 };
            self.wiring.neighbours.sources.push(Source::new(pins, interval));
        } else {
            self.wiring.neighbours.sinks.push(Sink::new(pins));
        }
    }

    fn has_fixed(&self, master: usize) -> bool {
        self.wiring
            .pointers
            .iter()
            .any(|it| matches!(it, Pointer::Fixed { master: other, .. } if *other == master))
    }

    fn add_fixed(&mut self, index: usize, master: usize) {
        let whole = Part { argument: index, path: Vec::new(), indices: Vec::new() };
        let packing = Items::new(&self.call.arguments[index], &whole, &[]).fit(
            Room::Memory,
            (&[], &[]),
            None,
            None,
        );
        let bank = self.link(index, &self.interfaces.masters[master].0, Flow::Stored, packing.ok());
        self.wiring.pointers.push(Pointer::Fixed { bank, master });
    }

    /// Whether the options say what to do with a register that no argument matches.
    fn settle_register(&mut self, carrier: &Carrier) -> bool {
        let Carrier::Register { slave, register } = carrier else { return false };
        let is_named = |name: &String| name.eq_ignore_ascii_case(&register.name);
        let tie = self.options.tie.iter().find(|(name, _)| is_named(name));
        if let (Some((_, value)), Place::Words(offsets)) = (tie, &register.place) {
            let halves =
                [*value as u32, (value >> 32) as u32].into_iter().chain(std::iter::repeat(0));
            self.wiring
                .tied_registers
                .extend(offsets.iter().zip(halves).map(|(&offset, half)| (*slave, offset, half)));
            return true;
        }
        self.options.ignore.iter().any(is_named)
    }

    fn may_overlap(&self) -> bool {
        self.options.overlap.unwrap_or(!self.project.directives.has_stable_input)
    }

    fn interval(&self) -> u64 {
        let found = self.project.metadata.interval.filter(|_| self.is_free_running);
        self.options.interval.or(found).unwrap_or(1).max(1).into()
    }

    fn choose_timing(&mut self) {
        let (may_overlap, interval) = (self.may_overlap(), self.interval());
        let Neighbours { control, inputs, outputs, sources, sinks, hosts, .. } =
            &mut self.wiring.neighbours;
        let has_storage =
            !hosts.is_empty() || self.wiring.links.iter().any(|link| link.flow == Flow::Stored);
        let (has_streams, has_scalars) =
            (sources.len() + sinks.len() > 0, inputs.len() + outputs.len() > 0);
        self.wiring.overlap = match control.block_pins() {
            _ if has_storage => Overlap::Never,
            Some(pins) if pins.ready.is_some() && may_overlap => Overlap::Asked,
            None if !has_streams || self.options.flush => Overlap::Always,
            None if !has_scalars && may_overlap => Overlap::Asked,
            _ => Overlap::Never,
        };
        self.wiring.flush &= self.is_free_running && self.wiring.overlap == Overlap::Always;
        let is_clocked = !self.wiring.clocks.is_empty();
        if !is_clocked && (has_storage || !self.wiring.resets.is_empty()) {
            self.gaps.push(Gap::new(
                "no port has a clock's name".to_owned(),
                "clock",
                "a list of the clock ports",
            ));
        }
        if !self.is_free_running {
            return;
        }
        let is_result = |link: &Link| {
            link.flow == Flow::Stored && self.call.arguments[link.argument].is_written()
        };
        let is_timed = !outputs.is_empty() || self.wiring.links.iter().any(is_result);
        let latency =
            self.options.latency.or(self.project.metadata.latency).or((!is_clocked).then_some(0));
        if is_timed && latency.is_none() {
            let problem =
                "the design has no start and no done, so nothing says when its outputs are valid";
            self.gaps.push(Gap::new(
                problem.to_owned(),
                "latency",
                "the cycles from a call's last input to its outputs",
            ));
        }
        self.wiring.ends_with_streams = is_timed && !self.wiring.flush;
        let latency = latency.filter(|_| is_timed).unwrap_or(0);
        *control = Control::timed(latency.into(), if sources.is_empty() { interval } else { 1 });
    }
}
