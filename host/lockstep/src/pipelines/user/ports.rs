//! The `[ports]` of a pipeline file: what their words mean, and what generated events put in them.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail, ensure};
use lockstep_core::Field;
use lockstep_diff::files::MAX_WIDTH;
use lockstep_diff::{Format, Order, Port};
use lockstep_host::pipeline::{Pipeline, Size};
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, Entries, Scalar, Short, integer};
use super::events::{Length, Shape};
use super::{names, plans};

const DEFAULT_WORDS: RangeInclusive<usize> = 1..=64;
const MAX_WORDS: usize = 1 << 24;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PortEntry {
    layout: Option<String>,
    width: Option<u32>,
    order: Option<OrderEntry>,
    words: Option<Scalar>,
    #[serde(default)]
    values: Entries<Scalar>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OrderEntry {
    Sequence,
    Indexed,
    Any,
}

impl From<Scalar> for PortEntry {
    fn from(Scalar(text): Scalar) -> Self {
        match text.parse() {
            Ok(width) => Self { width: Some(width), ..Self::default() },
            Err(_) => Self { layout: Some(text), ..Self::default() },
        }
    }
}

impl PortEntry {
    /// `layouts` are the file's own, which come before the built-in ones.
    pub fn port(
        &self,
        name: &Spanned<String>,
        layouts: &[Port],
        document: &Document,
    ) -> Result<Port> {
        let like = self
            .like(layouts)
            .map_err(|cause| document.error(name, format!("port {name}: {cause}")))?;
        let mut port = Port::new(document.identifier(name)?, like.format);
        (port.allowances, port.padding_ignored) = (like.allowances, like.padding_ignored);
        port.order = match self.order {
            None => like.order,
            Some(OrderEntry::Sequence) => Order::Sequence,
            Some(OrderEntry::Indexed) => Order::Indexed,
            Some(OrderEntry::Any) => Order::Any,
        };
        Ok(port)
    }

    fn like(&self, layouts: &[Port]) -> Result<Port> {
        match (&self.layout, self.width) {
            (Some(name), None) => match layouts.iter().find(|layout| layout.name == *name) {
                Some(layout) => Ok(layout.clone()),
                None => names::built_in_port(name),
            },
            (None, Some(width @ 1..=MAX_WIDTH)) => Ok(Port::new("", Format::Bits(width))),
            (None, Some(_)) => bail!("a word has 1 to {MAX_WIDTH} bits"),
            _ => bail!("give either a layout or a width"),
        }
    }

    /// `earlier` are the shapes of the ports above this one.
    pub fn shape(&self, port: &Port, is_input: bool, earlier: &[Shape]) -> Result<Shape> {
        let is_limited = self.words.is_some() || !self.values.0.is_empty();
        ensure!(is_input || !is_limited, "words and values describe inputs, and a stage writes it");
        let fields: Vec<Field<'static>> = match &port.format {
            Format::Layout(layout) => layout.fields.to_vec(),
            Format::Bits(width) => {
                let starts = (0..*width).step_by(Field::MAX_WIDTH as usize);
                starts.map(|lsb| Field::new("word", lsb, width - lsb)).collect()
            }
            _ => Vec::new(),
        };
        let mut fields: Vec<_> =
            fields.into_iter().map(|field| (field, field.min()..=field.max())).collect();
        for (name, Scalar(text)) in &self.values.0 {
            let found = fields.iter_mut().find(|(field, _)| field.name == name.get_ref());
            let (field, values) =
                found.with_context(|| format!("its layout has no field {name}"))?;
            *values = range(text)?;
            field.encode(*values.start()).and(field.encode(*values.end()))?;
        }
        let length = match &self.words {
            Some(Scalar(text)) => length(text, earlier)?,
            None => Length::Between(DEFAULT_WORDS),
        };
        Ok(Shape {
            port: port.name.clone(),
            is_input,
            length,
            length_is_stated: self.words.is_some(),
            fields,
        })
    }
}

/// `LOW..HIGH` with both ends included, or one number.
fn range(text: &str) -> Result<RangeInclusive<i128>> {
    let (low, high) = text.split_once("..").unwrap_or((text, text));
    let ends = integer(low.trim()).zip(integer(high.trim())).filter(|(low, high)| low <= high);
    ends.map(|(low, high)| low..=high)
        .with_context(|| format!("{text:?} is not a number or LOW..HIGH"))
}

fn length(text: &str, earlier: &[Shape]) -> Result<Length> {
    let (length, most) = match plans::size(text) {
        Ok(Size::PerWord { of, times, plus: 0 }) => {
            let leader = earlier.iter().find(|shape| shape.port == of && shape.is_input);
            let Some(Shape { length: Length::Between(words), .. }) = leader else {
                bail!("{of} is not an input above it that has a length of its own");
            };
            (Length::Following { leader: of, times }, words.end() * times)
        }
        _ => {
            let (low, high) = range(text)?.into_inner();
            let (low, high) = (usize::try_from(low)?, usize::try_from(high)?);
            (Length::Between(low..=high), high)
        }
    };
    ensure!(most <= MAX_WORDS, "a generated event has at most {MAX_WORDS} words in a port");
    Ok(length)
}

/// The shape of each of the pipeline's ports, every one of which some stage must use.
pub fn shapes(
    entries: &Entries<Short<PortEntry>>,
    pipeline: &Pipeline,
    document: &Document,
) -> Result<Vec<Shape>> {
    let mut shapes = Vec::new();
    for ((name, Short(entry)), port) in entries.0.iter().zip(&pipeline.ports) {
        let is_input = pipeline.producer(&port.name).is_none();
        if is_input && !pipeline.stages.iter().any(|stage| stage.inputs.contains(&port.name)) {
            return Err(document.error(name, format!("no stage reads or writes the port {name}")));
        }
        let shape = entry.shape(port, is_input, &shapes);
        shapes.push(shape.map_err(|cause| document.error(name, format!("port {name}: {cause}")))?);
    }
    Ok(shapes)
}
