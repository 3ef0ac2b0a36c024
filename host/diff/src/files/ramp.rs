//! A number for each word, such as its line, in little memory: none to speak of while it rises
//! steadily, and a byte or two a word while it does not.

use std::collections::VecDeque;

/// The numbers in a [`Block`].
const BLOCK: usize = 128;

#[derive(Clone, Debug)]
enum Block {
    Steady {
        first: u64,
        step: u64,
    },
    /// Each number's distance from the least, little-endian, in as few bytes as the greatest needs.
    Packed {
        least: u64,
        distances: Box<[u8]>,
    },
}

impl Block {
    fn new(numbers: &[u64]) -> Self {
        let (first, step) = (numbers[0], numbers[1].wrapping_sub(numbers[0]));
        let strays =
            numbers.windows(2).fold(0, |any, two| any | two[1].wrapping_sub(two[0]) ^ step);
        if strays == 0 {
            return Self::Steady { first, step };
        }
        let least = numbers.iter().copied().min().unwrap_or(0);
        let spread = numbers.iter().fold(1, |any, number| any | (number - least));
        // Byte by byte: all the lowest bytes come first.
        let mut distances = Vec::with_capacity(BLOCK * (spread.ilog2() as usize / 8 + 1));
        for shift in (0..=spread.ilog2()).step_by(8) {
            distances.extend(numbers.iter().map(|number| ((number - least) >> shift) as u8));
        }
        Self::Packed { least, distances: distances.into() }
    }

    fn get(&self, index: usize) -> u64 {
        match self {
            Self::Steady { first, step } => first.wrapping_add(step.wrapping_mul(index as u64)),
            Self::Packed { least, distances } => {
                let bytes = distances.rchunks(BLOCK).map(|bytes| u64::from(bytes[index]));
                least + bytes.fold(0, |distance, byte| distance << 8 | byte)
            }
        }
    }
}

/// A list of numbers.
#[derive(Clone, Debug, Default)]
pub(super) struct Ramp {
    forgotten_blocks: usize,
    blocks: VecDeque<Block>,
    /// The numbers after the last full block.
    rest: Vec<u64>,
}

impl Ramp {
    #[inline(always)]
    pub fn push(&mut self, number: u64) {
        self.rest.push(number);
        if self.rest.len() == BLOCK {
            self.end_block();
        }
    }

    /// Appends a number, if the format has such numbers.
    #[inline(always)]
    pub fn push_some(&mut self, number: Option<u64>) {
        if let Some(number) = number {
            self.push(number);
        }
    }

    fn end_block(&mut self) {
        self.blocks.push_back(Block::new(&self.rest));
        self.rest.clear();
    }

    /// Appends `count` consecutive numbers from `first`.
    pub fn push_consecutive(&mut self, mut first: u64, count: usize) {
        let end = first + count as u64;
        while first < end {
            if self.rest.is_empty() && end - first >= BLOCK as u64 {
                self.blocks.push_back(Block::Steady { first, step: 1 });
                first += BLOCK as u64;
            } else {
                let stop = end.min(first.saturating_add((BLOCK - self.rest.len()) as u64));
                self.rest.extend(first..stop);
                if self.rest.len() == BLOCK {
                    self.end_block();
                }
                first = stop;
            }
        }
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        let block = (index / BLOCK).checked_sub(self.forgotten_blocks)?;
        match self.blocks.get(block) {
            Some(block) => Some(block.get(index % BLOCK)),
            None => self.rest.get(index % BLOCK).copied().filter(|_| block == self.blocks.len()),
        }
    }

    /// Frees what only the numbers before `index` need.
    pub fn forget(&mut self, index: usize) {
        let blocks = (index / BLOCK).saturating_sub(self.forgotten_blocks).min(self.blocks.len());
        self.blocks.drain(..blocks);
        self.forgotten_blocks += blocks;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_back_and_a_steady_rise_is_not_stored() {
        let mut ramp = Ramp::default();
        let mut numbers: Vec<u64> = (0..1000).map(|index| 5 + index * 2).collect();
        numbers.iter().for_each(|&number| ramp.push(number));
        assert!(ramp.blocks.iter().all(|block| matches!(block, Block::Steady { .. })));

        for number in [9, 9, 3, 3, 3, u64::MAX, 0, 7].into_iter().chain((0..500).map(|n| n * n)) {
            ramp.push(number);
            numbers.push(number);
        }
        ramp.push_consecutive(8, 3);
        ramp.push_consecutive(11, 400);
        numbers.extend(8..411);
        assert_eq!((0..).map_while(|index| ramp.get(index)).collect::<Vec<_>>(), numbers);

        ramp.forget(1003);
        assert_eq!([ramp.get(0), ramp.get(1003)], [None, Some(3)]);
    }
}
