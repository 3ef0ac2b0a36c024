//! The rule of every AXI channel: once valid is high, nothing changes until it is accepted.

use super::wires::{Checked, Pin, Wires};

/// Watches a channel on which the design sends.
#[derive(Clone, Debug)]
pub struct Channel {
    pub valid: Pin,
    pub ready: Pin,
    payload: Vec<Pin>,
    /// The payload of the cycle before, if it was offered and not accepted.
    waiting: Vec<u8>,
    is_waiting: bool,
}

impl Channel {
    pub fn new(valid: Pin, ready: Pin, payload: Vec<Pin>) -> Self {
        Self { valid, ready, payload, waiting: Vec::new(), is_waiting: false }
    }

    /// Whether a transfer takes place in this cycle.
    #[inline(always)]
    pub fn sample(&mut self, wires: &Wires<'_>) -> Checked<bool> {
        let (is_valid, is_ready) = (wires.is_high(self.valid), wires.is_high(self.ready));
        if self.is_waiting {
            self.check_held(wires)?;
        } else if is_valid && !is_ready {
            self.waiting.clear();
            self.payload.iter().for_each(|&pin| self.waiting.extend_from_slice(wires.bytes(pin)));
        }
        self.is_waiting = is_valid && !is_ready;
        Ok(is_valid && is_ready)
    }

    fn check_held(&self, wires: &Wires<'_>) -> Checked<()> {
        if !wires.is_high(self.valid) {
            return Err(self.valid.broke("fell before the transfer was accepted"));
        }
        let mut waiting = self.waiting.as_slice();
        for &pin in &self.payload {
            let (before, rest) = waiting.split_at(pin.bytes());
            // Most ports are too narrow to be worth a call of `memcmp`.
            if before.iter().zip(wires.bytes(pin)).any(|(before, now)| before != now) {
                return Err(pin.broke("changed before the transfer was accepted"));
            }
            waiting = rest;
        }
        Ok(())
    }
}
