//! The benchmark's kernels in OpenCL C, and how their work is shared out on each kind of device.

use std::collections::BTreeMap;

use super::mode::Ramp;
use super::{Direction, Mode};
use crate::opencl::{DeviceKind, Grid};

/// How a kernel's loop is shared among work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// One work-item does it all, as on an FPGA.
    Single,
    /// Each work-group takes a run of elements.
    Parallel {
        /// The work-items in a group, which take neighbouring elements.
        lanes: usize,
        /// The least elements in a run.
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
        let groups = elements.div_ceil(span.next_multiple_of(lanes * mode.width));
        Grid::Items { items: groups * lanes, rows: 1, group: lanes }
    }
}

/// The kernels of some modes.
pub fn source(modes: &[Mode]) -> String {
    let kernels: BTreeMap<_, _> = modes.iter().map(|mode| (mode.kernel(), kernel(mode))).collect();
    include_str!("loop.cl").to_owned() + &kernels.into_values().collect::<String>()
}

fn kernel(mode: &Mode) -> String {
    let declared = |ramps: Vec<Ramp>, access: &str| -> String {
        let declare = |ramp: &Ramp| format!("    global {access}double *restrict {},\n", ramp.name);
        ramps.iter().map(declare).collect()
    };
    let parameters = declared(mode.inputs(), "const ") + &declared(mode.outputs(), "");
    let stream = |stem: &str, k: usize| match mode.interleaved {
        true => format!("{stem}[{} * i + {}]", mode.streams, k - 1),
        false => format!("{stem}{k}[i]"),
    };
    let streams = 1..=mode.streams;
    let body = match mode.direction {
        Direction::Loads => {
            let terms: Vec<_> = streams.map(|k| stream("in", k)).collect();
            format!("        out[i] = {};\n", terms.join(" + "))
        }
        Direction::Stores => {
            streams.map(|k| format!("        {} = in[i] + {k};\n", stream("out", k))).collect()
        }
    };
    let (name, width) = (mode.kernel(), mode.width);
    format!(
        "\nkernel void {name}(\n{parameters}    ulong count)\n{{\n    FOR_EACH({width},\n{body}    )\n}}\n"
    )
}
