//! Looks up the ports and fields that an entry names, and refuses one that is too wide.

use lockstep_core::Field;

use super::file::{FieldValues, Written};
use crate::condition::{Condition, InputCondition, InputWord, KnownEntry};
use crate::group::field_name;
use crate::{Format, Kind, Port};

/// A field, with its layout's name in a port of records.
type Named = (Option<&'static str>, Field<'static>);

/// Adds an entry to its port.
pub(super) fn add(written: &Written, ports: &mut [Port]) -> Result<(), String> {
    let position = find_port(&written.failure.port, ports)?;
    let port = &ports[position];
    let own = written.failure.field.as_deref().map(|name| find_field(name, port)).transpose()?;
    let mut layouts = Vec::from_iter(own.and_then(|(layout, _)| layout));
    let expected = conditions(&written.expected, own, port, &mut layouts)?;
    let actual = conditions(&written.actual, own, port, &mut layouts)?;
    if let Some(other) = layouts.iter().find(|layout| **layout != layouts[0]) {
        return Err(format!("it names fields of two layouts, {} and {other}", layouts[0]));
    }
    let inputs = written.inputs.iter().map(|(key, values)| input(key, values, ports));
    // An offset is counted modulo the size of its field, so these are all that there are.
    let half = 1 << (own.map_or(port.width().min(Field::MAX_WIDTH), |(_, field)| field.width) - 1);
    let mut entry = KnownEntry {
        failure: written.failure.clone(),
        layout: layouts.first().copied(),
        field: own.map(|(_, field)| field.name),
        expected,
        actual,
        offset: written.offset.clone().filter(|offsets| !offsets.covers(-half, half - 1)),
        event: written.event.clone(),
        index: written.index.clone(),
        message: written.message.clone(),
        inputs: inputs.collect::<Result<_, _>>()?,
    };
    let inputs = entry.inputs.iter().flat_map(|input| &input.conditions);
    entry.failure.asks_for_values =
        entry.offset.is_some() || !entry.expected.iter().chain(inputs).all(Condition::is_idle);
    let port = &mut ports[position];
    port.known.push(entry);
    if leaves_nothing(port) {
        return Err(format!(
            "the entry is so wide that nothing of {} is left to compare; add a condition, such as \
             expected = \"0..15\", or leave the port out",
            port.name
        ));
    }
    Ok(())
}

/// Whether the entries with no condition accept every wrong value of a port, or every finding of
/// another kind.
fn leaves_nothing(port: &Port) -> bool {
    let wide: Vec<_> = port.known.iter().filter(|entry| entry.is_unconditional()).collect();
    let is_accepted = |(layout, field): &Named| {
        wide.iter().any(|entry| (entry.layout, entry.field) == (*layout, Some(field.name)))
    };
    wide.iter().any(|entry| entry.failure.kind != Kind::Value)
        || !wide.is_empty() && fields(port).iter().all(is_accepted)
}

fn find_port(name: &str, ports: &[Port]) -> Result<usize, String> {
    ports.iter().position(|port| port.name == name).ok_or_else(|| {
        let names: Vec<_> = ports.iter().map(|port| port.name.as_str()).collect();
        format!("there is no port {name:?}; the ports are {}", names.join(", "))
    })
}

fn fields(port: &Port) -> Vec<Named> {
    match &port.format {
        Format::Grammar(grammar) => (grammar.layouts().iter())
            .flat_map(|layout| layout.fields.iter().map(|field| (Some(layout.name), *field)))
            .collect(),
        _ => port.fields().iter().map(|field| (None, *field)).collect(),
    }
}

fn find_field(name: &str, port: &Port) -> Result<Named, String> {
    let fields = fields(port);
    let names: Vec<_> =
        fields.iter().map(|(layout, field)| field_name(*layout, field.name)).collect();
    let found = names.iter().position(|known| known == name).map(|position| fields[position]);
    found.ok_or_else(|| match &names[..] {
        [] => format!("{} has no field {name:?}: its words have no layout", port.name),
        _ => format!("{} has no field {name:?}; it has {}", port.name, names.join(", ")),
    })
}

/// The bits that a key like `15:8` names.
fn bit_range(key: &str, width: u32) -> Option<Named> {
    let (msb, lsb) = key.split_once(':')?;
    let (msb, lsb): (u32, u32) = (msb.parse().ok()?, lsb.parse().ok()?);
    let fits = lsb <= msb && msb < width && msb - lsb < Field::MAX_WIDTH;
    fits.then(|| (None, Field::new("", lsb, msb - lsb + 1)))
}

/// Adds the layouts of records that the conditions name to `layouts`.
fn conditions(
    written: &FieldValues,
    own: Option<Named>,
    port: &Port,
    layouts: &mut Vec<&'static str>,
) -> Result<Vec<Condition>, String> {
    let mut conditions = Vec::new();
    for (name, values) in written {
        let (layout, field) = match name {
            Some(name) => bit_range(name, port.width()).map_or_else(|| find_field(name, port), Ok)?,
            None => own.or(port.whole_word().map(|word| (None, word))).ok_or_else(|| {
                format!("a word of {} is too wide for one number: name a field, or bits as in {{ \"63:0\" = 5 }}", port.name)
            })?,
        };
        let (least, greatest) = (field.min(), field.max());
        if values.bounds().is_some_and(|[low, high]| low < least || high > greatest) {
            let name = if field.name.is_empty() { "these bits" } else { field.name };
            return Err(format!("{values} is outside the range of {name}, {least}..{greatest}"));
        }
        layouts.extend(layout);
        conditions.push(Condition { field, is_in_part: layout.is_some(), values: values.clone() });
    }
    Ok(conditions)
}

/// `key` is `PORT`, `PORT[3]` or `PORT[index]`.
fn input(key: &str, written: &FieldValues, ports: &[Port]) -> Result<InputCondition, String> {
    let (name, word) = match key.strip_suffix(']').and_then(|key| key.rsplit_once('[')) {
        None => (key, InputWord::Any),
        Some((name, "index")) => (name, InputWord::SameIndex),
        Some((name, index)) => {
            let bad = |_| format!("write {name}, {name}[3] or {name}[index], not {key}");
            (name, InputWord::At(index.parse().map_err(bad)?))
        }
    };
    let port = &ports[find_port(name, ports)?];
    let mut layouts = Vec::new();
    // The one field of a layout gives the word its sign.
    let own = (port.fields().len() == 1).then(|| (None, port.fields()[0]));
    let conditions = conditions(written, own, port, &mut layouts)?;
    match layouts[..] {
        [] if conditions.is_empty() => Err(format!("input: no condition is given for {key}")),
        [] => Ok(InputCondition { port: name.to_owned(), word, conditions }),
        _ => Err(format!("{name} holds records: name its bits, as in {{ \"63:56\" = 0x55 }}")),
    }
}
