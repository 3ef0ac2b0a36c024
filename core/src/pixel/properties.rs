//! Property tests across this module's formats.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zerocopy::{FromBytes, IntoBytes};

use super::*;
use crate::{Word, strategy};

fn address() -> impl Strategy<Value = Address> {
    (1..SLOTS as u16).prop_map(|slot| Address::of_slot(slot).unwrap())
}

fn fields_round_trip<W: Word + PartialEq>(word: W) -> bool {
    let bytes = word.to_bits().to_le_bytes();
    let copy = |copy: W, field: &crate::Field| copy.wrapping(*field, field.bits(&bytes) as i64);
    W::LAYOUT.fields.iter().fold(W::from_bits(0), copy) == word
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn words_are_the_sum_of_their_fields(
        bits: u32,
        slot in strategy::word::<Slot>(),
        record in strategy::word::<ErrorRecord>(),
        header in strategy::word::<Header>(),
        trailer in strategy::word::<Trailer>(),
    ) {
        prop_assert!(fields_round_trip(Hit(bits)) && fields_round_trip(Layer1Hit(bits)));
        prop_assert!(fields_round_trip(ErrorWord(bits)) && fields_round_trip(PackedDigi(bits)));
        prop_assert!(fields_round_trip(DetId(bits)) && fields_round_trip(slot));
        prop_assert!(fields_round_trip(record) && fields_round_trip(header));
        prop_assert!(fields_round_trip(trailer));
    }

    #[test]
    fn every_hit_word_is_emitted_back(word in strategy::word::<Hit>(), layer1: bool) {
        prop_assert_eq!(Hit::emit(word.address(Fed(0)), layer1, word.pixel(layer1), word.adc()), word);
    }

    #[test]
    fn a_digi_survives_a_fragment_in_every_dialect(
        address in address(),
        raw_id in prop_oneof![Just(0x1210_1004), 0x1200_0000..0x1600_0000u32],
        (x, y, adc) in (0..160u32, 0..416u32, any::<u8>()),
    ) {
        let digi = Digi { raw_id: DetId(raw_id), position: Position { x, y }, adc };
        let (roc_in_det, _) = digi.raw_id.orientation().pixel(digi.position).unwrap();
        let mut slots = vec![Slot::UNCONNECTED; SLOTS];
        slots[address.slot() as usize] =
            Slot(raw_id.into()).wrapping(Slot::ROC_IN_DET, roc_in_det.into()).listed_at(address);
        let cabling = Cabling::new(slots[..].try_into().unwrap());
        let (mut scratch, mut buffer) = ([0; SLOTS], [0; 24]);
        let bytes = Encoder::new(cabling, &mut scratch).fragment(address.fed, 1, &[digi], &[], &mut buffer)?;

        let fragment = Fragment::new_checked(bytes)?;
        prop_assert_eq!(fragment.errors(address.fed).count(), 0);
        let word = fragment.payload().next().unwrap();
        for decoder in Options::all().map(|options| Decoder::new(cabling, options)) {
            let decoded = decoder.decode(address.fed, word, true);
            let row = decoder.row(&decoded);
            prop_assert!(decoded.hazards.is_empty());
            prop_assert_eq!((row.raw_id.0, row.x, row.y, row.adc), (raw_id, x as u16, y as u16, adc.into()));
        }
    }

    #[test]
    fn any_word_on_any_map_keeps_its_adc_or_its_bits(
        fed: u8,
        word in strategy::word::<Hit>(),
        slot in strategy::word::<Slot>(),
        starts_run: bool,
    ) {
        let slots = vec![slot; SLOTS];
        for options in Options::all() {
            let decoder = Decoder::new(Cabling::new(slots[..].try_into().unwrap()), options);
            let decoded = decoder.decode(Fed(fed), word, starts_run);
            let row = decoder.row(&decoded);
            match decoded.outcome {
                Outcome::Digi { .. } => prop_assert_eq!(row.adc, word.adc().into()),
                Outcome::Error(record) => prop_assert_eq!((record.word(), record.fed()), (word.0, fed)),
                Outcome::Dropped(_) => prop_assert_eq!(row.module, options.dialect.invalid()),
            }
        }
    }

    #[test]
    fn any_words_are_a_fragment_or_malformed(
        words in vec(prop_oneof![any::<u64>(), Just(0x5 << 60 | 8), Just(0xa << 60 | 8)], 0..6),
    ) {
        if let Ok(fragment) = Fragment::new_checked(words.as_bytes()) {
            prop_assert!(fragment.payload().len() <= 2 * words.len().saturating_sub(2));
            prop_assert!(fragment.errors(Fed(0)).count() <= words.len());
        }
    }

    #[test]
    fn any_block_is_a_map_or_refused(at in 0..size_of::<MapBlock>(), byte: u8) {
        let mut bytes = vec![0; size_of::<MapBlock>()];
        (bytes[1_440_000], bytes[at]) = (1, byte);
        let mut slots = vec![Slot(0); SLOTS];
        let packed = MapBlock::ref_from_bytes(&bytes).unwrap().pack(None, (&mut slots[..]).try_into().unwrap());
        prop_assert!(packed.is_err() || slots.iter().filter(|slot| slot.raw_id() != 0).count() <= 1);
    }
}

#[test]
fn padding_does_not_end_a_run_but_a_new_fragment_does() {
    let words =
        [0x0420_0001, 0, 0, 0x0420_0002, 0x0440_0002, 0, 0, 0, 0x0440_0002, 0x0840_0002].map(Hit);
    let starts = |index| starts_run(&words, &[1, 1, 1, 2, 1], index);
    assert_eq!([0, 3, 4, 8, 9].map(starts), [true, false, true, true, true]);
}

#[test]
fn hazards_name_what_upstream_leaves_to_chance() {
    let mut slots = vec![Slot::UNCONNECTED; SLOTS];
    slots[9] = Slot(0x4021_0007_1484_1404);
    let hazards = |dialect, fed, word| {
        let options = Options::new(dialect, false, false);
        let decoder = Decoder::new(Cabling::new(slots[..].try_into().unwrap()), options);
        decoder.decode(Fed(fed), Hit(word), true).hazards.iter().collect::<Vec<_>>()
    };
    let standalone = |fed, word| hazards(Dialect::Standalone, fed, word);
    assert_eq!(standalone(0, 0x0820_a02a), []);
    assert_eq!(standalone(0, 0x0520_a02a), [Hazard::Aliased]);
    assert_eq!(standalone(0, 0x0820_a22a), [Hazard::BadPixel]);
    assert_eq!(standalone(0, 0x0420_a02a), [Hazard::Unconnected]);
    for (fed, word) in [(0, 0x00e0_a02a), (149, 0xc100_a02a), (150, 0x0420_a02a)] {
        assert_eq!(standalone(fed, word), [Hazard::OutOfTable, Hazard::Unconnected]);
        assert_eq!(hazards(Dialect::CmsswGpu, fed, word), [Hazard::OutOfTable]);
        assert_eq!(hazards(Dialect::CmsswCpu, fed, word), []);
    }
}
