//! `lockstep convert`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockstep::text::printable;
use lockstep_diff::files::{self, Conversion, FileFormat};

use super::{Status, reading};

/// Write a vector file in another format, or print its valid words as plain hex
#[derive(clap::Args)]
#[command(after_help = "Examples:
  lockstep convert capture.txt.gz - --link 17
  lockstep convert wave.vcd out.hex --clock clk --column tdata --valid tvalid,tready
  lockstep convert tb_input_features.dat in.hex --type 'ap_fixed<16,6>'
  lockstep convert words.hex stimulus.txt --to emp-v2")]
pub struct Args {
    /// The file to read; - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write, compressed if it ends in .gz or .xz; - for standard output
    #[arg(value_name = "OUT")]
    output: PathBuf,
    /// The format to write: memh, memb, atlas-text, atlas-binary, emp-v1, emp-v2, apx, coe, npy or hls-cosim
    ///
    /// Without it, the name of OUT decides: .hex and .memh are memh, as is standard output;
    /// .memb and .mif are memb; .bin is atlas-binary; .coe is coe; .npy is npy. If the file marks
    /// events, their lengths go into NAME.len beside NAME.hex.
    #[arg(long, value_name = "NAME")]
    to: Option<FileFormat>,
    #[command(flatten)]
    reading: reading::Flags,
}

pub fn run(args: Args) -> Result<Status> {
    let prints = args.output == Path::new("-");
    let format =
        args.to.or(FileFormat::of_name(&args.output)).or(prints.then_some(FileFormat::Memh));
    let format = format.with_context(|| {
        format!("the name {} does not say which format to write: pass --to", args.output.display())
    })?;
    let options = args.reading.options();
    let file = files::read(&args.input, &options)?;
    let mut conversion = Conversion::new(&file, format)?;
    conversion.byte_order = options.byte_order.unwrap_or(conversion.byte_order);
    conversion.sideband = options.sideband;

    let mut notes = file.notes.clone();
    if file.word_count() == 0 {
        notes.push(format!("{}: it has no valid word", file.path.display()));
    } else if !file.width_is_stated
        && (format == FileFormat::Memb || file.format == FileFormat::Coe)
    {
        notes.push(format!("the longest word has {} bits; pass --width for more", file.width()));
    }
    let is_listing = prints && args.to.is_none();
    let losses = if is_listing { Vec::new() } else { conversion.losses_as(&args.output) };
    if !losses.is_empty() {
        notes.push(format!("{format} cannot hold {}", losses.join("; ")));
    }

    if prints {
        let mut stdout = BufWriter::new(io::stdout().lock());
        conversion.write(&mut stdout)?;
        stdout.flush()?;
    } else {
        conversion.save(&args.output)?;
    }
    for note in notes {
        writeln!(io::stderr(), "warning: {}", printable(&note))?;
    }
    Ok(Status::Success)
}
