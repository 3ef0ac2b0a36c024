//! The line under a finding: the input word that an output came from, and what the model made of it.

use lockstep_core::pixel::{
    Decoded, Decoder, DetId, ErrorType, ErrorWord, Fed, Hit, Layer1Hit, Outcome, Row,
};
use lockstep_diff::Event;

use super::inputs;

/// Explains the word at an index of one port.
pub type Explain = fn(&Decoder<'_>, Event<'_>, usize) -> Option<String>;

pub fn row(decoder: &Decoder<'_>, event: Event<'_>, index: usize) -> Option<String> {
    let event = inputs(event)?;
    let (word, fed) = (*event.words().get(index)?, Fed(event.feds()[index / 2]));
    let decoded = event.decode_word(decoder, index);
    let mut line = format!("from words[{index}] = {:08x}: {fed}, ", word.0);
    line += &format!("{}; {}", fields(decoder, fed, word), fate(&decoded));
    line.extend(decoded.hazards.iter().map(|hazard| format!("; hazard: {}", hazard.name())));
    Some(line)
}

pub fn error(decoder: &Decoder<'_>, event: Event<'_>, index: usize) -> Option<String> {
    nth(decoder, event, index, |decoded| matches!(decoded.outcome, Outcome::Error(_)))
}

pub fn streamed_digi(decoder: &Decoder<'_>, event: Event<'_>, index: usize) -> Option<String> {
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
