//! Contexts, the programs in them, and their kernels.

use std::sync::Arc;

use opencl3::memory::ClMem;
use zerocopy::{Immutable, IntoBytes};

use super::{Buffer, Device, Doing, Error};

/// An open device. Clones share it.
#[derive(Clone, Debug)]
pub struct Context {
    pub(super) handle: Arc<opencl3::context::Context>,
    device: Device,
}

/// Kernels, compiled for a device or programmed into a card. Clones share them.
#[derive(Clone, Debug)]
pub struct Program {
    handle: Arc<opencl3::program::Program>,
    context: Context,
}

/// A kernel with its arguments. It has no lock, so each thread opens its own.
#[derive(Debug)]
pub struct Kernel {
    pub(super) handle: opencl3::kernel::Kernel,
    name: String,
    program: Program,
}

impl Context {
    /// Opens one device.
    pub fn new(device: &Device) -> Result<Self, Error> {
        let handle = opencl3::context::Context::from_device(&device.handle);
        Ok(Self { handle: Arc::new(handle.doing("create a context")?), device: device.clone() })
    }

    /// The device.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl Program {
    /// Compiles OpenCL C.
    pub fn compile(context: &Context, source: &str, options: &str) -> Result<Self, Error> {
        if source.contains('\0') || options.contains('\0') {
            return Err(Error::Build("the source holds a NUL byte".to_owned()));
        }
        let handle = opencl3::program::Program::create_from_source(&context.handle, source);
        Self::build(context, handle.doing("take a kernel's source")?, options)
    }

    /// Loads an xclbin, which programs the card, or what [`Self::binary`] gave.
    ///
    /// Runtimes trust these bytes: check a file before it gets here.
    pub fn load(context: &Context, binary: &[u8], options: &str) -> Result<Self, Error> {
        let ids = [context.device.handle.id()];
        // SAFETY: the device belongs to the context.
        let handle = unsafe {
            opencl3::program::Program::create_from_binary(&context.handle, &ids, &[binary])
        };
        Self::build(context, handle.doing(format_args!("program {}", context.device))?, options)
    }

    fn build(
        context: &Context,
        mut handle: opencl3::program::Program,
        options: &str,
    ) -> Result<Self, Error> {
        let id = context.device.handle.id();
        if let Err(status) = handle.build(&[id], options) {
            let log = handle.get_build_log(id).unwrap_or_default();
            return Err(Error::Build(format!("{}\n{status}", log.trim_end())));
        }
        Ok(Self { handle: Arc::new(handle), context: context.clone() })
    }

    /// The compiled form, for [`Self::load`].
    pub fn binary(&self) -> Result<Vec<u8>, Error> {
        Ok(self.handle.get_binaries().doing("read a compiled program")?.concat())
    }

    /// The device that it runs on.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Opens a kernel. On a card, `kernel:{instance}` opens one compute unit.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let handle = opencl3::kernel::Kernel::create(&self.handle, &name.replace('\0', ""));
        let handle = handle.doing(format_args!("open the kernel {name}"))?;
        Ok(Kernel { handle, name: name.to_owned(), program: self.clone() })
    }
}

impl Kernel {
    /// The name by which it was opened.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of its arguments.
    pub fn arg_count(&self) -> Result<usize, Error> {
        Ok(self.handle.num_args().doing("count a kernel's arguments")? as usize)
    }

    /// The most work-items that a group of it can have.
    pub fn max_group(&self) -> Result<usize, Error> {
        let device = self.program.context.device.handle.id();
        self.handle.get_work_group_size(device).doing("read a kernel's group size")
    }

    /// Gives an argument a buffer. On a card, this fixes the buffer's bank.
    pub fn set_buffer(&mut self, index: usize, buffer: &Buffer) -> Result<(), Error> {
        self.set(index, &buffer.handle.get())
    }

    /// Gives an argument a number, which must have the size that the kernel declares.
    pub fn set_scalar(
        &mut self,
        index: usize,
        value: impl IntoBytes + Immutable,
    ) -> Result<(), Error> {
        self.set(index, &value)
    }

    fn set<T>(&mut self, index: usize, value: &T) -> Result<(), Error> {
        // SAFETY: the runtime checks the index and the size, and copies the value before it returns.
        let result = unsafe { self.handle.set_arg(index as u32, value) };
        result.doing(format_args!("set argument {index} of {}", self.name))
    }
}
