//! Conditions: from JSON, for single channels, and stored in a vector set.

use lockstep_core::ecal::Crystal;
use serde_json::{Value, json};

use super::upstream::read_port;
use super::{HEADER, PULSE, folder_with_digis, vectors};
use crate::support::Folder;

fn defaults() -> Value {
    serde_json::from_slice(&std::fs::read(vectors("conditions.json")).unwrap()).unwrap()
}

/// The default conditions, with these overrides.
fn with_channels(channels: impl Iterator<Item = Value>) -> String {
    let mut conditions = defaults();
    conditions["channels"] = channels.collect();
    conditions.to_string()
}

fn ids() -> impl Iterator<Item = u32> {
    (0..).map_while(Crystal::from_index).map(|crystal| crystal.emit().0)
}

#[test]
fn the_built_in_conditions_are_those_of_the_file() {
    let folder = folder_with_digis();
    folder.write("saved.json", format!("\u{feff}{:#}", defaults()).replace('\n', "\r\n"));
    folder.lockstep("model ecal digis.tsv --out built-in").exits(0);
    folder.lockstep("model ecal digis.tsv --out file --conditions saved.json").exits(0);
    for constant in ["parameters", "calibrations", "calibration_index"] {
        assert!(
            read_port(&folder, "built-in", constant) == read_port(&folder, "file", constant),
            "{constant}"
        );
    }
}

#[test]
fn varied_constants_show_a_fault_that_the_defaults_hide() {
    let folder = Folder::default();
    let sound = lockstep_model::ecal::OPENCL;
    folder.write("faulty.cl", sound.replace("mean[range]) * factor", "mean[0]) * factor"));
    let fuzz = |flags| folder.lockstep(&format!("fuzz ecal --events 32 --out failure {flags}"));
    fuzz("--source faulty.cl").exits(0).says("did not try other constants");
    assert!(!fuzz("--set constants=varied").exits(0).stdout.contains("other constants"));
    folder.lockstep("run ecal --events 1").exits(0).says("--set constants=varied");
    fuzz("--set constants=varied --source faulty.cl").exits(1);
    folder.lockstep("run ecal failure --source faulty.cl").exits(1);
    fuzz("--set constants=varied --conditions own.json").exits(2).complains("not both");
}

#[test]
fn an_override_changes_its_own_crystal_as_the_same_key_changes_all() {
    let folder = Folder::default();
    folder.write("two.csv", format!("{HEADER}\n{PULSE}\n{}\n", PULSE.replace("897,", "898,")));
    let mut all = defaults();
    all["EB"]["rms_x12"] = json!(3.5);
    folder.write("all.json", all.to_string());
    let overrides = [838_942_897, 838_861_313].map(|id| json!({"id": id, "rms_x12": 3.5}));
    folder.write("own.json", with_channels(overrides.into_iter()));
    folder.lockstep("model ecal two.csv --out none").exits(0);
    folder.lockstep("model ecal two.csv --out all --conditions all.json").exits(0);
    folder.lockstep("model ecal two.csv --out own --conditions own.json").exits(0);

    let [none, all, own] = ["none", "all", "own"].map(|set| read_port(&folder, set, "chi2"));
    assert_ne!(none[0], all[0]);
    assert_eq!(own, [all[0], none[1]]);
    assert_eq!(
        read_port(&folder, "own", "calibrations").len(),
        3 * 195,
        "equal records are stored once"
    );
}

#[test]
fn model_and_kernels_find_each_crystals_own_calibration() {
    let folder = Folder::default();
    let pedestal = |index: usize| (300 + index % 997) as f32;
    let overrides =
        ids().enumerate().map(|(index, id)| json!({"id": id, "mean_x12": pedestal(index)}));
    folder.write("each.json", with_channels(overrides));
    let rows: String = ids().map(|id| format!("{id}{}\n", ",4296".repeat(10))).collect();
    folder.write("all.csv", format!("{HEADER}\n{rows}"));
    folder.lockstep("run ecal all.csv --conditions each.json --stage amplitude --out out").exits(0);
    let due: Vec<_> = (0..75_848).map(|index| pedestal(index).to_bits()).collect();
    assert!(read_port(&folder, "out", "pedestal") == due);
}

#[test]
fn the_fit_ends_and_agrees_with_perturbed_templates() {
    let folder = Folder::default();
    let template: Vec<f64> =
        serde_json::from_value(defaults()["EB"]["pulse_template"].take()).unwrap();
    let perturbed = |(n, id): (usize, u32)| {
        let size = [0.001, 0.03, 0.5, 5.0][n % 4];
        let wobble = |(i, value): (usize, &f64)| value * (1.0 + size * ((12 * n + i) as f64).sin());
        json!({"id": id, "pulse_template": template.iter().enumerate().map(wobble).collect::<Vec<_>>()})
    };
    // The generator's pulses follow the unperturbed templates.
    folder.lockstep("model ecal --events 1 --set channels=2000 --out pulses").exits(0);
    let ids = read_port(&folder, "pulses", "ids");
    folder.write("perturbed.json", with_channels(ids.into_iter().enumerate().map(perturbed)));
    folder.lockstep("run ecal pulses --conditions perturbed.json --timeout 60").exits(0);
}

#[test]
fn a_set_replays_with_its_own_conditions_and_settings() {
    let folder = folder_with_digis();
    let alt = vectors("alt/conditions.json");
    folder
        .lockstep(&format!("model ecal digis.tsv --conditions '{alt}' --set rules=cpu --out set"))
        .exits(0);
    folder.lockstep("run ecal set --expect set").exits(0);
    folder.lockstep("run ecal set --expect set --set rules=portable").exits(1);

    std::fs::remove_file(folder.path("set/manifest.json")).unwrap();
    folder.write("set/calibration_index.hex", "00000002\n".repeat(75_848));
    folder
        .lockstep("run ecal set")
        .exits(2)
        .complains("holds 2, but there are only 2 calibrations");
    folder.write("set/parameters.hex", "00000000\n");
    folder.lockstep("run ecal set").exits(2).complains("parameters.hex has 1 words");
}

#[test]
fn bad_conditions_are_refused_with_their_key() {
    let folder = folder_with_digis();
    let refuses = |text: String, cause: &str| {
        folder.write("bad.json", text);
        let run = folder.lockstep("model ecal digis.tsv --conditions bad.json --out set");
        run.exits(2).complains("bad.json").complains(cause);
    };
    let text = defaults().to_string();
    for (from, to, cause) in [
        (r#""alpha":1.89,"#, "", "EE: missing field `alpha`"),
        ("rms_x6", "rms_6", "EB.rms_6: unknown field"),
        ("[0.116442,", "[", "EE.pulse_template: the list has 11 entries, but needs 12"),
        ("[3.001e-6,", "[0,0,", "EB.pulse_covariance[0]: the list has 13 entries, but needs 12"),
        ("[-1.77,", "[", "EB: time_bias_shift_ns has 70 entries, but time_bias_amplitude has 71"),
        ("[7.9,", "[9.7,", "EB: time_bias_amplitude does not ascend"),
        ("1.652", "NaN", "EB.beta: expected value"),
        ("1.652", "null", "EB.beta: invalid type: null"),
        ("1.652", "1e999", "EB.beta: number out of range"),
        ("1.652", "1e39", "EB.beta: 1e39 is not finite"),
        ("1.652", "0", "alpha and beta must be positive"),
        ("1.652", r#"1.652,"beta":2"#, "EB: duplicate field `beta`"),
        ("1023", "1024", "EB: sample_mask is 1024"),
        (r#""EE""#, r#""ES""#, "unknown field `ES`"),
    ] {
        assert!(text.contains(from), "{from}");
        refuses(text.replacen(from, to, 1), cause);
    }
    let id = 838_861_313;
    for (channels, cause) in [
        (vec![json!({"mean_x1": 1})], "channels[0]: missing field `id`"),
        (vec![json!({"id": 7})], "channels[0]: id 7 names no crystal"),
        (
            vec![json!({"id": id}); 2],
            "channels[1]: id 838861313 (EB ieta=-1 iphi=1) is listed twice",
        ),
        (vec![json!({"id": id, "alpha": 1})], "channels[0].alpha: unknown field"),
        (vec![json!({"id": id, "rms_x1": null})], "channels[0].rms_x1: invalid type: null"),
    ] {
        refuses(with_channels(channels.into_iter()), cause);
    }
    folder.lockstep("run ecal --conditions absent.json").exits(2).complains("absent.json");
}
