//! A function's parameters, with the place of every bit in their types.

use std::path::PathBuf;

use lockstep_core::{Encoding, Field, Layout};
use lockstep_diff::intern;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The source file that defines it, or includes the header that does.
    pub file: PathBuf,
    /// Its name with its namespaces.
    pub name: String,
    /// Its parameters, and then its return value if it has one.
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// Its type as the source writes it.
    pub spelling: String,
    pub passing: Passing,
    pub is_const: bool,
    /// The bounds of an array, outermost first. A pointer's own is `None`.
    pub bounds: Vec<Option<usize>>,
    pub element: Element,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    Value,
    /// By pointer or by reference.
    Memory,
    /// An `hls::stream`, or an array of them.
    Stream,
    Return,
}

/// A number or a struct, in memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Element {
    /// A short name for its layout, such as `int16` or `hit_t`.
    pub name: String,
    pub bytes: usize,
    /// The numbers in it, by rising offset. A plain number is one member with no name.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Its path in the struct, such as `hits[2].x`.
    pub name: String,
    /// Its first bit in the element.
    pub offset: u32,
    pub width: u32,
    /// The bits that hold it. An `ap_int` fills them with its sign.
    pub storage: u32,
    pub number: Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Number {
    Unsigned { fraction: i32 },
    Signed { fraction: i32 },
    Float,
}

impl Parameter {
    /// How many elements it has, if its type says.
    pub fn elements(&self) -> Option<usize> {
        self.bounds.iter().copied().product()
    }
}

impl Element {
    /// Its only member, if it is a plain number.
    pub fn number(&self) -> Option<&Member> {
        self.members.first().filter(|member| member.name.is_empty())
    }

    /// The bits in its word: those of a number, or all of a struct with its padding, as on a card.
    pub fn width(&self) -> u32 {
        self.number().map_or(self.bytes as u32 * u8::BITS, |number| number.width)
    }

    /// Whether every bit of its memory belongs to a member.
    pub fn is_dense(&self) -> bool {
        self.members.iter().map(|member| member.width as usize).sum::<usize>() == self.bytes * 8
    }

    /// Each member as a field, or as several if it is too wide for one, with its storage in bits.
    pub fn fields(&self) -> Vec<(Field<'static>, u32)> {
        self.members.iter().flat_map(Member::fields).collect()
    }

    /// The layout of its word; `None` for an unsigned integer or a very wide one, which are plain bits.
    pub fn layout(&self) -> Option<Layout<'static>> {
        let is_plain = |it: &Member| {
            it.number == Number::Unsigned { fraction: 0 } || it.width > Field::MAX_WIDTH
        };
        if self.number().is_some_and(is_plain) {
            return None;
        }
        let fields = self.fields().into_iter().map(|(field, _)| field).collect();
        Some(Layout::new(intern::text(&self.name), self.width(), intern::fields(fields)))
    }
}

impl Member {
    fn fields(&self) -> impl Iterator<Item = (Field<'static>, u32)> {
        let name = if self.name.is_empty() { "value" } else { &self.name };
        (0..self.width).step_by(Field::MAX_WIDTH as usize).map(move |lsb| {
            let width = (self.width - lsb).min(Field::MAX_WIDTH);
            let (encoding, fraction) = match self.number {
                Number::Float => (Encoding::Float, 0),
                Number::Signed { fraction } if lsb + width == self.width => {
                    (Encoding::Signed, fraction)
                }
                Number::Signed { fraction } | Number::Unsigned { fraction } => {
                    (Encoding::Unsigned, fraction)
                }
            };
            let field = match width == self.width {
                true => {
                    Field::new(intern::text(name), self.offset, width).scaled(2f64.powi(fraction))
                }
                false => {
                    let name = format!("{name}[{}:{lsb}]", lsb + width - 1);
                    Field::new(intern::text(&name), self.offset + lsb, width)
                }
            };
            (field.encoded(encoding), self.storage - lsb)
        })
    }
}
