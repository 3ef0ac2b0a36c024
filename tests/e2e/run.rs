//! `run`, `model`, `bench` and `list`, as far as they are the same for every pipeline.

use serde_json::json;

use crate::support::{Folder, Outcome};

const SMALL: &str = "pixel --set words=64";

/// Writes the pixel kernels with every work-item's id replaced by `id`.
fn spoil(folder: &Folder, preamble: &str, id: &str) {
    let source = folder.lockstep("list pixel --source").exits(0).stdout;
    assert!(source.contains("get_global_id(0)"));
    folder.write("spoilt.cl", preamble.to_owned() + &source.replace("get_global_id(0)", id));
}

#[test]
fn a_match_says_what_was_compared_and_that_the_kernels_are_ours() {
    let report = Folder::default()
        .lockstep(&format!("run {SMALL} --events 7 --batch 3 --json"))
        .exits(0)
        .json();
    let seen = ["verdict", "events", "events_matching", "findings_total", "own_kernels", "seed"]
        .map(|key| &report[key]);
    assert_eq!(json!(seen), json!(["match", 7, 7, 0, true, 0]));
    assert!(report["words_compared"].as_u64().unwrap() > 7 * 6);
    let steps: Vec<_> = report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["step"].as_str().unwrap())
        .collect();
    for step in ["programming", "upload", "fill", "kernel ", "download"] {
        assert!(steps.iter().any(|name| name.starts_with(step)), "no {step} in {steps:?}");
    }
}

#[test]
fn every_injected_fault_is_caught_in_every_pipeline() {
    let folder = Folder::default();
    for pipeline in [SMALL, "f150", "ecal --set channels=8"] {
        for fault in ["flip", "drop", "duplicate", "truncate", "stale"] {
            let report = folder
                .lockstep(&format!("run {pipeline} --events 4 --inject {fault} --json"))
                .exits(1)
                .json();
            assert_eq!(report["events_matching"], 0, "{pipeline}, {fault}");
            assert_eq!(report["findings"][0]["event"], 0, "{pipeline}, {fault}");
        }
    }
}

#[test]
fn a_fault_injected_past_the_last_event_is_warned_of() {
    let run = |event| {
        Folder::default().lockstep(&format!("run {SMALL} --events 4 --inject flip@{event}"))
    };
    run(4).exits(0).complains("--inject flip@4 gave no finding");
    assert_eq!(run(3).exits(1).stderr, "");
}

#[test]
fn a_failure_is_saved_and_its_command_shows_it_again() {
    let folder = Folder::default();
    let command = format!("run {SMALL} --events 9 --batch 4 --inject flip@6 --out out --json");
    let report = folder.lockstep(&command).exits(1).json();
    assert_eq!(
        json!([
            report["events_matching"],
            report["findings_total"],
            report["findings"][0]["event"]
        ]),
        json!([8, 1, 6])
    );
    assert_eq!(
        report["reproduce"],
        "lockstep run pixel out/failure-6 --set words=64 --inject flip@0"
    );
    let again = folder.lockstep("run pixel out/failure-6 --inject flip@0 --json").exits(1).json();
    assert_eq!(again["findings"][0]["fields"], report["findings"][0]["fields"]);
    folder.lockstep("run pixel out/failure-6").exits(0);

    folder.lockstep(&format!("model {SMALL} --events 9 --out golden")).exits(0);
    assert_eq!(folder.lockstep("diff golden out --json").exits(1).json()["findings_total"], 1);
    folder.lockstep(&command).exits(1);
    folder.lockstep("run pixel out --out out").exits(2).complains("which this run reads");
}

#[test]
fn the_result_does_not_depend_on_jobs_or_batches() {
    let folder = Folder::default();
    let run = |flags: &str| {
        let report = folder
            .lockstep(&format!("run {SMALL} --events 23 --seed 5 --inject flip --json {flags}"))
            .exits(1)
            .json();
        ["events", "words_compared", "findings", "cases", "counts"].map(|key| report[key].clone())
    };
    let alone = run("--jobs 1");
    assert_eq!(run("--jobs 3 --batch 2"), alone);
    assert_eq!(run("--jobs 40 --batch 1"), alone);
}

#[test]
fn a_kernel_that_writes_nothing_is_told_so() {
    let folder = Folder::default();
    spoil(&folder, "", "0x7fffffff");
    folder
        .lockstep(&format!("run {SMALL} --events 4 --source spoilt.cl"))
        .exits(1)
        .says("wrote nothing");
}

#[test]
fn words_left_from_an_earlier_batch_do_not_pass() {
    let folder = Folder::default();
    folder.lockstep(&format!("model {SMALL} --events 1 --out one")).exits(0);
    // Of three equal events, the second launch has one, and is the only one to do nothing.
    spoil(&folder, "", "(get_global_size(1) == 1 ? 0x7fffffff : get_global_id(0))");
    let report = folder
        .lockstep("run pixel one one one --batch 2 --jobs 1 --source spoilt.cl --json")
        .exits(1)
        .json();
    assert_eq!(json!([report["events_matching"], report["findings"][0]["event"]]), json!([2, 2]));
}

#[test]
fn a_kernel_that_never_ends_is_a_timeout() {
    let folder = Folder::default();
    spoil(
        &folder,
        "size_t spin(void) { volatile int on = 1; while (on) {} return 0; }\n",
        "spin()",
    );
    let command = format!(
        "run {SMALL} --events 8 --batch 2 --source spoilt.cl --timeout 0.5 --out out --json"
    );
    let report = folder.lockstep(&command).exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(finding["kind"], "timeout");
    assert!(finding["message"].as_str().unwrap().contains("did not end within 500ms"), "{finding}");
    folder.lockstep(&format!("run pixel out/failure-{}", finding["event"])).exits(0);
}

#[test]
fn expected_outputs_replace_the_model_and_the_rest_is_not_compared() {
    let folder = Folder::default();
    folder.lockstep(&format!("model {SMALL} --events 1 --seed 3 --out golden")).exits(0);
    folder.lockstep("run pixel --expect golden").exits(0);
    let report = folder.lockstep("run pixel golden --expect y=golden/y.hex --json").exits(0).json();
    assert_eq!(report["not_compared"], json!(["x", "adc", "module", "digi", "raw_id", "errors"]));
    folder
        .lockstep("run pixel words=golden/words.hex feds=golden/feds.hex --expect x=golden/y.hex")
        .exits(1);

    folder
        .lockstep("run pixel golden --expect y=golden/y.hex --ports x")
        .exits(2)
        .complains("no words for it");
    folder
        .lockstep("run pixel golden golden --expect golden")
        .exits(2)
        .complains("ends after 1 events");
    folder
        .lockstep("run pixel golden --expect golden --expect golden")
        .exits(2)
        .complains("more events");
    folder.lockstep("run pixel words=golden/words.hex").exits(2).complains("feds");
}

#[test]
fn a_file_that_the_run_does_not_need_is_named_and_an_output_is_refused() {
    let folder = Folder::default();
    folder.lockstep("model f150 --events 1 --out set").exits(0);
    let run = "run f150 pixel_rdo=set/pixel_rdo.hex strip_rdo=set/strip_rdo.hex --stage slicing";
    folder.lockstep(run).exits(0).complains("strip_rdo=set/strip_rdo.hex is not read");
    folder.lockstep(&format!("{run} slices=set/slices.hex")).exits(2).complains("--expect");
}

#[test]
fn a_set_replays_with_its_own_settings_and_is_refused_when_altered() {
    let folder = Folder::default();
    folder
        .lockstep(&format!(
            "model {SMALL} --events 9 --set dialect=cmssw-cpu --set quality=false --out set"
        ))
        .exits(0);
    folder.lockstep("run pixel set --expect set").exits(0);
    folder
        .lockstep("run pixel set --expect set --set dialect=standalone")
        .exits(1)
        .complains("made with another");
    folder.lockstep("run ecal set").exits(2).complains("pipeline \"pixel\"");
    folder.write("set/x.hex", folder.read("set/x.hex") + "0000\n");
    folder.lockstep("run pixel set").exits(2).complains("x.hex");

    folder.write("mine/notes.txt", "keep");
    folder.lockstep("model pixel --out mine").exits(2).complains("notes.txt");
    assert_eq!(folder.read("mine/notes.txt"), "keep");
}

#[test]
fn bad_flags_exit_2_with_the_choices() {
    let folder = Folder::default();
    for (arguments, complaint) in [
        ("run pixle", "pixel, f150, ecal"),
        ("run pixel --set colour=red", "dialect"),
        ("run pixel --set dialect=latin", "standalone"),
        ("run pixel --ports z", "raw_id"),
        ("run f150 --stage tracking", "inside-out"),
        ("run pixel --device 99", "no such device"),
        ("run pixel --inject melt", "truncate"),
        ("run pixel --shard 2/2", "I from 0"),
        ("run pixel --timeout 0", "positive"),
        ("run pixel --events 0", "--events"),
        ("run pixel absent.bin", "absent.bin"),
    ] {
        folder.lockstep(arguments).exits(2).complains(complaint);
    }
}

#[test]
fn with_no_device_a_run_says_what_to_install_and_the_model_still_works() {
    let folder = Folder::default();
    folder.write("vendors/none", "");
    let without = |arguments| {
        Outcome::of(folder.command(arguments).env("OCL_ICD_VENDORS", folder.path("vendors")))
    };
    let refused = without("run pixel --json").exits(2).complains("pocl-opencl-icd");
    assert_eq!(refused.json()["verdict"], "error");
    without("model pixel --events 1 --out set").exits(0);
}

#[test]
fn bench_gives_rates_and_refuses_to_time_wrong_words() {
    let folder = Folder::default();
    for target in ["--model", ""] {
        let report =
            folder.lockstep(&format!("bench {SMALL} --time 0.01 --json {target}")).exits(0).json();
        let product = report["ns_per_event"].as_f64().unwrap()
            * report["events_per_second"].as_f64().unwrap();
        assert!((product - 1e9).abs() < 1.0, "{report}");
    }
    let report = folder.lockstep(&format!("bench {SMALL} --inject flip --json")).exits(1).json();
    assert!(report.get("ns_per_event").is_none());
}

#[test]
fn every_command_has_an_example_a_manual_page_and_completions() {
    let folder = Folder::default();
    let help = folder.lockstep("--help").exits(0).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect();
    assert!(commands.len() > 12, "{commands:?}");
    folder.lockstep("man --out man").exits(0);
    let completions = folder.lockstep("completions bash").exits(0).stdout;
    for command in commands {
        folder
            .lockstep(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("  lockstep {command}"));
        assert!(folder.read(&format!("man/lockstep-{command}.1")).contains(".SH"));
        assert!(completions.contains(command));
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let folder = Folder::default();
    for (arguments, status) in [
        ("list f150", 0),
        ("completions zsh", 0),
        ("man", 0),
        ("export --lang c", 0),
        ("run pixel --events 1 --inject drop", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Outcome::of(folder.command(arguments).stdout(writer)).exits(status).stderr, "");
    }
}
