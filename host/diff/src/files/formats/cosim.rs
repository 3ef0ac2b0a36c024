//! A port's words in a Vitis HLS co-simulation. Each transaction is an event.
//!
//! ```text
//! [[[runtime]]]
//! [[transaction]] 0
//! 0x0240651fd13d8b7e
//! [[/transaction]]
//! [[[/runtime]]]
//! ```

use std::io::{self, Write};

use super::Parser;
use super::plain_hex::{self, Prefix};
use crate::files::digits::{items, short_number};
use crate::files::input::Input;
use crate::files::numbers::number;
use crate::files::word::Word;
use crate::files::{Boundaries, FileFormat, Parsed, Place, Radix, VectorFile, hex, quoted};

#[derive(Default)]
pub(super) struct Cosim {
    state: State,
    next_transaction: Option<u64>,
    word: Word,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Start,
    Between,
    Transaction,
    End,
}

pub(super) fn recognise(lines: &[String]) -> Option<FileFormat> {
    lines.iter().any(|line| line.starts_with("[[[runtime]]]")).then_some(FileFormat::HlsCosim)
}

impl Cosim {
    pub fn new(file: &mut VectorFile) -> Self {
        file.boundaries = Boundaries::Numbered;
        Self::default()
    }

    fn due(&self) -> &'static str {
        match self.state {
            State::Start => "[[[runtime]]]",
            State::Between => "[[transaction]] or [[[/runtime]]]",
            State::Transaction => "a word or [[/transaction]]",
            State::End => "the end of the file",
        }
    }

    fn begin(&mut self, text: Option<&str>, file: &mut VectorFile) -> Parsed<()> {
        let found = number(text.unwrap_or_default(), Radix::Decimal, "a transaction's number")?;
        match self.next_transaction {
            None => file.start_at(found)?,
            Some(due) if due == found => {}
            Some(due) => return Err(format!("this is transaction {found}, but {due} is due")),
        }
        self.next_transaction = Some(found + 1);
        Ok(())
    }

    /// The fast path of short transactions: takes the two lines that end one and begin the next, if
    /// they are pending and as Vitis writes them.
    fn pass_to_next_transaction(&mut self, input: &mut Input, file: &mut VectorFile) -> Option<()> {
        let ([], rest) = tagged_line(input.pending(), b"[[/transaction]]")? else { return None };
        let (digits, rest) = tagged_line(rest, b"[[transaction]] ")?;
        let found = (1..=18).contains(&digits.len()).then(|| short_number(digits, 10))??;
        *self.next_transaction.as_mut().filter(|due| **due == found)? += 1;
        file.links[0].end_event();
        input.advance(input.pending().len() - rest.len());
        input.line += 2;
        Some(())
    }
}

/// What follows `tag` in the first line of some text, and the text after that line.
#[inline(always)]
fn tagged_line<'a>(text: &'a [u8], tag: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let rest = text.strip_prefix(tag)?;
    let end = rest.iter().take(64).position(|&byte| byte == b'\n')?;
    Some((rest[..end].trim_ascii(), &rest[end + 1..]))
}

impl Parser for Cosim {
    fn advance(&mut self, input: &mut Input, file: &mut VectorFile) -> Parsed<bool> {
        if matches!(self.state, State::Transaction) {
            plain_hex::read(input, file, Prefix::Optional);
            while self.pass_to_next_transaction(input, file).is_some() {
                plain_hex::read(input, file, Prefix::Optional);
            }
        }
        let Some(line) = input.next_line()? else {
            return match self.state {
                State::End => Ok(false),
                _ => Err(format!("the file ends where {} is due", self.due())),
            };
        };
        let mut items = items(&line.text);
        while let Some(item) = items.next() {
            let is = |tag: &str| item.eq_ignore_ascii_case(tag);
            self.state = match self.state {
                State::Start if is("[[[runtime]]]") => State::Between,
                State::Between if is("[[[/runtime]]]") => State::End,
                State::Between if is("[[transaction]]") => {
                    self.begin(items.next(), file)?;
                    State::Transaction
                }
                State::Transaction if is("[[/transaction]]") => {
                    file.links[0].end_event();
                    State::Between
                }
                State::Transaction if !item.starts_with('[') => {
                    self.word.parse_hex(item)?;
                    file.push(0, &mut self.word, Place::on_line(line.number))?;
                    State::Transaction
                }
                _ => return Err(format!("{} stands where {} is due", quoted(item), self.due())),
            };
        }
        Ok(true)
    }
}

pub(super) fn write(output: &mut impl Write, file: &VectorFile) -> io::Result<()> {
    writeln!(output, "[[[runtime]]]")?;
    let link = &file.links[0];
    for (number, mut words) in (file.first_event..).zip(link.events()) {
        writeln!(output, "[[transaction]] {number}")?;
        words.try_for_each(|index| writeln!(output, "0x{}", hex(link.words.view(), index)))?;
        writeln!(output, "[[/transaction]]")?;
    }
    writeln!(output, "[[[/runtime]]]")
}
