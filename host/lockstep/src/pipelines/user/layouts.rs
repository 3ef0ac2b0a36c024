//! The `[layouts]` of a user's file.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use lockstep_core::{Encoding, Field, Layout};
use lockstep_diff::files::MAX_WIDTH;
use lockstep_diff::{Allowance, Format, Port, Within, intern};
use serde::Deserialize;
use toml::Spanned;

use super::document::{Document, Entries, Scalar, Short};
use super::gates::Gates;
use crate::text::printable;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutEntry {
    width: Spanned<u32>,
    fields: Entries<Short<FieldEntry>>,
    #[serde(default)]
    ignore_padding: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct FieldEntry {
    bits: Scalar,
    #[serde(default)]
    signed: bool,
    #[serde(default)]
    float: bool,
    scale: Option<f64>,
    #[serde(default)]
    mask: bool,
    tolerance: Option<u64>,
    real_tolerance: Option<f64>,
    when: Option<Spanned<String>>,
}

impl From<Scalar> for FieldEntry {
    fn from(bits: Scalar) -> Self {
        Self { bits, ..Self::default() }
    }
}

impl LayoutEntry {
    /// The layout, as a port of its name that has its masks and tolerances.
    pub fn resolve(&self, name: &Spanned<String>, document: &Document) -> Result<Port> {
        let width = *self.width.get_ref();
        if !(1..=MAX_WIDTH).contains(&width) {
            return Err(document.error(&self.width, format!("a word has 1 to {MAX_WIDTH} bits")));
        }
        let layout_name = kept(name.get_ref()).map_err(|cause| document.error(name, cause))?;
        let (mut fields, mut allowances) = (Vec::new(), Vec::new());
        for (name, Short(entry)) in &self.fields.0 {
            let blame = |cause| document.error(name, format!("field {name}: {cause}"));
            let field = entry.field(name.get_ref(), width, &fields).map_err(blame)?;
            allowances
                .extend(entry.within().map_err(blame)?.map(|within| Allowance { field, within }));
            fields.push(field);
        }
        if fields.is_empty() {
            return Err(document.error(name, format!("the layout {name} has no fields")));
        }
        let layout = Layout::new(layout_name, width, intern::fields(fields));
        let mut port = Port::new(layout_name, Format::Layout(layout));
        let mut pairs = Vec::new();
        for ((_, Short(entry)), field) in self.fields.0.iter().zip(layout.fields) {
            let Some(name) = &entry.when else { continue };
            let gate = layout.field(name.get_ref()).filter(|gate| *gate != field);
            let cause =
                || document.error(name, format!("when: the layout has no other field {name}"));
            pairs.push((*field, *gate.ok_or_else(cause)?));
        }
        if let Some((field, gate)) =
            pairs.iter().find(|(_, gate)| pairs.iter().any(|(gated, _)| gated == gate))
        {
            let cause = format!(
                "{} is compared when {} is not 0, so that must always be compared",
                field.name, gate.name
            );
            return Err(document.error(name, cause));
        }
        if !pairs.is_empty() {
            port.relaxation = Some(Arc::new(Gates { pairs }));
        }
        port.allowances = allowances;
        port.padding_ignored = self.ignore_padding;
        Ok(port)
    }
}

impl FieldEntry {
    fn field(&self, name: &str, word_width: u32, earlier: &[Field<'_>]) -> Result<Field<'static>> {
        let Scalar(bits) = &self.bits;
        let (msb, lsb) = bits.split_once(':').unwrap_or((bits, bits));
        let range = msb.trim().parse::<u32>().ok().zip(lsb.trim().parse().ok());
        let (msb, lsb) = range.filter(|(msb, lsb)| msb >= lsb).with_context(|| {
            format!("write its bits as \"HIGH:LOW\" or as one number, not {bits:?}")
        })?;
        ensure!(msb < word_width, "bit {msb} lies outside the word of {word_width} bits");
        let width = msb - lsb + 1;
        ensure!(
            width <= Field::MAX_WIDTH,
            "a field has at most {} bits; split it",
            Field::MAX_WIDTH
        );
        if let Some(other) = earlier.iter().find(|other| other.lsb <= msb && lsb <= other.msb()) {
            bail!("it overlaps {} at bit {}", other.name, lsb.max(other.lsb));
        }
        let encoding = match (self.float, self.signed) {
            (true, _) if width != 32 && width != 64 => {
                bail!("a float has 32 or 64 bits, not {width}")
            }
            (true, _) if self.signed || self.scale.is_some() => {
                bail!("a float takes no sign or scale")
            }
            (true, _) => Encoding::Float,
            (false, true) => Encoding::Signed,
            (false, false) => Encoding::Unsigned,
        };
        let scale = self.scale.unwrap_or(1.0);
        ensure!(scale.is_normal() && scale > 0.0, "the scale must be a positive number");
        Ok(Field::new(kept(name)?, lsb, width).encoded(encoding).scaled(scale))
    }

    fn within(&self) -> Result<Option<Within>> {
        Ok(match (self.mask, self.tolerance, self.real_tolerance) {
            (false, None, None) => None,
            (true, None, None) => Some(Within::Anything),
            (false, Some(steps), None) => Some(Within::Raw(steps)),
            (false, None, Some(real)) => {
                ensure!(real.is_finite() && real >= 0.0, "a tolerance is a number from 0 up");
                Some(Within::Real(real))
            }
            _ => bail!("give only one of mask, tolerance and real_tolerance"),
        })
    }
}

/// A name that is safe to print, in the lasting copy that a layout needs.
fn kept(name: &str) -> Result<&'static str> {
    let is_plain = (1..=100).contains(&name.chars().count()) && printable(name) == name;
    ensure!(is_plain, "a name has 1 to 100 printable characters");
    Ok(intern::text(name))
}
