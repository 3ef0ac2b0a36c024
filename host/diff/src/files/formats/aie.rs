//! A stream of the AI Engine simulator: a line of samples for each beat, after its time. `TLAST` stands
//! before the last beat of a packet.
//!
//! ```text
//! T 804 ns
//! TLAST
//! 21 -6
//! ```

use super::Parser;
use crate::files::decimal::Values;
use crate::files::digits::items;
use crate::files::flags::PackedFlags;
use crate::files::input::{Input, lines};
use crate::files::numbers::picoseconds;
use crate::files::word::{Word, strip_prefix};
use crate::files::{Boundaries, FileFormat, Flag, Parsed, Place, Radix, ReadOptions, VectorFile};

pub(super) struct AiePlio {
    /// `None` if the samples are integers, and the user gave only their width.
    values: Option<Values>,
    /// The time of the next beat; `None` if the file has no times.
    time: Option<u64>,
    is_last: bool,
    /// Whether the next beat has been announced by its time or by `TLAST`.
    is_due: bool,
    word: Word,
}

fn is_tlast(line: &str) -> bool {
    items(line).next().is_some_and(|item| item.eq_ignore_ascii_case("tlast"))
}

/// The time that a line gives, if it is such a line.
fn time(line: &str) -> Option<Parsed<u64>> {
    let mut items = items(line);
    let mut next = || items.next().unwrap_or_default();
    next().eq_ignore_ascii_case("t").then(|| picoseconds(next(), next()))
}

fn has_times(head: &str) -> bool {
    lines(head).take(100).any(|line| time(line).is_some_and(|time| time.is_ok()))
}

/// A reference has no times, and its first `TLAST` may come late.
pub(super) fn recognise(head: &str) -> Option<FileFormat> {
    let has_tlast = || lines(head).any(|line| line.eq_ignore_ascii_case("tlast"));
    (has_times(head) || has_tlast()).then_some(FileFormat::AiePlio)
}

impl AiePlio {
    pub fn new(input: &Input, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        let is_integers = options.fixed_point.is_none() && file.width_is_stated;
        if options.fixed_point.is_none() && !is_integers {
            return Err(
                "it is an AI Engine stream: pass its samples' type, such as --type 'ap_int<16>'"
                    .into(),
            );
        }
        let values = (!is_integers).then(|| Values::new(file, options)).transpose()?;
        file.boundaries = Boundaries::Packets;
        let time = has_times(&input.head()).then_some(0);
        Ok(Self { values, time, is_last: false, is_due: false, word: Word::default() })
    }

    fn push_beat(&mut self, text: &str, line: u64, file: &mut VectorFile) -> Parsed<()> {
        let mut samples = items(text).peekable();
        while let Some(sample) = samples.next() {
            match (strip_prefix(sample), &mut self.values) {
                (Some(digits), _) => self.word.parse(digits, Radix::Hex)?,
                (None, Some(values)) => values.parse(sample, &mut self.word)?,
                (None, None) => self.word.parse(sample, Radix::Decimal)?,
            }
            let ends = samples.peek().is_none() && std::mem::take(&mut self.is_last);
            let flags = Some(PackedFlags::default().with(Flag::End, ends.into()).into());
            file.push(0, &mut self.word, Place { time: self.time, flags, ..Place::on_line(line) })?;
            if ends {
                file.links[0].end_packet();
            }
            self.is_due = false;
        }
        Ok(())
    }
}

impl Parser for AiePlio {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        let Some(line) = input.next_line()? else {
            self.values.iter().for_each(|values| values.note(file));
            return if self.is_due {
                Err("the file ends where samples are due".into())
            } else {
                Ok(false)
            };
        };
        match time(&line.text).transpose()? {
            Some(time) => (self.time, self.is_due) = (self.time.and(Some(time)), true),
            None if is_tlast(&line.text) => (self.is_last, self.is_due) = (true, true),
            None => self.push_beat(&line.text, line.number, file)?,
        }
        Ok(true)
    }
}
