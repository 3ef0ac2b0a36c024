//! What a user says of the real values that a port's words stand for: their type, and a tolerance.

use lockstep_core::{Encoding, Field, Layout};

use crate::files::FixedPoint;
use crate::{Allowance, Format, Port, Within, intern};

fn is_real(field: &Field) -> bool {
    field.real(0).is_some()
}

impl Port {
    /// Makes the lowest bits of words with no layout a value of this type. A layout must agree with it.
    pub(crate) fn take_type(&mut self, fixed_point: FixedPoint) -> Result<(), String> {
        if let Format::Bits(width) = self.format
            && width >= fixed_point.width()
        {
            self.make_one_field(fixed_point.field());
        }
        self.check_type(fixed_point)
    }

    /// Refuses a type that gives the bits of a field another value than the port's layout does, where
    /// the layout shows that value or has a tolerance on it.
    pub(crate) fn check_type(&self, fixed_point: FixedPoint) -> Result<(), String> {
        let value = fixed_point.field();
        let contradicts = |field: &&Field| {
            let within =
                self.allowances.iter().find(|one| one.field == **field).map(|one| one.within);
            let needs_scale = is_real(field) || matches!(within, Some(Within::Real(_)));
            let needs_sign = needs_scale || matches!(within, Some(Within::Raw(1..)));
            let encoding =
                if field.msb() == value.msb() { value.encoding } else { Encoding::Unsigned };
            needs_scale && field.scale != value.scale / 2f64.powi(field.lsb.cast_signed())
                || needs_sign && field.encoding != encoding
        };
        let Some(field) = self.fields().iter().find(contradicts) else { return Ok(()) };
        let stated = |field: &Field| match field.encoding {
            Encoding::Float => "a float".to_owned(),
            Encoding::Signed => format!("signed with a scale of {}", field.scale),
            _ => format!("unsigned with a scale of {}", field.scale),
        };
        Err(format!(
            "{fixed_point} is {}, but in the layout the field {} is {}: make the two agree",
            stated(&value),
            field.name,
            stated(field)
        ))
    }

    /// Lets each real field that has no tolerance of its own be off by `distance`. Where no field is
    /// real, a word that is one integer counts as that. Tells whether any field got the tolerance.
    pub(crate) fn take_tolerance(&mut self, distance: f64) -> bool {
        if let (Format::Bits(_), Some(word)) = (&self.format, self.whole_word()) {
            self.make_one_field(Field::new("unsigned value", 0, word.width));
        }
        let (fields, before) = (self.fields(), self.allowances.len());
        for &field in fields.iter().filter(|field| is_real(field) || fields.len() == 1) {
            if self.allowances.iter().all(|own| own.field != field) {
                self.allowances.push(Allowance { field, within: Within::Real(distance) });
            }
        }
        self.allowances.len() > before
    }

    fn make_one_field(&mut self, field: Field<'static>) {
        let layout = Layout::new("value", self.width(), intern::fields(vec![field]));
        (self.format, self.padding_ignored) = (Format::Layout(layout), false);
    }
}
