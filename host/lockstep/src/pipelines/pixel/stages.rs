//! The two stages: their ports and their models.

use std::sync::Arc;

use lockstep_core::Coverage;
use lockstep_core::pixel::Hazard;
use lockstep_diff::{Event, Stream};
use lockstep_host::pipeline::{Pipeline, Stage, StageModel};
use lockstep_model::pixel::{Case, Outputs, Summary, stream_digis};

use super::config::Config;
use super::plans;
use super::ports::{self, ROWS, inputs};

pub fn pipeline(config: &Arc<Config>) -> Pipeline {
    let mut pipeline = Pipeline::new("pixel");
    pipeline.constants = config.constants();
    pipeline.ports = ports::all(config);
    pipeline.stages = vec![decode(Arc::clone(config)), stream(config)];
    pipeline.cases = Case::NAMES;
    for &case in Case::ALL {
        pipeline.impossible.reach_if(!case.is_reachable(config.options), case);
    }
    pipeline
}

fn decode(config: Arc<Config>) -> Stage {
    let outputs = [&ROWS.map(|(name, _)| name)[..], &["errors"]].concat();
    let mut stage = Stage::new("decode", &["words", "feds"], &outputs);
    stage.model = Some(Arc::new(move || {
        Box::new(DecodeModel { config: Arc::clone(&config), last: Summary::default() })
    }));
    plans::decode(&mut stage);
    stage
}

fn stream(config: &Config) -> Stage {
    let dialect = config.options.dialect;
    let mut stage = Stage::new("stream", &["module", "digi"], &["digis"]);
    let model = move |event: Event<'_>, outputs: &mut [Stream]| {
        let (module, digis) = (event.words("module"), &mut outputs[0].words);
        let (start, room) = (digis.len(), digis.grow(module.len()));
        let count = stream_digis(dialect, module, event.words("digi"), room);
        digis.truncate(start + count);
        Coverage::NONE
    };
    stage.model = Some(Arc::new(move || Box::new(model)));
    plans::stream(&mut stage);
    stage
}

struct DecodeModel {
    config: Arc<Config>,
    last: Summary,
}

impl StageModel for DecodeModel {
    fn run(&mut self, event: Event<'_>, outputs: &mut [Stream]) -> Coverage {
        let event = inputs(event).expect("events are checked before they run");
        let [x, y, adc, module, digi, raw_id, errors] = outputs else {
            unreachable!("the stage has seven outputs");
        };
        let (len, earlier_errors) = (event.words().len(), errors.words.len());
        let outputs = Outputs {
            x: x.words.grow(len),
            y: y.words.grow(len),
            adc: adc.words.grow(len),
            module: module.words.grow(len),
            digi: digi.words.grow(len),
            raw_id: raw_id.words.grow(len),
            errors: errors.words.grow(len),
        };
        self.last = self.config.fast_decoder().decode(event, outputs).expect("every word has room");
        errors.words.truncate(earlier_errors + self.last.errors);
        self.last.coverage
    }

    fn count(&self, add: &mut dyn FnMut(&'static str, u64)) {
        for (hazard, name) in [
            (Hazard::Aliased, "aliased words"),
            (Hazard::OutOfTable, "words out of table"),
            (Hazard::BadPixel, "digis of bad pixels"),
            (Hazard::Unconnected, "digis of unconnected ROCs"),
        ] {
            add(name, self.last.words_with(hazard) as u64);
        }
    }
}
