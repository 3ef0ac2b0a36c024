//! `lockstep export`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lockstep::export::{self, render};
use lockstep::pipelines::{BUILT_IN, user};

use super::Status;

/// Write source code for your design and test bench: word layouts, or a reader and writer of vector sets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lockstep export --lang sv pixel > pixel_layouts.sv
  lockstep export --lang sv --vector-sets > vector_sets.sv")]
pub struct Args {
    /// The language to write
    #[arg(long, value_name = "LANGUAGE")]
    lang: Language,
    /// The layouts to write: the name of a layout, a pipeline, PIPELINE:PORT, or a layout or pipeline file [default: all built-in layouts]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// The name of the package or include guard [default: the first NAME, with _layouts]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    /// Write code that reads and writes vector sets, instead of layouts (c, sv and vhdl only)
    #[arg(long, conflicts_with_all = ["names", "package"])]
    vector_sets: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    /// A header for C, C++, HLS and OpenCL C
    C,
    /// A SystemVerilog package
    Sv,
    /// A VHDL package
    Vhdl,
    /// A Python module
    Python,
    /// Markdown tables
    Md,
}

impl From<Language> for export::Language {
    fn from(language: Language) -> Self {
        match language {
            Language::C => Self::C,
            Language::Sv => Self::Sv,
            Language::Vhdl => Self::Vhdl,
            Language::Python => Self::Python,
            Language::Md => Self::Md,
        }
    }
}

pub fn run(mut args: Args) -> Result<Status> {
    if args.vector_sets {
        let code = export::vector_sets(args.lang.into());
        let code = code.context("--vector-sets needs --lang c, sv or vhdl")?;
        io::stdout().write_all(code.as_bytes())?;
        return Ok(Status::Success);
    }
    let first = args.names.first().and_then(|name| Path::new(name).file_stem()?.to_str());
    let package =
        args.package.unwrap_or_else(|| format!("{}_layouts", first.unwrap_or("lockstep")));
    if args.names.is_empty() {
        args.names.extend(BUILT_IN.iter().map(|pipeline| pipeline.name.to_owned()));
    }
    let mut layouts = Vec::new();
    for name in &args.names {
        for layout in user::layouts(name)? {
            if !layouts.contains(&layout) {
                layouts.push(layout);
            }
        }
    }
    ensure!(!layouts.is_empty(), "there is no layout in {}", args.names.join(" or "));
    io::stdout().write_all(render(args.lang.into(), &package, &layouts)?.as_bytes())?;
    Ok(Status::Success)
}
