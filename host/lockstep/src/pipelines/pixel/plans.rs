//! The pixel kernels and their arguments: for a batch on any device, and for one event on a card.

use lockstep_host::pipeline::{
    Arg, Binding, Extent, Launch, Plan, Range, Scope, Size, Source, Stage,
};
use lockstep_model::pixel::OPENCL;

use super::ports::ROWS;

pub fn decode(stage: &mut Stage) {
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
}

pub fn stream(stage: &mut Stage) {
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
}

fn compiled(launch: Launch) -> Plan {
    Plan::compiled(Source::new(OPENCL), Scope::Batch, vec![launch])
}
