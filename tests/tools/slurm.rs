//! A campaign on a one-node Slurm cluster: one shard is cancelled, and the campaign resumed.

use serde_json::Value;

use crate::support::{Folder, Outcome, repository};

const RUN: &str = "run pixel --set words=200 --events 12 --batch 2 --seed 3 --jobs 1 --inject flip";

/// The shards take two arrays. They are held, so that the cancellation cannot come too late.
const SESSION: &str = r#"
    campaign() { lockstep campaign --shards 3 --dir 'a campaign' "$@" -- $RUN; }
    set -- $(campaign --shard-sbatch=--hold | sed -n 's/^Submitted job \([0-9]*\):.*/\1/p')
    campaign 2> queued.txt
    scancel "$1_1"
    scontrol release "$1_0,$2_0"
    while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
    cp 'a campaign/report.json' cancelled.json
    campaign --wait
"#;

#[test]
fn a_resumed_campaign_gives_the_verdict_of_one_process() {
    let folder = Folder::default();
    let mut session = folder.program(repository("scripts/with-slurm"));
    session
        .args(["timeout", "300", "bash", "-c", SESSION])
        .env("RUN", RUN)
        .env("MAX_ARRAY_SIZE", "2");
    Outcome::of(&mut session).exits(1).says(": shards 1 of 3\n").says("MISMATCH");

    assert!(folder.read("queued.txt").contains("still has jobs in the queue"));
    let report = |name| serde_json::from_str::<Value>(&folder.read(name)).unwrap();
    let cancelled = report("cancelled.json");
    assert_eq!(cancelled["verdict"], "error");
    assert!(cancelled["error"].as_str().unwrap().contains("shard 1/3 is missing"));

    let (merged, single) = (
        report("a campaign/report.json"),
        folder.lockstep(&format!("{RUN} --json")).exits(1).json(),
    );
    for key in
        ["verdict", "events", "events_matching", "words_compared", "findings_total", "findings"]
    {
        assert_eq!(merged[key], single[key], "{key}");
    }
}
