//! Puts a computed float exactly on its limit, which no choice of whole counts is likely to do.
//!
//! Each calibration has a *probe*: samples that follow from its pedestals alone. Its noise is tuned to
//! the very float at which the probe takes another branch, and fuzzed events then include the probe.

use lockstep_core::ecal::{Crystal, SAMPLES};

use super::PulseClass;
use super::samples::{SampleMaker, Samples};
use crate::ecal::{
    Amplitudes, Calibration, Case, Conditions, Digis, Error, Parameters, Path, Settings, Times,
    amplitude, timing,
};
use crate::{Draw, Rng, Style};

/// The branches that turn on a computed float. `None` is whether FNNLS frees any pulse.
const BRANCHES: [Option<Case>; 9] = [
    None,
    Some(Case::FitOnePass),
    Some(Case::BaselineTwoSamples),
    Some(Case::NoRatio),
    Some(Case::WorseThanNull),
    Some(Case::TimeFromShape),
    Some(Case::TimeFromPolynomial),
    Some(Case::Early),
    Some(Case::Late),
];
/// The noise is tuned between these, in counts. Only the loudest makes a gradient as small as its tolerance.
const NOISE: [f32; 2] = [0.25, 1e8];
/// In their bits, the step from one noise to about 2.5 times that.
const RUNG: usize = 11 << 20;

/// The samples for which a crystal's calibration may have been tuned.
pub fn probe(crystal: Crystal, calibration: &Calibration, parameters: &Parameters) -> Samples {
    let usual = Conditions::DEFAULT.calibration(crystal);
    let untuned = Calibration { rms: usual.rms, noise: usual.noise, ..*calibration };
    let [first, second, _] = calibration.mean.map(|mean| mean.to_bits().into());
    let rng = &mut Draw::new(first, second, Style::Plain).rng();
    match rng.below(3) {
        0 => PulseClass::Small.simulate(&untuned, rng),
        kind => {
            let mut maker = SampleMaker { calibration: &untuned, parameters, rng };
            if kind == 1 { maker.ripple() } else { maker.displaced() }
        }
    }
}

impl Calibration {
    /// The same with other noise at gain 12, for which one fuzzed channel of this crystal has a computed
    /// value on a limit, or the next float beside it. If no limit is in reach, the noise stays.
    #[must_use]
    pub fn tuned_to_a_limit(
        self,
        crystal: Crystal,
        parameters: &Parameters,
        rng: &mut Rng,
    ) -> Self {
        let (samples, branch) = (probe(crystal, &self, parameters), rng.pick(BRANCHES));
        let with_noise = |bits| self.with_rms_x12(f32::from_bits(bits), crystal);
        let takes = |bits| takes(branch, crystal, samples, with_noise(bits), *parameters).ok();
        // Positive floats are in the order of their bits. A branch may be taken only in a narrow range.
        let [least, most] = NOISE.map(f32::to_bits);
        let mut ladder = (least..most).step_by(RUNG).map(|bits| (bits, takes(bits))).peekable();
        let (mut low, at_low) = ladder.peek().copied().unwrap_or_default();
        let Some((mut high, _)) = ladder.find(|&(_, taken)| taken != at_low) else { return self };
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if takes(middle) == at_low { &mut low } else { &mut high }) = middle;
        }
        with_noise(rng.pick([low, high]))
    }

    fn with_rms_x12(mut self, rms: f32, crystal: Crystal) -> Self {
        self.rms[0] = rms;
        self.with_usual_correlations(crystal.subdetector())
    }
}

/// Whether one channel takes one of the [`BRANCHES`].
fn takes(
    branch: Option<Case>,
    crystal: Crystal,
    samples: Samples,
    calibration: Calibration,
    parameters: Parameters,
) -> Result<bool, Error> {
    let (ids, samples) = ([crystal.emit().0], samples.map(|sample| sample.0));
    let (parameters, calibrations) = ([parameters; 2], [calibration; 2]);
    let (digis, conditions) =
        (Digis::new(&ids, &samples)?, Conditions::uniform(&parameters, &calibrations));
    let (mut height, mut oot) = ([0.0], [0.0; SAMPLES]);
    let out = Amplitudes {
        amplitude: &mut height,
        amplitude_error: &mut [0.0],
        pedestal: &mut [0.0],
        chi2: &mut [0.0],
        oot: &mut oot,
    };
    let mut reached = amplitude(Path::Plain, digis, conditions, Settings::default(), out)?;
    let out = Times { jitter: &mut [0.0], jitter_error: &mut [0.0], flags: &mut [0] };
    reached |= timing(Path::Plain, digis, &height, conditions, Settings::default(), out)?;
    Ok(branch.map_or(oot != [0.0; SAMPLES], |case| reached.has(case)))
}

#[cfg(test)]
mod tests {
    use lockstep_core::ecal::Subdetector;

    use super::*;

    #[test]
    fn the_next_float_of_noise_takes_a_probe_the_other_way_at_every_branch() {
        let (crystal, rng) = (Crystal::default(), &mut Draw::new(1, 0, Style::Plain).rng());
        let parameters = *Conditions::DEFAULT.parameters(crystal.subdetector());
        let mut met = [false; BRANCHES.len()];
        for _ in 0..400 {
            let tuned = Calibration::random(Subdetector::Barrel, rng).tuned_to_a_limit(
                crystal,
                &parameters,
                rng,
            );
            let samples = probe(crystal, &tuned, &parameters);
            let rms = tuned.rms_x12();
            let around =
                [rms.next_down(), rms, rms.next_up()].map(|rms| tuned.with_rms_x12(rms, crystal));
            for (met, branch) in met.iter_mut().zip(BRANCHES) {
                let taken =
                    around.map(|it| takes(branch, crystal, samples, it, parameters).unwrap());
                *met |= taken != [taken[0]; 3];
            }
        }
        assert_eq!(met, [true; BRANCHES.len()]);
    }
}
