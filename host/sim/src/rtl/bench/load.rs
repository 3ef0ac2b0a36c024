//! Moves a call's words into the banks and the registers, and its results out of them.

use super::Setup;
use super::clock::Clocked;
use crate::rtl::bus::{Access, Region, Sink, Stalls};
use crate::rtl::project::Place;
use crate::rtl::wiring::{Flow, Neighbours, Pointer};
use crate::{Calls, Direction, Error, Reply, Result};

const PAGE: u64 = 4096;
/// A buffer starts on a word of the widest bus.
const ALIGNMENT: u64 = 128;

/// Appends a call's words to the banks.
pub fn load(clocked: &mut Clocked, calls: &Calls, call: usize) -> Result<()> {
    let Clocked { setup, neighbours, .. } = clocked;
    for (link, bank) in setup.wiring.links.iter().zip(&mut neighbours.banks) {
        let (argument, mut words) =
            (&setup.call.arguments[link.argument], calls.words(link.argument, call));
        let Some(packing) =
            link.packing.as_ref().filter(|_| !matches!(link.flow, Flow::Received(_)))
        else {
            continue;
        };
        // Of a stream, the design gets as much as the reference took.
        if let Some(taken) = calls
            .likely(link.argument, call)
            .filter(|_| link.flow == Flow::Sent && !argument.is_written())
        {
            words = words.slice(0..taken.min(words.len()));
        }
        if let Some(word) =
            packing.pack(words, bank).filter(|_| argument.direction != Direction::Out)
        {
            return Err(Error::Design(format!(
                "word {word} of {} does not fit in the {} bits of {}; limit its values",
                argument.name, packing.lane_bits, link.name
            )));
        }
    }
    for source in &neighbours.sources {
        let banks = source.pins.payloads.iter().map(|payload| payload.bank);
        let words = |bank: usize| neighbours.banks[bank].words();
        if let Some((one, other)) =
            banks.clone().zip(banks.skip(1)).find(|&(one, other)| words(one) != words(other))
        {
            let [one, other] = [one, other].map(|bank| &setup.wiring.links[bank].name);
            return Err(Error::Design(format!(
                "{one} and {other} share a valid, so they need as many words"
            )));
        }
    }
    place_buffers(setup, neighbours, Stalls(calls.stalls[call]))
}

/// Gives each buffer an address, with a gap after it. With stalls, it may start anywhere in a page.
fn place_buffers(setup: &Setup, neighbours: &mut Neighbours, stalls: Stalls) -> Result<()> {
    let Neighbours { memories, banks, .. } = neighbours;
    let Some(bus_bits) = memories.iter().map(|memory| memory.address_width()).min() else {
        return Ok(());
    };
    let register_bits = setup.wiring.pointers.iter().filter_map(|pointer| match pointer {
        Pointer::Placed { bits, .. } => Some(*bits),
        Pointer::Fixed { .. } => None,
    });
    let bits = register_bits.fold(bus_bits, u32::min).min(63);
    // Where there is room, above 4 GiB, so that the upper half of an address matters.
    let (mut free, mut gate) = (if bits > 34 { 1 << 34 } else { 1 << bits >> 3 }, stalls.memory(0));
    memories.iter_mut().for_each(|memory| memory.regions.clear());
    for pointer in &setup.wiring.pointers {
        match *pointer {
            Pointer::Fixed { bank, master } => {
                memories[master].regions.push(Region { bank, base: 0 })
            }
            Pointer::Placed { bank, address, .. } => {
                let base = u64::next_multiple_of(free, PAGE)
                    + if gate.is_calm() { 0 } else { gate.noise() % PAGE / ALIGNMENT * ALIGNMENT };
                free = base + banks[bank].bytes.len() as u64 + ALIGNMENT;
                if free > 1 << bits {
                    let name = &setup.call.arguments[setup.wiring.links[bank].argument].name;
                    return Err(Error::Design(format!(
                        "{name} does not fit in memory, whose addresses have {bits} bits"
                    )));
                }
                banks[address].bytes.extend(base.to_le_bytes());
                memories.iter_mut().for_each(|memory| memory.regions.push(Region { bank, base }));
            }
        }
    }
    Ok(())
}

/// The address of each 32-bit word of a bank that has so many bytes.
fn addresses(place: &Place, bytes: usize) -> Vec<u64> {
    match *place {
        Place::Words(ref offsets) => offsets.clone(),
        Place::Window { base, bytes: room } => {
            (base..base + room.min(bytes as u64)).step_by(4).collect()
        }
    }
}

/// Queues the writes that give the design its arguments.
pub fn set_registers(clocked: &mut Clocked) {
    let (wiring, Neighbours { hosts, banks, .. }) =
        (&clocked.setup.wiring, &mut clocked.neighbours);
    for &(slave, address, value) in &wiring.tied_registers {
        hosts[slave].queue.push_back(Access::Write { address, value });
    }
    for mapped in wiring.mapped.iter().filter(|mapped| mapped.is_set) {
        let bytes = &banks[mapped.bank].bytes;
        let values = bytes
            .chunks(4)
            .map(|word| word.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)));
        let writes = addresses(&mapped.register.place, bytes.len()).into_iter().zip(values);
        let writes = writes.chain(mapped.register.valid.map(|address| (address, 1)));
        hosts[mapped.slave]
            .queue
            .extend(writes.map(|(address, value)| Access::Write { address, value }));
    }
}

/// Queues the reads that fetch the results.
pub fn fetch_registers(clocked: &mut Clocked) {
    let (wiring, Neighbours { hosts, banks, .. }) =
        (&clocked.setup.wiring, &mut clocked.neighbours);
    for mapped in wiring.mapped.iter().filter(|mapped| mapped.is_fetched) {
        let (bank, queue) = (mapped.bank, &mut hosts[mapped.slave].queue);
        let addresses = addresses(&mapped.register.place, banks[bank].bytes.len());
        queue.extend(
            mapped
                .register
                .valid
                .map(|address| Access::Guard { address, guarded: addresses.len() }),
        );
        queue.extend(addresses.iter().zip((0..).step_by(4)).map(|(&address, byte)| Access::Read {
            address,
            bank,
            byte,
        }));
    }
}

/// The words that a call should write to an argument, if that is known.
fn expected_words(setup: &Setup, calls: &Calls, argument: usize, call: usize) -> Option<usize> {
    calls
        .likely(argument, call)
        .or(setup.call.arguments[argument].length.filter(|&words| words == 1))
}

/// The bytes that a call should bring on a stream, if that is known.
pub fn expected_bytes(setup: &Setup, sink: &Sink, calls: &Calls, call: usize) -> Option<usize> {
    let link = &setup.wiring.links[sink.pins.payloads[0].bank];
    let packing = link.packing.as_ref()?;
    Some(packing.words(expected_words(setup, calls, link.argument, call)?) * packing.stride())
}

/// Whether it will be clear where a call's words end on each stream, and the next call's start.
pub fn has_known_ends(setup: &Setup, calls: &Calls, call: usize) -> bool {
    let mut sinks = setup.wiring.neighbours.sinks.iter();
    sinks.all(|sink| sink.pins.last.is_some() || expected_bytes(setup, sink, calls, call).is_some())
}

/// Fills a reply with the results of the call at `position` in its chain.
pub fn unload(
    clocked: &Clocked,
    calls: &Calls,
    call: usize,
    (position, is_last): (usize, bool),
    reply: &mut Reply,
) {
    let Clocked { setup, neighbours: Neighbours { sinks, banks, .. }, .. } = clocked;
    let results = setup.wiring.links.iter().zip(banks).filter_map(|(link, bank)| {
        let words = match link.flow {
            _ if bank.is_input => return None,
            Flow::Sent | Flow::Held { is_written: false } => return None,
            Flow::Held { is_written: true } => position..position + 1,
            Flow::Received(sink) => sinks[sink].words(banks, position, is_last),
            Flow::Stored => 0..bank.words(),
        };
        Some((link, link.packing.as_ref()?, bank, words))
    });
    let results: Vec<_> = results.collect();
    reply.clear();
    for (index, _) in
        setup.call.arguments.iter().enumerate().filter(|(_, argument)| argument.is_written())
    {
        let own = results.iter().filter(|(link, ..)| link.argument == index);
        let streamed = own.clone().filter(|(link, ..)| matches!(link.flow, Flow::Received(_)));
        // An array on several streams ends at its first hole, unless that is where it should end.
        let whole =
            streamed.clone().map(|(_, packing, _, words)| packing.argument_word(words.len())).min();
        let reach = streamed.map(|(_, packing, _, words)| packing.reach(words.len())).max();
        let (words, cycles) = (&mut reply.words[index], &mut reply.cycles[index]);
        match whole.zip(reach) {
            Some((whole, reach)) => {
                let is_short = whole < expected_words(setup, calls, index, call).unwrap_or(0);
                words.grow::<u8>(if is_short { whole } else { reach }).fill(0);
            }
            None => words.append(calls.words(index, call)),
        }
        if banks.first().is_some_and(|bank| bank.cycles.is_some()) {
            cycles.resize(words.len(), 0);
        }
        own.for_each(|(_, packing, bank, range)| {
            packing.unpack(bank, range.clone(), words, cycles)
        });
    }
}
