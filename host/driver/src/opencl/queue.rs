//! A command queue whose every call returns at once.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{ptr, slice};

use opencl3::command_queue::{
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CommandQueue,
};
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, CL_RUNNING, Event};
use opencl3::memory::ClMem;
use opencl3::types::{CL_NON_BLOCKING, cl_event};

use super::{Buffer, Context, DeviceKind, Doing, Error, Kernel, Staging};
use crate::Patience;

/// A fill pattern for each byte. Against the standard, XRT reads one only when its command runs.
static PATTERNS: [[u8; 16]; 256] = {
    let (mut patterns, mut byte) = ([[0; 16]; 256], 0);
    while byte < patterns.len() {
        patterns[byte] = [byte as u8; 16];
        byte += 1;
    }
    patterns
};

/// An out-of-order, profiling queue: a command waits only for those named as `after`.
#[derive(Clone, Debug)]
pub struct Queue {
    pub(super) handle: Arc<CommandQueue>,
    context: Context,
}

/// The work-items of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grid {
    /// A single one.
    Task,
    /// `rows` lines of `items` each, rounded up to whole groups.
    Items {
        /// The work-items in dimension 0.
        items: usize,
        /// The work-items in dimension 1.
        rows: usize,
        /// The work-items in a group, along dimension 0.
        group: usize,
    },
}

/// How far a command has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has not started.
    Waiting,
    /// The device is at it.
    Running,
    /// It succeeded.
    Done,
}

/// A command that was enqueued. Clones share it.
#[derive(Clone, Debug)]
pub struct Command(Arc<Enqueued>);

#[derive(Debug)]
struct Enqueued {
    event: std::mem::ManuallyDrop<Event>,
    action: &'static str,
    /// Spares the runtime further queries, which all threads make under one lock.
    is_done: AtomicBool,
}

impl Queue {
    /// A queue on a context's device. It is in order only where the device can do no other.
    pub fn new(context: &Context) -> Result<Self, Error> {
        Self::with_properties(context, CL_QUEUE_PROFILING_ENABLE)
    }

    /// The same, but its commands have no [`Command::duration`], and cost a GPU's driver half as much.
    pub fn untimed(context: &Context) -> Result<Self, Error> {
        Self::with_properties(context, 0)
    }

    fn with_properties(context: &Context, properties: u64) -> Result<Self, Error> {
        let device = context.device().handle;
        let offered = device.queue_on_host_properties().doing("read a queue's properties")?;
        let properties = properties | offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        // SAFETY: the device belongs to the context.
        let handle = unsafe { CommandQueue::create(&context.handle, device.id(), properties) };
        Ok(Self { handle: Arc::new(handle.doing("create a queue")?), context: context.clone() })
    }

    /// Its device.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Uploads `range` of `from` to byte `offset` of `to`.
    ///
    /// # Panics
    /// If `range` is not inside `from`.
    pub fn upload(
        &self,
        from: &mut Staging,
        range: Range<usize>,
        to: &mut Buffer,
        offset: usize,
        after: &[Command],
    ) -> Result<Command, Error> {
        from.lend(range.clone(), |start| {
            // SAFETY: `lend` checked the range, and keeps it alive and untouched until the command ends.
            let event = unsafe {
                let bytes = slice::from_raw_parts(start, range.len());
                self.handle.enqueue_write_buffer(
                    &mut to.handle,
                    CL_NON_BLOCKING,
                    offset,
                    bytes,
                    &events(after),
                )
            };
            Command::new(event, "upload")
        })
    }

    /// Downloads from byte `offset` of `from` into `range` of `to`.
    ///
    /// # Panics
    /// If `range` is not inside `to`.
    pub fn download(
        &self,
        from: &Buffer,
        offset: usize,
        to: &mut Staging,
        range: Range<usize>,
        after: &[Command],
    ) -> Result<Command, Error> {
        to.lend(range.clone(), |start| {
            // SAFETY: `lend` checked the range, and keeps it alive and untouched until the command ends.
            let event = unsafe {
                let bytes = slice::from_raw_parts_mut(start, range.len());
                self.handle.enqueue_read_buffer(
                    &from.handle,
                    CL_NON_BLOCKING,
                    offset,
                    bytes,
                    &events(after),
                )
            };
            Command::new(event, "download")
        })
    }

    /// Sets every byte in `range` of a buffer, on the device.
    pub fn fill(
        &self,
        buffer: &mut Buffer,
        range: Range<usize>,
        byte: u8,
        after: &[Command],
    ) -> Result<Command, Error> {
        // Runtimes copy the pattern over and over, so the longest that fits is the fastest.
        let longest = 1 << (range.start | range.end | 16).trailing_zeros();
        let pattern = &PATTERNS[usize::from(byte)][..longest];
        // SAFETY: the runtime checks the range, and the pattern lives for ever.
        let event = unsafe {
            self.handle.enqueue_fill_buffer(
                &mut buffer.handle,
                pattern,
                range.start,
                range.len(),
                &events(after),
            )
        };
        Command::new(event, "fill a buffer")
    }

    /// Copies the first `len` bytes of one buffer to another, on the device.
    pub fn copy(
        &self,
        from: &Buffer,
        to: &mut Buffer,
        len: usize,
        after: &[Command],
    ) -> Result<Command, Error> {
        // SAFETY: the runtime checks the ranges, and no host memory is involved.
        let event = unsafe {
            self.handle.enqueue_copy_buffer(&from.handle, &mut to.handle, 0, 0, len, &events(after))
        };
        Command::new(event, "copy a buffer")
    }

    /// Makes a buffer resident. Until then, XRT applies writes to a copy on the host.
    pub fn migrate(&self, buffer: &Buffer, after: &[Command]) -> Result<Command, Error> {
        // SAFETY: the list is one live buffer.
        let event = unsafe {
            self.handle.enqueue_migrate_mem_object(1, &buffer.handle.get(), 0, &events(after))
        };
        Command::new(event, "move a buffer to the device")
    }

    /// Launches a kernel with its present arguments.
    ///
    /// A kernel is trusted as a linked library is: on a CPU device it runs inside this process.
    pub fn launch(&self, kernel: &Kernel, grid: Grid, after: &[Command]) -> Result<Command, Error> {
        let (global, local) = match grid {
            Grid::Task => ([1, 1], [1, 1]),
            Grid::Items { items, rows, group } => {
                ([items.next_multiple_of(group.max(1)), rows], [group.max(1), 1])
            }
        };
        let (handle, dimensions) = (kernel.handle.get(), if global[1] == 1 { 1 } else { 2 });
        // SAFETY: both arrays have an entry for each dimension.
        let event = unsafe {
            let (global, local) = (global.as_ptr(), local.as_ptr());
            self.handle.enqueue_nd_range_kernel(
                handle,
                dimensions,
                ptr::null(),
                global,
                local,
                &events(after),
            )
        };
        let event = event.doing(format_args!("launch {}", kernel.name()))?;
        Command::new(Ok(event), "run a kernel")
    }

    /// Hands what was enqueued to the device. Some runtimes start nothing before this.
    pub fn flush(&self) -> Result<(), Error> {
        // XRT starts each command as it is enqueued. Its flush waits for them all, with no deadline.
        if self.context.device().kind == DeviceKind::Card {
            return Ok(());
        }
        self.handle.flush().doing("flush the queue")
    }

    /// Flushes, and waits until the commands have succeeded or patience runs out.
    pub fn wait(&self, commands: &[Command], patience: &Patience) -> Result<(), Error> {
        self.flush()?;
        let deadline = patience.deadline();
        for command in commands {
            while command.state()? != State::Done {
                deadline.pause()?;
            }
        }
        Ok(())
    }
}

fn events(commands: &[Command]) -> Vec<cl_event> {
    commands.iter().map(|command| command.0.event.get()).collect()
}

impl Command {
    pub(super) fn new(event: Result<Event, ClError>, action: &'static str) -> Result<Self, Error> {
        let event = std::mem::ManuallyDrop::new(event.doing(action)?);
        Ok(Self(Arc::new(Enqueued { event, action, is_done: AtomicBool::new(false) })))
    }

    /// How far it has got, or why it failed. Only this tells: XRT's own wait succeeds either way.
    pub fn state(&self) -> Result<State, Error> {
        if self.0.is_done.load(Ordering::Acquire) {
            return Ok(State::Done);
        }
        match self.0.event.command_execution_status().doing("read a command's status")?.0 {
            CL_COMPLETE => {
                self.0.is_done.store(true, Ordering::Release);
                Ok(State::Done)
            }
            CL_RUNNING => Ok(State::Running),
            code if code < 0 => Err(ClError(code)).doing(self.0.action),
            _ => Ok(State::Waiting),
        }
    }

    /// The time that the device spent on it, once it is done.
    pub fn duration(&self) -> Result<Duration, Error> {
        let start = self.0.event.profiling_command_start().doing("read a command's start")?;
        let end = self.0.event.profiling_command_end().doing("read a command's end")?;
        Ok(Duration::from_nanos(end.saturating_sub(start)))
    }
}

impl Drop for Enqueued {
    fn drop(&mut self) {
        // XRT refuses to release a failed event, and the destructor would panic at that.
        if *self.is_done.get_mut()
            || self.event.command_execution_status().is_ok_and(|status| status.0 >= 0)
        {
            // SAFETY: the event is not used again.
            unsafe { std::mem::ManuallyDrop::drop(&mut self.event) }
        }
    }
}
