//! `lockstep show`.

mod printer;
mod set;

use std::io::{self, BufWriter};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use lockstep_core::Layout;
use lockstep_diff::files::{self, FixedPoint};
use lockstep_diff::{Format, Port, Words, intern};

use self::printer::{Printer, warn};
use super::{Status, reading};

/// Print words with their fields, from a file, a vector set or the command line
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep show ab00000000010000 --layout EVT_HDR_w1
  lockstep show tracks.txt --layout f150:tracks
  lockstep show lockstep-failure --ports words
  lockstep show wave.vcd --clock clk --column tdata --valid tvalid --type 'ap_fixed<16,6>'")]
pub struct Args {
    /// Vector files (- for standard input), folders of vector sets, or words in hex
    #[arg(required = true, value_name = "FILE|WORD")]
    inputs: Vec<String>,
    /// The words' layout: a layout file, FILE:NAME, a built-in layout, or PIPELINE:PORT
    #[arg(long, value_name = "NAME")]
    layout: Option<String>,
    /// Print the words as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    set: set::Flags,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    let mut options = args.reading.options();
    let named = args.layout.as_deref().map(reading::layout).transpose()?;
    options.width = named.as_ref().map(Port::width).or(options.width);
    // Not locked, as the library that reads waveforms may print from its own thread.
    let mut printer = Printer::new(BufWriter::new(io::stdout()), args.json);

    if args.inputs.iter().all(|input| is_word(input)) {
        let port = named.or(options.fixed_point.map(one_value));
        let port = port.context("pass --layout or --type, to say which fields a word has")?;
        printer.words(parse_words(&args.inputs, port.width())?.view(), &port.format)?;
    } else {
        let mut shown = Vec::new();
        for path in args.inputs.iter().map(Path::new) {
            if !path.is_dir() {
                shown.push((files::read(path, &options)?, None));
                continue;
            }
            let (ports, constants) = args.set.read(path, options.width)?;
            shown.extend(ports);
            if !constants.is_empty() {
                let (path, names) = (path.display(), constants.join(","));
                warn(&format!("{path}: to see its constants, pass --ports {names}"))?;
            }
        }
        for (file, own) in shown {
            let typed = options.fixed_point.filter(|it| it.width() <= file.width()).map(one_value);
            printer
                .file(&file, named.clone().or(own).or(typed).map(|port| port.format).as_ref())?;
        }
    }
    printer.finish()?;
    Ok(Status::Success)
}

/// A word as one field, with the sign and the scale of a type.
fn one_value(fixed_point: FixedPoint) -> Port {
    let fields = intern::fields(vec![fixed_point.field()]);
    Port::new("value", Format::Layout(Layout::new("value", fixed_point.width(), fields)))
}

fn is_word(input: &str) -> bool {
    input.chars().all(|c| c.is_ascii_hexdigit() || "_xXzZ".contains(c))
        && !Path::new(input).exists()
}

fn parse_words(inputs: &[String], width: u32) -> Result<Words> {
    let mut words = Words::new(width);
    for input in inputs {
        let word = files::parse_hex(input, width).map_err(|cause| anyhow!("{input}: {cause}"))?;
        words.append(word.view());
    }
    Ok(words)
}
