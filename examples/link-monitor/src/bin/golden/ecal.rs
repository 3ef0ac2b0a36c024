//! The ECAL multifit, under either rules.

use lockstep_core::ecal::SAMPLES;
use lockstep_model::ecal::{
    Amplitudes, Conditions, Digis, Path, Rules, Settings, Times, amplitude, timing,
};

use crate::sets::Sets;

const FLOAT_PORTS: [&str; 7] =
    ["amplitude", "amplitude_error", "pedestal", "chi2", "oot", "jitter", "jitter_error"];

pub fn run(sets: &mut Sets<'_>) {
    let parameters = sets.constant("parameters").try_into().expect("barrel and endcaps");
    let (calibrations, index) = (sets.constant("calibrations"), sets.constant("calibration_index"));
    let conditions = Conditions::new(parameters, calibrations, index).expect("sound conditions");
    let [rules, has_timing] = ["rules", "timing"].map(|name| sets.constant::<u32>(name)[0]);
    let settings = Settings::new([Rules::Portable, Rules::Cpu][rules as usize], has_timing != 0);

    let (mut ports, mut flags_port) =
        (FLOAT_PORTS.map(|name| sets.create(name)), sets.create("flags"));
    for (ids, samples) in sets.events("ids").zip(sets.events("samples")) {
        let digis = Digis::new(ids, samples).expect("ten samples for each id");
        let [height, amplitude_error, pedestal, chi2, jitter, jitter_error] =
            [(); 6].map(|()| sets.room(ids.len()));
        let (oot, flags) = (sets.room(SAMPLES * ids.len()), sets.room(ids.len()));
        let fits = Amplitudes { amplitude: height, amplitude_error, pedestal, chi2, oot };
        amplitude(Path::Plain, digis, conditions, settings, fits).expect("room for each channel");
        let times = Times { jitter, jitter_error, flags };
        timing(Path::Plain, digis, height, conditions, settings, times)
            .expect("room for each channel");
        let floats = [height, amplitude_error, pedestal, chi2, oot, jitter, jitter_error];
        ports.iter_mut().zip(floats).for_each(|(port, words)| port.write_event(words));
        flags_port.write_event(flags);
    }
}
