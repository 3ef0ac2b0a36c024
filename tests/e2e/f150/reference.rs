//! Checks against reference data, for the selection in `vectors/` and for the whole of it.

use std::collections::BTreeMap;
use std::fs;

use lockstep_core::f150::LAYOUTS;
use lockstep_core::f150::words::{EventFooter2, with_real};

use crate::support::Folder;

const OUTPUTS: [&str; 10] = [
    "pixel_hits",
    "pixel_edm",
    "strip_clusters",
    "strip_edm_local",
    "strip_hits",
    "strip_edm",
    "pixel_container",
    "strip_container",
    "slices",
    "tracks",
];

/// Gives each row's layout, fields and word to `check`, and counts the rows.
fn each_row(path: &str, check: impl Fn(&str, BTreeMap<&str, &str>, u64)) -> usize {
    let text = fs::read_to_string(path).unwrap();
    for row in text.lines().skip(1) {
        let [layout, fields, word] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let fields = fields.split(',').map(|pair| pair.split_once('=').unwrap()).collect();
        check(layout, fields, u64::from_str_radix(word, 16).unwrap());
    }
    text.lines().count() - 1
}

pub fn check_raw_words(path: &str) -> usize {
    let folder = Folder::default();
    each_row(path, |layout, fields, word| {
        let pairs: Vec<_> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let packed = folder.lockstep(&format!("pack {layout} {}", pairs.join(" "))).exits(0).stdout;
        assert_eq!(u64::from_str_radix(packed.trim(), 16), Ok(word), "{layout} {pairs:?}");

        let shown = folder
            .lockstep(&format!("show {} --layout {layout} --json", packed.trim()))
            .exits(0)
            .json();
        let shown = shown["words"][0]["fields"].as_array().unwrap();
        assert_eq!(shown.len(), fields.len());
        for field in shown {
            assert_eq!(
                field["value"].to_string(),
                fields[field["name"].as_str().unwrap()],
                "{field}"
            );
        }
    })
}

pub fn check_real_words(path: &str) -> usize {
    each_row(path, |name, fields, expected| {
        let layout = LAYOUTS.iter().find(|layout| layout.name == name).unwrap();
        // Any 64-bit word type can carry the fields of another.
        let packed = layout.fields.iter().fold(EventFooter2(0), |word, &field| {
            with_real(word, field, fields[field.name].parse().unwrap())
        });
        assert_eq!(packed.0, expected, "{name} {fields:?}");
    })
}

pub fn check_example(example: &str) {
    let folder = Folder::default();
    let inputs =
        format!("f150 pixel_rdo={example}/pixel_rdo.txt strip_rdo={example}/strip_rdo.txt");
    for conditions in [String::new(), format!("--conditions {example}/geometry.tsv")] {
        let model = folder.lockstep(&format!("model {inputs} {conditions} --out set")).exits(0);
        assert_eq!(model.stderr, "");
        for port in OUTPUTS {
            let expected = fs::read_to_string(format!("{example}/{port}.txt")).unwrap();
            assert_eq!(folder.read(&format!("set/{port}.hex")), expected, "{port}");
        }
    }
    let expect = OUTPUTS.map(|port| format!("--expect {port}={example}/{port}.txt")).join(" ");
    let report = folder.lockstep(&format!("run {inputs} {expect} --json")).exits(0).json();
    assert_eq!(report["words_compared"], 1637);
}
