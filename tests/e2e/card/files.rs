//! The xclbin reader, on sound files and on damaged ones.

use std::fs;
use std::path::Path;

use lockstep_host::card::{self, Request, Xclbin};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::packer::Design;
use crate::support::{Folder, repository};

/// Where the sample's sections start.
const XML: usize = 616;
const MEMORIES: usize = 3616;
const UNITS: usize = 3744;
const CONNECTIONS: usize = 4072;

pub fn sample() -> Vec<u8> {
    fs::read(repository("vectors/card/noop.xclbin")).unwrap()
}

fn patched(at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = sample();
    file[at..][..bytes.len()].copy_from_slice(bytes);
    file
}

#[test]
fn the_sample_reads_as_xrt_reads_it_also_with_bytes_after_it() {
    let folder = Folder::default();
    folder.write("a", [sample(), b"a signature".to_vec()].concat());
    let listed = folder.lockstep("devices --json --xclbin a").exits(0).json();
    let expected = fs::read_to_string(repository("vectors/card/noop.json")).unwrap();
    let expected: serde_json::Value = serde_json::from_str(&expected).unwrap();
    for key in ["uuid", "xsa_name", "fpga_device_name", "kernels"] {
        assert_eq!(listed["xclbins"][0][key], expected[key], "{key}");
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_section_and_cause() {
    let cases = [
        (Vec::new(), "header: the file is empty"),
        (b"some text\n".to_vec(), "header: not an xclbin"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "header: this is a Git LFS"),
        (sample()[..300].to_vec(), "header: the file is cut after 300 of its 456 bytes"),
        (sample()[..500].to_vec(), "section table: it lists 4 sections, but the file is cut"),
        (sample()[..3000].to_vec(), "section EMBEDDED_METADATA: it takes 2994 bytes from byte 616"),
        (patched(304, &[0; 8]), "header: it gives the file 0 bytes"),
        (patched(304, &[0xff; 8]), "header: the file is cut after 4172 of its"),
        (patched(448, &[0xff; 4]), "section table: it lists 4294967295 sections"),
        (patched(456 + 24, &[0xff; 8]), "section EMBEDDED_METADATA: it takes 2994 bytes from"),
        (patched(456 + 24, &[0; 8]), "section EMBEDDED_METADATA: it takes 2994 bytes from byte 0"),
        (patched(XML + 40, b"<"), "section EMBEDDED_METADATA: bad XML"),
        (patched(MEMORIES, &[4]), "section MEM_TOPOLOGY: it counts 4 rows, but has room for 3"),
        (patched(UNITS, &[0xff; 4]), "section IP_LAYOUT: it counts -1 rows"),
        (patched(CONNECTIONS + 4, &[3]), "section CONNECTIVITY: row 0 names argument 3, of only 3"),
        (patched(CONNECTIONS + 8, &[4]), "section CONNECTIVITY: row 0 names IP_LAYOUT row 4"),
        (patched(CONNECTIONS + 24, &[3]), "section CONNECTIVITY: row 1 names memory 3, of only 3"),
    ];
    let folder = Folder::default();
    let mut arguments = "devices --xclbin absent".to_owned();
    for (index, (bytes, _)) in cases.iter().enumerate() {
        folder.write(&format!("file{index}"), bytes);
        arguments += &format!(" file{index}");
    }
    let mut outcome = folder.lockstep(&arguments).exits(2).complains("absent: No such file");
    for (index, (_, cause)) in cases.iter().enumerate() {
        outcome = outcome.complains(&format!("file{index}: {cause}"));
    }
}

#[test]
fn every_cut_is_refused() {
    let file = sample();
    for len in 0..file.len() {
        assert!(Xclbin::parse(Path::new("cut"), file[..len].to_vec()).is_err(), "{len} bytes");
    }
}

#[test]
fn names_cannot_command_the_terminal() {
    let folder = Folder::default();
    folder.write("a", patched(352, b"\x1b[2J"));
    let outcome = folder.lockstep("devices --xclbin a").exits(0).says("\u{fffd}[2J");
    assert!(!outcome.stdout.contains('\x1b'));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_mutation_panics_the_reader_or_the_checks(
        // The header and the tables are small beside the XML, and get most of the damage.
        edits in prop::collection::vec(
            (
                prop_oneof![300..XML, XML..MEMORIES, MEMORIES..4172, CONNECTIONS..4172],
                prop_oneof![0..4_u8, any::<u8>()],
            ),
            1..4,
        ),
    ) {
        let mut file = sample();
        for (at, byte) in edits {
            file[at] = byte;
        }
        let folder = Folder::default();
        folder.write("a", &file);
        let mut request = Request::default();
        request.xclbins = vec![folder.path("a")];
        request.devices = vec!["no such card".to_owned()];
        let stages = super::checks::stages(&[
            "void pass(int *src, int *dst, uint32_t words);",
            "void feed(int *src, s &link, uint64_t words); void drain(s &link, int *dst);",
        ]);
        let refusal = card::check(&stages, &request).unwrap_err().to_string();
        if let Err(cause) = Xclbin::parse(Path::new("a"), file) {
            prop_assert!(refusal.contains(&cause.to_string()), "{refusal}");
        }
    }
}

#[test]
fn a_packed_file_reads_back() {
    let design = Design::of_listing("void k(int *a, uint64_t n, s &link);", 2);
    let file = Xclbin::parse(Path::new("a"), design.pack()).unwrap();
    let kernel = file.kernel("k").unwrap();
    assert_eq!([0, 1, 2].map(|index| kernel.memories(index)), [vec![0, 1], vec![], vec![4, 5]]);
    assert_eq!(file.uuid, "01010101-0101-0101-0101-010101010101");
}

#[test]
fn grouped_tables_are_read_as_a_pair_and_stale_plain_rows_are_ignored() {
    let design = Design::of_listing("void k(int *a);", 1);
    // The plain tables have more memories than the grouped ones, and a compute unit that is gone.
    let mut stale = design.clone();
    stale.kernel("k").units = vec![vec![(0, 9)], vec![(0, 1)]];
    let [xml, (_, memories), units, (_, connections)] = design.sections();
    let [_, plain_memories, _, plain_connections] = stale.sections();
    let sections =
        [xml, plain_memories, units, plain_connections, (26, memories), (27, connections)];
    let folder = Folder::default();
    folder.write("a", design.pack_sections(&sections));
    folder.lockstep("devices --xclbin a").exits(0).says("k_1: bank0\n");
}
