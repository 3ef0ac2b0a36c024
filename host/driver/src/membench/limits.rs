//! The largest benchmark that a device and its host can hold.

use std::fs;

use super::mode::{ELEMENT_BYTES, Mode, Ramp};
use crate::Error;
use crate::opencl::{Device, DeviceKind};

/// Refuses a number of elements that is zero, or with which some mode would not fit in memory.
///
/// A card's banks are known only from its xclbin, and [`crate::card::check`] looks at those.
pub fn check_size(device: Option<&Device>, modes: &[Mode], elements: usize) -> Result<(), Error> {
    let host_bytes = host_memory().unwrap_or(isize::MAX as u64);
    let limits = modes.iter().flat_map(|mode| limits(device, host_bytes, mode));
    match limits.min() {
        Some((limit, cause)) if !(1..=limit).contains(&(elements as u64)) => Err(Error::Pipeline(
            format!("{elements} elements: choose from 1 to {limit}, the limit of {cause}"),
        )),
        _ => Ok(()),
    }
}

/// The most elements that each memory allows, with that memory's description.
fn limits(device: Option<&Device>, host_bytes: u64, mode: &Mode) -> Vec<(u64, String)> {
    let fields = |ramps: Vec<Ramp>| ramps.iter().map(|ramp| ramp.fields).sum::<usize>();
    let (inputs, outputs) = (fields(mode.inputs()), fields(mode.outputs()));
    let widest = if mode.interleaved { mode.streams } else { 1 };
    // The host holds the inputs, one download, and the outputs as expected and as found.
    let mut on_host = inputs + widest + 2 * outputs;
    let mut memories = Vec::new();
    if let Some(device) = device {
        on_host += if device.kind == DeviceKind::Cpu { inputs + outputs } else { 0 };
        memories.push(("the device's memory", device.memory_bytes, inputs + outputs));
        memories.push(("the device's largest buffer", device.max_buffer_bytes, widest));
    }
    memories.push(("the host's free memory", host_bytes, on_host));
    let limit = |(memory, bytes, streams): (&str, u64, usize)| {
        let cause = format!("{memory} ({bytes} bytes) in mode {}", mode.name);
        (bytes > 0).then(|| (bytes / (streams * ELEMENT_BYTES) as u64, cause))
    };
    memories.into_iter().filter_map(limit).collect()
}

fn host_memory() -> Option<u64> {
    let table = fs::read_to_string("/proc/meminfo").ok()?;
    let row = table.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
    Some(row.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}
