//! The seven stages: their ports and their models.

use std::sync::Arc;

use lockstep_core::Coverage;
use lockstep_core::f150::TooShort;
use lockstep_core::f150::container::Table;
use lockstep_diff::{Event, Stream};
use lockstep_host::pipeline::{Pipeline, Stage};
use lockstep_model::f150::{self, Case, Outcome};
use zerocopy::{FromBytes, IntoBytes};

use super::config::Config;
use super::plans::{self, Growth};
use super::ports::{self, CONTAINERS};
use super::relax::Allowed;
use super::settings::Dialect;

/// Runs a stage's model on an event, with scratch that it may enlarge.
type Model = fn(&Config, Event<'_>, &mut Vec<u32>, &mut [Stream]) -> Coverage;

/// A stage's name, inputs, outputs, model and kernels.
type Description<'a> = (&'a str, &'a [&'a str], &'a [&'a str], Model, plans::Kernels);

pub fn pipeline(config: &Arc<Config>, allowed: Option<&Allowed>) -> Pipeline {
    let mut pipeline = Pipeline::new("f150");
    pipeline.constants = config.constants();
    pipeline.cases = Case::NAMES;
    for &case in Case::ALL {
        let is_impossible = match config.dialect {
            Dialect::Lockstep => case.needs_process_hits(),
            Dialect::ProcessHits => case.needs_strip_clustering(),
        };
        pipeline.impossible.reach_if(is_impossible, case);
    }
    pipeline.ports = ports::all(config, allowed);

    let stages: [Description; 7] = [
        (
            "pixel-clustering",
            &["pixel_rdo"],
            &["pixel_hits", "pixel_edm"],
            pixel_clustering,
            plans::pixel_clustering,
        ),
        (
            "strip-clustering",
            &["strip_rdo"],
            &["strip_clusters", "strip_edm_local"],
            strip_clustering,
            plans::strip_clustering,
        ),
        (
            "strip-l2g",
            &["strip_clusters", "strip_edm_local"],
            &["strip_hits", "strip_edm"],
            strip_l2g,
            plans::strip_l2g,
        ),
        (
            "pixel-edm-prep",
            &["pixel_edm"],
            &["pixel_container"],
            pixel_edm_prep,
            plans::pixel_edm_prep,
        ),
        (
            "strip-edm-prep",
            &["strip_edm"],
            &["strip_container"],
            strip_edm_prep,
            plans::strip_edm_prep,
        ),
        ("slicing", &["pixel_hits"], &["slices"], slicing, plans::slicing),
        ("inside-out", &["slices"], &["tracks"], inside_out, plans::inside_out),
    ];
    for (name, inputs, outputs, model, kernels) in stages {
        let mut stage = Stage::new(name, inputs, outputs);
        plans::add(&mut stage, config, kernels);
        let config = Arc::clone(config);
        stage.model = Some(Arc::new(move || {
            let (config, mut scratch) = (Arc::clone(&config), Vec::new());
            Box::new(move |event: Event<'_>, outputs: &mut [Stream]| {
                model(&config, event, &mut scratch, outputs)
            })
        }));
        pipeline.stages.push(stage);
    }
    pipeline
}

/// Lets a model write straight into the ends of its streams, with this much room in each.
fn append<T: FromBytes + IntoBytes, const N: usize>(
    outputs: &mut [Stream],
    room: impl Fn(&str) -> usize,
    model: impl FnOnce([&mut [T]; N]) -> Result<Outcome<N>, TooShort>,
) -> Coverage {
    let outputs: &mut [Stream; N] = outputs.try_into().expect("the stage has these outputs");
    let starts = outputs.each_ref().map(|stream| stream.words.len());
    let rooms = outputs.each_mut().map(|stream| stream.words.grow(room(&stream.name)));
    let outcome = model(rooms).expect("the buffers have the sizes that the model asks for");
    for ((stream, start), words) in outputs.iter_mut().zip(starts).zip(outcome.words) {
        stream.words.truncate(start + words);
    }
    outcome.coverage
}

/// As [`append`], for streams whose footers the model makes itself.
fn append_events<const N: usize>(
    config: &Config,
    event: Event<'_>,
    outputs: &mut [Stream],
    model: impl FnOnce([&mut [u64]; N]) -> Result<Outcome<N>, TooShort>,
) -> Coverage {
    append(outputs, room(config, event), |mut rooms| {
        let outcome = model(rooms.each_mut().map(|room| &mut **room))?;
        for (room, words) in rooms.into_iter().zip(outcome.words) {
            config.word_count.write(&mut room[..words]);
        }
        Ok(outcome)
    })
}

/// A port's capacity, or less where the event cannot need all of it.
fn room<'a>(config: &'a Config, event: Event<'a>) -> impl Fn(&str) -> usize {
    move |port| {
        let most =
            Growth::of(port).map(|growth| growth.words(event.words::<u64>(growth.input).len()));
        config.capacity(port).min(most.unwrap_or(usize::MAX))
    }
}

fn enlarged(scratch: &mut Vec<u32>, needed: usize) -> &mut [u32] {
    scratch.resize(scratch.len().max(needed), 0);
    scratch
}

fn pixel_clustering(
    config: &Config,
    event: Event<'_>,
    scratch: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    let rdos = event.words("pixel_rdo");
    let scratch = enlarged(scratch, f150::pixel_clustering_scratch(rdos.len()));
    append_events(config, event, outputs, |outputs| {
        f150::pixel_clustering(&config.pixels, rdos, scratch, outputs)
    })
}

fn strip_clustering(
    config: &Config,
    event: Event<'_>,
    _: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    let rdos = event.words("strip_rdo");
    if config.dialect == Dialect::ProcessHits {
        return append(outputs, room(config, event), |outputs| f150::process_hits(rdos, outputs));
    }
    append_events(config, event, outputs, |outputs| {
        f150::strip_clustering(&config.strips, rdos, outputs)
    })
}

fn strip_l2g(
    config: &Config,
    event: Event<'_>,
    _: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    let inputs = ["strip_clusters", "strip_edm_local"].map(|port| event.words(port));
    append_events(config, event, outputs, |outputs| match config.dialect {
        Dialect::Lockstep => f150::strip_l2g(&config.strips, inputs, outputs),
        Dialect::ProcessHits => f150::strip_l2g_by_row(&config.strips, inputs, outputs),
    })
}

fn pixel_edm_prep(
    config: &Config,
    event: Event<'_>,
    _: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    edm_prep(config, CONTAINERS[0], event.words("pixel_edm"), outputs)
}

fn strip_edm_prep(
    config: &Config,
    event: Event<'_>,
    _: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    edm_prep(config, CONTAINERS[1], event.words("strip_edm"), outputs)
}

fn edm_prep(
    config: &Config,
    (port, table): (&str, &Table),
    records: &[u64],
    outputs: &mut [Stream],
) -> Coverage {
    let columns = config.capacity(port);
    let room = table.cells(columns.min(records.len() / table.records.item().words()));
    append(outputs, |_| room, |[cells]| f150::edm_prep(table, columns, records, cells))
}

fn slicing(
    config: &Config,
    event: Event<'_>,
    _: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    let hits = event.words("pixel_hits");
    append_events(config, event, outputs, |[slices]| {
        f150::slicing(&config.slices, &config.cuts, hits, slices)
    })
}

fn inside_out(
    config: &Config,
    event: Event<'_>,
    scratch: &mut Vec<u32>,
    outputs: &mut [Stream],
) -> Coverage {
    let slices = event.words("slices");
    let scratch = enlarged(scratch, f150::inside_out_scratch(slices.len()));
    append_events(config, event, outputs, |[tracks]| {
        f150::inside_out(&config.slices, &config.cuts, slices, scratch, tracks)
    })
}
