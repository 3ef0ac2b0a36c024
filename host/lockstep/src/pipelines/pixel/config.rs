//! The settings and conditions of a run, and the constants that carry them in a vector set.

use anyhow::{Result, bail};
use lockstep_core::pixel::{Cabling, Decoder, Options, SLOTS, Slot};
use lockstep_diff::Words;
use lockstep_host::pipeline::Constant;
use lockstep_model::Level;
use lockstep_model::pixel::{FastDecoder, built_in_map, random_map};
use self_cell::{MutBorrow, self_cell};

use super::settings;
use crate::pipelines::Request;
use crate::pipelines::variations::{self, BuiltInConditions};

pub type Map = Box<[Slot; SLOTS]>;

self_cell! {
    /// The map and the fast decoder's table, with the decoder that borrows them.
    struct OwnedDecoder {
        owner: (Map, MutBorrow<Box<[u64; FastDecoder::SCRATCH]>>),
        #[covariant]
        dependent: FastDecoder,
    }
}

pub struct Config {
    decoder: OwnedDecoder,
    pub options: Options,
    pub level: Level,
    /// The words in a generated event.
    pub words: usize,
    /// Whether generated words may have hazards.
    pub hazards: bool,
    /// Whether the map is the user's.
    pub has_own_map: bool,
}

impl Config {
    /// `map` is what the request's files give.
    pub fn new(request: &Request<'_>, map: Option<Map>) -> Result<Self> {
        let (options, level) = (settings::options(request)?, Level::new());
        let words = settings::words(request)?;
        let hazards = request.settings.get("hazards")?.unwrap_or(true);
        let mut built_in = zeroed();
        built_in_map(&mut built_in);
        let has_own_map = map.as_ref().is_some_and(|map| *map != built_in);
        let map = match variations::conditions(request, "cabling", &[("built-in", ())])? {
            None => map.unwrap_or(built_in),
            Some(_) if has_own_map && !request.files.is_empty() => {
                bail!("an input brings its own cabling map, so give no --set cabling")
            }
            Some(BuiltInConditions::Named(())) => built_in,
            Some(BuiltInConditions::Random(random)) => {
                random_map(&mut built_in, &mut random.rng());
                built_in
            }
        };
        let has_own_map = has_own_map || request.conditions.is_some() || !request.files.is_empty();
        let decoder = OwnedDecoder::new((map, MutBorrow::new(zeroed())), |(map, table)| {
            FastDecoder::new(level, Decoder::new(Cabling::new(map), options), table.borrow_mut())
        });
        Ok(Self { decoder, options, level, words, hazards, has_own_map })
    }

    pub fn decoder(&self) -> Decoder<'_> {
        Decoder::new(Cabling::new(&self.decoder.borrow_owner().0), self.options)
    }

    pub fn fast_decoder(&self) -> &FastDecoder<'_> {
        self.decoder.borrow_dependent()
    }

    pub fn constants(&self) -> Vec<Constant> {
        let constant = |name: &str, words| Constant { name: name.to_owned(), words };
        let setting = |name, value: u32| constant(name, Words::from_slice(32, &[value]));
        vec![
            constant("cabling", Words::from_slice(64, self.decoder().cabling.slots())),
            setting("dialect", self.options.dialect as u32),
            setting("quality", self.options.quality.into()),
            setting("record_errors", self.options.errors.into()),
        ]
    }
}

/// A large array, made on the heap.
pub fn zeroed<T: Copy + Default, const N: usize>() -> Box<[T; N]> {
    vec![T::default(); N].try_into().ok().expect("the length is right")
}
