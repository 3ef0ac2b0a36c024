//! A port's fields, taken out of whole arrays and put into them.

use lockstep::{Format, Port, Words};
use lockstep_core::{Encoding, Field};
use lockstep_diff::{bytes_per_word, intern};
use pyo3::prelude::*;

use crate::array::Array;
use crate::calls::{Fallible, brief, raise};
use crate::words::Packed;

/// A port: what its words mean, and its rule of comparison.
#[pyclass(module = "_lockstep.native", frozen)]
pub struct Layout(pub Port);

#[pymethods]
impl Layout {
    #[staticmethod]
    fn find(py: Python<'_>, name: &str) -> PyResult<Self> {
        brief(py, || Ok(Self(lockstep::layout(name)?)))
    }

    /// Words that are each one signed integer or one float.
    #[staticmethod]
    fn of_numbers(width: u32, is_float: bool) -> Self {
        let encoding = if is_float { Encoding::Float } else { Encoding::Signed };
        let fields = intern::fields(vec![Field::new("value", 0, width).encoded(encoding)]);
        let layout = lockstep_core::Layout::new("numbers", width, fields);
        Self(Port::new("values", Format::Layout(layout)))
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn width(&self) -> u32 {
        self.0.width()
    }

    /// Each field's name, lowest bit, width, encoding and scale.
    #[getter]
    fn fields(&self) -> Vec<(&str, u32, u32, &str, f64)> {
        let describe = |field: &Field<'static>| {
            let encoding = match field.encoding {
                Encoding::Signed => "signed",
                Encoding::Float => "float",
                _ => "unsigned",
            };
            (field.name, field.lsb, field.width, encoding, field.scale)
        };
        self.own_fields().unwrap_or_default().iter().map(describe).collect()
    }

    /// For each field, its raw integers in 64 bits.
    fn unpack(&self, py: Python<'_>, words: Packed) -> PyResult<Vec<Array>> {
        let words = words.words(py)?;
        let column = |field: &Field<'_>| {
            let mut column = Words::new(u64::BITS);
            for (raw, word) in column.grow::<u64>(words.len()).iter_mut().zip(words.view().iter()) {
                *raw = field.raw(field.bits(word)) as u64;
            }
            Array::new(column)
        };
        brief(py, || Ok(self.own_fields()?.iter().map(column).collect()))
    }

    /// The reverse, for raw integers that fit their fields. A field with no column is 0.
    fn pack(&self, py: Python<'_>, count: usize, columns: Vec<Option<Packed>>) -> PyResult<Array> {
        let (fields, width) = (self.own_fields().map_err(raise)?, self.width());
        let mut words = Words::new(width);
        words.grow::<u8>(count);
        for (field, column) in fields.iter().zip(columns) {
            let Some(column) = column.map(|column| column.words(py)).transpose()? else { continue };
            brief(py, || {
                let words = words.bytes_mut().chunks_exact_mut(bytes_per_word(width));
                words
                    .zip(column.view().as_slice())
                    .for_each(|(word, &raw)| field.set_bits(word, raw));
                Ok(())
            })?;
        }
        Ok(Array::new(words))
    }
}

impl Layout {
    fn own_fields(&self) -> Fallible<&'static [Field<'static>]> {
        let name = &self.0.name;
        match &self.0.format {
            Format::Layout(layout) => Ok(layout.fields),
            Format::Grammar(grammar) => {
                let names: Vec<_> = grammar.layouts().iter().map(|layout| layout.name).collect();
                Err(format!("{name} is not one layout; its words have {}", names.join(", ")).into())
            }
            _ => Err(format!("{name} has no fields").into()),
        }
    }
}
