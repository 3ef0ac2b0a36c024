//! Single words of every kind, with their fields drawn uniformly or at their limits.

use lockstep_core::pixel::{
    Address, Decoder, DetId, ErrorType, ErrorWord, Fed, Hit, Layer1Hit, Pixel, Slot, TbmTrailer,
    Timeout,
};
use lockstep_core::{Field, Word};

use super::{Generator, Roc};
use crate::Rng;

/// A kind of word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordKind {
    /// A clean hit with every field uniform: finds faults that need particular values.
    Uniform,
    /// A clean hit whose fields favour their limits.
    Limits,
    /// A hit with its row or column at, just past or far past a limit.
    OffRoc,
    /// A FED's error word.
    Error,
    /// A hit whose link or ROC may not exist.
    Stray,
    /// Any bits.
    Noise,
    /// Zero.
    Padding,
}

/// The usual mix of words.
pub const KINDS: [WordKind; 20] = {
    use WordKind::{Error, Limits, Noise, OffRoc, Padding, Stray, Uniform};
    [
        Uniform, Uniform, Uniform, Uniform, Uniform, Uniform, Limits, Limits, Limits, Limits,
        Limits, OffRoc, OffRoc, Error, Error, Error, Stray, Stray, Noise, Padding,
    ]
};

/// Draws single words for one cabling map.
pub struct WordMaker<'a> {
    pub generator: &'a Generator,
    pub decoder: &'a Decoder<'a>,
    pub rng: Rng,
}

impl WordMaker<'_> {
    fn is_layer1(&self, address: Address) -> bool {
        self.decoder.cabling.get(address).is_some_and(|slot| DetId(slot.raw_id()).is_layer1())
    }

    /// The word, or padding in place of one with a hazard that is not wanted.
    pub fn allowed(&self, fed: Fed, word: Hit) -> Hit {
        let is_allowed =
            self.generator.hazards || self.decoder.decode(fed, word, true).hazards.is_empty();
        if is_allowed { word } else { Hit::PADDING }
    }

    /// An address that suits a kind of word, anywhere in the detector.
    pub fn anywhere(&mut self, kind: WordKind) -> Address {
        let (generator, rng) = (self.generator, &mut self.rng);
        let uniform = generator.roc(rng.below(generator.rocs())).address;
        match rng.below(8) {
            _ if kind == WordKind::Uniform => uniform,
            // The limits of x and y lie on the ROCs at a module's corners.
            0..=3 => {
                let module = if rng.one_in(3) {
                    self.module_at_limit()
                } else {
                    self.rng.between(0, generator.last_module)
                };
                let any_roc = self.rng.below(16);
                let roc = self.rng.pick([0, 7, 8, 15, any_roc, any_roc]);
                generator.roc(generator.by_module[module as usize][roc as usize].into()).address
            }
            4 => self.in_fed(uniform.fed, kind),
            5 => {
                let fed = Fed(rng.near_limits(0, u32::from(Fed::COUNT) - 1) as u8);
                self.in_fed(fed, kind)
            }
            6 if kind == WordKind::Stray => {
                let fed = Fed(rng.near_limits(u32::from(Fed::COUNT) - 1, u8::MAX.into()) as u8);
                self.in_fed(fed, kind)
            }
            _ => uniform,
        }
    }

    /// An address of one FED that suits a kind of word.
    pub fn in_fed(&mut self, fed: Fed, kind: WordKind) -> Address {
        let mut address = Address { fed, link: 1, roc: 1 };
        for _ in 0..8 {
            let [link, roc] = [Address::LINKS, Address::ROCS].map(|last| match kind {
                WordKind::Uniform => self.rng.between(1, last.into()) as u8,
                _ => self.rng.near_limits(1, last.into()) as u8,
            });
            address = Address { fed, link, roc };
            if kind == WordKind::Stray
                || self.decoder.cabling.get(address).is_some_and(Slot::is_connected)
            {
                break;
            }
        }
        address
    }

    /// This address, or that of another connected ROC on its link.
    pub fn on_link(&mut self, address: Address) -> Address {
        let other = Address { roc: self.rng.between(1, Address::ROCS.into()) as u8, ..address };
        if self.decoder.cabling.get(other).is_some_and(Slot::is_connected) {
            other
        } else {
            address
        }
    }

    /// A word of this kind, from this address or near it.
    pub fn word(&mut self, kind: WordKind, address: Address) -> Hit {
        let layer1 = self.is_layer1(address);
        match kind {
            WordKind::Uniform => self.uniform_hit(Roc { address, layer1 }),
            WordKind::Limits => self.hit_at_limits(address),
            WordKind::OffRoc => {
                let fields = match layer1 {
                    true => {
                        [(Layer1Hit::ROW, 0, Pixel::ROWS - 1), (Layer1Hit::COL, 0, Pixel::COLS - 1)]
                    }
                    false => {
                        [(Hit::PXID, 2, 2 * Pixel::ROWS + 1), (Hit::DCOL, 0, Pixel::COLS / 2 - 1)]
                    }
                };
                let word = self.hit_at_limits(address);
                self.push_past_limits(word, fields)
            }
            WordKind::Error => self.error_word(address.link),
            WordKind::Stray => {
                let fields =
                    [(Hit::LINK, 1, Address::LINKS.into()), (Hit::ROC, 1, Address::ROCS.into())];
                let kind = self.rng.pick([
                    WordKind::Limits,
                    WordKind::Limits,
                    WordKind::OffRoc,
                    WordKind::Error,
                ]);
                let word = self.word(kind, address);
                if self.rng.one_in(4) { word } else { self.push_past_limits(word, fields) }
            }
            WordKind::Noise if self.rng.one_in(2) => Hit(self.rng.bits() as u32),
            WordKind::Noise => Hit::LAYOUT.fields.iter().fold(Hit::PADDING, |word, &field| {
                word.wrapping(field, self.bit_pattern(field).into())
            }),
            WordKind::Padding => Hit::PADDING,
        }
    }

    /// A valid hit with a uniform row, column and pulse height.
    #[inline]
    pub fn uniform_hit(&mut self, roc: Roc) -> Hit {
        let pixel = Pixel { row: self.rng.below(Pixel::ROWS), col: self.rng.below(Pixel::COLS) };
        Hit::emit(roc.address, roc.layer1, pixel, self.rng.bits() as u8)
    }

    fn hit_at_limits(&mut self, address: Address) -> Hit {
        let [row, col] = [Pixel::ROWS, Pixel::COLS].map(|count| self.rng.near_limits(0, count - 1));
        Hit::emit(
            address,
            self.is_layer1(address),
            Pixel { row, col },
            self.bit_pattern(Hit::ADC) as u8,
        )
    }

    /// Moves one or both fields, each given with its legal range, to a limit or beyond it.
    fn push_past_limits(&mut self, mut word: Hit, fields: [(Field<'_>, u32, u32); 2]) -> Hit {
        let moved = self.rng.pick([0, 0, 1, 1, 2]);
        for &(field, low, high) in fields.get(moved..=moved).unwrap_or(&fields) {
            let beyond = self.rng.near_limits(high + 1, field.mask() as u32);
            let below = if low == 0 { beyond } else { self.rng.below(low) };
            let at_limit = self.rng.pick([low, high]);
            word = word
                .wrapping(field, self.rng.pick([high + 1, beyond, beyond, below, at_limit]).into());
        }
        word
    }

    fn error_word(&mut self, link: u8) -> Hit {
        use ErrorType as E;
        // Half are of the two codes whose payload matters.
        let with_payload = self.rng.pick([E::Timeout, E::TbmTrailer]);
        let any = self.rng.pick([E::DeadLink, E::Gap, E::Dummy, E::FifoNearlyFull, E::EventNumber]);
        let code = self.rng.pick([with_payload, any]);
        let word = Hit(self.bit_pattern(ErrorWord::PAYLOAD))
            .wrapping(ErrorWord::LINK, link.into())
            .wrapping(ErrorWord::CODE, code as i64);
        let fields: &[Field<'_>] = match code {
            E::Timeout => &[Timeout::FIRST, Timeout::BLOCK, Timeout::CHANNELS],
            E::TbmTrailer => &[TbmTrailer::STATE, TbmTrailer::STATUS],
            _ => &[],
        };
        fields
            .iter()
            .fold(word, |word, &field| word.wrapping(field, self.bit_pattern(field).into()))
    }

    /// A field's value: uniform, at a limit, or beside a power of two, where carries and signs turn.
    fn bit_pattern(&mut self, field: Field<'_>) -> u32 {
        if self.rng.one_in(5) {
            (1 << self.rng.below(field.width)) - self.rng.below(2)
        } else {
            self.rng.near_limits(0, field.mask() as u32)
        }
    }

    /// A module of layer 1, or one whose number is at a limit.
    fn module_at_limit(&mut self) -> u32 {
        let last = self.generator.last_module;
        match self.rng.below(4) {
            // The first 96 are layer 1, which has its own layout and is otherwise rare.
            0 | 1 => self.rng.near_limits(0, last.min(95)),
            2 => self.bit_pattern(Slot::MODULE).min(last),
            _ => self.rng.near_limits(0, last),
        }
    }
}
