//! Memory on the device.

use std::ptr;

use opencl3::error_codes::ClError;
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem, retain_mem_object};

use super::call::{Handle, call};
use super::context::Context;
use super::error::Error;

/// Device memory.
#[derive(Debug)]
pub struct Buffer {
    pub(super) handle: Handle<opencl3::memory::Buffer<u8>>,
    len: usize,
}

impl Buffer {
    /// Allocates `len` bytes, and does not initialise them.
    pub fn new(context: &Context, len: usize) -> Result<Self, Error> {
        // Never write-only: XRT would not send such a buffer's marker to the card.
        Self::with_flags(context, len, CL_MEM_READ_WRITE)
    }

    pub(super) fn with_flags(context: &Context, len: usize, flags: u64) -> Result<Self, Error> {
        let handle = call("clCreateBuffer", format_args!("allocate {len} bytes"), || {
            // SAFETY: no host memory is lent.
            unsafe { opencl3::memory::Buffer::create(&context.handle, flags, len, ptr::null_mut()) }
        })?;
        Ok(Self::owning(handle, len))
    }

    /// Another owner of the same memory.
    pub(super) fn share(&self) -> Result<Self, Error> {
        let memory = self.handle.get();
        // SAFETY: the buffer is alive, and the new owner releases the new reference.
        let retain = || unsafe { retain_mem_object(memory) }.map_err(ClError);
        call("clRetainMemObject", "keep a buffer", retain)?;
        Ok(Self::owning(opencl3::memory::Buffer::new(memory), self.len))
    }

    fn owning(handle: opencl3::memory::Buffer<u8>, len: usize) -> Self {
        Self { handle: Handle::new(handle, "clReleaseMemObject"), len }
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.len
    }
}
