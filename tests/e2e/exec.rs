//! `--exec`: a command as the target.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::support::{Folder, Outcome};

const RUN: &str = "run pixel --set words=32 --events 3 --exec 'sh sim.sh {in} {out}'";

/// A sound simulator that then does `afterwards` in its output folder.
pub fn simulator(afterwards: &str) -> Folder {
    let folder = Folder::default();
    let script =
        "set -e\nHERE=$PWD\nlockstep model pixel \"$1\" --out \"$2\" >/dev/null\ncd \"$2\"\n";
    folder.write("sim.sh", format!("{script}{afterwards}\n"));
    folder
}

fn first_finding(afterwards: &str) -> serde_json::Value {
    let report = simulator(afterwards).lockstep(&format!("{RUN} --json")).exits(1).json();
    let finding = &report["findings"][0];
    json!([report["findings_total"], finding["kind"], finding["event"], finding["port"]])
}

/// Waits for a file that a simulator's child writes its id to.
fn child_of(folder: &Folder) -> String {
    let written =
        || std::fs::read_to_string(folder.path("child")).ok().filter(|id| id.ends_with('\n'));
    eventually(|| written().is_some());
    written().unwrap().trim().to_owned()
}

fn eventually(condition: impl Fn() -> bool) {
    let comes_true =
        (0..3000).any(|_| condition() || (std::thread::sleep(Duration::from_millis(20)), false).1);
    assert!(comes_true);
}

fn assert_ends(process: &str) {
    eventually(|| {
        std::fs::read_to_string(format!("/proc/{process}/stat"))
            .map_or(true, |state| state.contains(") Z "))
    });
}

#[test]
fn a_sound_command_matches_for_every_pipeline_and_for_a_stage() {
    let folder = Folder::default();
    for pipeline in ["pixel", "f150", "ecal", "f150 --stage slicing", "ecal --stage timing"] {
        let command = format!(
            "run {pipeline} --events 2 --exec 'lockstep model {pipeline} {{in}} --out {{out}}' --json"
        );
        let report = folder.lockstep(&command).exits(0).json();
        assert_eq!(json!([report["events_matching"], report["own_kernels"]]), json!([2, false]));
    }
}

#[test]
fn lengths_may_be_left_out_and_extra_files_are_ignored() {
    simulator("rm *.len; echo junk > manifest.json; echo junk > waves.hex; mkdir logs")
        .lockstep(RUN)
        .exits(0);
}

#[test]
fn awkward_paths_reach_the_command_as_text() {
    let folder = simulator("");
    folder.write("a b'$(touch owned);\"/keep", "");
    Outcome::of(folder.command(RUN).env("TMPDIR", folder.path("a b'$(touch owned);\""))).exits(0);
    assert!(!folder.path("owned").exists());
}

#[test]
fn too_few_too_many_and_unknown_words_are_mismatches() {
    assert_eq!(first_finding("rm *.len; sed -i '$d' digi.hex"), json!([1, "missing", 2, "digi"]));
    assert_eq!(first_finding("rm *.len; echo 1234 >> y.hex"), json!([1, "extra", 2, "y"]));
    assert_eq!(first_finding("sed -i '1s/.$/x/' adc.hex"), json!([1, "unknown", 0, "adc"]));
    simulator("sed -i '$d' x.hex").lockstep(RUN).exits(1);
    simulator(": > x.hex").lockstep(RUN).exits(1);
}

#[test]
fn error_records_match_in_any_order_but_not_with_one_lost() {
    let run = "run pixel --events 1 --exec 'sh sim.sh {in} {out}'";
    simulator("tac errors.hex > turned; ! cmp -s turned errors.hex; mv turned errors.hex")
        .lockstep(run)
        .exits(0);
    simulator("rm errors.len; sed -i 1d errors.hex").lockstep(run).exits(1).says("errors");
}

#[test]
fn a_port_that_is_not_written_is_an_error_unless_left_out() {
    let folder = simulator("rm raw_id.hex");
    folder.lockstep(RUN).exits(2).complains("wrote no raw_id.hex");
    folder.lockstep(&format!("{RUN} --ports x,digis")).exits(0).says("raw_id");
}

#[test]
fn a_command_that_fails_exits_2_with_its_last_output() {
    let folder = simulator("seq 100000; echo no licence >&2; exit 3");
    let outcome =
        folder.lockstep(RUN).exits(2).complains("exit status: 3").complains("100000\n  no licence");
    assert!(outcome.stderr.len() < 2000);
    folder.lockstep("run pixel --exec './absent {in} {out}'").exits(2).complains("not found");
}

#[test]
fn its_output_is_shown_and_kept_on_a_mismatch() {
    let folder = simulator("echo FIFO overflow; sed -i '1s/.*/ffff/' adc.hex");
    folder.lockstep(&format!("{RUN} --out out")).exits(1).says("FIFO overflow");
    assert_eq!(folder.read("out/target.log"), "FIFO overflow\n");
    folder.lockstep(&format!("{RUN} --out out")).exits(1);
}

#[test]
fn the_deadline_ends_the_whole_process_group() {
    let folder = Folder::default();
    folder.write("sim.sh", "sleep 600 & echo $! > child; wait");
    let report = folder.lockstep(&format!("{RUN} --timeout 2 --json")).exits(1).json();
    assert_eq!(report["findings"][0]["kind"], "timeout");
    assert_ends(&child_of(&folder));
}

#[test]
fn a_child_that_leaves_the_group_the_session_or_its_parent_is_ended_too() {
    let stray = "sh -c 'echo $$ > child; exec sleep 600'";
    let scripts = [
        (format!("timeout 600 {stray}"), 1),
        (format!("env -i setsid {stray} & wait"), 1),
        (format!("(setsid {stray} &); sleep 600"), 1),
        (format!("(setsid {stray} &); until [ -s child ]; do sleep 0.1; done; exit 3"), 2),
    ];
    for (script, status) in scripts {
        let folder = Folder::default();
        folder.write("sim.sh", script);
        folder.lockstep(&format!("{RUN} --timeout 2")).exits(status);
        assert_ends(&child_of(&folder));
    }
}

#[test]
fn a_signal_ends_the_group_and_leaves_an_incomplete_report_with_the_findings_so_far() {
    for signal in ["INT", "TERM"] {
        let folder = simulator(
            "if [ -e $HERE/once ]; then sleep 600 & echo $! > $HERE/child; wait; fi; touch $HERE/once",
        );
        let mut command = folder
            .command(&format!("{RUN} --batch 1 --inject flip --report report.json --out out"));
        let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let child = child_of(&folder);
        Outcome::of(folder.program("sh").args(["-c", &format!("kill -{signal} {}", run.id())]))
            .exits(0);
        assert_eq!(run.wait().unwrap().code(), Some(2));
        assert_ends(&child);
        let report: serde_json::Value = serde_json::from_str(&folder.read("report.json")).unwrap();
        assert_eq!(
            json!([report["verdict"], report["events"], report["findings_total"]]),
            json!(["incomplete", 1, 1])
        );
        assert!(!folder.path("out/manifest.json").exists());
    }
}

#[test]
fn a_fifo_in_place_of_an_output_is_refused_and_not_waited_for() {
    for file in ["digi.hex", "digi.len"] {
        let folder = simulator(&format!("rm {file}; mkfifo {file}"));
        folder.lockstep(RUN).exits(2).complains(&format!("{file}: it is not a regular file"));
    }
}
