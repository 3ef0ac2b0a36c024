//! Runs a shell command to a deadline, and leaves none of its processes behind.

mod offspring;

use std::collections::VecDeque;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use self::offspring::Offspring;
use crate::{GaveUp, Patience};

/// How much of the end of a command's output is kept.
const KEPT_BYTES: usize = 1 << 20;
/// How much of it a message shows.
const SHOWN_LINES: usize = 20;
const SHOWN_CHARACTERS: usize = 300;

/// How a command ended, and what it printed on both its streams.
pub struct Ended {
    pub status: Result<ExitStatus, GaveUp>,
    pub printed: String,
}

pub fn run(line: &str, patience: &Patience) -> io::Result<Ended> {
    let (mut output, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&output, true)?;
    let mut shell = Command::new("sh");
    shell.args(["-c", line]).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let offspring = Offspring::of(&mut shell);
    let mut child = shell.process_group(0).spawn()?;

    let (group, mut printed) = (Pid::from_child(&child), VecDeque::new());
    let watched = watch(group, &mut output, &mut printed, patience);
    offspring.kill(group);
    // This fails only if nothing is left to end.
    let _ = kill_process_group(group, Signal::KILL);
    let status = child.wait()?;
    let printed = String::from_utf8_lossy(printed.make_contiguous()).into_owned();
    Ok(Ended { status: watched?.map(|()| status), printed })
}

/// Gathers output until the shell ends. It is not reaped, so its id cannot pass to a stranger.
fn watch(
    shell: Pid,
    output: &mut PipeReader,
    printed: &mut VecDeque<u8>,
    patience: &Patience,
) -> io::Result<Result<(), GaveUp>> {
    let deadline = patience.deadline();
    let look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    loop {
        let has_ended = waitid(WaitId::Pid(shell), look)?.is_some();
        let is_printing = drain(output, printed)?;
        if has_ended {
            return Ok(Ok(()));
        }
        if let Err(gave_up) = if is_printing { deadline.check() } else { deadline.pause() } {
            return Ok(Err(gave_up));
        }
    }
}

/// Takes what is in the pipe, and says whether there was anything.
fn drain(output: &mut PipeReader, printed: &mut VecDeque<u8>) -> io::Result<bool> {
    let mut chunk = [0; 1 << 16];
    let len = match output.read(&mut chunk) {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) =>
        {
            0
        }
        read => read?,
    };
    printed.extend(&chunk[..len]);
    printed.drain(..printed.len().saturating_sub(KEPT_BYTES));
    Ok(len > 0)
}

/// The end of a command's output, short enough for a message.
pub fn last_lines(printed: &str) -> Vec<String> {
    let lines = printed.trim_end().lines().rev().take(SHOWN_LINES);
    let mut lines: Vec<_> =
        lines.map(|line| line.chars().take(SHOWN_CHARACTERS).collect()).collect();
    lines.reverse();
    lines
}
