use std::path::Path;

use super::*;

const U250: &str = "xilinx_u250_gen3x16_xdma_shell_4_1";
const U55C: &str = "xilinx_u55c_gen3x16_xdma_base_3";
const FOR_U250: &str = "xilinx_u250_gen3x16_xdma_4_1_202210_1";
const FOR_OLD_U250: &str = "xilinx_u250_gen3x16_xdma_3_1_202020_1";
const FOR_U55C: &str = "xilinx_u55c_gen3x16_xdma_3_202210_1";

const DEFAULT: Policy =
    Policy { backend: Backend::Hardware, chosen: false, assume_compatible: false };
const CHOSEN: Policy = Policy { chosen: true, ..DEFAULT };
const ASSUME: Policy = Policy { assume_compatible: true, ..DEFAULT };

/// A file with no sections and a zero UUID.
fn file(xsa_name: &str) -> Xclbin {
    let mut bytes = b"xclbin2".to_vec();
    bytes.resize(456, 0);
    bytes[304..306].copy_from_slice(&456_u16.to_le_bytes());
    let mut file = Xclbin::parse(Path::new("a.xclbin"), bytes).unwrap();
    file.xsa_name = xsa_name.to_owned();
    file
}

fn paired(cards: &[&str], files: &[Xclbin], policy: Policy) -> Pairing {
    let cards = cards.iter().enumerate().map(|(index, &name)| Card::new(name, index.to_string()));
    pair(&cards.collect::<Vec<_>>(), files, policy)
}

/// The card and file of each pair that would be programmed.
#[track_caller]
fn used(cards: &[&str], files: &[&str], policy: Policy) -> Vec<(usize, usize)> {
    let files: Vec<_> = files.iter().map(|name| file(name)).collect();
    let pairing = paired(cards, &files, policy);
    assert_eq!(pairing.problems, [""; 0]);
    pairing.pairs.iter().filter(|pair| !pair.spare).map(|pair| (pair.card, pair.file)).collect()
}

#[track_caller]
fn refused(cards: &[&str], files: &[Xclbin], policy: Policy, cause: &str) {
    let problems = paired(cards, files, policy).problems;
    assert!(matches!(&problems[..], [problem] if problem.contains(cause)), "{problems:?}");
}

#[test]
fn names_are_compared_by_board_and_shell_version() {
    for (device, xsa, fit) in [
        (U250, FOR_U250, Fit::Yes),
        (U55C, FOR_U55C, Fit::Yes),
        (FOR_U250, FOR_U250, Fit::Yes),
        ("xilinx:aws:dynamic:5.0", "xilinx:aws:dynamic:5.0", Fit::Yes),
        (U250, FOR_OLD_U250, Fit::Unknown),
        (U250, "xilinx_u250_gen3x16_xdma_4_10_202210_1", Fit::Unknown),
        (U250, "xilinx:u250:xdma:201830.2", Fit::Unknown),
        (U250, "", Fit::Unknown),
        ("", FOR_U250, Fit::Unknown),
        ("", "", Fit::Unknown),
        (U250, FOR_U55C, Fit::No),
        ("xilinx_u25_gen3x8_xdma_1", FOR_U250, Fit::No),
        ("edge", "other", Fit::No),
    ] {
        assert_eq!(Fit::of(device, xsa), fit, "{device} with {xsa}");
    }
}

#[test]
fn one_file_fits_every_card_of_its_type_and_programs_those_chosen() {
    for cards in [&[U250, U250][..], &[U250, U250, U55C]] {
        let pairs = paired(cards, &[file(FOR_U250)], DEFAULT).pairs;
        let expected = [(0, false), (1, true)].map(|(card, spare)| Pair { card, file: 0, spare });
        assert_eq!(pairs, expected);
    }
    assert_eq!(used(&[U250, U250], &[FOR_U250], CHOSEN), [(0, 0), (1, 0)]);
}

#[test]
fn several_files_take_a_card_each_whatever_their_uuids() {
    assert_eq!(used(&[U250; 3], &[FOR_U250; 2], DEFAULT), [(0, 0), (1, 1)]);
    let mut other = file(FOR_U250);
    other.uuid = "another".to_owned();
    let pairs = paired(&[U250; 2], &[file(FOR_U250), other], DEFAULT).pairs;
    assert_eq!(pairs, [0, 1].map(|index| Pair { card: index, file: index, spare: false }));
}

#[test]
fn on_several_types_files_find_their_own_and_leftovers_warn() {
    assert_eq!(used(&[U250, U250, U55C], &[FOR_U55C, FOR_U250], DEFAULT), [(0, 1), (2, 0)]);
    let pairing = paired(&[U250, U55C], &[file(FOR_U55C), file(FOR_U55C)], DEFAULT);
    assert_eq!((pairing.pairs.len(), pairing.problems.len()), (1, 0));
    assert!(pairing.warnings[0].ends_with("every card that it fits has another file"));
}

#[test]
fn an_unknown_fit_needs_the_override_and_yields_to_a_sure_one() {
    refused(&[U250], &[file(FOR_OLD_U250)], DEFAULT, "--assume-compatible");
    assert_eq!(used(&[U250], &[FOR_OLD_U250], ASSUME), [(0, 0)]);
    assert_eq!(used(&[U250, U55C], &["", FOR_U250], ASSUME), [(0, 1), (1, 0)]);
    refused(&[U250], &[file(FOR_U55C)], ASSUME, "is the wrong shell");
}

#[test]
fn each_error_is_named() {
    let (u250, u55c) = (file(FOR_U250), file(FOR_U55C));
    refused(&[], &[file(FOR_U250)], DEFAULT, "no Xilinx card");
    refused(&[U250], &[], DEFAULT, "--xclbin");
    refused(&[U250], &[u250.clone(), u250.clone()], DEFAULT, "files (2) than cards (1)");
    refused(&[U250, U55C], &[file("xilinx_u280_xdma_1")], DEFAULT, "is the wrong shell");
    refused(&[U250, U55C], &[file(FOR_U250)], CHOSEN, "no xclbin fits the chosen card xilinx_u55c");
    let mut files = [u250, u55c];
    refused(&[U250, U250], &files, DEFAULT, "is the wrong shell");
    (files[0].fpga_device_name, files[1].fpga_device_name) = ("xcu250".into(), "xcu55c".into());
    refused(&[U250, U250], &files, DEFAULT, "the FPGAs xcu250 and xcu55c");
}

#[test]
fn the_build_must_be_for_the_backend() {
    let on = |backend| Policy { backend, ..DEFAULT };
    let mut files = [file(FOR_U250)];
    refused(&[U250], &files, on(Backend::SoftwareEmulation), "unset XCL_EMULATION_MODE");
    assert_eq!(used(&[""], &["anything"], on(Backend::Noop)), [(0, 0)]);
    files[0].mode = Mode::HardwareEmulation;
    refused(&[U250], &files, DEFAULT, "set XCL_EMULATION_MODE=hw_emu");
    refused(&[""], &files, on(Backend::Noop), "built for hw_emu");
    assert!(paired(&[U250], &files, on(Backend::HardwareEmulation)).problems.is_empty());
}
