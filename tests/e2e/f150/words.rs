//! F150 words in and out of text files.

use std::fs;

use crate::support::repository;

pub const FOOTER: u64 = 0xcd << 56;
pub const EMPTY: [u64; 6] =
    [0xab00_0000_0001_0000, 0x0003_b150_0000_0000, 0, FOOTER, 0, 0x5_02ad_bac5];

pub fn example_path(file: &str) -> String {
    repository(&format!("vectors/f150/example/{file}"))
}

/// The example's words on a port.
pub fn example(port: &str) -> Vec<u64> {
    parse(&fs::read_to_string(example_path(&format!("{port}.txt"))).unwrap())
}

pub fn parse(text: &str) -> Vec<u64> {
    text.lines().map(|line| u64::from_str_radix(line, 16).unwrap()).collect()
}

pub fn text(words: &[u64]) -> String {
    words.iter().map(|word| format!("{word:016x}\n")).collect()
}

/// A body between the usual header and footer.
pub fn event(body: &[u64]) -> Vec<u64> {
    [&EMPTY[..3], body, &[FOOTER, 0, EMPTY[5] + ((body.len() as u64) << 32)]].concat()
}
