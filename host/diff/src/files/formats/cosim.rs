//! A port's words in a Vitis HLS co-simulation. Each transaction is an event.
//!
//! ```text
//! [[[runtime]]]
//! [[transaction]] 0
//! 0x0240651fd13d8b7e
//! [[/transaction]]
//! [[[/runtime]]]
//! ```

use super::Parser;
use crate::files::source::Source;
use crate::files::word::{Word, number};
use crate::files::{Boundaries, FileFormat, Parsed, Place, Radix, VectorFile, quoted};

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

/// `lines` are the first few that are not blank, in lower case.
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
}

impl Parser for Cosim {
    fn advance(&mut self, source: &mut Source, file: &mut VectorFile) -> Parsed<bool> {
        let Some(line) = source.next_line()? else {
            return match self.state {
                State::End => Ok(false),
                _ => Err(format!("the file ends where {} is due", self.due())),
            };
        };
        let mut items = super::items(&line.text);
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
