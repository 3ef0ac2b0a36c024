//! F150 against all of its reference data.

#[path = "../e2e/f150/reference.rs"]
mod reference;

use crate::support::shared;

#[test]
fn every_word_packs_and_unpacks_as_atlas_does() {
    assert_eq!(reference::check_raw_words(&shared("f150/words.tsv")), 12 * 38);
}

#[test]
fn every_real_value_packs_as_atlas_does() {
    assert_eq!(reference::check_real_words(&shared("f150/words_real.tsv")), 8 * 11);
}

#[test]
fn model_and_kernels_give_the_example_word_for_word() {
    reference::check_example(&shared("f150/example"));
}
