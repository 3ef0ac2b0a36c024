//! Strip local-to-global: places clusters, and separately their EDM records, in the detector.

use lockstep_core::Word;
use lockstep_core::f150::words::*;
use lockstep_core::f150::{Event, Grammar, Record, RowEvent, TooShort, Writer, halves};

use super::geometry::Sensor;
use super::outcome::Notes;
use super::strip_clustering::centroid;
use super::{Case, Detector, Module, Outcome};

/// Turns local clusters and their EDM records into global hits and complete records, in those orders.
pub fn strip_l2g(
    geometry: &[Module],
    [clusters, records]: [&[u64]; 2],
    outputs: [&mut [u64]; 2],
) -> Result<Outcome<2>, TooShort> {
    let clusters = Event::parse(Grammar::StripClusters, clusters).map(|event| {
        let modules = event.groups().map(|it| (it.module(), halves(it.payload).map(StripCluster)));
        (event.header(), event.error_flags(), modules)
    });
    place(geometry, clusters.ok(), records, outputs)
}

/// As [`strip_l2g`], for the outputs of [`process_hits`](super::process_hits). Hits come out in the
/// order of their strips.
pub fn strip_l2g_by_row(
    geometry: &[Module],
    [clusters, records]: [&[u64]; 2],
    outputs: [&mut [u64]; 2],
) -> Result<Outcome<2>, TooShort> {
    let clusters = RowEvent::parse(clusters).map(|event| {
        let modules = event
            .modules()
            .map(|(header, pairs)| (header, pairs.iter().copied().flat_map(RowEvent::clusters)));
        (event.header(), event.error_flags(), modules)
    });
    place(geometry, clusters.ok(), records, outputs)
}

/// `clusters` is the header, the error flags and the modules of a sound event.
fn place<C: Iterator<Item = StripCluster>>(
    geometry: &[Module],
    clusters: Option<([u64; 3], u64, impl Iterator<Item = (ModuleHeader, C)>)>,
    records: &[u64],
    outputs: [&mut [u64]; 2],
) -> Result<Outcome<2>, TooShort> {
    let (Some((header, flags, modules)), Ok(records)) =
        (clusters, Event::parse(Grammar::StripEdm, records))
    else {
        return Outcome::broken(outputs, Case::LaterFraming);
    };
    let [hits, placed] = outputs;
    let mut hits = Writer::new(hits, header)?;
    let mut placed = Writer::new(placed, records.header())?;
    let mut notes = Notes::new(flags | records.error_flags());
    place_clusters(geometry, modules, &mut hits, &mut notes);
    place_records(geometry, records, &mut placed, &mut notes);
    Ok(notes.finish([hits, placed], Case::ClustersOverflow))
}

fn place_clusters(
    geometry: &[Module],
    modules: impl Iterator<Item = (ModuleHeader, impl Iterator<Item = StripCluster>)>,
    hits: &mut Writer,
    notes: &mut Notes,
) {
    for (header, clusters) in modules {
        let Some(sensor) = Sensor::find(geometry, Detector::Strip, header.modhash()) else {
            notes.dropped(Case::L2gDropped);
            continue;
        };
        hits.begin_module(header);
        for cluster in clusters {
            let end = u32::from(cluster.strip_index()) + u32::from(cluster.nstrips());
            if cluster.nstrips() == 0 || end > sensor.module.nrow {
                notes.dropped(Case::L2gDropped);
            } else {
                hits.hit(sensor.hit_at(centroid(cluster), &mut notes.coverage));
            }
        }
    }
}

fn place_records(geometry: &[Module], records: Event, placed: &mut Writer, notes: &mut Notes) {
    for &(mut record) in records.body().as_chunks::<{ Record::StripEdm.words() }>().0 {
        let [hash, .., local, place, _, end] = &mut record;
        let Some(sensor) = Sensor::find(geometry, Detector::Strip, StripEdm1(*hash).id_hash())
        else {
            notes.dropped(Case::L2gDropped);
            continue;
        };
        let local = [StripEdm6(*local).localposition_x(), StripEdm6(*local).localposition_y()];
        let [x, y, z] = sensor.global(local.map(i64::from), &mut notes.coverage);
        *place = StripEdm7(*place)
            .wrapping(StripEdm7::GLOBALPOSITION_X, x)
            .wrapping(StripEdm7::GLOBALPOSITION_Y, y)
            .0;
        *end = StripEdm9(*end).wrapping(StripEdm9::GLOBALPOSITION_Z, z).0;
        placed.strip_edm(record);
    }
}

#[cfg(test)]
mod tests {
    use lockstep_core::f150::error_flags::{DROPPED, FRAMING};

    use super::super::testing::{Chain, header, records, written};
    use super::*;

    fn placed(inputs: [&[u64]; 2]) -> [[u64; 40]; 2] {
        let [mut hits, mut edm] = [[0; 40]; 2];
        strip_l2g(&Chain::default().strips, inputs, [&mut hits, &mut edm]).unwrap();
        [hits, edm]
    }

    #[test]
    fn a_dropped_record_flags_both_outputs_and_moves_lastword_but_not_index() {
        let clusters = written(|_| ());
        let local = written(|writer| {
            writer.strip_edm([0x66 << 56 | 8999 << 24, 0, 0, 0, 0, 0, 0, 0, 7 << 2]);
            writer.strip_edm([0x66 << 56 | 9000 << 24, 0, 0, 0, 0, 0, 0, 0, 8 << 2]);
        });
        let [hits, edm] = placed([&clusters, &local]);
        let (kept, flags) = records(Grammar::StripEdm, &edm);
        let end = StripEdm9(kept[0][8]);
        assert_eq!(
            (kept.len(), end.index(), end.lastword(), end.globalposition_z()),
            (1, 7, 1, 1176 << 16)
        );
        assert_eq!((flags, hits[4]), (DROPPED, DROPPED));
    }

    #[test]
    fn a_cluster_must_have_strips_and_end_inside_its_module() {
        let clusters = written(|writer| {
            writer.begin_module(header(0));
            [(2, 1278), (0, 5), (2, 1279)]
                .into_iter()
                .for_each(|(n, at)| writer.half(n << 22 | at << 10));
        });
        let [hits, _] = placed([&clusters, &written(|_| ())]);
        let event = Event::parse(Grammar::Hits, &hits).unwrap();
        assert_eq!((event.body().len(), event.error_flags()), (3, DROPPED));
    }

    #[test]
    fn either_broken_input_empties_both_outputs() {
        let sound = written(|_| ());
        for inputs in [[&sound[..], &sound[..5]], [&sound[1..], &sound[..]]] {
            assert_eq!(placed(inputs).map(|output| output[4]), [FRAMING; 2]);
        }
    }
}
