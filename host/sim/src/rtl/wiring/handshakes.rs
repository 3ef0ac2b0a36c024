//! Finds a module's streams: AXI4-Stream, `ap_fifo`, and a hand-written valid and ready.

use super::names::words;
use super::pool::Pool;
use crate::rtl::bus::Pin;

/// The side channels of AXI4-Stream, as `ap_axiu` names them.
pub const SIDES: [&str; 6] = ["keep", "strb", "user", "last", "id", "dest"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Axi,
    Fifo,
    Plain,
}

/// The ports of one stream.
#[derive(Clone, Debug)]
pub struct Handshake {
    /// Its ports' names, less what tells them apart.
    pub stem: String,
    pub dialect: Dialect,
    pub is_input: bool,
    pub valid: Pin,
    pub ready: Option<Pin>,
    /// A plain valid may qualify ports of any name instead.
    pub data: Option<Pin>,
    pub sides: Vec<(&'static str, Pin)>,
}

/// The streams whose signals have standard names.
pub fn standard(pool: &mut Pool<'_>, left_out: &mut Vec<Pin>) -> Vec<Handshake> {
    let mut streams = Vec::new();
    for (dialect, is_input, [data, valid, ready]) in [
        (Dialect::Axi, true, ["tdata", "tvalid", "tready"]),
        (Dialect::Axi, false, ["tdata", "tvalid", "tready"]),
        (Dialect::Fifo, true, ["_dout", "_empty_n", "_read"]),
        (Dialect::Fifo, false, ["_din", "_write", "_full_n"]),
    ] {
        for stem in pool.stems(data) {
            let has_ready = dialect == Dialect::Axi || pool.has(&stem, ready, !is_input);
            if !(has_ready && pool.has(&stem, data, is_input) && pool.has(&stem, valid, is_input)) {
                continue;
            }
            let sides = SIDES
                .iter()
                .filter_map(|&side| Some((side, pool.take(&stem, &format!("t{side}"), is_input)?)));
            let sides = sides.collect();
            left_out.extend(
                ["_num_data_valid", "_fifo_cap"]
                    .iter()
                    .filter_map(|level| pool.input(&stem, level)),
            );
            streams.push(Handshake {
                dialect,
                is_input,
                valid: pool.take(&stem, valid, is_input).expect("it was just seen"),
                ready: pool.take(&stem, ready, !is_input),
                data: pool.take(&stem, data, is_input),
                sides,
                stem: stem.trim_end_matches('_').to_owned(),
            });
        }
    }
    streams
}

/// The words of a name but for one that is among `roles`, if it has one.
fn without(name: &str, roles: &[&str]) -> Option<Vec<String>> {
    let mut words = words(name);
    words.remove(words.iter().rposition(|word| roles.contains(&word.as_str()))?);
    Some(words)
}

/// A stem as the ports of the other direction may spell it: `valid_i` goes with `ready_o`.
fn mirrored(stem: &[String]) -> Vec<String> {
    let opposite = |word: &String| match word.as_str() {
        "i" => "o".to_owned(),
        "o" => "i".to_owned(),
        _ => word.clone(),
    };
    match stem {
        [only] if only == "in" => vec!["out".to_owned()],
        [only] if only == "out" => vec!["in".to_owned()],
        _ => stem.iter().map(opposite).collect(),
    }
}

/// Streams such as `in_valid`, `in_ready` and `in_data`, or `valid_i`, `ready_o` and `data_i`.
pub fn plain(pool: &mut Pool<'_>, is_data: &dyn Fn(&str) -> bool) -> Vec<Handshake> {
    const VALID: [&str; 2] = ["valid", "vld"];
    let valids = pool.free().filter(|(_, port)| port.width == 1 && !is_data(&port.name));
    let valids: Vec<_> =
        valids.filter_map(|(_, port)| Some((port, without(&port.name, &VALID)?))).collect();
    let mut streams = Vec::new();
    for (port, stem) in valids {
        let is_input = port.is_input;
        let valid = pool.take(&port.name, "", is_input).expect("it was free");
        let mut take = |stem: &[String], roles: &[&str], is_input| {
            pool.take_first(|port| {
                port.is_input == is_input
                    && without(&port.name, roles).is_some_and(|rest| rest == stem)
            })
        };
        let ready = [stem.clone(), mirrored(&stem)]
            .iter()
            .find_map(|stem| take(stem, &["ready", "rdy"], !is_input));
        let data = take(&stem, &["data"], is_input);
        let sides = ["last", "keep"]
            .into_iter()
            .filter_map(|side| Some((side, take(&stem, &[side], is_input)?)))
            .collect();
        let data = data.or_else(|| {
            pool.take_first(|port| port.is_input == is_input && words(&port.name) == stem)
        });
        streams.push(Handshake {
            stem: stem.join("_"),
            dialect: Dialect::Plain,
            is_input,
            valid,
            ready,
            data,
            sides,
        });
    }
    streams
}
