//! The pixel pipeline, through the binary.

mod files;
mod tables;

use lockstep_core::pixel::{Options, SLOTS};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha2::{Digest, Sha256};

use self::tables::flags;
use crate::support::{Folder, repository};

const EVERY_PORT: &str = "--ports x,y,adc,module,digi,raw_id,errors,digis";

fn vector(name: &str) -> String {
    repository(&format!("vectors/pixel/{name}"))
}

#[test]
fn model_and_kernel_give_the_reference_tables_in_every_dialect_and_setting() {
    let (folder, event) = (Folder::default(), vector("errors.bin.xz"));
    let hashes = std::fs::read_to_string(vector("errors.sha256.tsv")).unwrap();
    let hashes = tables::rows(&hashes);
    assert_eq!(hashes.len(), Options::all().count());
    for (set, (options, expected)) in Options::all().zip(hashes).enumerate() {
        folder.lockstep(&format!("model pixel '{event}' {} --out {set}", flags(options))).exits(0);
        let found = tables::of_set(&folder, &set.to_string())
            .map(|table| hex::encode(Sha256::digest(table)));
        assert_eq!(found, expected[3..], "{options:?}");
        // The set alone carries the map and the settings.
        folder.lockstep(&format!("run pixel {set} --expect {set}")).exits(0);
    }
}

#[test]
fn fragments_are_checked_as_upstream_checks_them() {
    tables::check_fragments(&std::fs::read_to_string(vector("fragments.tsv")).unwrap());
}

#[test]
fn both_forms_of_the_kernels_equal_the_model_when_fuzzed() {
    let folder = Folder::default();
    for options in Options::all() {
        for plan in ["portable", "card"] {
            let flags = format!("{} {EVERY_PORT} --plan {plan} --set words=2000", flags(options));
            folder.lockstep(&format!("fuzz pixel {flags} --events 200 --out failure")).exits(0);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_kernel_equals_the_model_on_any_words_and_any_map(
        options in proptest::sample::select(Options::all().collect::<Vec<_>>()),
        slots in vec((any::<u32>(), prop_oneof![Just(9999), Just(65534), 0x1200_0000..0x1240_0000u32, any::<u32>()]), 1..500),
        pairs in vec(any::<(u32, u32, u8)>(), 4000),
    ) {
        let folder = Folder::default();
        let slots = slots.iter().cycle().take(SLOTS).map(|(high, raw_id)| format!("{high:08x}{raw_id:08x}\n"));
        folder.write("set/cabling.hex", slots.collect::<String>());
        folder.write("set/words.hex", pairs.iter().map(|(a, b, _)| format!("{a:08x}\n{b:08x}\n")).collect::<String>());
        folder.write("set/feds.hex", pairs.iter().map(|(.., fed)| format!("{fed:02x}\n")).collect::<String>());
        folder.lockstep(&format!("run pixel set {} {EVERY_PORT}", flags(options))).exits(0);
    }
}

/// A vector set of the reference event, with one file edited.
fn edited_set(file: &str, edit: impl Fn(&mut Vec<String>)) -> Folder {
    let folder = Folder::default();
    folder.lockstep(&format!("model pixel '{}' --out set", vector("errors.bin.xz"))).exits(0);
    std::fs::remove_file(folder.path("set/manifest.json")).unwrap();
    std::fs::remove_file(folder.path(&format!("set/{file}.len"))).unwrap();
    let mut lines =
        folder.read(&format!("set/{file}.hex")).lines().map(|line| format!("{line}\n")).collect();
    edit(&mut lines);
    folder.write(&format!("set/{file}.hex"), lines.concat());
    folder
}

#[test]
fn an_extra_digi_names_its_input_word() {
    let fewer = edited_set("digis", |lines| drop(lines.remove(7)));
    fewer
        .lockstep("run pixel set --expect set --ports digis")
        .exits(1)
        .says("extra word")
        .says("from words[");
}

#[test]
fn error_records_may_come_in_any_order_but_none_may_be_lost() {
    edited_set("errors", |lines| lines.reverse()).lockstep("run pixel set --expect set").exits(0);
    let extra = edited_set("errors", |lines| lines.push(lines[7].clone()));
    let report = extra.lockstep("run pixel set --expect set --json").exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(report["findings_total"], 1);
    assert_eq!([&finding["kind"], &finding["port"]], ["missing", "errors"]);

    let fewer = edited_set("errors", |lines| drop(lines.remove(7)));
    fewer.lockstep("run pixel set --expect set").exits(1).says("from words[");
}

#[test]
fn a_finding_names_its_field_and_explains_its_input_word() {
    let folder = edited_set("digi", |lines| {
        lines[0] = format!("{:08x}\n", u32::from_str_radix(lines[0].trim(), 16).unwrap() ^ 1 << 11);
    });
    let outcome = folder.lockstep("run pixel set --expect set").exits(1);
    outcome.says("event 0, digi[0]").says("y   expected 59   actual 58").says("from words[0] = aa369ba9: FED 1200, link=42 roc=17 dcol=22 pxid=155 adc=169; row 3, column 45 of ROC 6 of module 757, orientation A; hazard: aliased");
}

#[test]
fn the_summary_counts_modules_and_hazards() {
    let run = format!("run pixel '{}'", vector("errors.bin.xz"));
    Folder::default().lockstep(&run).exits(0).says("924 aliased words").says("793 modules hit");
}

#[test]
fn digis_are_the_rows_that_are_not_empty_and_compared_only_on_request() {
    let folder = Folder::default();
    folder.lockstep("model pixel --events 1 --set words=2000 --out set").exits(0);
    let [module, digi, digis] =
        ["module", "digi", "digis"].map(|port| tables::words(&folder, "set", port));
    let rows = module.iter().zip(digi).map(|(module, digi)| module << 32 | digi);
    assert_eq!(rows.filter(|&row| row != 9999 << 32).collect::<Vec<_>>(), digis);
    assert!((1800..2000).contains(&digis.len()));
    let compared = |ports| {
        folder.lockstep(&format!("run pixel set {ports} --json")).exits(0).json()["words_compared"]
            .clone()
    };
    assert_eq!(compared("--ports digis"), digis.len());
    assert_eq!(compared(""), 6 * 2000 + tables::words(&folder, "set", "errors").len());
}

#[test]
fn impossible_settings_are_refused() {
    for (setting, cause) in [
        ("words=7", "even number"),
        ("words=0", "from 2"),
        ("words=4000000000", "to 16777216"),
        ("dialect=cmssw", "cmssw-gpu, cmssw-cpu"),
        ("quality=2", "`true` or `false`"),
    ] {
        Folder::default()
            .lockstep(&format!("run pixel --set {setting}"))
            .exits(2)
            .complains(setting)
            .complains(cause);
    }
}
