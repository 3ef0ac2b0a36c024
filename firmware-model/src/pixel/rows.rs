//! What follows from an event's output rows.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32};
use lockstep_core::pixel::{Dialect, ModuleDigi, PackedDigi, Slot};

/// One more than the greatest module number that a map can hold. The invalid markers lie above it.
pub(super) const MODULES: usize = 1 << Slot::MODULE.width;

/// The number of different modules in an event's `module` output.
pub fn modules_hit(level: Level, module: &[u16]) -> usize {
    let mut hit = [0u8; MODULES];
    dispatch!(level, simd => mark_modules(simd, module, &mut hit));
    hit.iter().map(|&hit| u16::from(hit)).sum::<u16>().into()
}

/// A module's hits come together, so only the rows at which the module changes are looked at.
#[inline(always)]
fn mark_modules<S: Simd>(simd: S, module: &[u16], hit: &mut [u8; MODULES]) {
    let mut mark = |module: u16| hit.get_mut(usize::from(module)).map_or((), |hit| *hit = 1);
    let (nexts, _) = module.get(1..).unwrap_or_default().as_chunks::<64>();
    for (rows, nexts) in module.as_chunks::<64>().0.iter().zip(nexts) {
        let mut changes = 0;
        for half in [0, 32] {
            let next = u16x32::from_slice(simd, &nexts[half..half + 32]);
            changes |=
                u16x32::from_slice(simd, &rows[half..half + 32]).simd_ne(next).to_bitmask() << half;
        }
        while changes != 0 {
            mark(rows[changes.trailing_zeros() as usize]);
            changes &= changes - 1;
        }
    }
    module[nexts.as_flattened().len()..].iter().copied().for_each(mark);
}

/// Writes a [`ModuleDigi`] for each row that is not empty, while there is room, and counts them.
pub fn stream_digis(dialect: Dialect, module: &[u16], digi: &[u32], digis: &mut [u64]) -> usize {
    let rows =
        module.iter().zip(digi).map(|(&module, &digi)| ModuleDigi::new(module, PackedDigi(digi)));
    let empty = ModuleDigi::new(dialect.invalid(), PackedDigi(0));
    digis
        .iter_mut()
        .zip(rows.filter(|&row| row != empty))
        .map(|(place, row)| *place = row.0)
        .count()
}
