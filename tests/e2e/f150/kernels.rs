//! The kernels against the model, as a task and as a full work-group.

use lockstep_model::{Draw, Style};
use serde_json::Value;

use super::words::{EMPTY, FOOTER, event, parse, text};
use crate::support::{Folder, repository};

/// Runs a command under both plans, and gives the last report.
fn agree(folder: &Folder, command: &str) -> Value {
    let run = |plan| folder.lockstep(&format!("{command} --plan {plan} --json")).exits(0).json();
    run("portable");
    run("gpu")
}

#[track_caller]
fn reaches(report: &Value, starts: &[&str]) {
    let cases = report["cases"].as_object().unwrap();
    for start in starts {
        assert!(cases.iter().any(|(name, count)| name.starts_with(start) && count != 0), "{start}");
    }
}

#[test]
fn on_generated_events_in_several_slots() {
    let folder = Folder::default();
    agree(&folder, "run f150 --events 12 --batch 2 --jobs 3");
    let report =
        agree(&folder, "run f150 --events 1 --set size=tenth --set regions=34,418,15,1279");
    assert!(report["counts"]["pixel clusters"].as_u64().unwrap() > 24_000);
}

#[test]
fn profiling_times_every_transfer_and_all_nine_kernels() {
    let report = Folder::default().lockstep("run f150 --events 2 --jobs 1 --json").exits(0).json();
    let steps =
        report["steps"].as_array().unwrap().iter().map(|step| step["step"].as_str().unwrap());
    let count = |start| steps.clone().filter(|step| step.starts_with(start)).count();
    assert_eq!(
        ["upload", "fill", "kernel", "copy", "pad", "download"].map(count),
        [1, 1, 9, 5, 1, 1]
    );
}

#[test]
fn on_fuzzed_events() {
    let report = agree(&Folder::default(), "fuzz f150 --events 400 --out failure");
    reaches(
        &report,
        &[
            "pixels: broken",
            "strips: broken",
            "pixels: empty",
            "strips: payload",
            "tracks: output overflows",
        ],
    );
}

#[test]
fn on_outputs_that_overflow_one_by_one() {
    let capacities = [
        "pixel_hits=40",
        "pixel_edm=126",
        "strip_clusters=12",
        "strip_edm_local=96",
        "strip_hits=20",
        "strip_edm=60",
        "slices=31",
        "tracks=19",
        "pixel_container=5",
        "strip_container=3",
    ];
    let settings = capacities.map(|pair| format!("--set capacity.{pair}")).join(" ");
    let report =
        agree(&Folder::default(), &format!("fuzz f150 --events 200 --out failure {settings}"));
    reaches(
        &report,
        &["a stream of clusters overflows", "a container overflows", "slicing: output overflows"],
    );
    assert_ne!(report["counts"]["pixel clusters beyond the container"], 0);
}

#[test]
fn on_an_extreme_geometry_with_wide_cuts() {
    let geometry = repository("vectors/f150/extreme_geometry.tsv");
    let cuts = ["slice_phi=25736", "slice_z=1048576", "gap=1", "z0=1048576", "z_window=1048576"];
    let cuts = cuts.map(|pair| format!("--set cut.{pair}")).join(" ");
    let slices = "--set regions=2047:63:63:-25736:-2147483648:2147483647:65535";
    let command =
        format!("fuzz f150 --events 150 --out failure --conditions {geometry} {cuts} {slices}");
    reaches(&agree(&Folder::default(), &command), &["a position saturates"]);
}

#[test]
fn on_damaged_inputs_of_the_later_stages() {
    let folder = Folder::default();
    let settings = "--set size=single --set regions=34,34,16 --set max_score=65535";
    folder.lockstep(&format!("model f150 --events 150 {settings} --out sound")).exits(0);
    let mut rng = Draw::new(1, 0, Style::Plain).rng();
    for port in
        ["pixel_hits", "pixel_edm", "strip_clusters", "strip_edm_local", "strip_edm", "slices"]
    {
        let mut words = parse(&folder.read(&format!("sound/{port}.hex")));
        for word in &mut words {
            *word ^= [1 << rng.below(64), rng.bits() >> 8, 0][rng.below(24).min(2) as usize];
        }
        folder.write(&format!("damaged/{port}.hex"), text(&words));
        folder.write(&format!("damaged/{port}.len"), folder.read(&format!("sound/{port}.len")));
    }
    for (stage, cases) in [
        ("strip-l2g", &["strip-l2g drops"][..]),
        ("pixel-edm-prep", &[]),
        ("strip-edm-prep", &[]),
        ("slicing", &["slicing: empty"]),
        ("inside-out", &["slice not in the list", "tracks: five hits"]),
    ] {
        let report = agree(&folder, &format!("run f150 damaged --stage {stage} {settings}"));
        reaches(&report, &[cases, &["broken framing after clustering"]].concat());
    }
}

#[test]
fn on_short_and_cut_events_after_a_long_one() {
    let folder = Folder::default();
    folder.lockstep("model f150 --events 1 --out long").exits(0);
    for port in ["pixel_rdo", "strip_rdo"] {
        let long = parse(&folder.read(&format!("long/{port}.hex")));
        let lookalikes = event(&[long[3], FOOTER, long[3], 0, FOOTER]);
        // The long event's own footer is still in the buffer when its cut copies come.
        let cut = |words| &long[..long.len() - words];
        let events = [&long, &EMPTY[..], &long, cut(3), &long, cut(1), &lookalikes, &[]];
        folder.write(&format!("set/{port}.hex"), text(&events.concat()));
        folder.write(
            &format!("set/{port}.len"),
            events.map(|words| format!("{:08x}\n", words.len())).concat(),
        );
    }
    assert_eq!(agree(&folder, "run f150 set --jobs 1 --out outputs")["events_matching"], 8);
    let flags = parse(&folder.read("outputs/tracks.hex"))
        .windows(2)
        .filter(|pair| pair[0] == FOOTER)
        .map(|pair| pair[1])
        .collect::<Vec<_>>();
    assert_eq!(flags, [0, 0, 0, 4, 0, 4, 0, 4]);
}
