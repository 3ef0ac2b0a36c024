//! F150's seven stages, with any geometry and the default settings.

use lockstep_core::f150::TooShort;
use lockstep_core::f150::container::{PIXEL, STRIP};
use lockstep_model::f150::{self, Cuts, Outcome, Slice};

use crate::sets::{Plain, Port, Sets};

/// The most words in an output. An event that needs more is flagged, and so fails the comparison.
const WORDS: usize = 1 << 14;
/// The most clusters in a container.
const COLUMNS: usize = 1 << 11;

/// An output port, and the buffer in which a stage leaves its words.
struct Output<T: 'static> {
    port: Port,
    buffer: &'static mut [T],
}

pub fn run(sets: &mut Sets<'_>) {
    let [pixels, strips] = ["pixel_geometry", "strip_geometry"].map(|name| sets.constant(name));
    let (regions, cuts) = (&[Slice::DEFAULT], &Cuts::DEFAULT);
    let scratch =
        sets.room(f150::pixel_clustering_scratch(WORDS).max(f150::inside_out_scratch(WORDS)));
    let mut pixel_clusters = outputs(sets, ["pixel_hits", "pixel_edm"], WORDS);
    let mut strip_clusters = outputs(sets, ["strip_clusters", "strip_edm_local"], WORDS);
    let mut strip_hits = outputs(sets, ["strip_hits", "strip_edm"], WORDS);
    let mut pixel_container = outputs(sets, ["pixel_container"], PIXEL.cells(COLUMNS));
    let mut strip_container = outputs(sets, ["strip_container"], STRIP.cells(COLUMNS));
    let [mut slices, mut tracks] = ["slices", "tracks"].map(|name| outputs(sets, [name], WORDS));

    for (pixel_rdo, strip_rdo) in sets.events("pixel_rdo").zip(sets.events("strip_rdo")) {
        let [hits, pixel_edm] = stage(&mut pixel_clusters, |out| {
            f150::pixel_clustering(pixels, pixel_rdo, scratch, out)
        });
        let local =
            stage(&mut strip_clusters, |out| f150::strip_clustering(strips, strip_rdo, out));
        let [_, strip_edm] = stage(&mut strip_hits, |out| f150::strip_l2g(strips, local, out));
        stage(&mut pixel_container, |[out]| f150::edm_prep(&PIXEL, COLUMNS, pixel_edm, out));
        stage(&mut strip_container, |[out]| f150::edm_prep(&STRIP, COLUMNS, strip_edm, out));
        let [sliced] = stage(&mut slices, |[out]| f150::slicing(regions, cuts, hits, out));
        stage(&mut tracks, |[out]| f150::inside_out(regions, cuts, sliced, scratch, out));
    }
}

fn outputs<T: Plain, const N: usize>(
    sets: &mut Sets<'_>,
    names: [&str; N],
    words: usize,
) -> [Output<T>; N] {
    names.map(|name| Output { port: sets.create(name), buffer: sets.room(words) })
}

/// Runs a stage on one event, writes its outputs, and gives them for the stages after it.
fn stage<T: Plain, const N: usize>(
    outputs: &mut [Output<T>; N],
    model: impl FnOnce([&mut [T]; N]) -> Result<Outcome<N>, TooShort>,
) -> [&[T]; N] {
    let outcome = model(outputs.each_mut().map(|output| &mut *output.buffer));
    let lengths = outcome.expect("an event is too large").words;
    for (Output { port, buffer }, length) in outputs.iter_mut().zip(lengths) {
        port.write_event(&buffer[..length]);
    }
    core::array::from_fn(|index| &outputs[index].buffer[..lengths[index]])
}
