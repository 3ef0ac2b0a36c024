//! The two stages: their ports and their models.

use std::sync::Arc;

use lockstep_core::Coverage;
use lockstep_core::ecal::SAMPLES;
use lockstep_diff::{Event, Stream};
use lockstep_host::pipeline::{ModelFactory, Pipeline, Stage};
use lockstep_model::Level;
use lockstep_model::ecal::{self, Amplitudes, Case, Path, Times};

use super::config::Config;
use super::plans;
use super::ports::{self, AMPLITUDES, TIMES, digis};
use super::tolerance::Strictness;

/// Runs a stage's model on an event.
type Model = fn(&Config, Path, Event<'_>, &mut [Stream]) -> Coverage;

pub fn pipeline(config: &Arc<Config>, strictness: Strictness) -> Pipeline {
    let mut pipeline = Pipeline::new("ecal");
    pipeline.constants = config.constants();
    pipeline.ports = ports::all(config, strictness);

    let mut fits = Stage::new("amplitude", &["ids", "samples"], &AMPLITUDES.map(|(name, ..)| name));
    let mut times =
        Stage::new("timing", &["ids", "samples", "amplitude"], &TIMES.map(|(name, ..)| name));
    (fits.model, times.model) = (Some(factory(config, amplitude)), Some(factory(config, timing)));
    let source = plans::source(strictness);
    plans::amplitude(&mut fits, &source);
    plans::timing(&mut times, &source);
    pipeline.stages = vec![fits, times];

    pipeline.cases = Case::NAMES;
    for &case in Case::ALL {
        pipeline
            .impossible
            .reach_if(!case.is_reachable(config.conditions(), config.settings), case);
    }
    pipeline
}

fn factory(config: &Arc<Config>, model: Model) -> ModelFactory {
    let (config, path) = (Arc::clone(config), Path::Fast(Level::new()));
    Arc::new(move || {
        let config = Arc::clone(&config);
        Box::new(move |event: Event<'_>, outputs: &mut [Stream]| {
            model(&config, path, event, outputs)
        })
    })
}

fn amplitude(config: &Config, path: Path, event: Event<'_>, outputs: &mut [Stream]) -> Coverage {
    let [heights, amplitude_error, pedestal, chi2, oot] = outputs else {
        unreachable!("the stage has five outputs");
    };
    let channels = event.words::<u32>("ids").len();
    let out = Amplitudes {
        amplitude: heights.words.grow(channels),
        amplitude_error: amplitude_error.words.grow(channels),
        pedestal: pedestal.words.grow(channels),
        chi2: chi2.words.grow(channels),
        oot: oot.words.grow(channels * SAMPLES),
    };
    let coverage = digis(event)
        .and_then(|digis| ecal::amplitude(path, digis, config.conditions(), config.settings, out));
    coverage.expect("events are checked before they run")
}

fn timing(config: &Config, path: Path, event: Event<'_>, outputs: &mut [Stream]) -> Coverage {
    let [jitter, jitter_error, flags] = outputs else {
        unreachable!("the stage has three outputs");
    };
    let amplitude = event.words("amplitude");
    let out = Times {
        jitter: jitter.words.grow(amplitude.len()),
        jitter_error: jitter_error.words.grow(amplitude.len()),
        flags: flags.words.grow(amplitude.len()),
    };
    let coverage = digis(event).and_then(|digis| {
        ecal::timing(path, digis, amplitude, config.conditions(), config.settings, out)
    });
    coverage.expect("events are checked before they run")
}
