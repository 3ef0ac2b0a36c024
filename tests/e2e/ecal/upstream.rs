//! Holds the model and the kernels against a folder of CMSSW's results.

use std::collections::BTreeMap;
use std::fs;

use crate::support::Folder;

/// The words of each port.
pub type Ports = BTreeMap<String, Vec<u32>>;

/// The output ports in a table such as `expected.tsv`.
pub fn read_expected(path: &str) -> Ports {
    let text = fs::read_to_string(path).unwrap();
    let mut rows = text.lines().map(|line| line.split('\t'));
    let names: Vec<_> = rows.next().unwrap().collect();
    let mut ports = Ports::new();
    for (&name, cell) in rows.flat_map(|row| names.iter().zip(row).skip(1)) {
        let word = if name == "flags" {
            cell.parse().unwrap()
        } else {
            cell.parse::<f32>().unwrap().to_bits()
        };
        let port = if name.starts_with("oot") { "oot" } else { name };
        ports.entry(port.to_owned()).or_default().push(word);
    }
    ports
}

pub fn read_port(folder: &Folder, set: &str, port: &str) -> Vec<u32> {
    let text = folder.read(&format!("{set}/{port}.hex"));
    text.lines().map(|word| u32::from_str_radix(word, 16).unwrap()).collect()
}

/// Writes a vector set of one event.
pub fn write_set(folder: &Folder, set: &str, ports: &Ports) {
    for (port, words) in ports {
        let text: String = words.iter().map(|word| format!("{word:08x}\n")).collect();
        folder.write(&format!("{set}/{port}.hex"), text);
    }
}

/// The fit is CMSSW's in every bit, the times meet level A, and the kernels are the model in every bit.
pub fn follows_the_portable_kernels(data: &str, conditions: &str) {
    let folder = Folder::default();
    let input = format!("ecal '{data}/digis.tsv' --conditions '{conditions}'");
    let expected = read_expected(&format!("{data}/expected.tsv"));
    folder.lockstep(&format!("model {input} --out model")).exits(0);
    for port in ["amplitude", "amplitude_error", "pedestal", "chi2", "oot"] {
        assert!(read_port(&folder, "model", port) == expected[port], "{port}");
    }
    write_set(&folder, "cmssw", &expected);
    folder.lockstep(&format!("run {input} --expect cmssw --set level=A")).exits(0);
    folder.lockstep(&format!("run {input}")).exits(0);
}

/// The CPU rules meet level B, the portable ones do not, and the kernels are the model in every bit.
pub fn follows_the_cpu_code(data: &str, conditions: &str) {
    let folder = Folder::default();
    let input = format!("ecal '{data}/digis.tsv' --conditions '{conditions}'");
    let mut expected = read_expected(&format!("{data}/expected_cpu.tsv"));
    expected.remove("amplitude_error");
    write_set(&folder, "cmssw", &expected);
    folder.lockstep(&format!("run {input} --set rules=cpu --expect cmssw --set level=B")).exits(0);
    folder.lockstep(&format!("run {input} --expect cmssw --set level=B")).exits(1);
    folder.lockstep(&format!("run {input} --set rules=cpu")).exits(0);
}
