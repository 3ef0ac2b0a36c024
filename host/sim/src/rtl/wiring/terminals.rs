//! Lists the places where a design takes or gives an argument's words.

use super::handshakes::Dialect;
use super::interfaces::Interfaces;
use super::names::{Names, Part, words};
use crate::rtl::bus::Pin;
use crate::rtl::options::Options;
use crate::rtl::project::{Place, Project, Register, RegisterMap};
use crate::rtl::verilator::Port;
use crate::{Call, Error, Kind, Result};

/// The name under which `[rtl]` gives the offset of the control register.
const CONTROL: &str = "ap_ctrl";

/// What carries the words. The numbers are positions in the lists of [`Interfaces`].
#[derive(Clone, Debug)]
pub enum Carrier {
    Scalar(usize),
    Memory(usize),
    Stream { stream: usize, pin: Pin },
    Register { slave: usize, register: Register },
}

#[derive(Clone, Debug)]
pub struct Terminal {
    /// What a message calls it.
    pub name: String,
    /// The names that an argument may know it by, likeliest first.
    pub aliases: Vec<String>,
    pub carrier: Carrier,
    pub bits: usize,
    /// Whether the design can read and write through it.
    pub is_read: bool,
    pub is_written: bool,
}

impl Carrier {
    pub fn stream(&self) -> Option<usize> {
        if let Self::Stream { stream, .. } = *self { Some(stream) } else { None }
    }
}

impl Terminal {
    /// Its name without a protocol's suffix.
    pub fn stem(&self) -> &str {
        self.aliases.iter().find(|alias| !alias.is_empty()).unwrap_or(&self.name)
    }

    pub fn part(&self, names: &Names) -> Option<Part> {
        self.aliases.iter().find_map(|alias| names.find(alias))
    }
}

/// The register map of each AXI4-Lite port, with what the options add to the first.
pub fn register_maps(
    interfaces: &Interfaces,
    project: &Project,
    options: &Options,
    call: Option<&Call>,
) -> Result<Vec<RegisterMap>> {
    let is_only = interfaces.slaves.len() == 1;
    let maps = interfaces.slaves.iter().map(|(prefix, _)| project.register_map(prefix, is_only));
    let mut maps: Vec<_> = maps.map(Option::unwrap_or_default).collect();
    for (name, &offset) in &options.registers {
        let refusal = |cause| Error::Design(format!("registers.{name} {cause}"));
        let map =
            maps.first_mut().ok_or_else(|| refusal("is given, but there is no AXI4-Lite port"))?;
        if name == CONTROL {
            map.control = Some(offset);
            continue;
        }
        let Some(call) = call else { continue };
        let (_, argument) = call.argument(name).ok_or_else(|| refusal("names no argument"))?;
        let run = |bits: u32| {
            Place::Words((offset..).step_by(4).take(bits.div_ceil(32) as usize).collect())
        };
        let place = match argument.length {
            Some(1)
                if argument.kind != Kind::Buffer
                    || interfaces.masters.is_empty()
                    || argument.is_written() =>
            {
                run(argument.width)
            }
            _ if interfaces.masters.is_empty() => Place::Window { base: offset, bytes: u64::MAX },
            _ => run(interfaces.masters[0].1.address_width()),
        };
        map.registers.retain(|register| words(&register.name) != words(name));
        map.registers.push(Register { name: name.clone(), place, is_input: None, valid: None });
    }
    Ok(maps)
}

/// Every terminal, with each stream's data before its side channels. The latter are terminals only
/// if `is_member` holds for a name made of the stream's and theirs.
pub fn list(
    interfaces: &Interfaces,
    maps: &[RegisterMap],
    ports: &[Port],
    is_member: &dyn Fn(&str, &str) -> bool,
) -> Vec<Terminal> {
    let of_pin = |pin: Pin, aliases: &[String], carrier| {
        let Port { name, is_input, .. } = &ports[pin.index];
        let aliases = aliases.iter().chain([name]).cloned().collect();
        Terminal {
            name: name.clone(),
            aliases,
            carrier,
            bits: pin.width as usize,
            is_read: *is_input,
            is_written: !is_input,
        }
    };
    let mut terminals = Vec::new();
    for (index, stream) in interfaces.streams.iter().enumerate() {
        let Some(pin) = stream.data else { continue };
        let name = &ports[pin.index].name;
        // In `data_in` or `hit_data`, the word `data` may be part of an argument's or a member's name.
        let own = (stream.dialect == Dialect::Plain).then(|| name.clone());
        let aliases: Vec<_> = own.into_iter().chain([stream.stem.clone()]).collect();
        terminals.push(of_pin(pin, &aliases, Carrier::Stream { stream: index, pin }));
        for &(side, pin) in stream.sides.iter().filter(|(side, _)| is_member(&stream.stem, side)) {
            terminals.push(of_pin(
                pin,
                &[format!("{}_{side}", stream.stem)],
                Carrier::Stream { stream: index, pin },
            ));
        }
    }
    for (index, scalar) in interfaces.scalars.iter().enumerate() {
        terminals.push(of_pin(scalar.data, &[], Carrier::Scalar(index)));
    }
    for (index, memory) in interfaces.memories.iter().enumerate() {
        terminals.push(Terminal {
            name: memory.stem.clone(),
            aliases: vec![memory.stem.clone()],
            carrier: Carrier::Memory(index),
            bits: memory.width as usize,
            is_read: memory.ports.iter().any(|port| port.read.is_some()),
            is_written: memory.ports.iter().any(|port| port.write.is_some()),
        });
    }
    for (slave, map) in maps.iter().enumerate() {
        terminals.extend(map.registers.iter().map(|register| Terminal {
            name: register.name.clone(),
            aliases: vec![register.name.clone()],
            carrier: Carrier::Register { slave, register: register.clone() },
            bits: if let Place::Words(words) = &register.place { 32 * words.len() } else { 32 },
            is_read: register.is_input != Some(false),
            is_written: register.is_input != Some(true),
        }));
    }
    terminals
}
