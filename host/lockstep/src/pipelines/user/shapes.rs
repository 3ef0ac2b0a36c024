//! What the `[ports]` of a pipeline file say that generated events put in their inputs.

use anyhow::{Context, Result, bail, ensure};
use lockstep_diff::Port;
use lockstep_host::pipeline::{Pipeline, Size};

use super::document::{Document, Entries, Scalar, Short};
use super::events::{Length, Shape, Values, range};
use super::plans;
use super::ports::PortEntry;

pub const MAX_WORDS: usize = 1 << 24;

/// The shape of each of the pipeline's inputs, every one of which some stage must read.
pub fn shapes(
    entries: &Entries<Short<PortEntry>>,
    pipeline: &Pipeline,
    document: &Document,
) -> Result<Vec<Shape>> {
    let (mut shapes, mut inputs) = (Vec::new(), Vec::new());
    for ((name, Short(entry)), port) in entries.0.iter().zip(&pipeline.ports) {
        let blame =
            move |cause: anyhow::Error| document.error(name, format!("port {name}: {cause}"));
        if pipeline.producer(&port.name).is_some() {
            match entry.input_key() {
                Some(key) => {
                    return Err(blame(anyhow::anyhow!(
                        "{key} describes an input, and a stage writes it"
                    )));
                }
                None => continue,
            }
        }
        if !pipeline.stages.iter().any(|stage| stage.inputs.contains(&port.name)) {
            return Err(document.error(name, format!("no stage reads or writes the port {name}")));
        }
        shapes.push(shape(entry, port, &shapes).map_err(blame)?);
        inputs.push((entry, blame));
    }
    for (input, (entry, blame)) in inputs.into_iter().enumerate() {
        add_counts(entry, input, &mut shapes).map_err(blame)?;
    }
    Ok(shapes)
}

/// `earlier` are the shapes of the inputs above this one.
fn shape(entry: &PortEntry, port: &Port, earlier: &[Shape]) -> Result<Shape> {
    let mut shape = Shape::plain(port);
    if let Some(name) = &entry.last {
        let field = shape.fields.remove(position(&shape, name)?).field;
        ensure!(entry.empty.is_none(), "a packet with a last word has no empty slots");
        shape.last = Some(field);
    }
    for (name, Scalar(text)) in &entry.values.0 {
        let position = position(&shape, name.get_ref())?;
        shape.fields[position] = Values::parse(shape.fields[position].field, text)?;
    }
    if let Some(key) = &entry.sorted {
        let field = shape.fields[position(&shape, key.trim_start_matches('-'))?].field;
        shape.sorted = Some((field, key.starts_with('-')));
    }
    if let Some(Scalar(text)) = &entry.words {
        (shape.length, shape.length_is_stated) = (length(text, earlier)?, true);
    }
    shape.empty = entry.empty;
    Ok(shape)
}

fn position(shape: &Shape, name: &str) -> Result<usize> {
    let position = shape.fields.iter().position(|values| values.field.name == name);
    position.with_context(|| match shape.last.filter(|last| last.name == name) {
        Some(_) => format!("{name} marks the last word, and can follow no other rule"),
        None => format!("its layout has no field {name}"),
    })
}

fn length(text: &str, earlier: &[Shape]) -> Result<Length> {
    let (length, most) = match plans::size(text) {
        Ok(Size::PerWord { of, times, plus: 0 }) => {
            let leader = earlier.iter().enumerate().find(|(_, shape)| shape.port == of);
            let Some((leader, Shape { length: Length::Between(words), .. })) = leader else {
                bail!("{of} is not an input above it that has a length of its own");
            };
            (Length::Following { leader, times }, words.end().saturating_mul(times))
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

/// Ties an input's counting fields to the inputs that they count.
fn add_counts(entry: &PortEntry, input: usize, shapes: &mut [Shape]) -> Result<()> {
    for (name, port) in &entry.counts.0 {
        let counted = shapes.iter().position(|shape| shape.port == *port);
        let counted =
            counted.with_context(|| format!("{name} counts {port}, which is no input"))?;
        let (low, high) = match &shapes[counted].length {
            Length::Between(words) => (*words.start(), *words.end()),
            _ => bail!("{port} follows another input, so count that"),
        };
        let low = if shapes[counted].empty.is_some() { 0 } else { low };
        let values = shapes[input].fields.remove(position(&shapes[input], name.get_ref())?);
        if let Some(count) = (low..=high).find(|&count| !values.contains(count as i128)) {
            bail!("{port} may have {low}..{high} words, and {name} cannot be {count}");
        }
        shapes[input].counts.push((values.field, counted));
        // Longer events would overflow the count.
        shapes[counted].length_is_stated = true;
    }
    Ok(())
}
