//! Keeps memory and kernels alive while a command that was given up may still be using them.
//! Releasing them earlier could corrupt memory, or block for ever.

use std::any::Any;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::command::{Command, State};
use super::discovery::Device;
use crate::lock;

/// Something that is kept until its commands have ended.
struct Kept {
    /// The index of the device that runs the commands, if they include kernels.
    device: Option<usize>,
    commands: Vec<Command>,
    _in_use: Box<dyn Any + Send>,
}

static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());
static HAS_LEAKED: AtomicBool = AtomicBool::new(false);

/// Leaks something that a command which never ended may still use. Releasing it could block for ever.
pub fn abandon<T>(in_use: T) {
    HAS_LEAKED.store(true, Ordering::Relaxed);
    std::mem::forget(in_use);
}

/// Drops `in_use` now if `commands` have ended, or else at a later [`release_ended`].
pub fn release_when_ended(in_use: impl Any + Send, commands: Vec<Command>, on: Option<&Device>) {
    let device = on.map(|device| device.index);
    lock(&KEPT).push(Kept { device, commands, _in_use: Box::new(in_use) });
    release_ended();
}

/// Drops all that was waiting for commands which have ended since.
pub fn release_ended() {
    let has_ended = |kept: &mut Kept| kept.commands.iter().all(Command::has_ended);
    let ended: Vec<_> = lock(&KEPT).extract_if(.., has_ended).collect();
    // Outside the lock, since a destructor may have something to keep in its turn.
    drop(ended);
}

/// Whether a device is still running a command that was given up.
pub fn has_hung_kernel(device: &Device) -> bool {
    let is_running = |command: &Command| matches!(command.state(), Ok(State::Running));
    let is_hung =
        |kept: &Kept| kept.device == Some(device.index) && kept.commands.iter().any(is_running);
    lock(&KEPT).iter().any(is_hung)
}

/// Ends the process at once if anything was [`abandon`]ed or a command was given up, since a
/// runtime's exit handlers wait for its kernels. Flush all output first.
pub fn exit_if_abandoned(status: u8) {
    if HAS_LEAKED.load(Ordering::Relaxed) || !lock(&KEPT).is_empty() {
        // SAFETY: `_exit` runs no handler and touches no memory.
        unsafe { libc::_exit(status.into()) }
    }
}
