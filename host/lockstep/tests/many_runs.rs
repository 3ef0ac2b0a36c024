//! A long-lived program leaks nothing. This test has a process to itself, so that its memory is its own.

use std::fs;

use lockstep::{Check, Target, Verdict};

const PIPELINE: &str = "format = 1
[layouts.hit]
width = 12
fields = { charge = '7:0', row = '11:8' }
[ports]
a = { layout = 'hit', words = 2 }
b = { layout = 'hit' }
[constants]
gain = 3
[stages.copy]
inputs = ['a']
outputs = ['b']
";

/// The resident memory in pages, the open files and the threads.
fn resources() -> [usize; 3] {
    let pages = fs::read_to_string("/proc/self/statm").unwrap();
    let [files, threads] =
        ["fd", "task"].map(|kind| fs::read_dir(format!("/proc/self/{kind}")).unwrap().count());
    [pages.split(' ').nth(1).unwrap().parse().unwrap(), files, threads]
}

#[test]
fn ten_thousand_opens_and_runs_leak_nothing_and_a_failed_one_spoils_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    fs::write(path("p.toml"), PIPELINE).unwrap();
    fs::write(path("a.hex"), "123\n456\n").unwrap();
    let run = |index: usize| {
        let target = Target::function("mine", move |inputs, outputs| match index % 3 {
            1 => outputs.extend("b", &[0_u16]),
            _ => outputs.extend("b", inputs.words::<u16>("a")),
        });
        let pipeline = lockstep::open(&path("p.toml")).unwrap();
        let mut check = Check::new(&pipeline).target(target).input(format!("a={}", path("a.hex")));
        let expected = if index % 3 == 2 { "absent.hex" } else { "a.hex" };
        check.options.expect = vec![format!("b={}", path(expected)).into()];
        assert_eq!(
            check.outcome().verdict(),
            [Verdict::Match, Verdict::Mismatch, Verdict::Error][index % 3]
        );
    };
    (0..300).for_each(run);
    let before = resources();
    (300..10_000).for_each(run);
    let after = resources();
    // A leak of 32 bytes a run would take 75 pages.
    assert!(after[0] < before[0] + 64, "{before:?} {after:?}");
    assert_eq!(after[1..], before[1..]);
}
