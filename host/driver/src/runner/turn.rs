//! Lets threads use one value in the order of their batches.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::lock;

/// A value that is handed out for turn 0, then turn 1, and so on.
pub struct Turns<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    next: u64,
    /// No turn from this one up will be taken.
    end: u64,
    value: T,
}

impl<T> Turns<T> {
    pub fn new(value: T) -> Self {
        Self { state: Mutex::new(State { next: 0, end: u64::MAX, value }), changed: Condvar::new() }
    }

    /// Waits for a turn and uses the value; `None` if the turns ended before it.
    pub fn take<R>(&self, turn: u64, using: impl FnOnce(&mut T) -> R) -> Option<R> {
        let waited = self
            .changed
            .wait_while(lock(&self.state), |state| state.next < turn && turn < state.end);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        (turn < state.end).then(|| {
            let result = using(&mut state.value);
            state.next += 1;
            self.changed.notify_all();
            result
        })
    }

    /// Waits until a turn has been taken; `false` if it never will be.
    pub fn await_taken(&self, turn: u64) -> bool {
        let is_due = |state: &mut State<T>| state.next <= turn && turn < state.end;
        let waited = self.changed.wait_while(lock(&self.state), is_due);
        waited.unwrap_or_else(PoisonError::into_inner).next > turn
    }

    /// Says that this turn will not be taken, so that nobody waits behind it.
    pub fn end_at(&self, turn: u64) {
        let mut state = lock(&self.state);
        state.end = state.end.min(turn);
        self.changed.notify_all();
    }

    pub fn into_inner(self) -> T {
        self.state.into_inner().unwrap_or_else(PoisonError::into_inner).value
    }
}
