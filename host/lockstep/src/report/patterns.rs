//! Reads plain patterns off the counts: one field, a constant offset, a stuck bit, a swap, a shift.

use std::collections::BTreeMap;

use lockstep_diff::{FieldTally, Kind, PortTally, Tally};

use crate::text::{counted, grouped, listed};

/// A sentence for each pattern. With several ports, each begins with the ports that show it.
pub fn patterns(tally: &Tally) -> Vec<String> {
    let differing: Vec<_> = tally.ports.iter().filter(|port| port.findings_total() > 0).collect();
    let mut sentences: Vec<String> = Vec::new();
    let mut ports: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for port in &differing {
        for sentence in [values(port, differing.len() == 1), shift(port)].into_iter().flatten() {
            if !ports.contains_key(&sentence) {
                sentences.push(sentence.clone());
            }
            ports.entry(sentence).or_default().push(&port.name);
        }
    }
    let place = |sentence: &String| match differing.len() {
        1 => format!("{}{}.", sentence[..1].to_uppercase(), &sentence[1..]),
        _ => format!("In {}, {sentence}.", listed(&ports[sentence], 8)),
    };
    sentences.iter().map(place).collect()
}

/// What the wrong values of a port have in common. One alone has no pattern, bar a swap.
fn values(port: &PortTally, is_alone: bool) -> Option<String> {
    let count = *port.kinds.get(&Kind::Value)?;
    let noun = if count == port.findings_total() { "" } else { " wrong values" };
    let all = match count {
        // Without its count, a sentence may serve several ports.
        _ if !is_alone => "all wrong values".to_owned(),
        2 => format!("both{noun}"),
        _ => format!("all {}{noun}", grouped(count)),
    };
    let swaps = [
        (port.bytes_swapped, "bytes swapped end for end"),
        (port.halves_swapped, "halves swapped"),
        (port.bits_reversed, "bits in reverse order"),
    ];
    match swaps.into_iter().find(|(swapped, _)| *swapped == count) {
        Some((_, swap)) if count > 1 => return Some(format!("{all} have their {swap}")),
        Some((_, swap)) if port.width >= 32 => {
            return Some(format!("the wrong word has its {swap}"));
        }
        _ if count == 1 => return None,
        _ => {}
    }
    if let Some(word) = port.actual.and_then(|actual| actual.constant()) {
        return Some(format!("{all} are {:#x}", word.cast_unsigned()));
    }
    let field = port.fields.first_key_value();
    let field = field.filter(|(_, field)| port.fields.len() == 1 && field.offset.count == count);
    let in_field = field.and_then(|(name, field)| match offsets(field) {
        Some(offsets) => Some(format!("{all} are in field {name}, {offsets}")),
        None => (*name != port.name).then(|| format!("{all} are in field {name}")),
    });
    let by_offset = port.offset.and_then(|offset| offset.constant());
    let by_offset =
        by_offset.map(|offset| format!("{all} are off by a constant offset of {offset:+}"));
    match (in_field, bits(port, count)) {
        (Some(field), Some(bits)) => Some(format!("{field}; {bits}")),
        (field, bits) => field.or(bits).or(by_offset),
    }
}

/// How far a field is off, if that is always the same or never much.
fn offsets(FieldTally { offset, float, .. }: &FieldTally) -> Option<String> {
    let (unit, small) = if *float { (" ulp", 1000) } else { ("", 8) };
    let is_small = -small <= offset.min && offset.max <= small;
    match offset.constant() {
        Some(constant) => Some(format!("each {constant:+}{unit}")),
        None => is_small.then(|| format!("off by {:+} to {:+}{unit}", offset.min, offset.max)),
    }
}

/// Names the bits at fault, if they are all stuck or there is only one.
fn bits(port: &PortTally, count: u64) -> Option<String> {
    /// With fewer wrong words, a bit may well hold still by chance.
    const CONVINCING: u64 = 4;
    let stuck_at = |level: bool| -> Vec<u32> {
        let stuck = port.bits.iter().filter(|(_, bit)| !bit.toggles);
        let stuck = stuck.filter(|(_, bit)| if level { bit.cleared == 0 } else { bit.raised == 0 });
        stuck.map(|(&bit, _)| bit).collect()
    };
    let levels = [stuck_at(false), stuck_at(true)];
    if count >= CONVINCING && levels[0].len() + levels[1].len() == port.bits.len() {
        let clauses = levels.iter().enumerate().filter(|(_, bits)| !bits.is_empty());
        let clauses = clauses.map(|(level, bits)| match bits.len() {
            1 => format!("bit {} is stuck at {level}", bits[0]),
            _ => format!("bits {} are stuck at {level}", listed(ranges(bits), 8)),
        });
        return Some(clauses.collect::<Vec<_>>().join(", and "));
    }
    let (bit, counts) = port.bits.first_key_value().filter(|_| port.bits.len() == 1)?;
    (counts.raised > 0 && counts.cleared > 0)
        .then(|| format!("only bit {bit} is wrong, in both directions"))
}

/// Ascending bits as `7:4` and `1`, from the highest.
fn ranges(bits: &[u32]) -> impl Iterator<Item = String> {
    bits.chunk_by(|low, high| low + 1 == *high).rev().map(|run| match run {
        [low, .., high] => format!("{high}:{low}"),
        _ => run[0].to_string(),
    })
}

fn shift(port: &PortTally) -> Option<String> {
    let shift = port.shift.filter(|shift| 2 * shift.count > port.events_differing)?.constant()?;
    let (words, way) =
        (counted(shift.unsigned_abs(), "word"), if shift > 0 { "late" } else { "early" });
    Some(format!("the actual words are shifted by {words}: they come {way}"))
}
