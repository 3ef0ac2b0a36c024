//! What tells one fault from another.

use std::collections::BTreeSet;

use lockstep_diff::{FailingEvent, Tally};

use super::abort::{Abort, Role};

/// A port, with a field that differs in it or a kind of finding in no field, such as `(missing)`.
pub type Sign = (String, String);

/// What a smaller input must still show to count as the same failure.
#[derive(Clone)]
pub enum Symptom {
    /// Any of these.
    Signs(BTreeSet<Sign>),
    /// One side gives up in this manner.
    Abort(Role, String),
}

/// The signs of a failing event in the first stage that fails, as those of later stages may be mere
/// consequences. They are in the order of the ports.
pub fn signs(failing: &FailingEvent, tally: &Tally) -> Vec<Sign> {
    let mut differing =
        tally.ports.iter().filter(|port| failing.ports.contains_key(&port.name)).peekable();
    let stage = differing.peek().map(|port| &port.stage);
    let ports = differing.filter(|port| Some(&port.stage) == stage).map(|port| &port.name);
    ports
        .flat_map(|port| failing.ports[port].keys().map(|sign| (port.clone(), sign.clone())))
        .collect()
}

impl Symptom {
    /// The first event of a tally that shows it.
    pub fn first_event(&self, tally: &Tally) -> Option<u64> {
        let Self::Signs(signs) = self else { return None };
        let shows = |failing: &&FailingEvent| {
            signs
                .iter()
                .any(|(port, sign)| failing.ports.get(port).is_some_and(|of| of.contains_key(sign)))
        };
        tally.failing.iter().find(shows).map(|failing| failing.event)
    }

    pub fn is_shown_by(&self, abort: &Abort) -> bool {
        matches!(self, Self::Abort(role, manner) if (*role, manner) == (abort.role, &abort.manner))
    }

    pub fn is_hang(&self) -> bool {
        matches!(self, Self::Signs(signs) if signs.iter().any(|(_, sign)| sign == "(timeout)"))
    }

    /// The side that gives up, if that is the symptom.
    pub fn aborting(&self) -> Option<Role> {
        match self {
            Self::Signs(_) => None,
            Self::Abort(role, _) => Some(*role),
        }
    }

    /// Whether the whole batch shows it, and not the event that causes it.
    pub fn is_of_a_batch(&self) -> bool {
        self.is_hang() || self.aborting().is_some()
    }
}
