//! Puts a shrunk failure's inputs, and how much smaller they became, into words.

use lockstep_core::Layout;
use lockstep_diff::{Batch, Format, Part, Port, WordSlice, files};
use lockstep_sim::STALLS_PORT;

use super::record::InputWord;
use crate::pipelines::Events;
use crate::text::{counted, grouped};

/// The most words that are shown of a port in one event.
const SHOWN_WORDS: usize = 16;
/// With more words than this, and most of them zero, only the others are shown.
const FEW_WORDS: usize = 3;

fn is_zero(word: &[u8]) -> bool {
    word.iter().all(|&byte| byte == 0)
}

/// Every event's words by field. A port with no words still gets a line, so the list is never empty.
pub fn inputs(ports: &[Port], events: &Batch) -> Vec<InputWord> {
    let mut lines = Vec::new();
    for position in 0..events.events() {
        let event = events.first_event + position as u64;
        for port in ports {
            let Some(words) = events.event(position).port(&port.name) else { continue };
            if port.name != STALLS_PORT || !is_zero(words.bytes()) {
                lines.extend(
                    port_lines(port, words).into_iter().map(|line| InputWord { event, ..line }),
                );
            }
        }
    }
    lines
}

fn port_lines(port: &Port, words: WordSlice<'_>) -> Vec<InputWord> {
    let line = |place: String, fields: String| InputWord { place, fields, ..InputWord::default() };
    let non_zero: Vec<_> = (0..)
        .zip(words.iter())
        .filter(|(_, word)| !is_zero(word))
        .map(|(index, _)| index)
        .collect();
    let is_sparse = words.len() > FEW_WORDS && 2 * non_zero.len() < words.len();
    let chosen = if is_sparse { non_zero } else { (0..words.len()).collect() };
    let shown = &chosen[..chosen.len().min(SHOWN_WORDS)];
    let parts = match &port.format {
        Format::Grammar(grammar) => grammar.parts(words, shown),
        _ => Vec::new(),
    };
    let describe = |&index: &usize| {
        let place = match port.words_per_event {
            Some(1) => port.name.clone(),
            _ => format!("{}[{index}]", port.name),
        };
        line(
            place,
            fields(
                port,
                words.slice(index..index + 1),
                parts.iter().filter(|part| part.index == index),
            ),
        )
    };
    let mut lines: Vec<_> = shown.iter().map(describe).collect();
    let Some(last) = lines.last_mut() else {
        let all = if words.is_empty() {
            "empty".to_owned()
        } else {
            format!("all {} are 0", grouped(words.len() as u64))
        };
        return vec![line(port.name.clone(), all)];
    };
    last.rest = match ((chosen.len() - shown.len()) as u64, (words.len() - chosen.len()) as u64) {
        (0, 0) => None,
        (0, zeros) => Some(format!("the other {} are 0", grouped(zeros))),
        (more, 0) => Some(format!("and {}", counted(more, "more word"))),
        (more, zeros) => {
            Some(format!("and {}, and {} that are 0", counted(more, "more word"), grouped(zeros)))
        }
    };
    lines
}

fn fields<'a>(port: &Port, word: WordSlice<'_>, parts: impl Iterator<Item = &'a Part>) -> String {
    if let Format::Layout(layout) = &port.format {
        return layout.display(word.bytes()).to_string();
    }
    // Records have many fields, and after shrinking nearly all are zero.
    let describe = |part: &Part| {
        let mut fields = part.layout.fields.to_vec();
        fields.iter_mut().for_each(|field| field.lsb += part.lsb);
        fields.retain(|field| field.bits(word.bytes()) != 0);
        let layout = Layout::new("", word.width(), &fields);
        format!("{}: {}", part.layout.name, layout.display(word.bytes()))
            .trim_end_matches([':', ' '])
            .to_owned()
    };
    [files::hex(word, 0)].into_iter().chain(parts.map(describe)).collect::<Vec<_>>().join("  ")
}

/// How much smaller `after` is than `before`, in the finest terms in which it is.
pub fn shrinkage(structure: &dyn Events, before: &Batch, after: &Batch) -> Option<String> {
    let words = |events: &Batch, is_counted: fn(&[u8]) -> bool| {
        let streams = events.streams.iter().filter(|stream| stream.name != STALLS_PORT);
        streams
            .map(|stream| stream.words.view().iter().filter(|word| is_counted(word)).count())
            .sum()
    };
    let both = |size: &dyn Fn(&Batch) -> usize| (size(before) as u64, size(after) as u64);
    let all_words = both(&|events| words(events, |_| true));
    let by_level = structure.levels().iter().enumerate().rev().map(|(level, &name)| {
        let parts = |events: &Batch| {
            (0..events.events()).map(|at| structure.parts(events.event(at), level)).sum()
        };
        (name, both(&parts))
    });
    // A pipeline may leave some of its words out of its parts, so words are counted here.
    let by_level = by_level.filter(|(name, _)| *name != "words" && all_words.1 < all_words.0);
    let non_zero = ("non-zero words", both(&|events| words(events, |word| !is_zero(word))));
    let mut sizes = by_level.chain([("words", all_words), non_zero]);
    let (name, (from, to)) = sizes.find(|(_, (from, to))| to < from && *from > 1)?;
    Some(format!("from {} {name} to {}", grouped(from), grouped(to)))
}
