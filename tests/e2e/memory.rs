//! The memory benchmark on PoCL.

use serde_json::Value;

use crate::support::Folder;

/// More than one work-group's share, and a multiple of no width.
const SMALL: &str = "bench memory --set elements=70001 --set iterations=2";

fn names(report: &Value, verified: bool) -> Vec<&str> {
    let modes = report["modes"].as_array().unwrap().iter();
    let modes = modes.filter(|mode| mode["verified"] == verified);
    modes.map(|mode| mode["name"].as_str().unwrap()).collect()
}

/// A folder with `spoiled.cl`: the kernels of two modes, with one piece of text replaced.
fn spoiled(from: &str, to: &str) -> (Folder, String) {
    let (folder, modes) = (Folder::default(), "--set modes=loads4,stores4");
    let source = folder.lockstep(&format!("list memory --source {modes}")).exits(0).stdout;
    assert!(source.contains(from), "{source}");
    folder.write("spoiled.cl", source.replace(from, to));
    (folder, format!("{SMALL} {modes} --source spoiled.cl"))
}

#[test]
fn all_sixteen_modes_are_verified_and_timed() {
    let folder = Folder::default();
    let report = folder.lockstep(&format!("{SMALL} --json --report page.html")).exits(0).json();
    assert_eq!(names(&report, true).len(), 16);
    // Three times each: the copy, a stream for each load mode, and 49 for the store modes.
    assert_eq!(report["words_compared"], 3 * (70_001 * 5 / 2 + 70_001 * (8 + 49)));
    for mode in report["modes"].as_array().unwrap() {
        let streams = mode["streams"].as_u64().unwrap();
        assert_eq!(mode["kernel"]["bytes"], (streams + 1) * 8 * 70_001);
        for step in ["upload", "kernel", "download"].map(|step| &mode[step]) {
            let [rate, time, bytes] =
                ["gb_per_s", "median_ns", "bytes"].map(|key| step[key].as_f64().unwrap());
            assert!(rate > 0.0 && (rate * time / bytes - 1.0).abs() < 1e-9, "{step}");
        }
    }
    let page = folder.read("page.html");
    assert_eq!(
        ["loads", "stores"].map(|side| page.matches(&format!("class=\"{side}\"")).count()),
        [8, 8]
    );
}

#[test]
fn streams_width_and_form_are_settings() {
    let settings = "--set streams=3,1 --set width=7 --set form=single";
    let report = Folder::default().lockstep(&format!("{SMALL} {settings} --json")).exits(0).json();
    assert_eq!(
        names(&report, true),
        ["loads1_unroll7", "loads3_unroll7", "stores1_unroll7", "stores3_unroll7"]
    );
    assert_eq!(report["form"], "single");
}

#[test]
fn one_wrong_element_fails_its_mode_and_gets_no_figure() {
    let (folder, command) = spoiled("+ in4[i];", "+ in4[i] + (i == 40000) * 1e-9;");
    let report = folder.lockstep(&format!("{command} --json")).exits(1).json();
    assert_eq!((names(&report, false), names(&report, true)), (vec!["loads4"], vec!["stores4"]));
    assert_eq!(report["modes"][0]["kernel"], Value::Null);
    assert_eq!(report["findings_total"], 1);
    assert_eq!(report["findings"][0]["port"], "loads4.out");
    assert_eq!(report["findings"][0]["index"], 40_000);
}

#[test]
fn swapped_outputs_fail_although_their_sum_is_right() {
    let (one, two) = ("global double *restrict out1,\n", "global double *restrict out2,\n");
    let (folder, command) = spoiled(&format!("{one}    {two}"), &format!("{two}{one}"));
    folder.lockstep(&command).exits(1).says("stores4.out1[0]").says("stores4.out2: 70,001 wrong");
}

#[test]
fn an_element_that_is_not_written_is_missed() {
    let (folder, command) = spoiled("out4[i] = in[i] + 4;", "if (i != 9) out4[i] = in[i] + 4;");
    folder.lockstep(&command).exits(1).says("stores4.out4[9]").says("never written");
}

#[test]
fn an_endless_kernel_ends_at_the_deadline() {
    let endless = "while (((volatile global const double *)in1)[0] > 0) {} out[i] =";
    let (folder, command) = spoiled("out[i] =", endless);
    let report = folder.lockstep(&format!("{command} --timeout 1 --json")).exits(1).json();
    assert_eq!(report["findings"][0]["kind"], "timeout");
    assert_eq!(names(&report, false), ["loads4", "stores4"]);
}

#[test]
fn an_impossible_setting_is_refused_with_the_limit() {
    for (setting, cause) in [
        ("elements=0", "0 elements: choose from 1 to"),
        ("elements=1000000000000", "the limit of the"),
        ("elements=18446744073709551615", "the limit of the"),
        ("elements=-1", "--set elements=-1"),
        ("iterations=0", "at least 1"),
        ("streams=0", "from 1 to the limit of 64"),
        ("width=65", "from 1 to the limit of 64"),
        ("modes=loads3", "choose among loads4, "),
    ] {
        Folder::default()
            .lockstep(&format!("bench memory --set {setting}"))
            .exits(2)
            .complains(cause);
    }
}
