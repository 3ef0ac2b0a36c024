//! The reference decoder: one word at a time, step by step, in every dialect.

use super::{
    Address, Cabling, Chip, Decoded, DetId, Dialect, Dropped, ErrorRecord, ErrorType, Fed, Hazard,
    Hazards, Hit, Options, Outcome, PackedDigi, Row, Slot, TbmTrailer, Timeout,
};

/// Whether word `index` of an event differs in link or ROC from the last word before it, padding
/// aside, in its fragment. `feds` has one entry for each pair of words; a change ends a fragment.
pub fn starts_run(words: &[Hit], feds: &[u8], index: usize) -> bool {
    let (Some(word), Some(&fed)) = (words.get(index), feds.get(index / 2)) else { return true };
    let earlier = (0..index).rev().take_while(|earlier| feds[earlier / 2] == fed);
    let last = earlier.map(|earlier| words[earlier]).find(|&word| word != Hit::PADDING);
    last.is_none_or(|last| last.address(Fed(fed)) != word.address(Fed(fed)))
}

/// Turns payload words into digis and error records.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Decoder<'a> {
    /// The map that it reads.
    pub cabling: Cabling<'a>,
    /// How it is set.
    pub options: Options,
}

impl<'a> Decoder<'a> {
    /// A decoder with this map and these options.
    pub const fn new(cabling: Cabling<'a>, options: Options) -> Self {
        Self { cabling, options }
    }

    /// Decodes a word. Only [`Dialect::CmsswCpu`] looks at `starts_run`: see [`starts_run`].
    #[inline(always)]
    pub fn decode(&self, fed: Fed, word: Hit, starts_run: bool) -> Decoded {
        let mut steps =
            Steps { decoder: self, word, address: word.address(fed), hazards: Hazards::default() };
        let outcome = match self.options.dialect {
            _ if word == Hit::PADDING => Outcome::Dropped(Dropped::Padding),
            Dialect::Standalone | Dialect::Patatrack => steps.standalone(),
            Dialect::CmsswGpu => steps.cmssw_gpu(),
            Dialect::CmsswCpu => steps.cmssw_cpu(starts_run),
        };
        Decoded { outcome, hazards: steps.hazards }
    }

    /// The output row of a decoded word.
    #[inline(always)]
    pub fn row(&self, decoded: &Decoded) -> Row {
        let Outcome::Digi { chip, pixel, adc } = decoded.outcome else {
            return Row { module: self.options.dialect.invalid(), ..Row::default() };
        };
        let position = chip.raw_id.orientation().position(chip.roc_in_det.into(), pixel);
        Row {
            x: position.x as u16,
            y: position.y as u16,
            adc: adc.into(),
            module: chip.module,
            digi: PackedDigi::pack(position, adc.into()),
            raw_id: chip.raw_id,
        }
    }
}

/// One word on its way through a decoder.
struct Steps<'a> {
    decoder: &'a Decoder<'a>,
    word: Hit,
    address: Address,
    hazards: Hazards,
}

impl Steps<'_> {
    #[inline(always)]
    fn standalone(&mut self) -> Outcome {
        // Upstream reads the word's own slot first, even for an error word.
        self.hazards.add_if(self.decoder.cabling.get(self.address).is_none(), Hazard::OutOfTable);
        let kind = match self.error_type() {
            Some(ErrorType::DeadLink) if self.link_disagrees_with_map() => return self.hit(),
            Some(kind) if self.decoder.options.errors => kind,
            _ => return self.hit(),
        };
        let link = match kind {
            ErrorType::Gap | ErrorType::Dummy | ErrorType::FifoNearlyFull => None,
            ErrorType::Timeout => Timeout(self.word.0).old_channel(),
            _ => Some(self.address.link),
        };
        let raw_id = link.map_or(DetId::NONE, |link| self.module_of(link));
        self.error(kind, raw_id)
    }

    #[inline(always)]
    fn cmssw_gpu(&mut self) -> Outcome {
        if let Some(kind) = self.error_type() {
            let raw_id = self.module_of(self.address.link);
            let recorded = match kind {
                ErrorType::DeadLink => !self.link_disagrees_with_map(),
                _ => self.cmssw_records(kind),
            };
            return self.error_if(recorded && raw_id != DetId::NONE, kind, raw_id);
        }
        if self.address.roc > Address::ROCS {
            let first = self.look_up(self.address.first_roc());
            return self.error(ErrorType::NoSuchRoc, self.chip(first).raw_id);
        }
        if self.address.link > Address::LINKS {
            return Outcome::Dropped(Dropped::NoSuchLink);
        }
        self.hit()
    }

    #[inline(always)]
    fn cmssw_cpu(&mut self, starts_run: bool) -> Outcome {
        let kind = self.error_type();
        if kind.is_none() && self.existing(self.address).is_some() {
            return self.hit();
        }
        if !starts_run {
            return Outcome::Dropped(Dropped::Repeated);
        }
        let first = self.existing(self.address.first_roc());
        let kind = kind.unwrap_or(ErrorType::NoSuchRoc);
        let recorded = match kind {
            ErrorType::DeadLink => first.is_some(),
            ErrorType::FifoNearlyFull | ErrorType::NoSuchRoc => true,
            _ => self.cmssw_records(kind),
        };
        self.error_if(recorded, kind, first.map_or(DetId::NONE, |chip| chip.raw_id))
    }

    #[inline(always)]
    fn hit(&mut self) -> Outcome {
        let Options { dialect, quality, errors } = self.decoder.options;
        let slot = self.look_up(self.address);
        if quality && slot.bad() == 1 {
            return Outcome::Dropped(Dropped::BadRoc);
        }
        if dialect.skips() && slot.skip() == 1 {
            return Outcome::Dropped(Dropped::Skipped);
        }
        let chip = self.chip(slot);
        let pixel = self.word.pixel(chip.raw_id.is_layer1());
        if !pixel.is_valid() && (errors || dialect == Dialect::CmsswCpu) {
            return self.error_if(true, ErrorType::BadPixel, chip.raw_id);
        }
        self.hazards.add_if(!pixel.is_valid(), Hazard::BadPixel);
        self.hazards.add_if(!slot.is_connected(), Hazard::Unconnected);
        Outcome::Digi { chip, pixel, adc: self.word.adc() }
    }

    /// The type of an error word; `None` for any other word.
    #[inline(always)]
    fn error_type(&self) -> Option<ErrorType> {
        let overflow = TbmTrailer(self.word.0).state() == TbmTrailer::OVERFLOW;
        match ErrorType::from_code(self.address.roc)? {
            ErrorType::TbmTrailer if overflow => Some(ErrorType::Overflow),
            kind => Some(kind),
        }
    }

    /// Whether this is one of the error words that both of CMSSW's unpackers keep.
    #[inline(always)]
    fn cmssw_records(&self, kind: ErrorType) -> bool {
        match kind {
            ErrorType::Timeout => Timeout(self.word.0).first() == 1,
            ErrorType::TbmTrailer => TbmTrailer(self.word.0).state() == TbmTrailer::WRONG_ROC_COUNT,
            _ => matches!(kind, ErrorType::Overflow | ErrorType::EventNumber),
        }
    }

    /// Whether the link's first slot is listed under another address. Upstream exempts slot 1.
    #[inline(always)]
    fn link_disagrees_with_map(&self) -> bool {
        let first = self.address.first_roc();
        let listed = self.decoder.cabling.get(first).filter(|slot| slot.listed() == 1);
        first.slot() > 1 && listed.is_some_and(|slot| (slot.link(), slot.roc()) != (first.link, 1))
    }

    /// The slot that upstream's unchecked look-up reads.
    #[inline(always)]
    fn look_up(&mut self, address: Address) -> Slot {
        let slot = self.decoder.cabling.get(address);
        self.hazards.add_if(slot.is_none(), Hazard::OutOfTable);
        self.hazards.add_if(slot.is_some() && !address.is_legal(), Hazard::Aliased);
        slot.unwrap_or(Slot::UNCONNECTED)
    }

    /// The module on a link of the word's FED, by the unchecked look-up.
    #[inline(always)]
    fn module_of(&mut self, link: u8) -> DetId {
        let first = self.look_up(Address { link, ..self.address.first_roc() });
        Some(self.chip(first))
            .filter(|chip| self.has_module(chip))
            .map_or(DetId::NONE, |chip| chip.raw_id)
    }

    /// The ROC at an address, by the legacy unpacker's checked look-up.
    #[inline(always)]
    fn existing(&self, address: Address) -> Option<Chip> {
        let slot = self.decoder.cabling.get(address)?;
        let chip = self.chip(slot);
        (address.is_legal() && slot.listed() == 1 && self.has_module(&chip)).then_some(chip)
    }

    #[inline(always)]
    fn chip(&self, slot: Slot) -> Chip {
        slot.chip(self.decoder.options.dialect)
    }

    #[inline(always)]
    fn has_module(&self, chip: &Chip) -> bool {
        chip.raw_id.0 != self.decoder.options.dialect.invalid().into()
    }

    #[inline(always)]
    fn error(&self, kind: ErrorType, raw_id: DetId) -> Outcome {
        Outcome::Error(ErrorRecord::new(raw_id, self.word, kind, self.address.fed))
    }

    /// A record, if the dialect keeps this one and errors are switched on.
    #[inline(always)]
    fn error_if(&self, kept: bool, kind: ErrorType, raw_id: DetId) -> Outcome {
        if kept && self.decoder.options.errors {
            self.error(kind, raw_id)
        } else {
            Outcome::Dropped(Dropped::Unrecorded)
        }
    }
}
