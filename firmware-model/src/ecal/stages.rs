//! The two stages, each a chain of CMSSW's steps over all channels.

use fearless_simd::{Level, dispatch};
use lockstep_core::ecal::{Flags, Gain, IN_TIME, SAMPLES};
use lockstep_core::{Coverage, Word};

use super::correction::time_correction;
use super::digis::{Channel, Channels};
use super::minimise::{Fit, Problem, minimise};
use super::prep::{prep_1d, prep_2d};
use super::pulse::{NullHypothesis, Pulse, fix_slew, null_hypothesis, time_init};
use super::ratio::{Ratios, find_amplitude_and_chi2, make_ratio};
use super::{Conditions, Digis, Error, Rules, Settings, fast};

/// Which implementation computes a stage. All give the same bits and the same coverage.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Path {
    /// One channel at a time, written to be read.
    Plain,
    /// One channel in each lane of these vector instructions.
    Fast(Level),
}

/// Where [`amplitude`] writes: one value for each channel, and ten in `oot`.
#[derive(Debug)]
pub struct Amplitudes<'a> {
    /// The height of the in-time pulse.
    pub amplitude: &'a mut [f32],
    /// Always 0.
    pub amplitude_error: &'a mut [f32],
    /// The calibrated pedestal at the gain of the in-time sample.
    pub pedestal: &'a mut [f32],
    /// The χ² of the fit.
    pub chi2: &'a mut [f32],
    /// The heights of all ten pulses.
    pub oot: &'a mut [f32],
}

/// Where [`timing`] writes: one value for each channel.
#[derive(Debug)]
pub struct Times<'a> {
    /// The time of the peak after the in-time sample, in units of 25 ns.
    pub jitter: &'a mut [f32],
    /// Its uncertainty; 999 if no time was found.
    pub jitter_error: &'a mut [f32],
    /// The bits of each channel's [`Flags`].
    pub flags: &'a mut [u32],
}

/// Fits ten pulses to each channel.
pub fn amplitude(
    path: Path,
    digis: Digis,
    conditions: Conditions,
    settings: Settings,
    out: Amplitudes,
) -> Result<Coverage, Error> {
    Error::check_length("amplitude", out.amplitude.len(), digis.count())?;
    Error::check_length("amplitude_error", out.amplitude_error.len(), digis.count())?;
    Error::check_length("pedestal", out.pedestal.len(), digis.count())?;
    Error::check_length("chi2", out.chi2.len(), digis.count())?;
    Error::check_length("oot", out.oot.len(), digis.count() * SAMPLES)?;

    let mut work = Fits { channels: digis.channels(conditions), rules: settings.rules, out };
    let mut coverage = Coverage::NONE;
    match path {
        Path::Plain => {
            while let Some((position, problem)) = work.next(&mut coverage) {
                work.finish(position, minimise(&problem, settings.rules, &mut coverage));
            }
        }
        Path::Fast(level) => {
            dispatch!(level, simd => fast::minimise(simd, &mut work, settings.rules, &mut coverage));
        }
    }
    Ok(coverage)
}

/// Finds the time of each channel's pulse, given its amplitude, and sets all its flags.
///
/// With timing switched off, the times are 0 and no channel is out of time.
pub fn timing(
    path: Path,
    digis: Digis,
    amplitude: &[f32],
    conditions: Conditions,
    settings: Settings,
    out: Times,
) -> Result<Coverage, Error> {
    Error::check_length("amplitude", amplitude.len(), digis.count())?;
    Error::check_length("jitter", out.jitter.len(), digis.count())?;
    Error::check_length("jitter_error", out.jitter_error.len(), digis.count())?;
    Error::check_length("flags", out.flags.len(), digis.count())?;

    let mut work = Timings { channels: digis.channels(conditions), amplitude, settings, out };
    let mut coverage = Coverage::NONE;
    match path {
        Path::Plain => {
            while let Some(job) = work.next(&mut coverage) {
                let ratios =
                    make_ratio(&job.pulse, &job.null, job.channel.parameters, settings.rules);
                work.finish(&job, &ratios, &mut coverage);
            }
        }
        Path::Fast(level) => {
            dispatch!(level, simd => fast::make_ratio(simd, &mut work, settings.rules, &mut coverage));
        }
    }
    Ok(coverage)
}

/// The steps before and after minimisation, which both paths share.
pub struct Fits<'a> {
    channels: Channels<'a>,
    rules: Rules,
    out: Amplitudes<'a>,
}

impl<'a> Fits<'a> {
    /// The next channel that needs a fit, by its position. Those before it are finished here.
    pub fn next(&mut self, coverage: &mut Coverage) -> Option<(usize, Problem<'a>)> {
        loop {
            let (position, channel) = self.channels.next()?;
            let prepared = prep_1d(&channel, self.rules, coverage);
            self.out.pedestal[position] = prepared.pedestal;
            self.out.amplitude_error[position] = 0.0;
            let Some(amplitude) = prepared.unfitted else {
                return Some((position, prep_2d(&channel, &prepared, coverage)));
            };
            self.finish(position, Fit::default());
            self.out.amplitude[position] = amplitude;
        }
    }

    pub fn finish(&mut self, position: usize, Fit { mut heights, chi2 }: Fit) {
        self.out.amplitude[position] = heights[IN_TIME];
        self.out.chi2[position] = chi2;
        if self.rules == Rules::Cpu {
            heights[IN_TIME] = 0.0;
        }
        self.out.oot.as_chunks_mut().0[position] = heights;
    }
}

/// The steps before and after `make_ratio`, which both paths share.
pub struct Timings<'a> {
    channels: Channels<'a>,
    amplitude: &'a [f32],
    settings: Settings,
    out: Times<'a>,
}

/// A channel that is ready for `make_ratio`.
pub struct TimingJob<'a> {
    position: usize,
    pub channel: Channel<'a>,
    pub pulse: Pulse,
    pub null: NullHypothesis,
}

impl<'a> Timings<'a> {
    /// The next channel that needs a time. Those before it are finished here.
    pub fn next(&mut self, coverage: &mut Coverage) -> Option<TimingJob<'a>> {
        loop {
            let (position, channel) = self.channels.next()?;
            let saturated = self.settings.rules == Rules::Cpu && channel.has(Gain::Saturated);
            let flags = Flags(0)
                .wrapping(Flags::SATURATED, saturated.into())
                .wrapping(Flags::GAIN6, channel.has(Gain::X6).into())
                .wrapping(Flags::GAIN1, channel.has(Gain::X1).into());
            self.out.flags[position] = flags.0;
            if self.settings.timing && !saturated {
                let mut pulse = time_init(&channel, coverage);
                fix_slew(&channel, &mut pulse, coverage);
                let null = null_hypothesis(&pulse, coverage);
                return Some(TimingJob { position, channel, pulse, null });
            }
            self.out.jitter[position] = 0.0;
            self.out.jitter_error[position] = 0.0;
        }
    }

    pub fn finish(&mut self, job: &TimingJob, ratios: &Ratios, coverage: &mut Coverage) {
        let time = find_amplitude_and_chi2(&job.pulse, &job.null, ratios, coverage);
        let timing = time_correction(&job.channel, self.amplitude[job.position], time, coverage);
        self.out.jitter[job.position] = timing.jitter;
        self.out.jitter_error[job.position] = timing.jitter_error;
        let flags = &mut self.out.flags[job.position];
        *flags = Flags(*flags).wrapping(Flags::OUT_OF_TIME, timing.out_of_time.into()).0;
    }
}
