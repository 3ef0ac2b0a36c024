//! Shards, their merge, and what `campaign` would submit. The tools' tests run it on Slurm.

mod submission;

use serde_json::{Value, json};

use crate::support::{Folder, Outcome};

const RUN: &str = "run pixel --set words=200 --events 10 --batch 2 --seed 5";

fn shards(folder: &Folder, command: &str, count: u32) {
    for index in 0..count {
        let outcome = folder
            .lockstep(&format!("{command} --shard {index}/{count} --report shard-{index}.json"));
        assert!(matches!(outcome.status, Some(0 | 1)), "{outcome:#?}");
    }
}

fn edit(folder: &Folder, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
    let mut report = serde_json::from_str(&folder.read(from)).unwrap();
    change(&mut report);
    folder.write(to, report.to_string());
}

fn stop_early(report: &mut Value) {
    (report["complete"], report["verdict"]) = (json!(false), json!("incomplete"));
}

#[test]
fn merged_shards_equal_one_process() {
    // With 7 shards, two have no batch.
    for (flags, status, count) in [("", 0, 7), ("--inject flip", 1, 3)] {
        let (folder, command) = (Folder::default(), format!("{RUN} {flags}"));
        let single = folder.lockstep(&format!("{command} --json")).exits(status).json();
        shards(&folder, &command, count);
        let merged = folder.lockstep("merge . --json").exits(status).json();
        for (key, value) in single.as_object().unwrap() {
            if !["command", "steps", "notes", "reproduce"].contains(&key.as_str()) {
                assert_eq!(&merged[key], value, "{key}");
            }
        }
    }
}

#[test]
fn a_missing_repeated_unfinished_or_foreign_shard_is_named() {
    let folder = Folder::default();
    shards(&folder, RUN, 3);
    let merge =
        |files: &str| folder.lockstep(&format!("merge {files} shard-0.json shard-2.json")).exits(2);
    merge("").complains("shard 1/3 is missing");
    merge("shard-1.json shard-1.json").complains("shard 1/3 (shard-1.json) is repeated");
    merge("absent.json").complains("absent.json").complains("shard 1/3 is missing");
    folder.write("cut.json", &folder.read("shard-1.json")[..300]);
    merge("cut.json").complains("cut.json: not a whole Lockstep report");

    edit(&folder, "shard-1.json", "odd.json", stop_early);
    merge("odd.json").complains("shard 1/3 (odd.json) is unfinished");
    folder.lockstep(&format!("{RUN} --shard 1/3 --device none --report odd.json")).exits(2);
    merge("odd.json").complains("odd.json").complains("is unfinished");

    let changes = [
        ("verdict", json!("mismatch"), "odd.json: its verdict, mismatch, is not"),
        ("seed", json!(6), "shard 1/3 (odd.json) is foreign, with another seed"),
        ("settings", json!({"errors": "false"}), "another setting"),
        ("input_hashes", json!({"dump.bin": "00"}), "another input"),
        ("lockstep_version", json!("0.0.1"), "another version"),
        ("xclbin_uuids", json!(["00"]), "another xclbin"),
        ("format_version", json!(2), "format version 2"),
        ("events", json!(1), "the campaign has 10"),
    ];
    for (key, value, complaint) in changes {
        edit(&folder, "shard-1.json", "odd.json", |report| report[key] = value);
        merge("odd.json").complains(complaint);
    }
    folder.lockstep(&format!("{RUN} --shard 1/4 --report odd.json")).exits(0);
    merge("odd.json").complains("another number of shards");
}

#[test]
fn a_campaign_submits_only_the_shards_that_are_due() {
    let folder = Folder::default();
    let campaign = |command: &str| {
        folder.lockstep(&format!(
            "campaign --shards 5 --dir 'night ly' --dry-run --at-once 2 -- {command}"
        ))
    };
    let command = format!("{RUN} --set 'errors=false'");
    campaign(&command).exits(0).says("--array=0-4%2").says("--dependency=afterany:");

    let mut shard = folder.program("sh");
    shard.args(["night ly/shard.sh", "lockstep"]).env("SLURM_ARRAY_TASK_ID", "2");
    Outcome::of(&mut shard).exits(0).says("shard 2/5");
    edit(&folder, "night ly/shard-2.json", "night ly/shard-3.json", stop_early);
    campaign(&command).exits(0).says("--array=0-1,3-4%2");
    campaign(RUN).exits(2).complains("holds another campaign");
}

#[test]
fn each_shard_gets_its_own_folders_and_the_merge_gets_the_junit_name() {
    let folder = Folder::default();
    let command = "fuzz a.toml --corpus 'my corpus' --junit-name=dct";
    folder.lockstep(&format!("campaign --shards 2 --dir c --dry-run -- {command}")).exits(0);
    let printed = |script| {
        let mut job = folder.program("sh");
        Outcome::of(job.args([script, "echo"]).env("SLURM_ARRAY_TASK_ID", "1")).exits(0)
    };
    printed("c/shard.sh").says(" --corpus=my corpus/shard-1 --out=").says("/c/shard-1\n");
    printed("c/merge.sh").says(" --junit-name=dct\n");
}

#[test]
fn a_campaign_that_could_not_run_is_refused_before_it_is_submitted() {
    let folder = Folder::default();
    let campaign =
        |rest: &str| folder.lockstep(&format!("campaign --shards 2 --dry-run {rest}")).exits(2);
    campaign("--dir c -- diff a b").complains("run or fuzz");
    campaign("--dir c -- run pixel --evnts 3").complains("--evnts");
    campaign("--dir c -- run pixel --shard=0/2").complains("leave out --shard");
    assert!(!folder.path("c").exists());
    folder.write("mine/notes.txt", "");
    campaign("--dir mine -- run pixel").complains("holds other files");
}
