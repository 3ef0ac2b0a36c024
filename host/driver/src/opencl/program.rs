//! Programs, and their kernels.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::Arc;

use opencl3::error_codes::{CL_KERNEL_ARG_INFO_NOT_AVAILABLE, ClError};
use opencl3::kernel::{
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_PRIVATE,
    set_kernel_arg,
};
use opencl3::memory::ClMem;
use opencl3::types::cl_mem;
use zerocopy::{Immutable, IntoBytes};

use super::call::{Handle, call};
use super::context::Context;
use super::discovery::DeviceKind;
use super::error::Error;
use super::memory::Buffer;
use super::xilinx;

/// Kernels, compiled for a device or programmed into a card. Clones share them.
#[derive(Clone, Debug)]
pub struct Program {
    handle: Arc<Handle<opencl3::program::Program>>,
    context: Context,
}

/// A kernel with its arguments. It has no lock, so each thread opens its own.
#[derive(Debug)]
pub struct Kernel {
    pub(super) handle: Handle<opencl3::kernel::Kernel>,
    name: String,
    /// What each argument that has been set takes.
    kinds: BTreeMap<usize, ArgumentKind>,
    /// Its buffers by argument, as OpenCL does not keep them alive.
    buffers: BTreeMap<usize, Buffer>,
    program: Program,
}

/// What an argument takes. A runtime would follow a number that it is given for a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ArgumentKind {
    Buffer,
    Scalar,
    Other,
}

impl Program {
    /// Compiles OpenCL C.
    pub fn compile(context: &Context, source: &str, options: &str) -> Result<Self, Error> {
        if source.contains('\0') || options.contains('\0') {
            return Err(Error::Build("the source holds a NUL byte".to_owned()));
        }
        let handle = call("clCreateProgramWithSource", "take a kernel's source", || {
            opencl3::program::Program::create_from_source(&context.handle, source)
        })?;
        Self::build(context, handle, &format!("{options} -cl-kernel-arg-info"))
    }

    /// Loads an xclbin, which programs the card, or what [`Self::binary`] gave.
    ///
    /// Runtimes trust these bytes: check a file before it gets here.
    pub fn load(context: &Context, binary: &[u8], options: &str) -> Result<Self, Error> {
        let device = context.device();
        if device.kind == DeviceKind::Card {
            xilinx::note_load();
        }
        let ids = [device.handle.id()];
        let handle = call("clCreateProgramWithBinary", format_args!("program {device}"), || {
            // SAFETY: the device belongs to the context.
            unsafe {
                opencl3::program::Program::create_from_binary(&context.handle, &ids, &[binary])
            }
        })?;
        Self::build(context, handle, options)
    }

    fn build(
        context: &Context,
        handle: opencl3::program::Program,
        options: &str,
    ) -> Result<Self, Error> {
        let mut handle = Handle::new(handle, "clReleaseProgram");
        let id = context.device().handle.id();
        let action = format_args!("build with {:?}", options.trim());
        if let Err(Error::Call { code, .. }) =
            call("clBuildProgram", action, || handle.build(&[id], options))
        {
            let log = call("clGetProgramBuildInfo", "read the log", || handle.get_build_log(id));
            let log = log.unwrap_or_default();
            return Err(Error::Build(format!("{}\n{}", log.trim_end(), ClError(code))));
        }
        Ok(Self { handle: Arc::new(handle), context: context.clone() })
    }

    /// The compiled form, for [`Self::load`].
    pub fn binary(&self) -> Result<Vec<u8>, Error> {
        let read = || self.handle.get_binaries();
        Ok(call("clGetProgramInfo", "read a compiled program", read)?.concat())
    }

    /// The device that it runs on.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Opens a kernel. On a card, `kernel:{instance}` opens one compute unit.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let handle = call("clCreateKernel", format_args!("open the kernel {name}"), || {
            opencl3::kernel::Kernel::create(&self.handle, &name.replace('\0', ""))
        })?;
        Ok(Kernel {
            handle: Handle::new(handle, "clReleaseKernel"),
            name: name.to_owned(),
            kinds: BTreeMap::new(),
            buffers: BTreeMap::new(),
            program: self.clone(),
        })
    }
}

impl Kernel {
    /// The name by which it was opened.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of its arguments.
    pub fn arg_count(&self) -> Result<usize, Error> {
        let count = || self.handle.num_args();
        Ok(call("clGetKernelInfo", "count a kernel's arguments", count)? as usize)
    }

    /// The most work-items that a group of it can have.
    pub fn max_group(&self) -> Result<usize, Error> {
        let device = self.program.context.device().handle.id();
        let read = || self.handle.get_work_group_size(device);
        call("clGetKernelWorkGroupInfo", "read a kernel's group size", read)
    }

    /// Gives a pointer argument a buffer. On a card, this fixes the buffer's bank.
    pub fn set_buffer(&mut self, index: usize, buffer: &Buffer) -> Result<(), Error> {
        let buffer = buffer.share()?;
        self.set(index, ArgumentKind::Buffer, &buffer.handle.get())?;
        self.buffers.insert(index, buffer);
        Ok(())
    }

    /// Gives a scalar argument a number, which must have the size that the kernel declares.
    pub fn set_scalar(
        &mut self,
        index: usize,
        value: impl IntoBytes + Immutable,
    ) -> Result<(), Error> {
        self.set(index, ArgumentKind::Scalar, &value)
    }

    fn set<T>(&mut self, index: usize, given: ArgumentKind, value: &T) -> Result<(), Error> {
        let position = u32::try_from(index).unwrap_or(u32::MAX);
        let taken = self.kinds.get(&index).copied().map_or_else(|| self.kind(position), Ok)?;
        self.kinds.insert(index, taken);
        if taken != given {
            let (kernel, taken, given) = (self.name.clone(), taken.describe(), given.describe());
            return Err(Error::Argument { kernel, index, taken, given });
        }
        let action = format_args!("set argument {index} of {} to {}", self.name, given.describe());
        // SAFETY: the value is of the kind that the argument takes. The runtime checks its size,
        // and copies it before it returns.
        call("clSetKernelArg", action, || unsafe { self.handle.set_arg(position, value) })
    }

    fn kind(&self, index: u32) -> Result<ArgumentKind, Error> {
        let action = format_args!("look up argument {index} of {}", self.name);
        let declared = call("clGetKernelArgInfo", action, || {
            let kernel = &self.handle;
            Ok((kernel.get_arg_address_qualifier(index)?, kernel.get_arg_type_name(index)?))
        });
        let (space, type_name) = match declared {
            Err(Error::Call { code: CL_KERNEL_ARG_INFO_NOT_AVAILABLE, .. }) => {
                return Ok(self.kind_in_binary(index));
            }
            declared => declared?,
        };
        let is_image = type_name.starts_with("image") && !type_name.ends_with('*');
        Ok(match space {
            // XRT answers with the xclbin's codes, not OpenCL's.
            _ if self.program.context.device().kind == DeviceKind::Card => match space {
                0 => ArgumentKind::Scalar,
                1 | 2 => ArgumentKind::Buffer,
                _ => ArgumentKind::Other,
            },
            _ if is_image || type_name == "sampler_t" => ArgumentKind::Other,
            CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT => ArgumentKind::Buffer,
            CL_KERNEL_ARG_ADDRESS_PRIVATE => ArgumentKind::Scalar,
            _ => ArgumentKind::Other,
        })
    }

    /// A program from a binary need not describe its arguments, but only a pointer may be null.
    fn kind_in_binary(&self, index: u32) -> ArgumentKind {
        let nulled = call("clSetKernelArg", format_args!("try null as argument {index}"), || {
            // SAFETY: OpenCL defines a null value for every kind of argument, if only as an error.
            unsafe { set_kernel_arg(self.handle.get(), index, size_of::<cl_mem>(), ptr::null()) }
                .map_err(ClError)
        });
        if nulled.is_ok() { ArgumentKind::Buffer } else { ArgumentKind::Scalar }
    }
}

impl ArgumentKind {
    fn describe(self) -> &'static str {
        match self {
            Self::Buffer => "a buffer",
            Self::Scalar => "a scalar",
            Self::Other => "local memory, an image, a sampler or a stream",
        }
    }
}
