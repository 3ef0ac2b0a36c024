//! The kernels of a stage, as a pipeline file writes them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use lockstep_diff::{Format, bytes_per_word};
use lockstep_host::pipeline::{
    Arg, Binding, Extent, Input, Launch, Pipeline, Plan, Range, Scope, Size, Stage,
};
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, Scalar};

const DEFAULT_GROUP: u32 = 64;
const MAX_STRIDE: usize = 4096;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchEntry {
    pub kernel: Spanned<String>,
    #[serde(default)]
    batch: bool,
    items: Option<Scalar>,
    words_by_event: Option<String>,
    group: Option<u32>,
    pub args: Vec<Spanned<ArgEntry>>,
}

/// One key says what the argument is. Those after `name` describe a buffer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArgEntry {
    pub input: Option<String>,
    pub output: Option<String>,
    pub value: Option<String>,
    pub returns: Option<String>,
    constant: Option<String>,
    counts: Option<String>,
    offsets: Option<String>,
    scratch: Option<String>,
    length32: Option<String>,
    length64: Option<String>,
    events: Option<String>,
    stream: Option<String>,
    u32: Option<u32>,
    u64: Option<u64>,
    name: Option<String>,
    capacity: Option<u32>,
    pad_to: Option<u32>,
    room: Option<Scalar>,
    #[serde(default)]
    framed: bool,
    #[serde(default)]
    up_to_marker: bool,
    columns: Option<Columns>,
    pub starts_as: Option<String>,
    #[serde(default)]
    shape: Vec<u32>,
    stride: Option<u32>,
    bytes: Option<Scalar>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Columns {
    header: u32,
    stride: u32,
    rows: Vec<u16>,
}

/// For each input that the file describes, its number of words if every event has the same.
pub type Lengths = BTreeMap<String, Option<usize>>;

/// What the launches of a plan may refer to.
pub struct Surroundings<'a> {
    pub pipeline: &'a Pipeline,
    pub stage: &'a Stage,
    pub lengths: &'a Lengths,
    pub document: &'a Document,
}

/// `64`, `words`, or `2 * words + 1`.
pub fn size(text: &str) -> Result<Size> {
    let number = |text: &str| text.trim().parse::<u32>().ok().map(|number| number as usize);
    let per_word = || {
        let (product, plus) = text.split_once('+').unwrap_or((text, "0"));
        let (times, of) = product.split_once('*').unwrap_or(("1", product));
        let of = Some(of.trim().to_owned()).filter(|of| of.starts_with(char::is_alphabetic))?;
        Some(Size::PerWord { of, times: number(times)?, plus: number(plus)? })
    };
    let size = number(text).map(Size::Fixed).or_else(per_word);
    size.with_context(|| format!("{text:?} is not a size such as 64, \"PORT\" or \"2 * PORT + 1\""))
}

/// The name in a signature of an argument that is given none.
pub fn default_name(binding: &Binding) -> String {
    match binding {
        Binding::Input(input) => input.port.clone(),
        Binding::Output(output) => output.port.clone(),
        Binding::Constant(name) | Binding::Scratch { name, .. } => name.clone(),
        Binding::Value { port, .. } => port.clone(),
        Binding::Return(_) => "return".to_owned(),
        Binding::Counts(port) => format!("{port}_counts"),
        Binding::Offsets(port) => format!("{port}_offsets"),
        Binding::Length32(port) | Binding::Length64(port) => format!("{port}_length"),
        _ => "value".to_owned(),
    }
}

impl Surroundings<'_> {
    /// The plan of some launches, with no source yet; `None` if there are none.
    pub fn plan(&self, entries: &[LaunchEntry]) -> Result<Option<Plan>> {
        let Some(first) = entries.first() else { return Ok(None) };
        let args = entries.iter().flat_map(|entry| &entry.args);
        let counted: Vec<_> = args.filter_map(|arg| arg.get_ref().counts.as_ref()).collect();
        let launch = |entry: &LaunchEntry| {
            let blame = |cause| self.document.error(&entry.kernel, cause);
            if entry.batch != first.batch {
                return Err(blame(anyhow::anyhow!(
                    "either all kernels of a stage have batch = true, or none"
                )));
            }
            let arg = |arg: &Spanned<ArgEntry>| {
                self.arg(arg.get_ref(), &counted).map_err(|cause| self.document.error(arg, cause))
            };
            let args = entry.args.iter().map(arg).collect::<Result<_>>()?;
            Ok(Launch::new(
                self.document.identifier(&entry.kernel)?,
                self.range(entry).map_err(blame)?,
                args,
            ))
        };
        let mut plan = Plan::card(entries.iter().map(launch).collect::<Result<_>>()?);
        plan.scope = if first.batch { Scope::Batch } else { Scope::Event };
        Ok(Some(plan))
    }

    fn range(&self, entry: &LaunchEntry) -> Result<Range> {
        let group = entry.group.unwrap_or(DEFAULT_GROUP) as usize;
        ensure!(group > 0, "a group has at least one work-item");
        Ok(match (&entry.items, &entry.words_by_event) {
            (None, None) if entry.group.is_none() => Range::Single,
            (Some(items), None) => Range::Items { count: self.size(items)?, group },
            (None, Some(port)) => Range::WordsByEvent { port: self.input(port)?, group },
            _ => bail!("give one of items and words_by_event"),
        })
    }

    fn arg(&self, entry: &ArgEntry, counted: &[&String]) -> Result<Arg> {
        let of_input = |port: &Option<String>, binding: fn(String) -> Binding| {
            port.as_ref().map(|port| self.input(port).map(binding))
        };
        let bindings = [
            entry.input.as_ref().map(|port| self.input_buffer(port, entry)),
            entry
                .output
                .as_ref()
                .map(|port| self.output_buffer(port, entry, counted.contains(&port))),
            entry.value.as_ref().map(|port| self.value(port)),
            entry.returns.as_ref().map(|port| self.output(port).map(Binding::Return)),
            entry.constant.as_ref().map(|name| self.constant(name)),
            entry.counts.as_ref().map(|port| self.output(port).map(Binding::Counts)),
            entry.scratch.as_ref().map(|name| {
                let bytes = self.size(entry.bytes.as_ref().context("scratch needs its bytes")?)?;
                Ok(Binding::Scratch { name: name.clone(), bytes })
            }),
            of_input(&entry.offsets, Binding::Offsets),
            of_input(&entry.length32, Binding::Length32),
            of_input(&entry.length64, Binding::Length64),
            entry.events.as_ref().map(|_| Ok(Binding::Events)),
            entry.stream.as_ref().map(|_| Ok(Binding::Stream)),
            entry.u32.map(|value| Ok(Binding::U32(value))),
            entry.u64.map(|value| Ok(Binding::U64(value))),
        ];
        let mut bindings = bindings.into_iter().flatten();
        let (Some(binding), None) = (bindings.next().transpose()?, bindings.next()) else {
            bail!(
                "an argument has exactly one of input, output, value, returns, constant, counts, \
                 offsets, scratch, length32, length64, events, stream, u32 and u64"
            );
        };
        let describes_input = entry.capacity.is_some() || entry.pad_to.is_some();
        let describes_output = entry.room.is_some()
            || entry.framed
            || entry.up_to_marker
            || entry.columns.is_some()
            || entry.starts_as.is_some();
        ensure!(!describes_input || entry.input.is_some(), "capacity and pad_to are for an input");
        ensure!(
            !describes_output || entry.output.is_some(),
            "room, starts_as, framed, up_to_marker and columns are for an output"
        );
        ensure!(entry.bytes.is_none() || entry.scratch.is_some(), "bytes are for scratch");
        let name = [&entry.name, &entry.events, &entry.stream].into_iter().flatten().next();
        let name = name.cloned().unwrap_or_else(|| default_name(&binding));
        ensure!(!name.contains(char::is_control), "a name has no control characters");
        let mut arg = Arg::new(&name, binding);
        arg.shape = entry.shape.iter().map(|&bound| bound as usize).collect();
        arg.stride = entry.stride.map(|bytes| bytes as usize);
        self.check_buffer(&arg)?;
        Ok(arg)
    }

    /// Refuses a shape or a stride that does not suit the argument's words.
    fn check_buffer(&self, arg: &Arg) -> Result<()> {
        let width_of = |port: &str| self.pipeline.port(port).map(|port| port.width());
        let (width, words) = match &arg.binding {
            Binding::Input(input) => (width_of(&input.port), input.capacity.or(input.words)),
            Binding::Output(output) => (
                width_of(&output.port),
                if let Size::Fixed(room) = output.room { Some(room) } else { None },
            ),
            Binding::Constant(name) => {
                self.pipeline.constant(name).map(|it| (it.width(), it.len())).unzip()
            }
            _ => (None, None),
        };
        if let Some(stride) = arg.stride {
            let least =
                bytes_per_word(width.context("a stride is for an input, an output or a constant")?);
            ensure!(
                (least..=MAX_STRIDE).contains(&stride),
                "its words need a stride of {least} to {MAX_STRIDE} bytes"
            );
        }
        let cells = arg.shape.iter().fold(1usize, |cells, &bound| cells.saturating_mul(bound));
        ensure!(
            arg.shape.is_empty() || words == Some(cells),
            "a shape of {cells} words needs a port of just so many"
        );
        Ok(())
    }

    fn value(&self, port: &str) -> Result<Binding> {
        let port = self.input(port)?;
        ensure!(
            self.lengths.get(&port).is_none_or(|&words| words == Some(1)),
            "a value needs words = 1 in the port {port}"
        );
        let bytes = self.pipeline.port(&port).map_or(0, |port| bytes_per_word(port.width()));
        Ok(Binding::Value { port, bytes })
    }

    fn input_buffer(&self, port: &str, entry: &ArgEntry) -> Result<Binding> {
        let mut input = Input::new(&self.input(port)?);
        input.capacity = entry.capacity.map(|words| words as usize);
        input.words = self.lengths.get(port).copied().flatten().filter(|_| entry.pad_to.is_none());
        input.pad_to = entry.pad_to.map(|words| words as usize);
        Ok(Binding::Input(input))
    }

    fn output_buffer(&self, port: &str, entry: &ArgEntry, is_counted: bool) -> Result<Binding> {
        self.output(port)?;
        let room = self.size(entry.room.as_ref().context("an output needs its room, in words")?)?;
        let extent = match (is_counted, entry.framed, &entry.columns) {
            (false, false, None) if entry.up_to_marker => Extent::UpToMarker,
            _ if entry.up_to_marker => {
                bail!("an output that ends at the marker ends in no other way")
            }
            (false, false, None) => Extent::Whole,
            (true, false, None) => Extent::Counted,
            (false, true, None) => match self.pipeline.port(port).map(|port| &port.format) {
                Some(Format::Grammar(_)) => Extent::Framed,
                _ => bail!("{port} has no record grammar to be framed by"),
            },
            (false, false, Some(Columns { header, stride, rows })) => {
                let (header, stride) = (*header as usize, *stride as usize);
                let rows: Vec<usize> = rows.iter().map(|&words| words.into()).collect();
                let table = stride.saturating_mul(rows.iter().sum()).saturating_add(header);
                let fits = matches!(room, Size::Fixed(room) if header > 0 && table <= room);
                ensure!(fits, "a table needs a header, and a fixed room of at least {table} words");
                Extent::Columns { header, stride, rows }
            }
            _ => bail!("an output ends by only one of counts, framed and columns"),
        };
        let mut binding = Arg::output(port, room, extent).binding;
        if let (Binding::Output(output), Some(initial)) = (&mut binding, &entry.starts_as) {
            let width = |port: &str| self.pipeline.port(port).map(|port| port.width());
            let initial = self.input(initial)?;
            let fixed = self.lengths.get(&initial).copied().flatten().map(Size::Fixed);
            let fits =
                output.room == Size::per_word(&initial, 1) || Some(&output.room) == fixed.as_ref();
            ensure!(
                fits && width(port) == width(&initial),
                "to start as {initial}, {port} needs its width, and room = {initial:?}"
            );
            output.starts_as = Some(initial);
        }
        Ok(binding)
    }

    fn constant(&self, name: &str) -> Result<Binding> {
        let names = self.pipeline.constants.iter().map(|constant| constant.name.clone());
        among(name, &names.collect::<Vec<_>>(), "the pipeline's constants").map(Binding::Constant)
    }

    fn input(&self, port: &str) -> Result<String> {
        among(port, &self.stage.inputs, "the stage's inputs")
    }

    fn output(&self, port: &str) -> Result<String> {
        among(port, &self.stage.outputs, "the stage's outputs")
    }

    fn size(&self, Scalar(text): &Scalar) -> Result<Size> {
        let size = size(text)?;
        if let Size::PerWord { of, .. } = &size {
            self.input(of)?;
        }
        Ok(size)
    }
}

/// `name`, if it is one of `names`, which are `what`.
pub fn among(name: &str, names: &[String], what: &str) -> Result<String> {
    ensure!(
        names.iter().any(|known| known == name),
        "{name:?} is not among {what}: [{}]",
        names.join(", ")
    );
    Ok(name.to_owned())
}
