//! The host memory that transfers go through.

use std::ops::Range;
use std::ptr::{self, NonNull};
use std::{mem, slice};

use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_NON_BLOCKING;
use zerocopy::IntoBytes;

use super::abandoned::release_when_ended;
use super::command::Command;
use super::discovery::DeviceKind;
use super::error::Error;
use super::memory::Buffer;
use super::queue::Queue;
use crate::Patience;

/// Host memory for transfers, aligned for any word. It is pinned for a GPU, which then moves it at
/// the speed of the bus. It can be touched only between transfers, and outlives them.
#[derive(Debug)]
pub struct Staging {
    memory: Memory,
    transfers: Vec<Command>,
}

#[derive(Debug)]
enum Memory {
    Heap(Vec<u64>),
    Pinned(Mapping),
}

#[derive(Debug)]
struct Mapping {
    start: NonNull<u8>,
    buffer: Buffer,
    queue: Queue,
}

// SAFETY: the mapping is plain memory that this value alone points to.
unsafe impl Send for Mapping {}
// SAFETY: through a shared reference it is only read.
unsafe impl Sync for Mapping {}

impl Default for Staging {
    fn default() -> Self {
        Self { memory: Memory::Heap(Vec::new()), transfers: Vec::new() }
    }
}

impl Staging {
    /// At least `len` bytes for transfers on `queue`.
    pub fn new(queue: &Queue, len: usize, patience: &Patience) -> Result<Self, Error> {
        let memory = match queue.context().device().kind {
            DeviceKind::Gpu if len > 0 => Memory::Pinned(Mapping::new(queue, len, patience)?),
            _ => Memory::Heap(vec![0; len.div_ceil(8)]),
        };
        Ok(Self { memory, transfers: Vec::new() })
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        match &self.memory {
            Memory::Heap(cells) => cells.len() * 8,
            Memory::Pinned(mapping) => mapping.buffer.size(),
        }
    }

    /// Its bytes, unless a transfer has not yet ended.
    pub fn bytes(&mut self) -> Result<&mut [u8], Error> {
        if self.is_in_flight() {
            return Err(Error::InFlight);
        }
        self.transfers.clear();
        let len = self.size();
        // SAFETY: the memory is `len` initialised bytes, and nothing else uses it now.
        Ok(unsafe { slice::from_raw_parts_mut(self.start(), len) })
    }

    /// Starts a transfer on some of its bytes, and keeps them from the host until that ends.
    pub(super) fn lend(
        &mut self,
        range: Range<usize>,
        transfer: impl FnOnce(*mut u8) -> Result<Command, Error>,
    ) -> Result<Command, Error> {
        assert!(
            range.start <= range.end && range.end <= self.size(),
            "a transfer overruns its staging"
        );
        let command = transfer(self.start().wrapping_add(range.start))?;
        self.transfers.push(command.clone());
        Ok(command)
    }

    fn start(&mut self) -> *mut u8 {
        match &mut self.memory {
            Memory::Heap(cells) => cells.as_mut_bytes().as_mut_ptr(),
            Memory::Pinned(mapping) => mapping.start.as_ptr(),
        }
    }

    fn is_in_flight(&self) -> bool {
        !self.transfers.iter().all(Command::has_ended)
    }
}

/// The bytes as [`Staging::bytes`] last gave them; none if a transfer has started since.
impl AsRef<[u8]> for Staging {
    fn as_ref(&self) -> &[u8] {
        match &self.memory {
            _ if !self.transfers.is_empty() => &[],
            Memory::Heap(cells) => cells.as_bytes(),
            // SAFETY: the memory is initialised, no transfer is under way, and none can start
            // while it is borrowed.
            Memory::Pinned(mapping) => unsafe {
                slice::from_raw_parts(mapping.start.as_ptr(), mapping.buffer.size())
            },
        }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if self.is_in_flight() {
            let memory = mem::replace(&mut self.memory, Memory::Heap(Vec::new()));
            release_when_ended(memory, mem::take(&mut self.transfers), None);
        }
    }
}

impl Mapping {
    fn new(queue: &Queue, len: usize, patience: &Patience) -> Result<Self, Error> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR;
        let buffer = Buffer::with_flags(queue.context(), len, flags)?;
        let (access, mut start) = (CL_MAP_READ | CL_MAP_WRITE, ptr::null_mut());
        // SAFETY: the whole buffer is mapped, and the pointer is not used before the command ends.
        let map = || unsafe {
            queue.handle.enqueue_map_buffer(
                &buffer.handle,
                CL_NON_BLOCKING,
                access,
                0,
                len,
                &mut start,
                &[],
            )
        };
        let mapped =
            Command::enqueue("clEnqueueMapBuffer", "pin", format_args!("{len} bytes"), map)?;
        queue.wait(&[mapped], patience)?;
        let start = NonNull::new(start.cast::<u8>()).ok_or(Error::InFlight)?;
        // SAFETY: `len` bytes are mapped for writing.
        unsafe { start.write_bytes(0, len) };
        Ok(Self { start, buffer, queue: queue.clone() })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let (buffer, start) = (self.buffer.handle.get(), self.start.as_ptr().cast());
        // SAFETY: this is the pointer that mapping gave, and it is not used again.
        let unmap = || unsafe { self.queue.handle.enqueue_unmap_mem_object(buffer, start, &[]) };
        // A failure leaves the memory pinned until the process ends, which harms no result.
        drop(Command::enqueue("clEnqueueUnmapMemObject", "unpin", "host memory", unmap));
    }
}

#[cfg(test)]
mod tests {
    use opencl3::event::Event;

    use super::*;

    #[test]
    fn a_transfer_whose_status_cannot_be_read_keeps_its_memory() {
        let unreadable = || Ok(Event::new(ptr::null_mut()));
        let mut staging = Staging::default();
        let command = staging.lend(0..0, |_| Command::enqueue("", "upload", "", unreadable));
        assert!(command.unwrap().state().is_err());
        assert!(matches!(staging.bytes(), Err(Error::InFlight)));
    }
}
