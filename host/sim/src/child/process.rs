//! A child process with a socket to the host, and the end of what it has printed.
#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitStatus, Stdio};

use lockstep_diff::FaultKind;
use lockstep_host::target::last_lines;
use lockstep_host::{Deadline, GaveUp, Patience};
use zerocopy::FromBytes;

use super::wire::{Message, PREFIX, Parts};
use crate::{Error, Failure, Result};

/// How much of the end of a child's output is kept.
const KEPT_BYTES: usize = 1 << 16;
const CHUNK_BYTES: usize = 1 << 16;
const POLL_MILLISECONDS: i32 = 50;
/// The child's end of the socket.
const SOCKET: i32 = 3;
/// Code written for HLS keeps whole memories in local arrays.
const STACK_BYTES: u64 = 256 << 20;

/// A child that leads a process group, all of which ends when this is dropped.
pub struct Child {
    /// `None` once it has been reaped.
    id: Option<u32>,
    socket: UnixStream,
    output: PipeReader,
    printed: VecDeque<u8>,
    received: Vec<u8>,
    /// How much of `received` has been handed out.
    taken: usize,
}

/// Why no message came.
pub enum Silence {
    /// The child closed its socket.
    Ended,
    GaveUp(GaveUp),
}

/// Ends a child that has not been reaped, and the group that it leads.
pub fn kill_group(leader: u32) {
    for id in [-(leader as i32), leader as i32] {
        // SAFETY: it takes no pointer, and the id of an unreaped child is no stranger's.
        unsafe { libc::kill(id, libc::SIGKILL) };
    }
}

impl Child {
    /// Runs `serve` in a copy of this process, which has only the calling thread and no open file
    /// of the host's. `serve` must take no lock that another thread of the host may hold.
    pub fn fork(serve: impl FnOnce(UnixStream)) -> Result<Self> {
        let failed = || Error::io("start a process for the design");
        let (socket, theirs) = UnixStream::pair().map_err(failed())?;
        let (output, printer) = io::pipe().map_err(failed())?;
        // SAFETY: glibc keeps its allocator and its loader usable after a fork. The child leaves by
        // `_exit`, so it drops nothing of the host's, and the only descriptor that it owns is its own.
        unsafe {
            match libc::fork() {
                -1 => Err(failed()(io::Error::last_os_error())),
                0 => {
                    libc::setpgid(0, 0);
                    set_limit(libc::RLIMIT_CORE, 0);
                    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGSEGV, libc::SIGBUS] {
                        libc::signal(signal, libc::SIG_DFL);
                    }
                    libc::dup2(printer.as_raw_fd(), libc::STDOUT_FILENO);
                    libc::dup2(printer.as_raw_fd(), libc::STDERR_FILENO);
                    libc::dup2(theirs.as_raw_fd(), SOCKET);
                    close_from(SOCKET + 1);
                    let served =
                        catch_unwind(AssertUnwindSafe(|| serve(UnixStream::from_raw_fd(SOCKET))));
                    libc::_exit(served.is_err().into())
                }
                id => Self::adopt(id as u32, socket, output).map_err(failed()),
            }
        }
    }

    /// Runs a program, which finds its socket as descriptor 3.
    pub fn spawn(mut command: Command) -> Result<Self> {
        let mut start = move || {
            let ((socket, theirs), (output, printer)) = (UnixStream::pair()?, io::pipe()?);
            let prepare = move || {
                set_limit(libc::RLIMIT_CORE, 0);
                set_limit(libc::RLIMIT_STACK, STACK_BYTES);
                // SAFETY: neither call takes a pointer, and the program is about to replace this one.
                unsafe { libc::fcntl(libc::dup2(theirs.as_raw_fd(), SOCKET), libc::F_SETFD, 0) };
                Ok(())
            };
            command
                .stdin(Stdio::null())
                .stdout(printer.try_clone()?)
                .stderr(printer)
                .process_group(0);
            // SAFETY: the closure makes only system calls, which are safe after a fork.
            let child = unsafe { command.pre_exec(prepare) }.spawn()?;
            Self::adopt(child.id(), socket, output)
        };
        start().map_err(Error::io("start the design's program"))
    }

    fn adopt(id: u32, socket: UnixStream, output: PipeReader) -> io::Result<Self> {
        let (printed, received) = Default::default();
        let child = Self { id: Some(id), socket, output, printed, received, taken: 0 };
        child.socket.set_nonblocking(true)?;
        Ok(child)
    }

    pub fn send(
        &mut self,
        message: &mut Message,
        patience: &Patience,
    ) -> std::result::Result<(), Silence> {
        let (mut rest, deadline) = (message.bytes(), patience.deadline());
        while !rest.is_empty() {
            match self.socket.write(rest) {
                Ok(sent) => rest = &rest[sent..],
                Err(error) => self.wait(&error, libc::POLLOUT, &deadline)?,
            }
        }
        Ok(())
    }

    pub fn receive(&mut self, patience: &Patience) -> std::result::Result<Parts<'_>, Silence> {
        let mut deadline = None;
        loop {
            let start = self.taken + PREFIX;
            if let Ok((length, rest)) = u64::read_from_prefix(&self.received[self.taken..])
                && length <= rest.len() as u64
            {
                self.taken = start + length as usize;
                return Ok(Parts(&self.received[start..self.taken]));
            }
            self.received.drain(..std::mem::take(&mut self.taken));
            let deadline = deadline.get_or_insert_with(|| patience.deadline());
            let before = self.received.len();
            // On a socket that does not block, this takes all that has come and then fails.
            let error = self.socket.read_to_end(&mut self.received).err();
            if self.received.len() == before {
                self.wait(&error.ok_or(Silence::Ended)?, libc::POLLIN, deadline)?;
            }
        }
    }

    /// Waits a little for the socket, if that is all that `error` calls for, and gathers output.
    fn wait(
        &mut self,
        error: &io::Error,
        events: i16,
        deadline: &Deadline<'_>,
    ) -> std::result::Result<(), Silence> {
        if !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) {
            return Err(Silence::Ended);
        }
        deadline.check().map_err(Silence::GaveUp)?;
        self.gather(events, POLL_MILLISECONDS);
        Ok(())
    }

    /// Waits for output or for the socket, and tells whether there was output.
    fn gather(&mut self, events: i16, milliseconds: i32) -> bool {
        let watch = |fd, events| libc::pollfd { fd, events, revents: 0 };
        let mut watched =
            [watch(self.output.as_raw_fd(), libc::POLLIN), watch(self.socket.as_raw_fd(), events)];
        // SAFETY: the array has the two entries that the call is told of.
        unsafe { libc::poll(watched.as_mut_ptr(), 2, milliseconds) };
        if watched[0].revents & libc::POLLIN == 0 {
            return false;
        }
        let mut chunk = vec![0; CHUNK_BYTES];
        let length = self.output.read(&mut chunk).unwrap_or(0);
        self.printed.extend(&chunk[..length]);
        self.printed.drain(..self.printed.len().saturating_sub(KEPT_BYTES));
        length > 0
    }

    /// The end of what it has printed since this was last called.
    pub fn printed(&mut self) -> String {
        // A pipe holds no more than a chunk.
        self.gather(0, 0);
        String::from_utf8_lossy(&Vec::from(std::mem::take(&mut self.printed))).into_owned()
    }

    /// Ends the child, and says how the call that it left unanswered failed.
    pub fn failure(&mut self, silence: Silence) -> Result<Failure> {
        let status = self.end();
        let (kind, what) = match silence {
            Silence::Ended => (FaultKind::Crash, ending(status)),
            Silence::GaveUp(GaveUp::Stopped) => return Err(Error::Stopped),
            Silence::GaveUp(GaveUp::Timeout(limit)) => {
                (FaultKind::Timeout, format!("the call did not end within {limit:?}"))
            }
        };
        Ok(Failure::new(kind, with_output(what, &self.printed())))
    }

    fn end(&mut self) -> ExitStatus {
        let mut status = 0;
        if let Some(id) = self.id.take() {
            kill_group(id);
            // SAFETY: the status outlives the call.
            while unsafe { libc::waitpid(id as i32, &mut status, 0) } < 0
                && io::Error::last_os_error().kind() == ErrorKind::Interrupted
            {}
        }
        ExitStatus::from_raw(status)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Sets a limit of this process, as far as its hard limit allows.
fn set_limit(resource: libc::__rlimit_resource_t, value: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the limit outlives both calls.
    unsafe {
        libc::getrlimit(resource, &mut limit);
        limit.rlim_cur = value.min(limit.rlim_max);
        libc::setrlimit(resource, &limit);
    }
}

/// Closes every descriptor from `first` up.
///
/// # Safety
/// Nothing that owns one of them may be used or dropped afterwards.
unsafe fn close_from(first: i32) {
    // `close_range` would do, but the kernels of many clusters are too old for it.
    let names = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<i32> =
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor >= first) {
        // SAFETY: the caller's promise.
        unsafe { libc::close(descriptor) };
    }
}

/// How a design's process ended, in words.
pub fn ending(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("the design exited with status {code}"),
        None => format!("the design crashed ({status})"),
    }
}

/// `what` happened, and then the last lines that were printed.
pub fn with_output(what: String, printed: &str) -> String {
    // After its summary, the address sanitizer prints a page of its own bookkeeping.
    let printed = printed.split("Shadow bytes around the buggy address").next().unwrap_or(printed);
    match last_lines(printed) {
        lines if lines.is_empty() => what,
        lines => format!("{what}. Its output ends:\n  {}", lines.join("\n  ")),
    }
}
