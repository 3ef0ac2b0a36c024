//! pixeltrack-standalone's `raw.bin`: events of FED fragments, read one at a time.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use lockstep_core::pixel::{Fed, Fragment, Hit};
use lockstep_diff::{AnyError, Batch, EventReader};

use crate::pipelines::pixel::ports::push_event;
use crate::pipelines::pixel::settings::MAX_WORDS;

/// How many places a note names for each kind of fault.
const PLACES: usize = 5;

/// Whether a file's first bytes are those of a `raw.bin`: after any empty events, a count of FEDs
/// and a FED's id.
pub fn starts(bytes: &[u8]) -> bool {
    let numbers = bytes.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    let mut numbers = numbers.skip_while(|&count| count == 0);
    numbers.next().is_some_and(|count| count < 1200)
        && numbers.next().and_then(Fed::from_id).is_some()
}

pub struct RawFile {
    name: String,
    input: BufReader<Box<dyn Read + Send>>,
    /// The bytes taken so far.
    offset: usize,
    /// The events read so far.
    events: u64,
    has_map: bool,
    /// What the fragment checks found, by its description.
    faults: BTreeMap<String, Sightings>,
}

#[derive(Default)]
struct Sightings {
    count: usize,
    first: Vec<String>,
}

impl RawFile {
    pub fn new(input: impl Read + Send + 'static, name: String) -> Self {
        let input = BufReader::new(Box::new(input) as Box<_>);
        Self { name, input, offset: 0, events: 0, has_map: false, faults: BTreeMap::new() }
    }

    /// Says whether the user gave a cabling map for it.
    pub fn with_own_map(self, has_map: bool) -> Self {
        Self { has_map, ..self }
    }

    /// The next event's payloads, or `None` at the end of the file.
    fn event(&mut self) -> Result<Option<BTreeMap<Fed, Vec<Hit>>>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (at, count) = (self.offset, self.number("a count of FEDs")?);
        ensure!(
            count <= Fed::COUNT.into(),
            "byte {at} counts {count} FEDs, but the detector has {}",
            Fed::COUNT
        );
        let (mut payloads, mut room) = (BTreeMap::new(), 4 * MAX_WORDS);
        for _ in 0..count {
            let (at, id) = (self.offset, self.number("a FED id")?);
            let fed = Fed::from_id(id).with_context(|| {
                format!("byte {at} names FED {id}, but pixel FEDs are 1200 to 1349")
            })?;
            let payload =
                self.fragment(fed, &mut room).with_context(|| format!("{fed} at byte {at}"))?;
            ensure!(payloads.insert(fed, payload).is_none(), "byte {at} names {fed} a second time");
        }
        Ok(Some(payloads))
    }

    /// Reads and checks a fragment, which must fit the `room` left in its event.
    fn fragment(&mut self, fed: Fed, room: &mut usize) -> Result<Vec<Hit>> {
        let length = self.number("a fragment's length")? as usize;
        let Some(left) = room.checked_sub(length) else {
            bail!(
                "a fragment of {length} bytes takes the event past the limit of {MAX_WORDS} words"
            );
        };
        *room = left;
        let bytes = self.bytes(length, "the fragment")?;
        let fragment = Fragment::new_checked(&bytes)?;
        fragment.errors(fed).for_each(|error| self.note(error.kind.to_string(), fed));
        // Simulated data leaves the CRC zero.
        if fragment.trailer().is_some_and(|last| last.crc() != 0 && last.crc() != fragment.crc()) {
            self.note("a wrong CRC, which no unpacker checks,".to_owned(), fed);
        }
        Ok(fragment.payload().collect())
    }

    fn number(&mut self, what: &str) -> Result<u32> {
        Ok(u32::from_le_bytes(self.bytes(4, what)?[..].try_into()?))
    }

    /// Memory grows only as bytes arrive, whatever the length claims.
    fn bytes(&mut self, length: usize, what: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let found = self.input.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        self.offset += found;
        ensure!(
            found == length,
            "the file ends at byte {}, with {found} of the {length} bytes of {what}",
            self.offset
        );
        Ok(bytes)
    }

    fn note(&mut self, fault: String, fed: Fed) {
        let sightings = self.faults.entry(fault).or_default();
        sightings.count += 1;
        if sightings.first.len() < PLACES {
            sightings.first.push(format!("event {} {fed}", self.events));
        }
    }
}

impl EventReader for RawFile {
    fn ports(&self) -> Vec<String> {
        vec!["words".into(), "feds".into()]
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        let event = self
            .event()
            .map_err(|cause| format!("{}: event {}: {cause:#}", self.name, self.events))?;
        let Some(payloads) = event else { return Ok(false) };
        let feds =
            payloads.iter().flat_map(|(fed, words)| std::iter::repeat_n(fed.0, words.len() / 2));
        let feds: Vec<_> = feds.collect();
        push_event(batch, &payloads.into_values().collect::<Vec<_>>().concat(), &feds);
        self.events += 1;
        Ok(true)
    }

    fn place(&self, _port: &str) -> String {
        self.name.clone()
    }

    fn notes(&self) -> Vec<String> {
        let note = |(fault, Sightings { count, first }): (&String, &Sightings)| {
            let more = if *count > first.len() {
                format!(" and {} more", count - first.len())
            } else {
                String::new()
            };
            format!("{}: fragment checks found {fault} in {}{more}", self.name, first.join(", "))
        };
        let advice = "was decoded with the built-in cabling map, which is made up; --conditions gives the real one";
        let advice = (!self.has_map).then(|| format!("{} {advice}", self.name));
        advice.into_iter().chain(self.faults.iter().map(note)).collect()
    }
}
