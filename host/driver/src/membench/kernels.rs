//! The benchmark's kernels in OpenCL C, and how their work is shared out on each kind of device.

use std::collections::BTreeMap;

use super::mode::{Direction, Mode, Ramp};
use crate::opencl::{DeviceKind, Grid};

/// How a kernel's loop is shared among work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// One work-item does it all, as on an FPGA.
    Single,
    /// Each work-group takes a range of consecutive elements.
    Parallel {
        /// The work-items in a group, which take neighbouring elements.
        lanes: usize,
        /// The smallest number of elements that a work-group takes.
        span: usize,
    },
}

impl Form {
    /// The parallel form that suits a kind of device.
    pub fn parallel(kind: DeviceKind) -> Self {
        match kind {
            // A GPU joins the accesses of neighbouring work-items; a core's prefetcher wants long runs.
            DeviceKind::Gpu => Self::Parallel { lanes: 256, span: 256 },
            _ => Self::Parallel { lanes: 1, span: 1 << 16 },
        }
    }

    /// The compiler options that give [`source`] this form.
    pub fn options(self) -> String {
        match self {
            Self::Single => String::new(),
            Self::Parallel { lanes, span } => format!("-DLANES={lanes} -DSPAN={span}"),
        }
    }

    pub(super) fn grid(self, mode: &Mode, elements: usize) -> Grid {
        let Self::Parallel { lanes, span } = self else { return Grid::Task };
        let stride = loop_stride(mode);
        let groups =
            (elements * stride).div_ceil(span.next_multiple_of(lanes * mode.width * stride));
        Grid::Items { items: groups * lanes, rows: 1, group: lanes }
    }
}

/// The kernels of some modes.
pub fn source(modes: &[Mode]) -> String {
    let kernels: BTreeMap<_, _> = modes.iter().map(|mode| (mode.kernel(), kernel(mode))).collect();
    include_str!("loop.cl").to_owned() + &kernels.into_values().collect::<String>()
}

/// The values of the loop's index for each element. Records are stored field by field, so that
/// neighbouring work-items write neighbouring bytes; a GPU is half as fast otherwise.
fn loop_stride(mode: &Mode) -> usize {
    if mode.interleaved && mode.direction == Direction::Stores { mode.streams } else { 1 }
}

fn kernel(mode: &Mode) -> String {
    let declared = |ramps: Vec<Ramp>, access: &str| -> String {
        let declare = |ramp: &Ramp| format!("    global {access}double *restrict {},\n", ramp.name);
        ramps.iter().map(declare).collect()
    };
    let parameters = declared(mode.inputs(), "const ") + &declared(mode.outputs(), "");
    let (streams, stride) = (mode.streams, loop_stride(mode));
    let joined = |separator, part: &dyn Fn(usize) -> String| {
        (1..=streams).map(part).collect::<Vec<_>>().join(separator)
    };
    let body = match (mode.direction, mode.interleaved) {
        (Direction::Loads, false) => {
            format!("out[i] = {};", joined(" + ", &|k| format!("in{k}[i]")))
        }
        (Direction::Loads, true) => {
            format!("out[i] = {};", joined(" + ", &|k| format!("in[{streams} * i + {}]", k - 1)))
        }
        (Direction::Stores, false) => {
            joined("\n        ", &|k| format!("out{k}[i] = in[i] + {k};"))
        }
        (Direction::Stores, true) => {
            format!("out[i] = in[i / {streams}] + (int)(i % {streams} + 1);")
        }
    };
    let count = if stride == 1 { "count".to_owned() } else { format!("{stride} * count") };
    let (name, width) = (mode.kernel(), mode.width * stride);
    let kind = if mode.width == 1 { "ROLLED" } else { "UNROLLED" };
    format!(
        "\nkernel void {name}(\n{parameters}    ulong count)\n\
         {{\n    FOR_EACH({count}, {width}, {kind},\n        {body}\n    )\n}}\n"
    )
}
