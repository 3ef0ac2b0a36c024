//! `lockstep pack`.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use lockstep::pipelines::user::integer;
use lockstep_diff::{Format, Words, files};

use super::{Status, reading};

/// Build a word from the values of its fields, and print it in hex
#[derive(clap::Args)]
#[command(after_help = "Example:\n  lockstep pack EVT_HDR_w1 flag=0xab l0id=1")]
pub struct Args {
    /// The word's layout: a layout file, FILE:NAME, a built-in layout, or PIPELINE:PORT
    layout: String,
    /// A field's raw value, in decimal, 0x hex or 0b binary; a field left out is 0
    #[arg(value_name = "FIELD=VALUE")]
    fields: Vec<String>,
    /// Print the word as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let Format::Layout(layout) = reading::layout(&args.layout)?.format else {
        bail!(
            "{} is not one layout; `lockstep export --lang md {0}` shows those it has",
            args.layout
        );
    };
    let mut words = Words::new(layout.width);
    let word = words.grow::<u8>(1);
    let mut given = Vec::new();
    for pair in &args.fields {
        let (name, value) =
            pair.rsplit_once('=').with_context(|| format!("{pair:?}: write FIELD=VALUE"))?;
        let field = layout.field(name).with_context(|| {
            let names: Vec<_> = layout.fields.iter().map(|field| field.name).collect();
            format!("{} has no field {name:?}; it has {}", layout.name, names.join(", "))
        })?;
        ensure!(!given.contains(&name), "the field {name} is given twice");
        given.push(name);
        let value =
            integer(value).with_context(|| format!("{name}: {value:?} is not an integer"))?;
        field.set_bits(word, field.encode(value)?);
    }
    let mut text = files::hex(words.view(), 0);
    if args.json {
        text = serde_json::json!({ "layout": layout.name, "word": text }).to_string();
    }
    writeln!(io::stdout(), "{text}")?;
    Ok(Status::Success)
}
