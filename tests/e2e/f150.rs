//! The F150 pipeline.

mod faults;
mod firmware;
mod inputs;
mod kernels;
mod process_hits;
mod reference;
mod words;

use std::fmt::Write;

use lockstep_model::f150::barrel;
use sha2::{Digest, Sha256};

use crate::support::{Folder, repository};

#[test]
fn words_pack_and_unpack_as_atlas_does() {
    assert_eq!(reference::check_raw_words(&repository("vectors/f150/words.tsv")), 2 * 38);
    assert_eq!(reference::check_real_words(&repository("vectors/f150/words_real.tsv")), 3 * 11);
}

#[test]
fn model_and_kernels_give_the_example_word_for_word() {
    reference::check_example(&repository("vectors/f150/example"));
}

#[test]
fn the_built_in_geometry_has_its_published_hash_and_reads_back() {
    let mut table =
        "det modhash modid lyr ring nrow ncol pu pv Cx Cy Cz Ux Uy Uz Vx Vy Vz\n".to_owned();
    let pixels = barrel::pixels().enumerate().map(|entry| ("pixel", entry));
    for (det, (hash, it)) in
        pixels.chain(barrel::strips().enumerate().map(|entry| ("strip", entry)))
    {
        let sizes =
            [it.modid, it.lyr, it.ring, it.nrow, it.ncol, it.pu, it.pv].map(|n| n.to_string());
        let vectors = [it.centre, it.u, it.v].map(|[x, y, z]| format!("{x} {y} {z}"));
        writeln!(table, "{det} {hash} {} {}", sizes.join(" "), vectors.join(" ")).unwrap();
    }
    let table = table.replace(' ', "\t");
    assert_eq!(
        hex::encode(Sha256::digest(&table)),
        "df7560ac97af4249aafb6d2d2660eaeae5b47fa0ae60709192da017c8c251941"
    );

    let folder = Folder::default();
    folder.write("geometry.tsv", table);
    folder.lockstep("model f150 --events 1 --out built-in").exits(0);
    folder.lockstep("model f150 --events 1 --out read --conditions geometry.tsv").exits(0);
    for file in ["pixel_geometry.hex", "strip_geometry.hex", "tracks.hex"] {
        assert!(folder.read(&format!("read/{file}")) == folder.read(&format!("built-in/{file}")));
    }
}
