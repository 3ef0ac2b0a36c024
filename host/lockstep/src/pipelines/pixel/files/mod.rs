//! Upstream's files, told apart by their content: `dump.bin`, `cablingMap.bin` and `raw.bin`.

mod raw;

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lockstep_core::pixel::{Hit, MapBlock, SLOTS, Slot};
use lockstep_diff::{AnyError, Batch, EventReader, Words};
use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::config::{Map, zeroed};
use super::ports::push_event;
use super::settings::MAX_WORDS;
use crate::pipelines::Request;
use raw::RawFile;

/// Where the count of words or of skip flags lies.
const COUNT_AT: usize = size_of::<MapBlock>();

type Readers = Vec<Box<dyn EventReader>>;

enum PixelFile {
    Dump(Map, Dump),
    Map(Map),
    Raw(RawFile),
}

enum EventFile {
    Dump(Dump),
    Raw(RawFile),
}

/// The map that the request's files give, if any, and their events.
///
/// `--conditions`, or a `cablingMap.bin` among the inputs, overrides the maps that come with
/// events. Otherwise those must all be the same.
pub fn read(request: &Request<'_>) -> Result<(Option<Map>, Readers)> {
    let mut chosen = Maps::default();
    if let Some(path) = request.conditions {
        let (PixelFile::Dump(map, _) | PixelFile::Map(map)) = open(path)? else {
            bail!(
                "{}: a raw.bin holds no cabling map; give a cablingMap.bin or a dump.bin",
                path.display()
            );
        };
        chosen.add(map, path);
    }
    let stored = stored_map(request)?;
    let mut carried =
        Maps { first: stored.map(|map| (map, "the vector set".to_owned())), clash: None };
    let mut events = Vec::new();
    for path in request.files {
        match open(path)? {
            PixelFile::Map(map) => chosen.add(map, path),
            PixelFile::Dump(map, dump) => {
                carried.add(map, path);
                events.push(EventFile::Dump(dump));
            }
            PixelFile::Raw(raw) => events.push(EventFile::Raw(raw)),
        }
    }
    let map = if chosen.first.is_some() { chosen.only()? } else { carried.only()? };
    let reader = |file| match file {
        EventFile::Dump(dump) => Box::new(dump) as Box<dyn EventReader>,
        EventFile::Raw(raw) => Box::new(raw.with_own_map(map.is_some())),
    };
    let readers = events.into_iter().map(reader).collect();
    Ok((map, readers))
}

fn stored_map(request: &Request<'_>) -> Result<Option<Map>> {
    let whole = |words: &Words| {
        let map = words.view().as_slice::<Slot>().to_vec().try_into().ok();
        map.with_context(|| format!("cabling.hex has {} words, but a map has {SLOTS}", words.len()))
    };
    request.stored("cabling").map(whole).transpose()
}

/// Maps that should all be the same.
#[derive(Default)]
struct Maps {
    first: Option<(Map, String)>,
    clash: Option<String>,
}

impl Maps {
    fn add(&mut self, map: Map, path: &Path) {
        let name = path.display().to_string();
        let Some((first, first_name)) = &self.first else { return self.first = Some((map, name)) };
        if let Some(slot) = first.iter().zip(map.iter()).position(|(ours, theirs)| ours != theirs) {
            self.clash = Some(format!(
                "{name} and {first_name} have different cabling maps, from slot {slot}"
            ));
        }
    }

    fn only(self) -> Result<Option<Map>> {
        match self.clash {
            Some(clash) => {
                bail!("{clash}; a run has one, so run them apart or choose with --conditions")
            }
            None => Ok(self.first.map(|(map, _)| map)),
        }
    }
}

fn open(path: &Path) -> Result<PixelFile> {
    let name = path.display().to_string();
    let input = lockstep_diff::files::open(path).with_context(|| name.clone())?;
    recognise(input, name.clone()).context(name)
}

fn recognise(mut input: impl Read + Send + 'static, name: String) -> Result<PixelFile> {
    let mut bytes = Vec::new();
    input.by_ref().take(4096).read_to_end(&mut bytes)?;
    ensure!(!bytes.is_empty(), "the file is empty");
    if raw::starts(&bytes) {
        return Ok(PixelFile::Raw(RawFile::new(Cursor::new(bytes).chain(input), name)));
    }
    let mut read_up_to = |bytes: &mut Vec<u8>, end: usize| {
        input.by_ref().take(end.saturating_sub(bytes.len()) as u64).read_to_end(bytes)
    };
    read_up_to(&mut bytes, COUNT_AT + 4)?;
    let Some(count) = bytes.get(COUNT_AT..).and_then(|count| U32::read_from_bytes(count).ok())
    else {
        bail!(
            "its {} bytes are too few for a dump.bin or a cablingMap.bin, whose map and count take {}; \
             nor does it start as a raw.bin, with a count of FEDs and a FED id from 1200 to 1349",
            bytes.len(),
            COUNT_AT + 4
        );
    };
    let count = count.get() as usize;
    let foreign = "not a dump.bin, a cablingMap.bin or a raw.bin";
    ensure!(
        count <= MAX_WORDS,
        "{foreign}: byte {COUNT_AT} counts {count} words, and the limit is {MAX_WORDS}"
    );
    ensure!(
        count.is_multiple_of(2),
        "byte {COUNT_AT} counts {count} words, an odd number, but a FED sends pairs"
    );
    // One byte more than is due shows a file that is too long. Memory grows only as bytes arrive.
    let due = COUNT_AT + 4 + 4 * count + count / 2;
    read_up_to(&mut bytes, due + 1)?;

    let (block, rest) = MapBlock::ref_from_prefix(&bytes).expect("the count came after it");
    let skip = <&[u8; SLOTS]>::try_from(&rest[4..]).ok().filter(|_| count == SLOTS);
    let counted =
        format!("byte {COUNT_AT} counts {count} words, which make a dump.bin of {due} bytes");
    ensure!(bytes.len() <= due, "{counted}, but the file is longer");
    ensure!(
        bytes.len() == due || skip.is_some(),
        "{counted}, but the file ends after {}",
        bytes.len()
    );
    let mut map = zeroed();
    block.pack(skip, &mut map).context(foreign)?;
    if skip.is_some() {
        return Ok(PixelFile::Map(map));
    }
    let (words, feds) = rest[4..].split_at(4 * count);
    let words = words.as_chunks().0.iter().map(|&word| Hit(u32::from_le_bytes(word))).collect();
    Ok(PixelFile::Dump(map, Dump { name, event: Some((words, feds.to_vec())) }))
}

/// The one event of a `dump.bin`.
struct Dump {
    name: String,
    event: Option<(Vec<Hit>, Vec<u8>)>,
}

impl EventReader for Dump {
    fn ports(&self) -> Vec<String> {
        vec!["words".into(), "feds".into()]
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        let Some((words, feds)) = self.event.take() else { return Ok(false) };
        push_event(batch, &words, &feds);
        Ok(true)
    }

    fn events(&self) -> Option<u64> {
        Some(1)
    }

    fn place(&self, _port: &str) -> String {
        self.name.clone()
    }
}
