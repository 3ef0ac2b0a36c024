//! What each dialect makes of each kind of error word, from literal words.

use lockstep_core::pixel::{
    Address, Cabling, Decoder, Dialect, Fed, Hit, Options, Outcome, SLOTS, Slot,
};

const MODULE: u32 = 0x1234_5678;
const NONE: u32 = u32::MAX;
/// Links with a module, with none, and with a slot that is listed under another link.
const CONNECTED: u32 = 2;
const EMPTY: u32 = 3;
const MISLISTED: u32 = 4;
/// Listed under another link too, but in slot 1, which upstream does not check.
const EXEMPT: u32 = 1;

#[derive(Debug, PartialEq)]
enum Fate {
    Digi,
    Dropped,
    /// The record's type and raw id.
    Error(u8, u32),
}

fn fate(dialect: Dialect, word: u32) -> Fate {
    let first_roc = |link: u32| Address { fed: Fed(0), link: link as u8, roc: 1 };
    let mut slots = vec![Slot::UNCONNECTED; SLOTS];
    for (link, slot, listed_link) in [
        (CONNECTED, Slot(MODULE.into()), CONNECTED),
        (EMPTY, Slot::UNCONNECTED, EMPTY),
        (MISLISTED, Slot(MODULE.into()), 9),
        (EXEMPT, Slot(MODULE.into()), 9),
    ] {
        slots[first_roc(link).slot() as usize] = slot.listed_at(first_roc(listed_link));
    }
    let cabling = Cabling::new(slots[..].try_into().unwrap());
    match Decoder::new(cabling, Options::new(dialect, true, true))
        .decode(Fed(0), Hit(word), true)
        .outcome
    {
        Outcome::Digi { .. } => Fate::Digi,
        Outcome::Dropped(_) => Fate::Dropped,
        Outcome::Error(record) => Fate::Error((record.0 >> 64) as u8, record.0 as u32),
    }
}

#[test]
fn each_dialect_records_its_own_errors() {
    use Fate::{Digi, Dropped, Error};
    let word = |link: u32, code: u32, payload: u32| link << 26 | code << 21 | payload;
    let everywhere = |kind| [(); 3].map(|()| Error(kind, MODULE));
    // In the order standalone, cmssw-gpu, cmssw-cpu.
    let cases = [
        (0, [Dropped, Dropped, Dropped]),
        (word(CONNECTED, 1, 0xa02a), [Digi, Digi, Digi]),
        (word(CONNECTED, 1, 0x1f_a02a), everywhere(37)),
        (word(CONNECTED, 2, 0xa02a), [Dropped, Dropped, Error(36, MODULE)]),
        (word(CONNECTED, 9, 0xa02a), [Dropped, Error(36, MODULE), Error(36, MODULE)]),
        (word(CONNECTED, 25, 0), everywhere(25)),
        (word(EXEMPT, 25, 0), everywhere(25)),
        (word(EMPTY, 25, 0), [Error(25, NONE), Dropped, Dropped]),
        // The legacy unpacker has no such listing, and asks only whether the link has a module.
        (word(MISLISTED, 25, 0), [Dropped, Dropped, Error(25, MODULE)]),
        (word(CONNECTED, 26, 0), [Error(26, NONE), Dropped, Dropped]),
        (word(CONNECTED, 27, 0), [Error(27, NONE), Dropped, Dropped]),
        (word(CONNECTED, 28, 0), [Error(28, NONE), Dropped, Error(28, MODULE)]),
        (word(CONNECTED, 29, 1 << 20 | 2), everywhere(29)),
        (word(EMPTY, 29, 1 << 20 | 2), [Error(29, MODULE), Dropped, Error(29, NONE)]),
        (word(CONNECTED, 29, 2), [Error(29, MODULE), Dropped, Dropped]),
        (word(CONNECTED, 30, 0x100), everywhere(40)),
        (word(CONNECTED, 30, 0x800), everywhere(30)),
        (word(CONNECTED, 30, 0x200), [Error(30, MODULE), Dropped, Dropped]),
        (word(CONNECTED, 31, 0), everywhere(31)),
        (word(EMPTY, 31, 0), [Error(31, NONE), Dropped, Error(31, NONE)]),
    ];
    for (word, expected) in cases {
        let dialects = [Dialect::Standalone, Dialect::CmsswGpu, Dialect::CmsswCpu];
        assert_eq!(dialects.map(|dialect| fate(dialect, word)), expected, "{word:08x}");
    }
}
