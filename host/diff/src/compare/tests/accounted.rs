//! Everything that a file states is compared, or is listed as left out.

use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::files::ReadOptions;
use crate::{FileComparison, Matching};

/// The frames from one event to the next on a link.
const PERIOD: usize = 8;

/// One word, with all that any format can say of it.
#[derive(Clone, Debug, Default)]
struct Sample {
    word: u16,
    is_unknown: bool,
    bin: usize,
    address: usize,
    /// Which of the start, the end and the error flag are the opposite of what they should be.
    flipped: [bool; 3],
    has_unknown_end: bool,
}

#[derive(Clone, Debug)]
struct Capture {
    events: Vec<Vec<Sample>>,
    /// How many frames a second link lags, if there is one.
    second_link: Option<usize>,
}

/// A sample in its place: the word in hex, and its start, end and error flags.
struct Row<'a> {
    sample: &'a Sample,
    event: usize,
    frame: usize,
    hex: String,
    flags: [u8; 3],
}

impl Capture {
    fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for (event, samples) in self.events.iter().enumerate() {
            for (index, sample) in samples.iter().enumerate() {
                let due = [index == 0, index + 1 == samples.len(), false];
                let flags = [0, 1, 2].map(|flag| u8::from(due[flag] != sample.flipped[flag]));
                let mut hex = format!("a{:04x}", sample.word);
                if sample.is_unknown {
                    hex.replace_range(2..3, "x");
                }
                rows.push(Row { sample, event, frame: event * PERIOD + index, hex, flags });
            }
        }
        rows
    }

    /// A header and a line for each frame, with a cell for each link.
    fn frames(
        &self,
        header: &str,
        start: fn(usize) -> String,
        cell: fn(Option<&Row<'_>>) -> String,
    ) -> String {
        let (rows, lags) = (self.rows(), [Some(0), self.second_link].into_iter().flatten());
        let mut text = format!("{header}{}\n", [" 0", " 0 1"][lags.clone().count() - 1]);
        for frame in 0..(self.events.len() + 1) * PERIOD {
            let cells =
                lags.clone().map(|lag| cell(rows.iter().find(|row| row.frame + lag == frame)));
            _ = writeln!(text, "{} {}", start(frame), cells.collect::<Vec<_>>().join(" "));
        }
        text
    }

    fn lines(&self, header: &str, line: impl Fn(&Row<'_>) -> String) -> String {
        self.rows().iter().fold(header.to_owned(), |text, row| text + &line(row) + "\n")
    }

    /// Lines as [`Self::lines`] gives them, with `between` before each event.
    fn by_event(&self, between: fn(usize) -> String, line: fn(&Row<'_>) -> String) -> String {
        let opening = |row: &Row<'_>| {
            if row.frame.is_multiple_of(PERIOD) { between(row.event) } else { String::new() }
        };
        self.lines("", |row| opening(row) + &line(row))
    }

    /// The capture as each format's own tools would write it.
    fn text(&self, format: &str) -> String {
        fn end(row: &Row<'_>) -> String {
            if row.sample.has_unknown_end { "x".into() } else { row.flags[1].to_string() }
        }
        match format {
            "memh" => self.lines("", |row| row.hex.clone()),
            "coe" => {
                self.lines(
                    "memory_initialization_radix=16;\nmemory_initialization_vector=\n",
                    |row| row.hex.clone(),
                ) + ";"
            }
            "emp-v1" => self.frames(
                "Board b\nLink :",
                |frame| format!("Frame {frame} :"),
                |row| row.map_or("0v00000".into(), |row| format!("1v{}", row.hex)),
            ),
            "emp-v2" => self.frames(
                "ID: b\nLink",
                |frame| format!("Frame {frame}"),
                |row| {
                    row.map_or("0000 0".into(), |row| {
                        format!("0{}{}1 {}", row.flags[0], end(row), row.hex)
                    })
                },
            ),
            "apx" => self.frames(
                "#Sideband ON\n#LinkLabel",
                |frame| format!("{frame:#x}"),
                |row| {
                    let sideband =
                        |[start, end, error]: [u8; 3]| 1 | start << 1 | end << 3 | error << 4;
                    row.map_or("0x00 0x0".into(), |row| {
                        format!("{:#04x} 0x{}", sideband(row.flags), row.hex)
                    })
                },
            ),
            "hls-cosim" => {
                let between = |event| {
                    format!(
                        "{}[[transaction]] {event}\n",
                        ["", "[[/transaction]]\n"][usize::from(event > 0)]
                    )
                };
                format!(
                    "[[[runtime]]]\n{}[[/transaction]]\n[[[/runtime]]]\n",
                    self.by_event(between, |row| format!("0x{}", row.hex))
                )
            }
            "memprint" => self.by_event(
                |event| format!("BX = 000 Event : {}\n", event + 1),
                |row| {
                    let digit = |hex: char| {
                        hex.to_digit(16).map_or("xxxx".into(), |it| format!("{it:04b}"))
                    };
                    let binary: Vec<String> = row.hex.chars().map(digit).collect();
                    format!("{:x} {:x} {}", row.sample.bin, row.sample.address, binary.join("|"))
                },
            ),
            "sim-table" => self.lines("TIME (ns) BX BIN ADDR DATA\n", |row| {
                format!(
                    "{} ns {} {:#x} {:#x} 0x{}",
                    row.frame, row.event, row.sample.bin, row.sample.address, row.hex
                )
            }),
            "ila-csv" => {
                let header = "Sample in Buffer,Sample in Window,TRIGGER,data[19:0],last\nRadix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX\n";
                let rows = self.rows().into_iter().enumerate();
                rows.fold(header.into(), |text, (at, row)| {
                    format!("{text}{at},{at},0,{},{}\n", row.hex, end(&row))
                })
            }
            _ => {
                let header = "$timescale 1ns $end\n$var wire 1 c clk $end\n$var wire 20 d data $end\n$var wire 1 l last $end\n$enddefinitions $end\n";
                self.lines(header, |row| {
                    let digit = |hex: char| {
                        hex.to_digit(16).map_or("xxxx".into(), |it| format!("{it:04b}"))
                    };
                    let bits: String = row.hex.chars().map(digit).collect();
                    format!("#{0}0\n0c\nb{bits} d\n{1}l\n#{0}5\n1c", row.frame + 1, end(row))
                })
            }
        }
    }
}

const FORMATS: [&str; 10] = [
    "emp-v1",
    "emp-v2",
    "apx",
    "memh",
    "coe",
    "hls-cosim",
    "memprint",
    "sim-table",
    "ila-csv",
    "vcd",
];

/// Changes one thing at a word that is followed by another in its event, and gives what the summary
/// says if it cannot compare such a thing.
fn corrupt(capture: &mut Capture, how: usize, event: Index, index: Index) -> &'static str {
    let number = event.index(capture.events.len());
    let samples = &mut capture.events[number];
    let (index, last) = (index.index(samples.len() - 1), samples.len() - 1);
    match how {
        0 => samples[index].word ^= 1 << index,
        1 => samples[index].is_unknown = true,
        2 => drop(samples.remove(index)),
        3 => samples.push(Sample { address: last + 1, ..samples[last].clone() }),
        4 => (samples[index].word, samples[last].word) = (samples[last].word, samples[index].word),
        5 => {
            let rest = samples.split_off(index + 1);
            capture.events.insert(number + 1, rest);
            return "marks events";
        }
        6..=11 => {
            samples[[index, last][how % 2]].flipped[(how - 6) / 2] = true;
            return "flags|last word|marks events";
        }
        12 => samples[last].has_unknown_end = true,
        13 => {
            samples[last].address += 1;
            return "addresses";
        }
        14 => {
            samples[last].bin = 1;
            return "addresses";
        }
        _ => capture.second_link = capture.second_link.map(|lag| lag + PERIOD),
    }
    "no caveat will do"
}

fn diff(sides: [(&Capture, &str); 2]) -> Result<FileComparison, String> {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["e", "a"].map(|name| folder.path().join(name));
    let options = [0, 1].map(|side| {
        let ((capture, format), mut options) = (sides[side], ReadOptions::default());
        std::fs::write(&paths[side], capture.text(format)).unwrap();
        if ["ila-csv", "vcd"].contains(&format) {
            for (name, value) in [("column", "data"), ("last", "last"), ("clock", "clk")] {
                options.set(name, value).unwrap();
            }
        }
        options
    });
    let found =
        Matching::default().compare_paths([&paths[0], &paths[1]], options.each_ref(), &|_| true);
    found.map_err(|error| error.to_string())
}

proptest! {
    #![proptest_config(Config { cases: 1000, ..seeded() })]

    #[test]
    fn no_corruption_in_any_format_gives_a_bare_match(
        lengths in vec(2..PERIOD - 2, 2..4),
        [format, other] in [select(&FORMATS[..]), select(&FORMATS[..])],
        (how, event, index, is_actual, seed) in (0..16_usize, any::<Index>(), any::<Index>(), any::<bool>(), 0..0xff00_u16),
    ) {
        let mut words = seed..;
        let mut sample = |address| Sample { word: words.next().unwrap(), address, ..Sample::default() };
        let events = lengths.iter().map(|&length| (0..length).map(&mut sample).collect()).collect();
        let have_links = [format, other].iter().all(|format| FORMATS[..3].contains(format));
        let original = Capture { events, second_link: have_links.then_some(1) };
        let mut corrupted = original.clone();
        let caveat = corrupt(&mut corrupted, how, event, index);
        let compare = |capture| {
            let mut sides = [(capture, format), (&original, other)];
            sides.rotate_left(is_actual.into());
            diff(sides)
        };
        prop_assert_eq!(compare(&original).map(|found| brief(&found.tally)), Ok(String::new()));

        let shows = |format| corrupted.text(format) != original.text(format);
        if shows(format) && let FileComparison { tally, notes, .. } = compare(&corrupted).unwrap() && tally.findings_total == 0 {
            prop_assert!(!shows(other), "both formats show the difference");
            let said = format!("{notes:?} {:?}", tolerated(&tally));
            prop_assert!(caveat.split('|').any(|words| said.contains(words)), "{said}");
        }
    }
}
