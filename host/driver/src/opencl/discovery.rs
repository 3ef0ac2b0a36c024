//! Lists the machine's OpenCL devices. A driver or a device that fails never hides the others.

use std::fmt;
use std::sync::Mutex;

use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM,
};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};
use serde::Serialize;

use super::call::call;
use super::error::Error;
use super::{icd, xilinx};
use crate::lock;

/// XRT's query for a device's PCIe address.
const CL_DEVICE_PCIE_BDF: u32 = 0x1120;

/// What sort of device it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DeviceKind {
    /// A Xilinx FPGA card, or XRT's emulation of one.
    Card,
    /// A GPU.
    Gpu,
    /// A CPU, or a simulator that runs on one.
    Cpu,
    /// Any other accelerator.
    Other,
}

/// An OpenCL device.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// Its position among the devices of all platforms.
    pub index: usize,
    /// Its name, which an emulated card may leave empty.
    pub name: String,
    /// Its platform's name.
    pub platform: String,
    /// Its driver's version.
    pub driver: String,
    /// What sort it is.
    pub kind: DeviceKind,
    /// Its PCIe address, where it tells one.
    pub address: Option<String>,
    /// Its compute units.
    pub compute_units: u32,
    /// The most work-items in a group.
    pub max_work_group_size: usize,
    /// Its memory in bytes; 0 where it does not tell.
    pub memory_bytes: u64,
    /// Its largest buffer in bytes; 0 where it does not tell.
    pub max_buffer_bytes: u64,
    /// Whether it can round f32 division and square roots correctly, and keeps subnormals.
    pub exact_floats: bool,
    #[serde(skip)]
    pub(super) handle: opencl3::device::Device,
}

/// The devices that can be used, and why any driver or device cannot.
#[derive(Default)]
pub struct Listing {
    pub devices: Vec<Device>,
    pub skipped: Vec<Error>,
}

/// Every device of every platform. Finding none is an error that says why, or what to install.
///
/// A driver or a device that does not answer is left out, with a warning through `tracing`.
pub fn devices() -> Result<Vec<Device>, Error> {
    list()?.into_devices()
}

pub fn list() -> Result<Listing, Error> {
    let mut listing = Listing::default();
    let mut indices = 0..;
    for platform in platforms(&mut listing.skipped)? {
        let offered = call("clGetPlatformInfo", "read a platform's name", || platform.name());
        let offered = offered.and_then(|name| {
            let list = || platform.get_devices(CL_DEVICE_TYPE_ALL);
            Ok((call("clGetDeviceIDs", format_args!("list the devices of {name}"), list)?, name))
        });
        let Ok((ids, name)) = offered.map_err(|error| listing.skipped.push(error)) else {
            continue;
        };
        // One that is skipped keeps its index, so that `--device 1` is the same card every day.
        for (id, index) in ids.into_iter().zip(&mut indices) {
            let query = || describe(index, &name, opencl3::device::Device::new(id));
            listing.add(call(
                "clGetDeviceInfo",
                format_args!("open device {index} ({name})"),
                query,
            ));
        }
    }
    Ok(listing)
}

impl Listing {
    fn add(&mut self, device: Result<Device, Error>) {
        match device {
            Ok(device) => self.devices.push(device),
            Err(error) => self.skipped.push(error),
        }
    }

    /// The devices, after a warning of each thing skipped. With no device, that is the error.
    pub fn into_devices(mut self) -> Result<Vec<Device>, Error> {
        let failure = self.devices.is_empty().then(|| self.skipped.pop());
        for error in self.skipped {
            tracing::warn!("some devices are left out: {error}");
        }
        match failure {
            Some(cause) => Err(cause.unwrap_or(Error::NoDevice("no platform offers one"))),
            None => Ok(self.devices),
        }
    }
}

/// The platforms of the drivers that are safe to load.
fn platforms(skipped: &mut Vec<Error>) -> Result<Vec<Platform>, Error> {
    static HAS_LOADED: Mutex<bool> = Mutex::new(false);
    let list = || call("clGetPlatformIDs", "list the platforms", get_platforms);
    let mut has_loaded = lock(&HAS_LOADED);
    let (xilinx, others): (Vec<_>, Vec<_>) =
        icd::registrations().into_iter().partition(xilinx::is_driver);
    if let Err(error) = xilinx.iter().try_for_each(xilinx::check) {
        // The loader skips by itself a driver that does not load.
        let would_abort = !*has_loaded && !matches!(error, Error::Driver { .. });
        if would_abort && icd::with_only(&others, list).is_err() {
            return Err(error);
        }
        skipped.push(error);
    }
    *has_loaded = true;
    match list() {
        Err(Error::Call { code: DLOPEN_RUNTIME_LOAD_FAILED, .. }) => {
            Err(Error::NoDevice("libOpenCL.so.1 cannot be loaded"))
        }
        Err(Error::Call { code: CL_PLATFORM_NOT_FOUND_KHR, .. }) => Ok(Vec::new()),
        listed => listed,
    }
}

fn describe(
    index: usize,
    platform: &str,
    handle: opencl3::device::Device,
) -> Result<Device, ClError> {
    // Oclgrind claims every type, so a card is known by its platform and CPU comes before GPU.
    let kind = match handle.dev_type()? {
        _ if platform == "Xilinx" => DeviceKind::Card,
        types if types & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        types if types & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Other,
    };
    let exact = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | CL_FP_DENORM;
    Ok(Device {
        index,
        name: handle.name()?,
        platform: platform.to_owned(),
        driver: handle.driver_version()?,
        kind,
        address: address(kind, &handle),
        compute_units: handle.max_compute_units()?,
        max_work_group_size: handle.max_work_group_size()?,
        memory_bytes: handle.global_mem_size()?,
        max_buffer_bytes: handle.max_mem_alloc_size()?,
        exact_floats: handle.single_fp_config()? & exact == exact,
        handle,
    })
}

fn address(kind: DeviceKind, handle: &opencl3::device::Device) -> Option<String> {
    match kind {
        // The nameless card of XRT's noop mode has none, and prints an error if it is asked.
        DeviceKind::Card if handle.name().ok()?.is_empty() => None,
        DeviceKind::Card => {
            let text = handle.get_data(CL_DEVICE_PCIE_BDF).ok()?;
            Some(String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned())
        }
        DeviceKind::Gpu => {
            let at = handle.pcibusinfokhr_intel().ok()?;
            let (domain, bus) = (at.pci_domain, at.pci_bus);
            Some(format!("{domain:04x}:{bus:02x}:{:02x}.{:x}", at.pci_device, at.pci_function))
        }
        DeviceKind::Cpu | DeviceKind::Other => None,
    }
}

impl Device {
    /// Whether `selector` is its index, its PCIe address (the domain may be left out) or part of its
    /// name or its platform's, in any case.
    pub fn is_named(&self, selector: &str) -> bool {
        if let Ok(index) = selector.parse::<usize>() {
            return index == self.index;
        }
        let selector = selector.to_lowercase();
        let at_address = |address: &String| {
            *address == selector
                || address.split_once(':').is_some_and(|(_, rest)| rest == selector)
        };
        self.address.as_ref().is_some_and(at_address)
            || [&self.name, &self.platform]
                .iter()
                .any(|name| name.to_lowercase().contains(&selector))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "device {}", self.index)?,
            name => f.write_str(name)?,
        }
        match &self.address {
            Some(address) => write!(f, " ({}, {address})", self.platform),
            None => write!(f, " ({})", self.platform),
        }
    }
}
