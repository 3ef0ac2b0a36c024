//! The indexed search against plain loops, which share no code with it.

use lockstep_core::f150::error_flags::{DROPPED, OVERFLOW};
use proptest::prelude::*;

use super::*;
use crate::f150::Population;
use crate::f150::testing::{Chain, config, header, hit, records, written};
use crate::{Draw, Style};

/// Each track's score, d0, z0 and hits, for an event of one slice.
type Found = Vec<([i64; 3], Vec<u64>)>;

fn identity(hit: Hit) -> u64 {
    hit.position.0 << 1 >> 4
}

fn plain_loops(slice: &Slice, cuts: &Cuts, words: &[u64]) -> Found {
    let event = Event::parse(Grammar::Slices, words).unwrap();
    let layers = [0, 1, 2, 3, 4].map(|layer| {
        let hits = event
            .groups()
            .flat_map(|module| module.hits())
            .filter(|hit| hit.position.lyr() == layer);
        let point = |hit: Hit| {
            let (r, phi) = (i64::from(hit.position.rad()), i64::from(hit.position.phi()));
            (
                r,
                i64::from(hit.position.z()),
                (r * wrap(phi - i64::from(slice.phi_centre))) >> 9,
                hit,
            )
        };
        hits.map(point).collect::<Vec<_>>()
    });
    let within = |value: i64, cut| value.abs() <= cuts.get(cut);
    let slopes = i64::from(slice.low_slope) - cuts.get(Cut::Slope)
        ..=i64::from(slice.high_slope) + cuts.get(Cut::Slope);
    let mut found = Found::new();
    for (pass, [a, b, c]) in [[0, 2, 4], [1, 3, 4], [0, 2, 3]].into_iter().enumerate() {
        let pairs =
            layers[a].iter().flat_map(|inner| layers[c].iter().map(move |outer| (inner, outer)));
        for ((inner, outer), middle) in
            pairs.flat_map(|pair| layers[b].iter().map(move |middle| (pair, middle)))
        {
            let ((ra, za, ua, _), (rb, zb, ub, _), (rc, zc, uc, _)) = (*inner, *middle, *outer);
            if (rb - ra).min(rc - rb) < cuts.get(Cut::Gap) {
                continue;
            }
            let t = (zc - za) * (1 << 17) / (rc - ra);
            let z = |r: i64| za + (((r - ra) * t) >> 17);
            if !(slopes.contains(&t) && within(z(0), Cut::Z0) && within(zb - z(rb), Cut::ZWindow)) {
                continue;
            }
            let (s1, s2) = ((ub - ua) * (1 << 20) / (rb - ra), (uc - ub) * (1 << 20) / (rc - rb));
            let k = (s2 - s1) * (1 << 16) / (rc - ra);
            let w = |r: i64| ua + (((r - ra) * (s1 + ((k * (r - rb)) >> 16))) >> 20);
            if !(within(k, Cut::Curvature)
                && within(w(0), Cut::D0)
                && within((s1 - ((k * (ra + rb)) >> 16)) >> 11, Cut::Phi))
            {
                continue;
            }
            let q = |hit: &&(i64, i64, i64, Hit)| {
                (hit.2 - w(hit.0)).pow(2) + (32 * (hit.1 - z(hit.0))).pow(2)
            };
            let mut chosen = [0, 1, 2, 3, 4].map(|layer| {
                let near = |hit: &&(i64, i64, i64, Hit)| {
                    within(hit.1 - z(hit.0), Cut::ZWindow) && within(hit.2 - w(hit.0), Cut::UWindow)
                };
                layers[layer].iter().filter(near).min_by_key(q)
            });
            (chosen[a], chosen[b], chosen[c]) = (Some(inner), Some(middle), Some(outer));
            let hits: Vec<_> = chosen.into_iter().flatten().collect();
            let kept =
                [hits.len() >= 4, hits.len() == 4, chosen[1].is_some() && chosen[4].is_none()];
            let score = (hits.iter().map(q).sum::<i64>() >> 13).min(65535);
            if kept[pass] && score <= slice.max_score.into() {
                let [d0, z0] = [w(0), z(0) >> 2].map(|value| value.clamp(-32768, 32767));
                found.push(([score, d0, z0], hits.iter().map(|hit| identity(hit.3)).collect()));
            }
        }
    }
    found
}

fn tracks(slice: &Slice, cuts: &Cuts, words: &[u64], capacity: usize) -> Vec<u64> {
    let (mut scratch, mut output) = (vec![9; inside_out_scratch(words.len())], vec![0; capacity]);
    inside_out(&[*slice], cuts, words, &mut scratch, &mut output).unwrap();
    output
}

fn indexed(slice: &Slice, cuts: &Cuts, words: &[u64]) -> Found {
    let output = tracks(slice, cuts, words, 1 << 17);
    let summary = |track: Group| {
        let fit = TrackHeader2(track.header[1]);
        (
            [fit.score().into(), fit.d0().into(), fit.z0().into()],
            track.hits().map(identity).collect(),
        )
    };
    Event::parse(Grammar::Tracks, &output).unwrap().groups().map(summary).collect()
}

fn slices(ids: &[u64], hits: &[Hit]) -> Vec<u64> {
    written(|writer| {
        for id in ids {
            writer.begin_slice(SliceHeader(0x88 << 56 | id << 45));
            writer.begin_module(header(0));
            hits.iter().for_each(|&hit| writer.hit(hit));
        }
    })
}

#[test]
fn the_index_changes_nothing_on_generated_events() {
    let slice = Slice::DEFAULT.with_max_score(65535).unwrap();
    let chain = Chain { slices: vec![slice], ..Chain::default() };
    let fuzzed = (0..300).map(|index| Draw::new(1, index, Style::Fuzz { reached: Coverage::NONE }));
    let mut total = 0;
    for draw in fuzzed.chain([Draw::new(1, 0, Style::Plain)]) {
        let words = chain.pixels(&chain.generate(Population::TENTH, draw)[0]).slices;
        let expected = plain_loops(&slice, &chain.cuts, &words);
        assert_eq!(indexed(&slice, &chain.cuts, &words), expected, "{draw:?}");
        total += expected.len();
    }
    assert!(total > 300, "{total}");
}

#[test]
fn an_unknown_slice_is_flagged_even_after_an_overflow() {
    let straight = [0, 1, 2, 3, 4].map(|layer| hit(layer, 10_000 * (layer + 1), 4021, 0));
    let found = |ids, capacity| {
        let output = tracks(&Slice::DEFAULT, &Cuts::DEFAULT, &slices(ids, &straight), capacity);
        let (tracks, flags) = records(Grammar::Tracks, &output);
        (tracks.len(), flags)
    };
    assert_eq!(found(&[34, 34], 32), (2, 0));
    assert_eq!(found(&[35, 34], 32), (1, DROPPED));
    assert_eq!(found(&[34, 34, 35], 31), (0, OVERFLOW | DROPPED));
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn the_widest_cuts_neither_overflow_nor_lose_a_track(
        hits in prop::collection::vec(extreme_hit(), 0..24),
    ) {
        let slice = Slice::new([34, 0, 0, -25736, i32::MIN.into(), i32::MAX.into(), 65535]).unwrap();
        let mut cuts = Cuts::DEFAULT;
        for &(cut, _) in Cut::ALL {
            let widest = cuts.set(cut, -1).unwrap_err();
            cuts.set(cut, if cut == Cut::Gap { widest.min } else { widest.max })?;
        }
        let words = slices(&[34], &hits);
        prop_assert_eq!(indexed(&slice, &cuts, &words), plain_loops(&slice, &cuts, &words));
    }
}

/// A hit with each coordinate at a limit, beside zero, or anywhere.
fn extreme_hit() -> impl Strategy<Value = Hit> {
    let value =
        |low: i64, high: i64| prop_oneof![Just(low), Just(high), low.max(-3)..3, low..=high];
    (0..6i64, value(0, (1 << 18) - 1), value(-32768, 32767), value(-(1 << 19), (1 << 19) - 1))
        .prop_map(|(layer, rad, phi, z)| hit(layer, rad, phi, z))
}
