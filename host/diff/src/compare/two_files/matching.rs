//! What a user asks of a comparison of stored words.

use super::multiplexing::Multiplexing;
use crate::files::FixedPoint;
use crate::{KnownFailures, Order, Port};

/// How two files are to be matched. The default is exact.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Matching {
    /// What the words mean, and their rule of comparison; else what the files say of themselves.
    pub layout: Option<Port>,
    /// Whether their order matters, in place of what the layout says.
    pub order: Option<Order>,
    /// The type of the value in each word. Findings then show real numbers.
    pub fixed_point: Option<FixedPoint>,
    /// An absolute tolerance on every real value that has none from its layout.
    pub tolerance: Option<f64>,
    /// Whether bits in no field of a layout may differ.
    pub ignore_padding: bool,
    /// The failures that are accepted.
    pub known: Option<KnownFailures>,
    /// Whether the actual words of an event may stop early.
    pub allow_truncation: bool,
    /// Whether a link may lag the others by a whole event or more.
    pub allow_skew: bool,
    /// Whether the zeros at the end of an event are left out on both sides.
    pub ignore_trailing_zeros: bool,
    /// Whether the events and packets that the files mark are disregarded.
    pub ignore_boundaries: bool,
    /// Whether the flags beside the words may differ or be unknown.
    pub ignore_flags: bool,
    /// Whether equal words may stand at different addresses.
    pub ignore_addresses: bool,
    /// How many low bits of an address are compared, where one file adds a page above them.
    pub address_bits: Option<u8>,
    /// What findings call the words, in place of `words`, or before `link 3`.
    pub name: Option<String>,
    /// Whether links are paired from left to right, and not by number.
    pub links_by_position: bool,
    /// The frames to skip at the start of the actual file; words, if it has no frames.
    pub latency: Option<u64>,
    /// How frames divide into events, in place of what the files mark.
    pub multiplexing: Option<Multiplexing>,
}

impl Matching {
    /// Gives ports the order, the type and the leniencies that are asked for.
    pub fn refine(&self, ports: &mut [Port]) -> Result<(), String> {
        for port in &mut *ports {
            port.order = self.order.unwrap_or(port.order);
            self.fixed_point.map_or(Ok(()), |fixed_point| port.take_type(fixed_point))?;
            port.padding_ignored |= self.ignore_padding;
        }
        let Some(distance) = self.tolerance else { return Ok(()) };
        if !(distance.is_finite() && distance >= 0.0) {
            return Err(format!("a tolerance is a number from 0 up, not {distance}"));
        }
        match ports
            .iter_mut()
            .map(|port| port.take_tolerance(distance))
            .filter(|&took| took)
            .count()
        {
            0 => Err("--tolerance finds no real value that lacks a tolerance: pass --type, or a \
                      --layout with a float or a scaled field"
                .to_owned()),
            _ => Ok(()),
        }
    }

    /// Whether anything is asked that only two files can do, and not two vector sets.
    pub fn is_about_files(&self) -> bool {
        self.relaxations().next().is_some()
            || self.links_by_position
            || self.latency.is_some()
            || self.multiplexing.is_some()
    }

    /// What the summary lists as relaxed, beside the port's own rule.
    pub(super) fn relaxations(&self) -> impl Iterator<Item = String> + use<> {
        let asked = [
            (self.allow_truncation, "truncation allowed"),
            (self.allow_skew, "skew between links allowed"),
            (self.ignore_trailing_zeros, "trailing zeros ignored"),
            (self.ignore_boundaries, "event boundaries ignored"),
            (self.ignore_flags, "flags ignored"),
            (self.ignore_addresses, "addresses ignored"),
        ];
        let asked = asked.into_iter().filter(|(is_asked, _)| *is_asked);
        let addresses =
            self.address_bits.map(|bits| format!("only the low {bits} bits of addresses"));
        asked.map(|(_, name)| name.to_owned()).chain(addresses)
    }
}
