//! A command queue whose every call returns at once.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::{
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE, CommandQueue,
};
use opencl3::memory::ClMem;

use super::call::{Handle, call};
use super::command::{Command, State, events};
use super::context::Context;
use super::discovery::DeviceKind;
use super::error::Error;
use super::memory::Buffer;
use super::program::Kernel;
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
    pub(super) handle: Arc<Handle<CommandQueue>>,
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
        let read = || device.queue_on_host_properties();
        let offered = call("clGetDeviceInfo", "read a queue's properties", read)?;
        let properties = properties | offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        // SAFETY: the device belongs to the context.
        let create = || unsafe { CommandQueue::create(&context.handle, device.id(), properties) };
        let handle = call("clCreateCommandQueue", "create a queue", create)?;
        Ok(Self {
            handle: Arc::new(Handle::new(handle, "clReleaseCommandQueue")),
            context: context.clone(),
        })
    }

    /// Its device.
    pub fn context(&self) -> &Context {
        &self.context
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
        let enqueue = || unsafe {
            self.handle.enqueue_fill_buffer(
                &mut buffer.handle,
                pattern,
                range.start,
                range.len(),
                &events(after),
            )
        };
        let detail = format_args!("with {byte:#04x}, in bytes {range:?}");
        Command::enqueue("clEnqueueFillBuffer", "fill a buffer", detail, enqueue)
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
        let enqueue = || unsafe {
            self.handle.enqueue_copy_buffer(&from.handle, &mut to.handle, 0, 0, len, &events(after))
        };
        Command::enqueue("clEnqueueCopyBuffer", "copy", format_args!("{len} bytes"), enqueue)
    }

    /// Makes a buffer resident. Until then, XRT applies writes to a copy on the host.
    pub fn migrate(&self, buffer: &Buffer, after: &[Command]) -> Result<Command, Error> {
        // SAFETY: the list is one live buffer.
        let enqueue = || unsafe {
            self.handle.enqueue_migrate_mem_object(1, &buffer.handle.get(), 0, &events(after))
        };
        Command::enqueue("clEnqueueMigrateMemObjects", "move a buffer", "to the device", enqueue)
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
        let enqueue = || unsafe {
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
        Command::enqueue("clEnqueueNDRangeKernel", "run the kernel", kernel.name(), enqueue)
    }

    /// Hands what was enqueued to the device. Some runtimes start nothing before this.
    pub fn flush(&self) -> Result<(), Error> {
        // XRT starts each command as it is enqueued. Its flush waits for them all, with no deadline.
        if self.context.device().kind == DeviceKind::Card {
            return Ok(());
        }
        call("clFlush", "flush the queue", || self.handle.flush())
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
