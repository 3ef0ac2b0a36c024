//! The record grammar of every F150 port.
#![no_main]

use std::sync::LazyLock;

use lockstep_cli::pipelines::built_in;
use lockstep_diff::{Format, Framing, Port, Words, bytes_per_word, files};

static PORTS: LazyLock<Vec<Port>> =
    LazyLock::new(|| built_in("f150").unwrap().open_default().unwrap().pipeline.ports);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for port in PORTS.iter() {
        let Format::Grammar(grammar) = &port.format else { continue };
        let mut words = Words::new(port.width());
        for word in bytes.chunks_exact(bytes_per_word(port.width())) {
            words.push_masked(word, &[0; 8][..word.len()]);
        }
        if let Framing::Complete(len) = grammar.frame(words.view()) {
            assert!((1..=words.len()).contains(&len));
            assert!(!matches!(grammar.frame(words.view().slice(0..len - 1)), Framing::Complete(_)));
        }
        grammar.parts(words.view(), &Vec::from_iter(0..words.len()));
        assert!(
            files::split(words.view(), &**grammar).iter().all(|event| event.end <= words.len())
        );
    }
});
