use lockstep_core::f150::RowEvent;

use super::Anomaly::*;
use super::*;
use crate::f150::testing::{Chain, header, written};
use crate::f150::{Population, StripInputs, strategy};
use crate::{Draw, Style};

/// One module of (row, strip, map).
fn module(rdos: impl IntoIterator<Item = (u32, u32, u32)>) -> Vec<u64> {
    written(|writer| {
        writer.begin_module(header(3));
        for (row, strip, map) in rdos {
            writer.half((strip / 128) << 27 | row << 26 | (strip % 128) << 19 | map << 16);
        }
    })
}

fn run(rdos: &[u64]) -> ([Vec<u64>; 2], Vec<Anomaly>) {
    let mut outputs = [(); 2].map(|()| vec![0; 36 * rdos.len()]);
    let outcome = process_hits(rdos, outputs.each_mut().map(Vec::as_mut_slice)).unwrap();
    outputs.iter_mut().zip(outcome.words).for_each(|(output, words)| output.truncate(words));
    let mut anomalies = Vec::new();
    process_hits_anomalies(rdos, |sighting| anomalies.push(sighting.anomaly));
    (outputs, anomalies)
}

/// The words between the module word and the footer.
fn pairs(rdos: impl IntoIterator<Item = (u32, u32, u32)>) -> (Vec<u64>, Vec<Anomaly>) {
    let ([clusters, _], anomalies) = run(&module(rdos));
    (clusters[4..clusters.len() - 3].to_vec(), anomalies)
}

#[test]
fn the_later_cluster_is_the_upper_one_and_the_footer_is_the_inputs() {
    let rdos = module([(0, 10, 0b100), (0, 20, 0)]);
    let ([clusters, records], anomalies) = run(&rdos);
    assert_eq!(clusters, [&rdos[..4], &[0x8040_5000_0080_2800], &rdos[5..]].concat());
    let first = [0x66 << 56 | 3 << 24, 0x1_0014_0000, 0, 0, 0, 0, 2 << 4, 0x1_0014_0000, 0];
    assert_eq!((&records[3..12], records[20], &records[21..]), (&first[..], 1 << 34, &rdos[5..]));
    assert_eq!(anomalies, []);
}

#[test]
fn each_defect_has_its_effect_and_its_name() {
    let long = |rdos: u32| (0..rdos).map(|rdo| (0, 4 + 4 * rdo, 0b111));
    assert_eq!(pairs([(0, 0, 0), (0, 9, 0)]), (vec![0x8040_2400 << 32], vec![ZeroRdo]));
    assert_eq!(pairs([(0, 11, 0), (0, 10, 0)]), (vec![0x8040_2800 << 32], vec![ErasedHit]));
    assert_eq!(pairs(long(64)), (vec![0x8000_1000 << 32], vec![LongRun, WideCluster]));
    assert_eq!(pairs([(0, 12, 0), (0, 10, 0)]), (vec![], vec![ErasedHit, RowWithoutLast]));
    assert_eq!(run(&module(long(16))).0[1][9], 0);
    let ([_, records], anomalies) = run(&module([(1, 5, 0), (0, 5, 0)]));
    assert_eq!((records[11], records[20], anomalies), (1 << 34, 1 << 34, vec![LastwordByRow]));
}

#[test]
fn undefined_inputs_start_exactly_at_their_limits() {
    assert_eq!([1915, 1916].map(|strip| pairs([(0, strip, 7)]).1), [vec![], vec![BeyondRow]]);
    let comb = |clusters: u32| pairs((0..clusters).map(|strip| (0, 2 + 2 * strip, 0))).1;
    assert_eq!([comb(500), comb(501)], [vec![], vec![CrowdedRow]]);
    assert_eq!(run(&module([(0, 5, 0)])[..5]).1, [ReadPastEnd]);
}

#[test]
fn an_output_that_does_not_fit_says_so() {
    let [mut clusters, mut records] = [[0; 14]; 2];
    let outcome = process_hits(&module([(0, 5, 0)]), [&mut clusters, &mut records]).unwrap();
    assert_eq!((outcome.words, records[4]), ([8, 6], error_flags::OVERFLOW));
}

#[test]
fn generated_events_meet_every_defect_and_nothing_undefined() {
    let chain = Chain::default();
    for inputs in [StripInputs::Defined, StripInputs::Agreed] {
        let (generator, mut met) = (chain.generator(Population::SMALL).with_strips(inputs), vec![]);
        for index in 0..600 {
            let draw = Draw::new(1, index, Style::Fuzz { reached: Coverage::NONE });
            let [_, rdos] = strategy::generated(&generator, draw);
            let ([clusters, _], anomalies) = run(&rdos);
            met.extend(anomalies.into_iter().map(|anomaly| anomaly as usize));
            if inputs == StripInputs::Agreed {
                assert_eq!(RowEvent::parse(&clusters).unwrap().words(), clusters);
            }
        }
        met.sort_unstable();
        met.dedup();
        assert_eq!(met, [0, 1, 2, 3, 4, 5]);
    }
}
