//! A number for each word, such as its line, in memory that grows only where the pattern changes.

/// From word `start`, `value` rises by `step` after every `repeat` words.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: usize,
    value: u64,
    step: u64,
    repeat: usize,
}

impl Run {
    fn at(&self, index: usize) -> u64 {
        self.value.wrapping_add(self.step.wrapping_mul(((index - self.start) / self.repeat) as u64))
    }
}

/// A list of numbers, held as runs of equal steps.
#[derive(Clone, Debug, Default)]
pub(super) struct Ramp {
    runs: Vec<Run>,
    len: usize,
}

impl Ramp {
    pub fn push(&mut self, value: u64) {
        match self.runs.last_mut() {
            Some(run) if run.at(self.len) == value => {}
            Some(run) if run.step == 0 => {
                (run.step, run.repeat) = (value.wrapping_sub(run.value), self.len - run.start);
            }
            _ => self.runs.push(Run { start: self.len, value, step: 0, repeat: 1 }),
        }
        self.len += 1;
    }

    /// Appends `count` consecutive numbers from `first`.
    pub fn push_consecutive(&mut self, first: u64, count: usize) {
        let continues = |run: &Run| (run.step, run.repeat) == (1, 1) && run.at(self.len) == first;
        if count > 0 && !self.runs.last().is_some_and(continues) {
            self.runs.push(Run { start: self.len, value: first, step: 1, repeat: 1 });
        }
        self.len += count;
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        let run = self.runs.partition_point(|run| run.start <= index).checked_sub(1)?;
        (index < self.len).then(|| self.runs[run].at(index))
    }

    /// Frees what only the numbers before `index` need.
    pub fn forget(&mut self, index: usize) {
        let needed = self.runs.partition_point(|run| run.start <= index).saturating_sub(1);
        self.runs.drain(..needed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_comes_back_and_a_steady_pattern_is_one_run() {
        let mut ramp = Ramp::default();
        let mut numbers: Vec<u64> = (0..1000).map(|index| 5 + index / 4 * 2).collect();
        numbers.iter().for_each(|&number| ramp.push(number));
        assert_eq!(ramp.runs.len(), 1);

        for number in [9, 9, 3, 3, 3, u64::MAX, 0, 7] {
            ramp.push(number);
            numbers.push(number);
        }
        ramp.push_consecutive(8, 3);
        ramp.push_consecutive(11, 2);
        numbers.extend(8..13);
        assert_eq!((0..).map_while(|index| ramp.get(index)).collect::<Vec<_>>(), numbers);

        ramp.forget(1003);
        assert_eq!([ramp.get(0), ramp.get(1003)], [None, Some(3)]);
    }
}
