//! Campaigns on a stand-in for Slurm, which runs each job as it is submitted.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, Outcome};

/// Skips the shard that the file `lost` names, and refuses an option that the file `refused` names.
const SBATCH: &str = r#"
    tasks=0 answer=7 lost=$(cat lost)
    for word; do grep -qxFe "$word" refused && exit 1; done
    while case $1 in --*) true;; *) false;; esac; do
        value=${1#*=}
        case $1 in
            --array=*) tasks=$(for range in $(echo ${value%\%*} | tr , ' '); do seq ${range%-*} ${range#*-}; done);;
            --chdir=*) cd "$value";;
            --clusters=*) answer="7;${value#*,}";;
        esac
        shift
    done
    for task in $tasks; do
        [ $task = "$lost" ] || SLURM_ARRAY_TASK_ID=$task sh "$@" > /dev/null 2>&1
    done
    echo "$answer""#;

/// Fails once if the file `down` exists.
const SQUEUE: &str = "rm down 2> /dev/null && exit 1; echo CLUSTER: far";

const RUN: &str = "run own/copy.toml --events 6 --batch 1 --exec 'sh \"my sim.sh\" {in} {out}'";

struct Cluster(Folder);

impl Cluster {
    fn new(max_array_size: u32) -> Self {
        let folder = Folder::default();
        let scontrol = format!("echo 'MaxArraySize   = {max_array_size}'");
        let commands =
            [("sbatch", SBATCH), ("squeue", SQUEUE), ("scancel", ""), ("scontrol", &scontrol)];
        for (name, script) in commands {
            let path = format!("slurm/{name}");
            folder.write(&path, format!("#!/bin/sh\necho {name} \"$@\" >> calls\n{script}\n"));
            std::fs::set_permissions(folder.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
        }
        folder.write(
            "own/copy.toml",
            "format = 1\nmodel = 'sh model.sh {in} {out}'\n\
             ports = { a = { width = 8, words = '4' }, b = 8 }\n\
             stages.copy = { inputs = ['a'], outputs = ['b'] }",
        );
        for script in ["own/model.sh", "my sim.sh"] {
            folder.write(script, "cp $1/a.hex $2/b.hex; cp $1/a.len $2/b.len");
        }
        ["lost", "refused"].into_iter().for_each(|name| folder.write(name, ""));
        Self(folder)
    }

    fn campaign(&self, options: &str) -> Outcome {
        self.0.write("calls", "");
        let mut command =
            self.0.command(&format!("campaign --dir night --wait {options} -- {RUN}"));
        let path = format!("{}:{}", self.0.path("slurm").display(), std::env::var("PATH").unwrap());
        Outcome::of(command.env("PATH", path))
    }

    fn calls(&self, program: &str) -> Vec<String> {
        let calls = self.0.read("calls");
        calls.lines().filter(|line| line.starts_with(program)).map(str::to_owned).collect()
    }
}

#[test]
fn a_finished_campaign_runs_anew_even_if_no_file_that_it_names_has_changed() {
    let cluster = Cluster::new(1001);
    cluster.0.write("my sim.sh", ". ./part.sh");
    cluster.0.write("part.sh", cluster.0.read("own/model.sh"));
    cluster.campaign("--shards 2").exits(0);
    cluster.0.write("part.sh", "sed s/./0/ $1/a.hex > $2/b.hex");
    cluster.campaign("--shards 2").exits(1).says("the campaign had finished");
    assert!(cluster.0.read("night/previous/report.json").contains("\"match\""));
}

#[test]
fn an_unfinished_campaign_resumes_only_if_its_files_are_unchanged() {
    let cluster = Cluster::new(1001);
    cluster.0.write("lost", "1");
    cluster.campaign("--shards 3").exits(2).complains("shard 1/3 is missing");
    for file in ["my sim.sh", "own/copy.toml", "own/model.sh"] {
        cluster.0.write(file, cluster.0.read(file) + "\n# edited");
        cluster.campaign("--shards 3").says(&format!("{file} has changed")).says("shards 0-2 of 3");
    }
    cluster.0.write("lost", "");
    cluster.campaign("--shards 3").exits(0).says("shards 1 of 3");
}

#[test]
fn more_shards_than_an_array_holds_go_in_several_that_keep_the_limit() {
    let cluster = Cluster::new(2);
    cluster
        .campaign("--shards 5 --at-once 1")
        .exits(0)
        .says("shards 2-3 of 5")
        .says("shards 4 of 5");
    let calls = cluster.calls("sbatch");
    assert!(calls[1].contains("--array=0-1%1 --output=shard-2+%a.log --dependency=afterany:7 "));
    assert!(calls[3].contains("--dependency=afterany:7:7:7 "));
}

#[test]
fn jobs_are_followed_to_their_cluster_and_partition_past_a_failed_squeue() {
    let cluster = Cluster::new(1001);
    cluster.0.write("slurm/sbatch", cluster.0.read("slurm/sbatch") + "touch $OLDPWD/down");
    cluster
        .campaign("--shards 2 --shard-sbatch=--clusters=near,far")
        .exits(0)
        .complains("asking again");
    assert!(cluster.calls("sbatch")[1].contains("--clusters=far"));
    let asks_there = |call: &String| call.contains(" --all ") && call.ends_with("--clusters=far");
    assert!(cluster.calls("squeue")[1..].iter().all(asks_there));
    cluster.campaign("--shards 2").exits(0);
    assert!(asks_there(&cluster.calls("squeue")[0]));
}

#[test]
fn a_refused_submission_can_be_tried_again_with_other_options() {
    let cluster = Cluster::new(1001);
    cluster.0.write("refused", "--array=0-5\n");
    cluster.campaign("--shards 6").exits(2).complains("sbatch failed");
    assert_eq!(cluster.calls("scancel"), [""; 0]);
    cluster.0.write("refused", "--output=merge.log\n");
    cluster.campaign("--shards 2").exits(2).says("Cancelled");
    assert_eq!(cluster.calls("scancel").len(), 1);
    cluster.0.write("refused", "");
    cluster.campaign("--shards 2").exits(0);
}

#[test]
fn no_earlier_verdict_or_saved_failure_stays_beside_a_new_submission() {
    let cluster = Cluster::new(1001);
    for _ in 0..3 {
        cluster.campaign("--shards 2").exits(0);
        assert!(!cluster.0.path("night/shard-1").exists());
        cluster.0.write("night/shard-1/manifest.json", "");
    }
    assert!(cluster.0.path("night/previous/shard-1/manifest.json").exists());
    cluster.0.write("slurm/squeue", "#!/bin/sh\necho 7");
    cluster.campaign("--shards 2").exits(2).complains("still has jobs in the queue");
    assert!(!cluster.0.path("night/report.xml").exists());
}
