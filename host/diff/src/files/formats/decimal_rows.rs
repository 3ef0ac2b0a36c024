//! hls4ml's test-bench data: an event on each line, as the decimal values of a fixed-point type.
//!
//! ```text
//! 0.25 -1.5 3.05176e-05
//! ```

use super::Parser;
use crate::files::source::Source;
use crate::files::word::Word;
use crate::files::{Boundaries, FixedPoint, Parsed, Place, ReadOptions, VectorFile, quoted};

/// The most by which printing six significant digits changes a value, as a fraction of it.
const PRINTING_ERROR: f64 = 5e-6;

pub(super) struct DecimalRows {
    fixed_point: FixedPoint,
    row_length: Option<usize>,
    word: Word,
}

impl DecimalRows {
    pub fn new(file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        let fixed_point = options.fixed_point.ok_or(
            "it holds decimal values, not hex words: pass their type, such as --type 'ap_fixed<16,6>'",
        )?;
        file.boundaries = Boundaries::Numbered;
        file.state_width(fixed_point.width);
        Ok(Self { fixed_point, row_length: None, word: Word::default() })
    }

    /// The raw integer nearest to a value, and whether it is exactly that value.
    fn raw(&self, text: &str) -> Parsed<(i128, bool)> {
        let FixedPoint { width, fraction_bits, signed } = self.fixed_point;
        let min = if signed { -(1i128 << (width - 1)) } else { 0 };
        let max = min + (1 << width) - 1;
        let value = text.parse::<f64>().ok().filter(|value| value.is_finite());
        let value = value.ok_or_else(|| format!("{} is not a decimal number", quoted(text)))?;
        let scaled = value * 2f64.powi(fraction_bits);
        // An integer of 64 bits does not survive as a float.
        let integer = text.parse().ok().filter(|_| fraction_bits == 0);
        let nearest = integer.unwrap_or(scaled.round() as i128);
        let raw = nearest.clamp(min, max);
        if raw != nearest
            && (integer.is_some() || (1.0 - raw as f64 / scaled).abs() > PRINTING_ERROR)
        {
            return Err(format!("{} is outside the range of the --type", quoted(text)));
        }
        Ok((raw, raw as f64 == scaled))
    }
}

impl Parser for DecimalRows {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let Some(line) = source.next_line()? else { return Ok(false) };
        let row: Vec<_> = super::items(&line.text).collect();
        if row.is_empty() {
            return Ok(true);
        }
        let length = *self.row_length.get_or_insert(row.len());
        if row.len() != length {
            return Err(format!("the row has {} values, but the first has {length}", row.len()));
        }
        let (width, mut is_exact) = (self.fixed_point.width, true);
        for text in row {
            let (raw, exact) = self.raw(text)?;
            is_exact &= exact;
            self.word.set((raw as u64 & u64::MAX >> (64 - width)).to_le_bytes(), width);
            file.push(0, &mut self.word, Place::on_line(line.number))?;
        }
        if !is_exact {
            file.note(
                "values are rounded to the nearest word; printing may have lost their low bits",
            );
        }
        file.links[0].end_event();
        Ok(true)
    }
}
