//! What levels A and B allow, and where they stop.

use super::upstream::{Ports, read_port, write_set};
use super::{HEADER, PULSE, folder_with_digis};
use crate::support::Folder;

const OUTPUTS: [&str; 7] =
    ["amplitude", "pedestal", "chi2", "oot", "jitter", "jitter_error", "flags"];

/// A table, and the model's outputs for it.
struct Bench(Folder, Ports);

impl Bench {
    fn new(row: &str, rows: usize) -> Self {
        let folder = Folder::default();
        folder.write("in.csv", format!("{HEADER}\n{}", format!("{row}\n").repeat(rows)));
        folder.lockstep("model ecal in.csv --out model").exits(0);
        let ports = OUTPUTS.map(|port| (port.to_owned(), read_port(&folder, "model", port)));
        Self(folder, ports.into())
    }

    /// Whether the kernels pass once some expected words are changed.
    fn passes(&self, options: &str, words: &[(&str, usize)], change: impl Fn(u32) -> u32) -> bool {
        let mut ports = self.1.clone();
        for &(port, index) in words {
            let word = &mut ports.get_mut(port).unwrap()[index];
            *word = change(*word);
        }
        write_set(&self.0, "expected", &ports);
        let run = self.0.lockstep(&format!("run ecal in.csv --expect expected {options}"));
        assert!(matches!(run.status, Some(0 | 1)), "{run:#?}");
        run.status == Some(0)
    }
}

fn plus(difference: f32) -> impl Fn(u32) -> u32 {
    move |word| (f32::from_bits(word) + difference).to_bits()
}

#[test]
fn each_tolerance_holds_up_to_its_limit_and_no_further() {
    // The amplitude is 746, chi2 35.1 and jitter_error 0.0242.
    let bench = Bench::new(PULSE, 1);
    for (port, index, limit) in [
        ("amplitude", 0, 0.766),
        ("chi2", 0, 0.0451),
        ("oot", 2, 22.48),
        ("oot", 3, 2.288),
        ("jitter", 0, 0.000_124_2),
        ("jitter_error", 0, 0.000_034_2),
    ] {
        let passes = |level, share: f32| {
            bench.passes(&format!("--set level={level}"), &[(port, index)], plus(share * limit))
        };
        assert!(passes("B", 0.98) && !passes("B", -1.02), "{port}[{index}]");
        assert_eq!(passes("A", 0.5), port.starts_with("jitter"), "{port}");
    }
    for port in ["pedestal", "flags"] {
        assert!(!bench.passes("--set level=B", &[(port, 0)], |word| word ^ 4), "{port}");
    }
    assert!(!bench.passes("", &[("jitter", 0)], |word| word + 1));
}

#[test]
fn one_channel_in_two_hundred_may_miss_chi2_and_oot() {
    let bench = Bench::new(PULSE, 200);
    let passes = |words| bench.passes("--set level=B", words, plus(100.0));
    assert!(passes(&[("chi2", 7), ("oot", 70), ("oot", 79)]));
    assert!(!passes(&[("chi2", 7), ("oot", 80)]));
    assert!(!passes(&[("amplitude", 7)]));
}

#[test]
fn only_the_time_of_a_saturated_channel_is_exempt() {
    let bench = Bench::new(&PULSE.replace("5062", "4095"), 1);
    assert!(bench.passes("--set level=A", &[("jitter", 0), ("jitter_error", 0)], plus(3.0)));
    assert!(bench.passes("--set level=A", &[("flags", 0)], |word| word ^ 4));
    assert!(!bench.passes("--set level=A", &[("flags", 0)], |word| word ^ 6));
    assert!(!bench.passes("--set level=B", &[("amplitude", 0)], plus(100.0)));
}

#[test]
fn fused_multiply_add_fails_exactly_and_passes_at_level_b() {
    let folder = folder_with_digis();
    // Level B is for pulses. The last 32 rows are crafted words, and one has an unstable fit.
    let table = folder.read("digis.tsv");
    folder.write("digis.tsv", table.split_inclusive('\n').take(1 + 142 - 32).collect::<String>());
    let source = folder.lockstep("list ecal --source").exits(0).stdout;
    folder.write("fused.cl", source.replace("FP_CONTRACT OFF", "FP_CONTRACT ON"));
    folder.lockstep("run ecal digis.tsv --source fused.cl").exits(1).says("ulp");
    folder
        .lockstep("run ecal digis.tsv --source fused.cl --set level=B")
        .exits(0)
        .says("within tolerance")
        .says("in a fit that divides zero by zero");
}

#[test]
fn a_word_never_written_is_not_within_tolerance_of_zero() {
    let folder = folder_with_digis();
    let source = folder.lockstep("list ecal --source").exits(0).stdout;
    let write = "oot[SAMPLES * position + p] =";
    assert!(source.contains(write));
    folder.write("lazy.cl", source.replace(write, &format!("if (x[p] != 0.0f) {write}")));
    folder.lockstep("run ecal digis.tsv --source lazy.cl --set level=B").exits(1);
}
