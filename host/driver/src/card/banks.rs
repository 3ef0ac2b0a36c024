//! Whether the buffers of a whole pipeline fit their banks, for every set of compute units at once.

use std::collections::HashSet;

use super::signature::{Passed, Signature};
use super::units::{Choice, Names, find_unit};
use super::xclbin::Xclbin;

/// XRT allocates a card's memory in pages of this many bytes.
pub const PAGE: usize = 4096;

/// Leaves only the sets of compute units whose buffers fit beside those of the sets before them.
pub fn keep_sets_that_fit(choice: &mut Choice, stages: &[Vec<Signature>], file: &Xclbin) {
    let (mut filled, mut overflows) = (vec![0; file.memories.len()], Vec::new());
    choice.sets.retain(|set| {
        let mut with_set = filled.clone();
        stages.iter().for_each(|stage| add_buffers(&mut with_set, stage, set, file));
        let Some(cause) = overflow(&with_set, file) else {
            filled = with_set;
            return true;
        };
        overflows.push((Vec::from_iter(set.values().cloned()), cause));
        false
    });
    for (units, cause) in overflows {
        match choice.sets.is_empty() {
            true => choice.problems.push(format!(
                "{cause}; connect the kernels to more banks, or run fewer stages with --stage"
            )),
            false => choice
                .warnings
                .push(format!("{} get no events: with them, {cause}", units.join(", "))),
        }
    }
}

/// Adds the bytes of a stage's buffers to those in each bank.
fn add_buffers(filled: &mut [u64], stage: &[Signature], set: &Names, file: &Xclbin) {
    let mut placed = HashSet::new();
    for signature in stage {
        let unit = set.get(&signature.kernel).and_then(|name| find_unit(file, name));
        for (index, parameter) in signature.parameters.iter().enumerate() {
            if let Passed::Buffer { identity, least_bytes, .. } = &parameter.passed
                && let Some(bank) = unit.and_then(|unit| unit.bank(index))
                && placed.insert(identity)
            {
                let pages = least_bytes.div_ceil(PAGE as u64).max(1);
                filled[bank] = filled[bank].saturating_add(pages.saturating_mul(PAGE as u64));
            }
        }
    }
}

/// Describes the first bank, or group of banks, that is given more than it holds.
fn overflow(filled: &[u64], file: &Xclbin) -> Option<String> {
    let in_use = || file.memories.iter().zip(filled).filter(|&(_, &bytes)| bytes > 0);
    in_use().filter(|(bank, _)| bank.bytes > 0).find_map(|(bank, _)| {
        let within = in_use().filter(|(other, _)| bank.contains(other));
        let bytes = within.fold(0_u64, |sum, (_, &bytes)| sum.saturating_add(bytes));
        (bytes > bank.bytes).then(|| {
            let (needed, held, tag) = (bytes.div_ceil(1 << 20), bank.bytes >> 20, &bank.tag);
            format!("the buffers in {tag} need {needed} MiB together, and it holds {held} MiB")
        })
    })
}
