//! Which elements of an array a bank holds, once it is partitioned and reshaped.

use crate::rtl::options::Style;

/// One dimension of an array, as one bank holds it.
#[derive(Clone, Copy)]
pub struct Axis {
    /// The index in the whole array of the bank's first, the step to its next, and their number.
    first: usize,
    step: usize,
    pub count: usize,
    /// The dimension's length in the whole array.
    length: usize,
}

impl Axis {
    pub fn whole(length: usize) -> Self {
        Self { first: 0, step: 1, count: length, length }
    }

    /// The share of one of several banks.
    pub fn split(self, style: Style, bank: usize, banks: usize) -> Self {
        let (length, block) = (self.length, self.length.div_ceil(banks));
        let (first, step, most) = match style {
            Style::Block => (bank * block, 1, block),
            Style::Cyclic | Style::Complete => (bank, banks, length),
        };
        Self { first, step, count: length.saturating_sub(first).div_ceil(step).min(most), length }
    }
}

/// The items of a bank, word by word. `reshape` spreads one dimension over so many lanes.
pub fn slots(axes: &[Axis], reshape: Option<(usize, Style, usize)>) -> Vec<Option<usize>> {
    let (reshaped, style, lanes) = reshape.unwrap_or((usize::MAX, Style::Cyclic, 1));
    let size = |dim: usize| axes[dim].count.div_ceil(if dim == reshaped { lanes } else { 1 });
    let item = |slot: usize| {
        let (mut word, lane) = (slot / lanes, slot % lanes);
        let (mut item, mut weight) = (0, 1);
        for (dim, axis) in axes.iter().enumerate().rev() {
            let index = match (word % size(dim), style) {
                (index, _) if dim != reshaped => index,
                (index, Style::Block) => lane * size(dim) + index,
                (index, _) => index * lanes + lane,
            };
            if index >= axis.count {
                return None;
            }
            item += (axis.first + index * axis.step) * weight;
            (word, weight) = (word / size(dim), weight * axis.length);
        }
        Some(item)
    };
    (0..(0..axes.len()).map(size).product::<usize>() * lanes).map(item).collect()
}
