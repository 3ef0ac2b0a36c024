//! The specifications are enough to write firmware from: programs that follow them match the model.

use crate::support::{Folder, repository};

fn matches(command: &str, program: &str, flags: &str) {
    let program = repository(&format!("tests/tools/specifications/{program}.py"));
    let target = format!("--exec 'python3 -B {program} {{in}} {{out}}'");
    Folder::default().lockstep(&format!("{command} {target} {flags}")).exits(0);
}

#[test]
fn a_pixel_decoder_that_follows_its_page_matches_in_every_dialect() {
    for dialect in ["standalone", "patatrack", "cmssw-gpu", "cmssw-cpu"] {
        for (seed, is_on) in [true, false].into_iter().enumerate() {
            let flags = format!(
                "--set dialect={dialect} --set quality={is_on} --set errors={is_on} \
                 --set cabling=random:{seed} --ports x,y,adc,module,digi,raw_id,errors,digis"
            );
            matches("fuzz pixel", "pixel", &format!("{flags} --events 60 --out failure"));
        }
    }
}

#[test]
fn ecal_stages_that_follow_their_page_match_under_both_rules() {
    matches("run ecal", "ecal", "--events 1 --set channels=150");
    matches(
        "fuzz ecal",
        "ecal",
        "--events 5 --set rules=cpu --set constants=random:1 --out failure",
    );
}

#[test]
fn a_strip_kernel_that_follows_its_page_matches_the_dialect() {
    let flags = "--set dialect=process-hits --stage strip-clustering --events 250 --out failure";
    matches("fuzz f150", "process_hits", flags);
}
