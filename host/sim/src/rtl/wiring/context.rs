//! What is known once ports and arguments are matched, and what follows from that alone.

use super::fit::{Items, Misfit, Room};
use super::handshakes::{Dialect, Handshake, SIDES};
use super::interfaces::Interfaces;
use super::matching::Match;
use super::names::Part;
use super::packing::Packing;
use super::terminals::{Carrier, Terminal};
use crate::Call;
use crate::rtl::options::Options;
use crate::rtl::project::{Place, Project};
use crate::rtl::verilator::Port;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub call: &'a Call,
    pub project: &'a Project,
    pub options: &'a Options,
    pub ports: &'a [Port],
    pub interfaces: &'a Interfaces,
    pub matches: &'a [Match],
    /// Whether the design has no start and no done.
    pub is_free_running: bool,
}

impl Context<'_> {
    /// Whether a call may start, and inputs may change, before the one before has ended.
    pub fn may_overlap(&self) -> bool {
        self.options.overlap.unwrap_or(!self.project.directives.has_stable_input)
    }

    /// The fewest cycles between two inputs, where the design cannot say that it is busy.
    pub fn interval(&self) -> u64 {
        let found = self.project.metadata.interval.filter(|_| self.is_free_running);
        self.options.interval.or(found).unwrap_or(1).max(1).into()
    }

    /// Where a match's bits go in its bank.
    pub fn packing(&self, Match { terminal, part, is_address }: &Match) -> Result<Packing, Misfit> {
        let argument = &self.call.arguments[part.argument];
        let (room, elsewhere) =
            if *is_address { (Room::Memory, &[][..]) } else { self.room(terminal) };
        let directives = &self.project.directives;
        let [partition, reshape] = [
            (&self.options.partition, &directives.partition),
            (&self.options.reshape, &directives.reshape),
        ]
        .map(|(given, found)| given.get(&argument.name).or(found.get(&argument.name)));
        let (items, banks) = (Items::new(argument, part, elsewhere), self.banks(part));
        let fit = |room| items.fit(room, (&part.indices, &banks), partition, reshape);
        // A whole array may go in one transfer, beside other ports.
        fit(room).or_else(|misfit| match terminal.carrier {
            Carrier::Stream { .. } => fit(Room::Word(terminal.bits)).map_err(|_| misfit),
            _ => Err(misfit),
        })
    }

    /// What a terminal can hold, and the members of a struct that have ports of their own beside it.
    fn room(&self, Terminal { carrier, bits, .. }: &Terminal) -> (Room, &'static [&'static str]) {
        let stream = match *carrier {
            Carrier::Register { ref register, .. }
                if matches!(register.place, Place::Window { .. }) =>
            {
                return (Room::Memory, &[]);
            }
            Carrier::Scalar(_) | Carrier::Register { .. } => return (Room::Word(*bits), &[]),
            Carrier::Memory(_) => return (Room::Words(*bits), &[]),
            Carrier::Stream { stream, .. } => stream,
        };
        let Handshake { dialect, sides, .. } = &self.interfaces.streams[stream];
        let is_beside = |it: &&Match| it.terminal.carrier.stream() == Some(stream);
        match self.matches.iter().filter(is_beside).count() {
            1 if *dialect != Dialect::Fifo => {
                (Room::Bytes { bits: *bits, can_split: !sides.is_empty() }, &[])
            }
            1 => (Room::Words(*bits), &[]),
            _ => (Room::Words(*bits), if sides.is_empty() { &[] } else { &SIDES }),
        }
    }

    /// For each index in a part's name, how many banks there are along that dimension.
    fn banks(&self, part: &Part) -> Vec<usize> {
        let mut banks = vec![0; part.indices.len()];
        for Match { part: other, .. } in self.matches {
            if (other.argument, &other.path, other.indices.len())
                == (part.argument, &part.path, banks.len())
            {
                banks
                    .iter_mut()
                    .zip(&other.indices)
                    .for_each(|(most, index)| *most = (index + 1).max(*most));
            }
        }
        banks
    }
}
