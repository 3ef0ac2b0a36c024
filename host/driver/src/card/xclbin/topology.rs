//! The tables of an xclbin that list compute units and memories, and connect the two.

use std::collections::HashMap;

use zerocopy::little_endian::{I32, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout};

use super::container::{Container, Malformed, Section};
use super::contents::{ComputeUnit, Memory};
use super::metadata::Declared;
use super::text::padded_text;

/// The control protocol, in byte 1 of a compute unit's properties, of one that nothing starts.
const FREE_RUNNING: u8 = 2;

/// The memory types, by their code.
const TECHNOLOGIES: [&str; 11] =
    ["DDR3", "DDR4", "DRAM", STREAM, "preallocated", "ARE", "HBM", "BRAM", "URAM", STREAM, "host"];
const STREAM: &str = "stream";

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct MemoryRow {
    technology: u8,
    used: u8,
    _padding: [u8; 6],
    kibibytes: U64,
    base: U64,
    tag: [u8; 16],
}

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct IpRow {
    _kind: U32,
    properties: [u8; 4],
    _base: U64,
    name: [u8; 64],
}

#[derive(FromBytes, Immutable, KnownLayout)]
#[repr(C)]
struct ConnectionRow {
    argument: I32,
    ip: I32,
    memory: I32,
}

/// A row of IP_LAYOUT that is a compute unit of a declared kernel.
struct Owned {
    kernel: usize,
    unit: ComputeUnit,
}

/// Gives each kernel its compute units with their connections, and returns the memories.
pub fn attach_compute_units(
    container: &Container<'_>,
    kernels: &mut [Declared],
) -> Result<Vec<Memory>, Malformed> {
    let present_or = |group, plain| container.section(group).map_or(plain, |_| group);
    let topology = present_or(Section::GroupTopology, Section::Topology);
    let connectivity = present_or(Section::GroupConnectivity, Section::Connectivity);
    let memories: Vec<_> = rows(container, topology, 8)?.iter().map(memory).collect();
    let mut units = compute_units(rows(container, Section::IpLayout, 8)?, kernels);

    // Where there are groups XRT uses only those. The plain connections may then be stale: real
    // files have some of compute units that are gone. So only their counts are checked.
    rows::<MemoryRow>(container, Section::Topology, 8)?;
    rows::<ConnectionRow>(container, Section::Connectivity, 4)?;
    for (number, row) in rows::<ConnectionRow>(container, connectivity, 4)?.iter().enumerate() {
        let index = |value: I32, count: usize, what: &str| {
            let index = usize::try_from(value.get()).ok().filter(|&index| index < count);
            index.ok_or_else(|| {
                connectivity.error(format!("row {number} names {what} {value}, of only {count}"))
            })
        };
        let ip = index(row.ip, units.len(), "IP_LAYOUT row")?;
        let memory = index(row.memory, memories.len(), "memory")?;
        let Some(Owned { kernel, unit }) = &mut units[ip] else { continue };
        let Declared { kernel, hidden_args } = &kernels[*kernel];
        let argument = index(row.argument, kernel.args.len() + hidden_args, "argument")?;
        if argument < kernel.args.len() {
            unit.connections.push((argument, memory));
        }
    }

    for Owned { kernel, mut unit } in units.into_iter().flatten() {
        unit.connections.sort_unstable();
        unit.connections.dedup();
        kernels[kernel].kernel.compute_units.push(unit);
    }
    Ok(memories)
}

/// The rows of a table that has its count first and its rows from byte `start`. It may be absent.
fn rows<'a, Row: FromBytes + Immutable + KnownLayout>(
    container: &Container<'a>,
    section: Section,
    start: usize,
) -> Result<&'a [Row], Malformed> {
    let Some(bytes) = container.section(section) else { return Ok(&[]) };
    let (count, _) = I32::read_from_prefix(bytes)
        .map_err(|_| section.error(format!("its {} bytes cannot hold a count", bytes.len())))?;
    let table = bytes.get(start..).unwrap_or_default();
    let rows = usize::try_from(count.get())
        .ok()
        .and_then(|count| <[Row]>::ref_from_prefix_with_elems(table, count).ok());
    rows.map(|(rows, _)| rows).ok_or_else(|| {
        let room = table.len() / size_of::<Row>();
        section.error(format!("it counts {count} rows, but has room for {room}"))
    })
}

fn memory(row: &MemoryRow) -> Memory {
    let technology = TECHNOLOGIES.get(usize::from(row.technology)).copied().unwrap_or("other");
    let is_stream = technology == STREAM;
    Memory {
        tag: padded_text(&row.tag),
        technology,
        base: row.base.get(),
        is_stream,
        used: row.used != 0,
        bytes: if is_stream { 0 } else { row.kibibytes.get().saturating_mul(1024) },
    }
}

fn compute_units(rows: &[IpRow], kernels: &[Declared]) -> Vec<Option<Owned>> {
    let named = kernels.iter().enumerate().map(|(index, declared)| (&*declared.kernel.name, index));
    let by_name: HashMap<_, _> = named.rev().collect();
    let owned = |row: &IpRow| {
        let name = padded_text(&row.name);
        let (kernel, instance) = name.split_once(':')?;
        let unit = ComputeUnit {
            instance: instance.to_owned(),
            free_running: row.properties[1] == FREE_RUNNING,
            connections: Vec::new(),
        };
        Some(Owned { kernel: *by_name.get(kernel)?, unit })
    };
    rows.iter().map(owned).collect()
}
