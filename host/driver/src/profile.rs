//! The times of a target's steps, in memory that does not grow with the run.

use std::time::Duration;

/// The most samples kept for a median. Past it, they are thinned evenly.
const MAX_SAMPLES: usize = 4096;

/// The times of each step, in the order in which the steps first occurred.
#[derive(Clone, Debug, Default)]
pub struct Profile(Vec<(String, Times)>);

/// The times that one step took, in nanoseconds.
#[derive(Clone, Debug, Default)]
pub struct Times {
    count: u64,
    mean: f64,
    squared_deviations: f64,
    min: f64,
    max: f64,
    samples: Vec<f64>,
    thinnings: u32,
}

impl Profile {
    /// Adds one occurrence of a step.
    pub fn record(&mut self, step: &str, time: Duration) {
        let position = self.0.iter().position(|(name, _)| name == step).unwrap_or_else(|| {
            self.0.push((step.to_owned(), Times::default()));
            self.0.len() - 1
        });
        self.0[position].1.record(time);
    }

    /// Each step with its times.
    pub fn steps(&self) -> impl Iterator<Item = (&str, &Times)> {
        self.0.iter().map(|(name, times)| (name.as_str(), times))
    }
}

impl Times {
    /// Adds one time.
    pub fn record(&mut self, time: Duration) {
        let time = time.as_nanos() as f64;
        if self.count.is_multiple_of(1 << self.thinnings) {
            self.samples.push(time);
        }
        if self.samples.len() == MAX_SAMPLES {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.thinnings += 1;
        }
        self.min = if self.count == 0 { time } else { self.min.min(time) };
        self.max = self.max.max(time);
        self.count += 1;
        let deviation = time - self.mean;
        self.mean += deviation / self.count as f64;
        self.squared_deviations += deviation * (time - self.mean);
    }

    /// How many times there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The median; of an even sample, beyond 4096 times.
    pub fn median(&self) -> f64 {
        let mut sorted = self.samples.clone();
        sorted.sort_by(f64::total_cmp);
        match sorted.len() {
            0 => 0.0,
            len => f64::midpoint(sorted[(len - 1) / 2], sorted[len / 2]),
        }
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The sample standard deviation.
    pub fn deviation(&self) -> f64 {
        (self.squared_deviations / (self.count.max(2) - 1) as f64).sqrt()
    }

    /// The shortest.
    pub fn min(&self) -> f64 {
        self.min
    }

    /// The longest.
    pub fn max(&self) -> f64 {
        self.max
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(nanoseconds: impl IntoIterator<Item = u64>) -> Times {
        let mut times = Times::default();
        nanoseconds.into_iter().for_each(|time| times.record(Duration::from_nanos(time)));
        times
    }

    #[test]
    fn statistics_of_a_few_times() {
        let times = times([9, 1, 3, 7]);
        assert_eq!([times.median(), times.mean(), times.min(), times.max()], [5.0, 5.0, 1.0, 9.0]);
        assert!((times.deviation() - (40.0f64 / 3.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn a_long_run_keeps_few_samples_and_its_median() {
        let times = times(0..1_000_000);
        assert!(times.samples.len() < MAX_SAMPLES);
        assert!((times.median() - 500_000.0).abs() < 500.0);
    }
}
