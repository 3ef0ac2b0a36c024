//! The pixel pipeline's ports and stages, and how each runs on a device.

use std::sync::Arc;

use lockstep_core::pixel::{Decoder, ErrorRecord, Hazard, Hit, ModuleDigi, PackedDigi};
use lockstep_core::{Coverage, Field, Layout, Word};
use lockstep_diff::{Event, Format, Order, Origin, Port, Stream};
use lockstep_host::pipeline::{
    Arg, Binding, Extent, Launch, Pipeline, Plan, Range, Scope, Size, Source, Stage, StageModel,
};
use lockstep_model::Level;
use lockstep_model::pixel::{Case, FastDecoder, OPENCL, Outputs, Summary, stream_digis};

use super::{explain, inputs, zeroed};

/// The outputs with one word for each input word.
const ROWS: [(&str, Layout<'static>); 6] = [
    ("x", Layout::new("x", 16, &[Field::new("x", 0, 16)])),
    ("y", Layout::new("y", 16, &[Field::new("y", 0, 16)])),
    ("adc", Layout::new("adc", 16, &[Field::new("adc", 0, 16)])),
    ("module", Layout::new("module", 16, &[Field::new("module", 0, 16)])),
    ("digi", PackedDigi::LAYOUT),
    ("raw_id", Layout::new("raw_id", 32, &[Field::new("raw_id", 0, 32)])),
];
const FED: Layout<'static> = Layout::new("fed", 8, &[Field::new("fed", 0, 8)]);

/// Everything but the constants.
pub fn pipeline(decoder: Decoder<'static>) -> Pipeline {
    let mut pipeline = Pipeline::new("pixel");
    pipeline.ports = ports(decoder);
    pipeline.stages = vec![decode(decoder), stream(decoder)];
    pipeline.cases = Case::NAMES;
    for &case in Case::ALL {
        pipeline.impossible.reach_if(!case.is_reachable(decoder.options), case);
    }
    pipeline
}

fn ports(decoder: Decoder<'static>) -> Vec<Port> {
    let output = |name, layout, order, explain: explain::Explain| {
        let mut port = Port::new(name, Format::Layout(layout));
        let origin: Origin = Arc::new(move |event, index| explain(&decoder, event, index));
        (port.order, port.origin, port.padding_ignored) = (order, Some(origin), false);
        port
    };
    let mut digis = output("digis", ModuleDigi::LAYOUT, Order::Sequence, explain::streamed_digi);
    digis.on_request = true;

    let mut ports = vec![
        Port::new("words", Format::Layout(Hit::LAYOUT)),
        Port::new("feds", Format::Layout(FED)),
    ];
    ports.extend(ROWS.map(|(name, layout)| output(name, layout, Order::Indexed, explain::row)));
    ports.extend([output("errors", ErrorRecord::LAYOUT, Order::Any, explain::error), digis]);
    ports
}

fn decode(decoder: Decoder<'static>) -> Stage {
    let outputs = [&ROWS.map(|(name, _)| name)[..], &["errors"]].concat();
    let mut stage = Stage::new("decode", &["words", "feds"], &outputs);
    let fast = FastDecoder::new(Level::new(), decoder, Box::leak(zeroed()));
    stage.model = Some(Arc::new(move || Box::new(Model { fast, last: Summary::default() })));

    let args = |extent: Arg, counts| {
        let room = || Size::per_word("words", 1);
        let mut args = vec![Arg::input("words"), Arg::input("feds"), extent];
        args.extend(["cabling", "dialect", "quality", "record_errors"].map(Arg::constant));
        args.extend(ROWS.map(|(name, _)| Arg::output(name, room(), Extent::Whole)));
        args.push(Arg::output("errors", room(), Extent::Counted));
        args.push(Arg::new(counts, Binding::Counts("errors".into())));
        args
    };
    let range = Range::WordsByEvent { port: "words".into(), group: 128 };
    let batch = args(Arg::new("starts", Binding::Offsets("words".into())), "error_counts");
    let single = args(Arg::new("length", Binding::Length32("words".into())), "error_count");
    stage.portable = Some(compiled(Launch::new("pixel_decode_batch", range, batch)));
    stage.card = Some(Plan::card(vec![Launch::new("pixel_decode", Range::Single, single)]));
    stage
}

fn stream(decoder: Decoder<'static>) -> Stage {
    let mut stage = Stage::new("stream", &["module", "digi"], &["digis"]);
    let model = move |event: Event<'_>, outputs: &mut [Stream]| {
        let (module, digis) = (event.words("module"), &mut outputs[0].words);
        let (start, room) = (digis.len(), digis.grow(module.len()));
        let count = stream_digis(decoder.options.dialect, module, event.words("digi"), room);
        digis.truncate(start + count);
        Coverage::NONE
    };
    stage.model = Some(Arc::new(move || Box::new(model)));

    let args = |extent: Arg, counts| {
        let digis = Arg::output("digis", Size::per_word("digi", 1), Extent::Counted);
        let counts = Arg::new(counts, Binding::Counts("digis".into()));
        vec![
            Arg::input("module"),
            Arg::input("digi"),
            extent,
            Arg::constant("dialect"),
            digis,
            counts,
        ]
    };
    let range = Range::WordsByEvent { port: "digi".into(), group: 128 };
    let batch = args(Arg::new("starts", Binding::Offsets("digi".into())), "digi_counts");
    let single = args(Arg::new("length", Binding::Length32("digi".into())), "digi_count");
    stage.portable = Some(compiled(Launch::new("pixel_stream_batch", range, batch)));
    stage.card = Some(Plan::card(vec![Launch::new("pixel_stream", Range::Single, single)]));
    stage
}

fn compiled(launch: Launch) -> Plan {
    Plan::compiled(Source::new(OPENCL), Scope::Batch, vec![launch])
}

struct Model {
    fast: FastDecoder<'static>,
    last: Summary,
}

impl StageModel for Model {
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
        self.last = self.fast.decode(event, outputs).expect("every word has room");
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
