//! An open device.

use std::fs::File;
use std::sync::Arc;

use super::call::{Handle, call};
use super::discovery::Device;
use super::error::Error;

/// An open device. Clones share it.
#[derive(Clone, Debug)]
pub struct Context {
    pub(super) handle: Arc<Handle<opencl3::context::Context>>,
    device: Device,
    /// A card's lock. It comes last, so that the card is closed before another process may have it.
    _lock: Option<Arc<File>>,
}

impl Context {
    /// Opens one device.
    pub fn new(device: &Device) -> Result<Self, Error> {
        Self::holding(device, None)
    }

    /// The same, and keeps a locked file open for as long as the device is.
    pub(crate) fn holding(device: &Device, lock: Option<Arc<File>>) -> Result<Self, Error> {
        let handle = call("clCreateContext", format_args!("open {device}"), || {
            opencl3::context::Context::from_device(&device.handle)
        })?;
        let handle = Arc::new(Handle::new(handle, "clReleaseContext"));
        Ok(Self { handle, device: device.clone(), _lock: lock })
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }
}
