//! Turns an argument's words into the memory of a parameter, and back.

use lockstep_core::Field;
use lockstep_diff::{WordSlice, Words, bytes_per_word};

use super::signature::{Parameter, Passing};
use crate::{Argument, Kind};

/// How an argument's words lie in a parameter's memory.
#[derive(Clone, Debug)]
pub enum Packing {
    /// As in a card's buffer: the same bytes, whatever the elements are.
    Bytes,
    /// A word for each element of `bytes` bytes.
    Fields { bytes: usize, fields: Vec<Placed> },
}

/// One field, in a word and in an element.
#[derive(Clone, Debug)]
pub struct Placed {
    word: Field<'static>,
    /// It reaches to the end of the member's storage, which takes the sign.
    memory: Field<'static>,
}

impl Packing {
    /// `None` if the argument's words cannot be the parameter's elements.
    pub fn between(argument: &Argument, parameter: &Parameter) -> Option<Self> {
        let element = &parameter.element;
        let own = element.fields();
        let mut stated = argument.layout.map_or(Vec::new(), |layout| layout.fields.to_vec());
        stated.sort_by_key(|field| field.lsb);
        let has_same_fields =
            stated.iter().map(|it| it.width).eq(own.iter().map(|(it, _)| it.width));
        let stride = bytes_per_word(argument.width);

        // A count, such as a length, may go to an integer of any width that holds it.
        let is_count =
            argument.kind == Kind::Value && argument.layout.is_none() && argument.width <= 64;
        let places: Vec<(u32, u32)> = match &own[..] {
            _ if argument.kind == Kind::Link => return Some(Self::Bytes),
            _ if has_same_fields => stated.iter().map(|field| (field.lsb, field.width)).collect(),
            _ if argument.width == element.width() => {
                own.iter().map(|(it, _)| (it.lsb, it.width)).collect()
            }
            [(only, _)] if is_count => vec![(0, only.width)],
            _ => {
                let has_same_size = match (parameter.elements(), argument.length) {
                    _ if parameter.passing == Passing::Stream => true,
                    (Some(elements), Some(words)) => elements * element.bytes == words * stride,
                    _ => parameter.passing == Passing::Memory,
                };
                return (element.is_dense() && has_same_size).then_some(Self::Bytes);
            }
        };
        let is_in_place = places.iter().zip(&own).all(|((lsb, _), (field, _))| *lsb == field.lsb);
        if is_in_place && element.is_dense() && element.bytes == stride {
            return Some(Self::Bytes);
        }
        let place = |((lsb, width), (field, storage)): ((u32, u32), (Field<'_>, u32))| Placed {
            word: Field::new("", lsb, width).encoded(field.encoding),
            memory: Field::new("", field.lsb, storage),
        };
        Some(Self::Fields {
            bytes: element.bytes,
            fields: places.into_iter().zip(own).map(place).collect(),
        })
    }

    /// The bytes that `count` words of `width` bits take in memory.
    pub fn bytes(&self, count: usize, width: u32) -> usize {
        match self {
            Self::Bytes => count * bytes_per_word(width),
            Self::Fields { bytes, .. } => count * bytes,
        }
    }

    /// Appends the memory of some words.
    pub fn pack(&self, words: WordSlice<'_>, memory: &mut Vec<u8>) {
        let Self::Fields { bytes, fields } = self else {
            return memory.extend_from_slice(words.bytes());
        };
        let start = memory.len();
        memory.resize(start + words.len() * bytes, 0);
        for (word, element) in words.iter().zip(memory[start..].chunks_exact_mut(*bytes)) {
            for field in fields {
                field.memory.set_bits(element, field.word.raw(field.word.bits(word)) as u64);
            }
        }
    }

    /// Appends the words in some memory.
    pub fn unpack(&self, memory: &[u8], words: &mut Words) {
        let stride = bytes_per_word(words.width());
        let Self::Fields { bytes, fields } = self else {
            // A stream that ends inside a word has written that word.
            let (filled, rest) =
                words.grow::<u8>(memory.len().div_ceil(stride)).split_at_mut(memory.len());
            filled.copy_from_slice(memory);
            return rest.fill(0);
        };
        let room = words.grow::<u8>(memory.len() / bytes);
        room.fill(0);
        for (word, element) in room.chunks_exact_mut(stride).zip(memory.chunks_exact(*bytes)) {
            fields.iter().for_each(|field| field.word.set_bits(word, field.memory.bits(element)));
        }
    }
}

#[cfg(test)]
mod tests {
    use lockstep_core::Layout;

    use super::super::signature::{Element, Member, Number};
    use super::*;
    use crate::Direction;

    /// `struct { ap_int<12> x; bool ok; } hits[2]`
    fn hits() -> Parameter {
        let member = |name: &str, offset, width, storage, number| Member {
            name: name.into(),
            offset,
            width,
            storage,
            number,
        };
        let members = vec![
            member("x", 0, 12, 16, Number::Signed { fraction: 0 }),
            member("ok", 16, 1, 8, Number::Unsigned { fraction: 0 }),
        ];
        let (element, bounds) = (Element { name: "hit".into(), bytes: 4, members }, vec![Some(2)]);
        let (name, spelling) = Default::default();
        Parameter { name, spelling, passing: Passing::Memory, is_const: false, bounds, element }
    }

    #[test]
    fn members_take_their_fields_in_order_and_fill_their_storage_with_the_sign() {
        const PACKED: Layout =
            Layout::new("hit", 13, &[Field::new("ok", 12, 1), Field::new("x", 0, 12)]);
        let mut argument = Argument::new("hits", Kind::Buffer, Direction::In, 13);
        argument.layout = Some(PACKED);
        let packing = Packing::between(&argument, &hits()).unwrap();
        let (words, mut memory) = (Words::from_slice(13, &[0x1ffe_u16, 0x0123]), Vec::new());
        packing.pack(words.view(), &mut memory);
        assert_eq!(memory, [0xfe, 0xff, 1, 0, 0x23, 0x01, 0, 0]);

        let mut back = Words::new(13);
        memory[3] = 0xa5;
        packing.unpack(&memory, &mut back);
        assert_eq!(back.view().bytes(), words.view().bytes());
    }

    #[test]
    fn words_of_another_width_are_refused() {
        assert!(
            Packing::between(&Argument::new("hits", Kind::Buffer, Direction::In, 16), &hits())
                .is_none()
        );
    }
}
