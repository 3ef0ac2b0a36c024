//! Pipelines that users describe in TOML.

use crate::support::{Folder, repository};

/// A folder with the format 1 pipeline as `own/weigh.toml`, after one change to its text.
fn edited(old: &str, new: &str) -> Folder {
    let folder = Folder::default();
    let read =
        |name| std::fs::read_to_string(repository(&format!("vectors/format-1/{name}"))).unwrap();
    assert!(read("pipeline.toml").contains(old));
    folder.write("own/weigh.toml", read("pipeline.toml").replacen(old, new, 1));
    folder.write("own/pipeline.cl", read("pipeline.cl"));
    folder
}

#[test]
fn a_pipeline_file_of_format_1_runs_against_expected_files() {
    let folder = edited("", "");
    folder.write("samples.txt", "0005\n0ffe\n");
    folder.write("weights.txt", "02\n03\n");
    folder.write("weighted.txt", "00000020\nfffffffa\n");
    folder.write("total.txt", "1a\n");
    let inputs = "run own/weigh.toml samples=samples.txt weights=weights.txt";
    let run = format!("{inputs} --expect weighted=weighted.txt --expect total=total.txt --json");
    assert_eq!(folder.lockstep(&run).exits(0).json()["words_compared"], 3);
    let changed = folder.lockstep(&format!("{run} --set offset=4")).exits(1).json();
    assert_eq!(changed["findings"][0]["port"], "weighted");

    folder.lockstep(inputs).exits(2).complains("--expect");
    folder.write("weights.txt", "02\n");
    folder.lockstep(&run).exits(2).complains("weights.txt").complains("it has 1 words");
}

/// Two ports of one length, a model that copies the first, and a target that fails on a rare word.
fn copying(words: &str) -> Folder {
    let folder = Folder::default();
    folder.write(
        "own/copy.toml",
        format!(
            r#"
format = 1
model = "sh copy.sh {{in}} {{out}}"
layouts.pair = {{ width = 24, fields = {{ a = "23:16", b = {{ bits = "15:8", signed = true }}, c = "7:0" }} }}
ports.pairs = {{ layout = "pair", words = "{words}", values.a = "3..200" }}
ports.tags = {{ width = 4, words = "2 * pairs" }}
ports.copies = "pair"
stages.copy = {{ inputs = ["pairs", "tags"], outputs = ["copies"] }}
"#
        ),
    );
    folder.write("own/copy.sh", "cp $1/pairs.hex $2/copies.hex; cp $1/pairs.len $2/copies.len");
    folder.write("target.sh", "sh own/copy.sh $1 $2; sed -i s/^c880/c800/ $2/copies.hex");
    folder
}

#[test]
fn a_pair_of_limits_is_found_and_shrunk_to_its_word() {
    let fuzz = "fuzz own/copy.toml --exec 'sh target.sh {in} {out}' --events 500 --out failure";
    let folder = copying("1..40");
    folder.lockstep(fuzz).exits(1);
    assert_eq!(
        [folder.read("failure/pairs.hex"), folder.read("failure/tags.hex")],
        ["c88000\n", "0\n0\n"]
    );

    let folder = copying("30");
    folder.lockstep(fuzz).exits(1);
    let words = folder.read("failure/pairs.hex");
    assert_eq!((words.matches("030000").count(), words.matches("c88000").count()), (29, 1));
}

#[test]
fn generated_events_keep_to_their_lengths_and_values() {
    let folder = copying("2..5");
    folder.lockstep("model own/copy.toml --events 200 --out set").exits(0);
    let numbers = |name| -> Vec<u32> {
        folder.read(name).lines().map(|line| u32::from_str_radix(line, 16).unwrap()).collect()
    };
    let limits = |values: Vec<u32>| (values.iter().min().copied(), values.iter().max().copied());
    assert_eq!(limits(numbers("set/pairs.len")), (Some(2), Some(5)));
    assert!(
        numbers("set/pairs.len").into_iter().map(|length| 2 * length).eq(numbers("set/tags.len"))
    );
    assert!(numbers("set/pairs.hex").iter().all(|word| (3..=200).contains(&(word >> 16))));
    assert_eq!(folder.read("set/copies.hex"), folder.read("set/pairs.hex"));
}

#[test]
fn a_wrong_pipeline_file_is_refused_at_its_line() {
    for (old, new, complaint) in [
        ("format = 1", "format = 2", "1: this is format 2"),
        ("name = ", "title = ", "2: unknown field `title`"),
        ("name = \"weigh\"", "model = \"./model\"", "2: the model's command needs"),
        ("pipeline.cl", "absent.cl", "3: cannot read own/absent.cl"),
        ("\"sample\",", "\"simple\",", "12: port samples: no layout"),
        ("-100..100", "0..2048", "12: port samples: 2048 does not fit"),
        ("words = \"samples\"", "words = \"total\"", "13: port weights: total is not an input"),
        ("total = 32", "total = 32\n\"../up\" = 8", "16: the name \"../up\""),
        ("total = 32", "total = 32\nspare = 8", "16: no stage reads or writes"),
        ("offset = 3", "Total = 3", "18: two files of a vector set"),
        ("[1, -1]", "[1, -129]", "19: signs: -129 does not fit"),
        (
            "{ input = \"weighted\" }",
            "{ input = \"wieghted\" }",
            "23: \"wieghted\" is not among the ports",
        ),
        ("\"total\", room = 1", "\"total\"", "23: an output needs its room"),
        (
            "\"weights\"]",
            "\"weights\", \"total\"]",
            "21: the stages form a cycle: add -> weigh -> add",
        ),
        ("output = \"total\"", "output = \"weighted\"", "25: both add and weigh write weighted"),
        ("constant = \"signs\"", "constant = \"sign\"", "38: \"sign\" is not among"),
        (
            "constant = \"signs\"",
            "constant = \"signs\", u32 = 1",
            "38: an argument has exactly one",
        ),
        ("room = \"samples\"", "room = \"samples * 2\"", "39: \"samples * 2\" is not a size"),
    ] {
        let refused = edited(old, new).lockstep("run own/weigh.toml").exits(2);
        refused.complains(&format!("own/weigh.toml:{complaint}"));
    }
}

#[test]
fn a_printed_pipeline_runs_and_prints_as_itself() {
    let folder = Folder::default();
    for name in ["pixel", "f150", "ecal"] {
        let printed = folder.lockstep(&format!("list {name} --toml")).exits(0).stdout;
        folder.write("printed.toml", &printed);
        folder.lockstep("run printed.toml --events 2").exits(0);
        // Renamed, so that the plans cannot be taken from the base.
        let renamed = printed.replace("kernel = \"", "kernel = \"my_");
        folder.write("renamed.toml", &renamed);
        assert_eq!(folder.lockstep("list renamed.toml --toml").exits(0).stdout, renamed);
    }
}

#[test]
fn sizes_left_as_printed_follow_the_settings() {
    let folder = Folder::default();
    let printed = folder.lockstep("list f150 --toml").exits(0).stdout;
    let edited = printed.replace("kernel = \"", "kernel = \"my_").replace("3264512", "3000000");
    folder.write("mine.toml", edited);
    let settings = "--set capacity.pixel_rdo=1000 --set capacity.pixel_hits=2000";
    let listed = folder.lockstep(&format!("list mine.toml --toml {settings}")).exits(0);
    listed.says("\"pixel_rdo\", capacity = 1000 }").says("\"pixel_hits\", room = 3000000,");
}
