//! Transfers between the host's memory and a device's.

use std::ops::Range;
use std::slice;

use opencl3::types::CL_NON_BLOCKING;

use super::command::{Command, events};
use super::error::Error;
use super::memory::Buffer;
use super::queue::Queue;
use super::staging::Staging;

impl Queue {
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
            let enqueue = || unsafe {
                let bytes = slice::from_raw_parts(start, range.len());
                self.handle.enqueue_write_buffer(
                    &mut to.handle,
                    CL_NON_BLOCKING,
                    offset,
                    bytes,
                    &events(after),
                )
            };
            let detail = format_args!("{} bytes to byte {offset}", range.len());
            Command::enqueue("clEnqueueWriteBuffer", "upload", detail, enqueue)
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
            let enqueue = || unsafe {
                let bytes = slice::from_raw_parts_mut(start, range.len());
                self.handle.enqueue_read_buffer(
                    &from.handle,
                    CL_NON_BLOCKING,
                    offset,
                    bytes,
                    &events(after),
                )
            };
            let detail = format_args!("{} bytes from byte {offset}", range.len());
            Command::enqueue("clEnqueueReadBuffer", "download", detail, enqueue)
        })
    }
}
