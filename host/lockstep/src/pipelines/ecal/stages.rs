//! The ECAL pipeline's ports and stages, and how each runs on a device.

use std::sync::Arc;

use lockstep_core::ecal::{self, Crystal, DetId, Flags, IN_TIME, SAMPLES, Sample};
use lockstep_core::{Layout, Word};
use lockstep_diff::{Event, Format, Order, Port, Stream};
use lockstep_host::pipeline::{
    Arg, Binding, Extent, Launch, Pipeline, Plan, Range, Scope, Size, Source, Stage,
};
use lockstep_model::Level;
use lockstep_model::ecal::{
    Amplitudes, Case, Conditions, OPENCL, Path, Settings, Times, amplitude, timing,
};

use super::tolerance::Strictness;
use super::{conditions, digis};

/// An output port: its name, its layout, and its words for each channel.
type Output = (&'static str, Layout<'static>, usize);

const AMPLITUDES: [Output; 5] = [
    ("amplitude", ecal::AMPLITUDE, 1),
    ("amplitude_error", ecal::AMPLITUDE_ERROR, 1),
    ("pedestal", ecal::PEDESTAL, 1),
    ("chi2", ecal::CHI2, 1),
    ("oot", ecal::OOT, SAMPLES),
];
const TIMES: [Output; 3] = [
    ("jitter", ecal::JITTER, 1),
    ("jitter_error", ecal::JITTER_ERROR, 1),
    ("flags", Flags::LAYOUT, 1),
];

/// A group holds its registers until its slowest fit ends, so groups are small.
const GROUP: usize = 32;
/// The GPU's fit needs so many registers that this group fills a compute unit.
const GPU_GROUP: usize = 256;

/// Everything but the constants.
pub fn pipeline(
    conditions: Conditions<'static>,
    settings: Settings,
    strictness: Strictness,
) -> Pipeline {
    let mut pipeline = Pipeline::new("ecal");
    pipeline.ports = vec![
        Port::new("ids", Format::Layout(DetId::LAYOUT)),
        Port::new("samples", Format::Layout(Sample::LAYOUT)),
    ];
    for (name, layout, each) in AMPLITUDES.into_iter().chain(TIMES) {
        let mut port = Port::new(name, Format::Layout(layout));
        (port.order, port.padding_ignored) = (Order::Indexed, false);
        port.origin = Some(Arc::new(move |event, index| origin(event, index, each)));
        port.relaxation = strictness.relaxation(name, conditions, settings);
        pipeline.ports.push(port);
    }

    let mut source = Source::new(OPENCL);
    source.needs_exact_floats = (strictness != Strictness::B)
        .then(|| "compare within tolerances instead, with --set level=B".to_owned());
    pipeline.stages = vec![
        amplitude_stage(conditions, settings, &source),
        timing_stage(conditions, settings, &source),
    ];
    pipeline.cases = Case::NAMES;
    for &case in Case::ALL {
        pipeline.impossible.reach_if(!case.is_reachable(conditions, settings), case);
    }
    pipeline
}

/// The crystal behind a word of a port that has `each` words for a channel, and its samples.
fn origin(event: Event<'_>, index: usize, each: usize) -> Option<String> {
    let channel = index / each;
    let id = *event.words::<u32>("ids").get(channel)?;
    let crystal = Crystal::parse(DetId(id)).ok()?;
    let samples = event.words::<[u16; SAMPLES]>("samples").get(channel)?.map(|word| {
        let sample = Sample(word);
        let gain = ["(saturated)", "", "(x6)", "(x1)"][usize::from(sample.gain_id())];
        let spare =
            if sample.spare() == 0 { String::new() } else { format!("(spare={})", sample.spare()) };
        format!("{}{gain}{spare}", sample.adc())
    });
    let crossing = (index % each) as isize - IN_TIME as isize;
    let pulse = if each == 1 { String::new() } else { format!(", bunch crossing {crossing:+}") };
    Some(format!(
        "from channel {channel}{pulse}: {crystal} (id {id}), counts {}",
        samples.join(" ")
    ))
}

fn amplitude_stage(conditions: Conditions<'static>, settings: Settings, source: &Source) -> Stage {
    let mut stage =
        Stage::new("amplitude", &["ids", "samples"], &AMPLITUDES.map(|(name, ..)| name));
    let path = Path::Fast(Level::new());
    let model = move |event: Event<'_>, outputs: &mut [Stream]| {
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
        let coverage =
            digis(event).and_then(|digis| amplitude(path, digis, conditions, settings, out));
        coverage.expect("events are checked before they run")
    };
    stage.model = Some(Arc::new(move || Box::new(model)));

    let args = arguments(Vec::new(), &AMPLITUDES);
    plan(&mut stage, source, "ecal_amplitude", &args);
    let counter = || vec![Arg::scratch("counter", Size::Fixed(size_of::<u32>()))];
    let launches = vec![
        Launch::new("ecal_amplitude_reset", Range::Single, counter()),
        Launch::new("ecal_amplitude_gpu", each_channel(GPU_GROUP), [args, counter()].concat()),
    ];
    stage.gpu = Some(Plan::compiled(source.clone(), Scope::Batch, launches));
    stage
}

fn timing_stage(conditions: Conditions<'static>, settings: Settings, source: &Source) -> Stage {
    let mut stage =
        Stage::new("timing", &["ids", "samples", "amplitude"], &TIMES.map(|(name, ..)| name));
    let path = Path::Fast(Level::new());
    let model = move |event: Event<'_>, outputs: &mut [Stream]| {
        let [jitter, jitter_error, flags] = outputs else {
            unreachable!("the stage has three outputs");
        };
        let amplitude = event.words("amplitude");
        let out = Times {
            jitter: jitter.words.grow(amplitude.len()),
            jitter_error: jitter_error.words.grow(amplitude.len()),
            flags: flags.words.grow(amplitude.len()),
        };
        let coverage = digis(event)
            .and_then(|digis| timing(path, digis, amplitude, conditions, settings, out));
        coverage.expect("events are checked before they run")
    };
    stage.model = Some(Arc::new(move || Box::new(model)));

    let args = arguments(vec![Arg::constant("timing"), Arg::input("amplitude")], &TIMES);
    plan(&mut stage, source, "ecal_timing", &args);
    stage
}

/// A stage's own arguments, between those that both stages take.
fn arguments(own: Vec<Arg>, outputs: &[Output]) -> Vec<Arg> {
    let mut args = vec![Arg::input("ids"), Arg::input("samples")];
    args.extend(conditions::NAMES.into_iter().chain(["rules"]).map(Arg::constant).chain(own));
    for &(name, _, each) in outputs {
        args.push(Arg::output(name, Size::per_word("ids", each), Extent::Whole));
    }
    args.push(Arg::new("channels", Binding::Length32("ids".into())));
    args
}

/// The same kernel serves as a work-item for each channel of a batch, and as a card's one task.
fn plan(stage: &mut Stage, source: &Source, kernel: &str, args: &[Arg]) {
    let launch = |range| vec![Launch::new(kernel, range, args.to_vec())];
    stage.portable =
        Some(Plan::compiled(source.clone(), Scope::Batch, launch(each_channel(GROUP))));
    stage.card = Some(Plan::card(launch(Range::Single)));
}

fn each_channel(group: usize) -> Range {
    Range::Items { count: Size::per_word("ids", 1), group }
}
