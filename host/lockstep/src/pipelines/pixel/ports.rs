//! The pixel pipeline's ports, and the line under a finding that says where a word came from.

use std::sync::Arc;

use lockstep_core::pixel::{
    Decoded, Decoder, DetId, ErrorRecord, ErrorType, ErrorWord, Fed, Hit, Layer1Hit, ModuleDigi,
    Outcome, PackedDigi, Row,
};
use lockstep_core::{Field, Layout, Word};
use lockstep_diff::{Batch, Event, Format, Order, Origin, Port, Stream};

use super::config::Config;

/// The outputs with one word for each input word.
pub const ROWS: [(&str, Layout<'static>); 6] = [
    ("x", Layout::new("x", 16, &[Field::new("x", 0, 16)])),
    ("y", Layout::new("y", 16, &[Field::new("y", 0, 16)])),
    ("adc", Layout::new("adc", 16, &[Field::new("adc", 0, 16)])),
    ("module", Layout::new("module", 16, &[Field::new("module", 0, 16)])),
    ("digi", PackedDigi::LAYOUT),
    ("raw_id", Layout::new("raw_id", 32, &[Field::new("raw_id", 0, 32)])),
];
const FED: Layout<'static> = Layout::new("fed", 8, &[Field::new("fed", 0, 8)]);

pub fn all(config: &Arc<Config>) -> Vec<Port> {
    let output = |name, layout, order, explain: Explain| {
        let mut port = Port::new(name, Format::Layout(layout));
        let config = Arc::clone(config);
        let origin: Origin = Arc::new(move |event, index| explain(&config.decoder(), event, index));
        (port.order, port.origin, port.padding_ignored) = (order, Some(origin), false);
        port
    };
    let mut digis = output("digis", ModuleDigi::LAYOUT, Order::Sequence, streamed_digi);
    digis.on_request = true;
    let shared = Arc::clone(config);
    digis.extra_origin = Some(Arc::new(move |event, digis, index| {
        extra_digi(&shared.decoder(), event, ModuleDigi(*digis.as_slice().get(index)?))
    }));
    let mut errors = output("errors", ErrorRecord::LAYOUT, Order::Any, error);
    let shared = Arc::clone(config);
    errors.extra_origin = Some(Arc::new(move |event, records, index| {
        extra_error(&shared.decoder(), event, *records.as_slice().get(index)?)
    }));

    let mut ports = vec![
        Port::new("words", Format::Layout(Hit::LAYOUT)),
        Port::new("feds", Format::Layout(FED)),
    ];
    ports.extend(ROWS.map(|(name, layout)| output(name, layout, Order::Indexed, row)));
    ports.extend([errors, digis]);
    ports
}

/// An event's `words` and `feds`, if it has them and they go together.
pub fn inputs(event: Event<'_>) -> Option<lockstep_model::pixel::Event<'_>> {
    lockstep_model::pixel::Event::new(event.port("words")?.as_slice(), event.words("feds")).ok()
}

/// Appends an event to the `words` and `feds` of a batch, where it has them.
pub fn push_event(batch: &mut Batch, words: &[Hit], feds: &[u8]) {
    for stream in append(batch, words, feds) {
        stream.end_event();
    }
}

/// As [`push_event`], but leaves the event open, and gives the streams that took its words.
pub fn append<'a>(batch: &'a mut Batch, words: &[Hit], feds: &[u8]) -> Vec<&'a mut Stream> {
    let append = |stream: &'a mut Stream| {
        match stream.name.as_str() {
            "words" => stream.words.extend(words),
            "feds" => stream.words.extend(feds),
            _ => return None,
        }
        Some(stream)
    };
    batch.streams.iter_mut().filter_map(append).collect()
}

/// Explains the word at an index of one port.
type Explain = fn(&Decoder<'_>, Event<'_>, usize) -> Option<String>;

fn row(decoder: &Decoder<'_>, event: Event<'_>, index: usize) -> Option<String> {
    let event = inputs(event)?;
    let (word, fed) = (*event.words().get(index)?, Fed(event.feds()[index / 2]));
    let decoded = event.decode_word(decoder, index);
    let mut line = format!("from words[{index}] = {:08x}: {fed}, ", word.0);
    line += &format!("{}; {}", fields(decoder, fed, word), fate(&decoded));
    line.extend(decoded.hazards.iter().map(|hazard| format!("; hazard: {}", hazard.name())));
    Some(line)
}

fn error(decoder: &Decoder<'_>, event: Event<'_>, index: usize) -> Option<String> {
    nth(decoder, event, index, |decoded| matches!(decoded.outcome, Outcome::Error(_)))
}

/// Explains a record that should not be there by the input word that it quotes.
fn extra_error(
    decoder: &Decoder<'_>,
    event: Event<'_>,
    [_, word, rest]: [u32; 3],
) -> Option<String> {
    let (input, fed) = (inputs(event)?, (rest >> u8::BITS) as u8);
    let is_quoted = |&at: &usize| (input.words()[at], input.feds()[at / 2]) == (Hit(word), fed);
    row(decoder, event, (0..input.words().len()).find(is_quoted)?)
}

/// Explains a digi that should not be there by the input word that gives it, or else by the only one
/// that has its pulse height and should give none.
fn extra_digi(decoder: &Decoder<'_>, event: Event<'_>, digi: ModuleDigi) -> Option<String> {
    let input = inputs(event)?;
    let decoded = |at: usize| input.decode_word(decoder, at);
    let gives_it = |&at: &usize| {
        let row = decoder.row(&decoded(at));
        ModuleDigi::new(row.module, row.digi) == digi
    };
    let should_be_dropped = |&at: &usize| {
        u16::from(input.words()[at].adc()) == digi.adc()
            && !matches!(decoded(at).outcome, Outcome::Digi { .. })
    };
    let mut suspects = (0..input.words().len()).filter(should_be_dropped);
    let source = (0..input.words().len())
        .find(gives_it)
        .or_else(|| suspects.next().filter(|_| suspects.next().is_none()));
    row(decoder, event, source?)
}

fn streamed_digi(decoder: &Decoder<'_>, event: Event<'_>, index: usize) -> Option<String> {
    let empty = Row { module: decoder.options.dialect.invalid(), ..Row::default() };
    nth(decoder, event, index, |decoded| decoder.row(decoded) != empty)
}

/// Explains an output that only some words give.
fn nth(
    decoder: &Decoder<'_>,
    event: Event<'_>,
    index: usize,
    gives_one: impl Fn(&Decoded) -> bool,
) -> Option<String> {
    let input = inputs(event)?;
    let mut sources =
        (0..input.words().len()).filter(|&at| gives_one(&input.decode_word(decoder, at)));
    row(decoder, event, sources.nth(index)?)
}

/// A word in the layout that applies to it.
fn fields(decoder: &Decoder<'_>, fed: Fed, word: Hit) -> String {
    let slot = decoder.cabling.get(word.address(fed));
    if ErrorType::from_code(word.roc()).is_some() {
        ErrorWord(word.0).to_string()
    } else if slot.is_some_and(|slot| DetId(slot.raw_id()).is_layer1()) {
        Layer1Hit(word.0).to_string()
    } else {
        word.to_string()
    }
}

fn fate(decoded: &Decoded) -> String {
    match decoded.outcome {
        Outcome::Digi { chip, pixel, .. } => format!(
            "row {}, column {} of ROC {} of module {}, orientation {:?}",
            pixel.row.cast_signed(),
            pixel.col,
            chip.roc_in_det,
            chip.module,
            chip.raw_id.orientation()
        ),
        Outcome::Error(record) => {
            ErrorType::from_code(record.r#type()).map(|kind| kind.to_string()).unwrap_or_default()
        }
        Outcome::Dropped(reason) => format!("dropped: {reason}"),
    }
}
