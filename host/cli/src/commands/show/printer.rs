//! Words and their fields, as text or JSON.

use std::io::{self, Write};
use std::ops::Range;

use anyhow::Result;
use lockstep::text::printable;
use lockstep_core::{Field, Layout};
use lockstep_diff::files::{self, Boundaries, FileFormat, Link, Place, VectorFile};
use lockstep_diff::{Format, Framing, Part, WordSlice, Words};
use serde::Serialize;

/// Which event some words belong to. Words from the command line belong to none.
#[derive(Clone, Copy, Default, Serialize)]
struct Whence<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<u64>,
}

#[derive(Serialize)]
struct Decoded<'a> {
    #[serde(flatten)]
    whence: Whence<'a>,
    index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    word: String,
    fields: Vec<Value>,
}

#[derive(Serialize)]
struct Value {
    layout: &'static str,
    name: &'static str,
    /// `None` if it has an unknown bit.
    value: Option<i128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    real: Option<f64>,
}

pub struct Printer<W> {
    output: W,
    json: bool,
    words: u64,
    files: u64,
}

pub fn warn(message: &str) -> io::Result<()> {
    writeln!(io::stderr(), "warning: {}", printable(message))
}

/// A link's events: those of a `.len` file, or else of a grammar, or else the file's own.
fn events(file: &VectorFile, link: &Link, format: Option<&Format>) -> Vec<Vec<Range<usize>>> {
    let has_lengths = file.format == FileFormat::Memh && file.boundaries == Boundaries::Numbered;
    match format {
        Some(Format::Grammar(grammar)) if !has_lengths => {
            files::split_dumps(link.words.view(), &**grammar)
        }
        _ => link.events().map(|event| vec![event]).collect(),
    }
}

impl<W: Write> Printer<W> {
    pub fn new(output: W, json: bool) -> Self {
        Self { output, json, words: 0, files: 0 }
    }

    /// Words that stand in no file.
    pub fn words(&mut self, words: WordSlice<'_>, format: &Format) -> Result<()> {
        self.event(Whence::default(), words, Some(format), |_| Place::default())
    }

    /// A file's words. Without a `format`, their fields are those that the file itself marks.
    pub fn file(&mut self, file: &VectorFile, format: Option<&Format>) -> Result<()> {
        file.notes.iter().try_for_each(|note| warn(note))?;
        let (name, own) = (&*file.path.to_string_lossy(), file.layout.map(Format::Layout));
        let format = format.or(own.as_ref());
        self.files += 1;
        if !self.json {
            let (words, width) = (file.word_count(), file.width());
            self.output.write_all(if self.files > 1 { b"\n" } else { b"" })?;
            writeln!(self.output, "{}: {}, {words} x {width} bits", printable(name), file.format)?;
        }
        let has_events =
            file.boundaries != Boundaries::None || matches!(format, Some(Format::Grammar(_)));
        for link in &file.links {
            for (event, pieces) in (file.first_event..).zip(events(file, link, format)) {
                let whence = Whence {
                    file: Some(name),
                    link: link.number,
                    event: has_events.then_some(event),
                };
                let mut words = Words::new(file.width());
                pieces
                    .iter()
                    .for_each(|piece| words.append(link.words.view().slice(piece.clone())));
                let in_file = |index| pieces.iter().cloned().flatten().nth(index).unwrap_or(index);
                self.event(whence, words.view(), format, |index| link.place(in_file(index)))?;
            }
        }
        Ok(())
    }

    fn event(
        &mut self,
        whence: Whence<'_>,
        words: WordSlice<'_>,
        format: Option<&Format>,
        place: impl Fn(usize) -> Place,
    ) -> Result<()> {
        let link = whence.link.map(|link| format!("link {link}"));
        let event = whence.event.map(|event| format!("event {event}"));
        let heading = link.into_iter().chain(event).collect::<Vec<_>>().join(", ");
        if !self.json && !heading.is_empty() {
            writeln!(self.output, "\n{heading}{}", if words.is_empty() { ": empty" } else { "" })?;
        }
        let mut records = records(words, format, &heading)?.into_iter().peekable();
        for index in 0..words.len() {
            let mut parts: Vec<_> =
                std::iter::from_fn(|| records.next_if(|part| part.index == index)).collect();
            if let Some(&Format::Layout(layout)) = format {
                parts.push(Part { index, lsb: 0, layout, place: String::new() });
            }
            let word = words.slice(index..index + 1);
            if self.json {
                let fields = parts.iter().flat_map(|part| values(part, word)).collect();
                let (line, word) = (place(index).line, files::hex(word, 0));
                write!(self.output, "{}", if self.words == 0 { "{\"words\": [\n" } else { ",\n" })?;
                let decoded =
                    serde_json::to_string(&Decoded { whence, index, line, word, fields })?;
                self.output.write_all(decoded.as_bytes())?;
            } else {
                let number = whence.file.map(|_| format!("{index:>6}  ")).unwrap_or_default();
                write!(self.output, "{number}{}", files::hex(word, 0))?;
                for part in &parts {
                    write!(self.output, "  {}", describe(part, word))?;
                }
                match place(index).to_string() {
                    place if place.is_empty() => writeln!(self.output)?,
                    place => writeln!(self.output, "  [{place}]")?,
                }
            }
            self.words += 1;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        match (self.json, self.words) {
            (false, _) => {}
            (true, 0) => writeln!(self.output, "{{\"words\": []}}")?,
            (true, _) => writeln!(self.output, "\n]}}")?,
        }
        self.output.flush()
    }
}

/// The parts that a grammar finds in an event, after a warning if the event breaks it.
fn records(words: WordSlice<'_>, format: Option<&Format>, heading: &str) -> io::Result<Vec<Part>> {
    let Some(Format::Grammar(grammar)) = format else { return Ok(Vec::new()) };
    let event = if heading.is_empty() { "the event" } else { heading };
    match grammar.frame(words) {
        Framing::Complete(_) => {}
        Framing::Incomplete => warn(&format!("{event} has no end"))?,
        Framing::Broken { index, cause } => {
            warn(&format!("{event} breaks at word {index}: {cause}"))?
        }
    }
    Ok(grammar.parts(words, &(0..words.len()).collect::<Vec<_>>()))
}

/// A part's fields where they lie in the word, each with its bits unless some are unknown.
fn fields(part: &Part, word: WordSlice<'_>) -> impl Iterator<Item = (Field<'static>, Option<u64>)> {
    part.layout.fields.iter().map(move |&(mut field)| {
        field.lsb += part.lsb;
        let is_known = word.unknown(0).is_none_or(|mask| field.bits(mask) == 0);
        (field, is_known.then(|| field.bits(word.bytes())))
    })
}

fn values(part: &Part, word: WordSlice<'_>) -> impl Iterator<Item = Value> {
    fields(part, word).map(|(field, bits)| Value {
        layout: part.layout.name,
        name: field.name,
        value: bits.map(|bits| field.raw(bits)),
        real: bits.and_then(|bits| field.real(bits)),
    })
}

fn describe(part: &Part, word: WordSlice<'_>) -> String {
    let shown = fields(part, word).map(|(field, bits)| match bits {
        Some(_) => Layout::new("", word.width(), &[field]).display(word.bytes()).to_string(),
        None => format!("{}=x", field.name),
    });
    let name = (!part.place.is_empty()).then(|| format!("{}:", part.layout.name));
    name.into_iter().chain(shown).collect::<Vec<_>>().join(" ")
}
