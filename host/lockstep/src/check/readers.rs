//! Readers of events: joined side by side or one after another, held in memory, and examined.

use std::sync::{Arc, Mutex};

use lockstep_diff::{AnyError, Batch, EventReader};

use crate::pipelines::{Events, objection};

/// The most warnings about input events that are shown.
const MAX_WARNINGS: usize = 20;

/// Readers of different ports of the same events.
pub struct SideBySide(pub Vec<Box<dyn EventReader>>);

impl EventReader for SideBySide {
    fn ports(&self) -> Vec<String> {
        self.0.iter().flat_map(|reader| reader.ports()).collect()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        let (mut going, mut ended) = (None, None);
        for reader in &mut self.0 {
            let side = if reader.read(batch)? { &mut going } else { &mut ended };
            *side = Some(reader);
        }
        let place = |reader: &dyn EventReader| reader.place(&reader.ports().concat());
        match (going, ended) {
            (Some(going), Some(ended)) => {
                Err(format!("{} has fewer events than {}", place(&**ended), place(&**going)).into())
            }
            (going, _) => Ok(going.is_some()),
        }
    }

    fn events(&self) -> Option<u64> {
        self.0.iter().find_map(|reader| reader.events())
    }

    fn place(&self, port: &str) -> String {
        let holder = self.0.iter().find(|reader| reader.ports().iter().any(|held| held == port));
        holder.or(self.0.first()).map(|reader| reader.place(port)).unwrap_or_default()
    }

    fn notes(&self) -> Vec<String> {
        self.0.iter().flat_map(|reader| reader.notes()).collect()
    }
}

/// Readers of the same ports, one after another.
pub struct Chain {
    readers: Vec<Box<dyn EventReader>>,
    current: usize,
}

impl Chain {
    pub fn new(readers: Vec<Box<dyn EventReader>>) -> Self {
        Self { readers, current: 0 }
    }
}

impl EventReader for Chain {
    fn ports(&self) -> Vec<String> {
        self.readers.first().map(|reader| reader.ports()).unwrap_or_default()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        while let Some(reader) = self.readers.get_mut(self.current) {
            if reader.read(batch)? {
                return Ok(true);
            }
            self.current += 1;
        }
        Ok(false)
    }

    fn events(&self) -> Option<u64> {
        self.readers.iter().map(|reader| reader.events()).sum()
    }

    fn place(&self, port: &str) -> String {
        let reader = self.readers.get(self.current).or(self.readers.last());
        reader.map(|reader| reader.place(port)).unwrap_or_default()
    }

    fn notes(&self) -> Vec<String> {
        self.readers.iter().flat_map(|reader| reader.notes()).collect()
    }
}

/// Events that are in memory already.
pub struct Held {
    events: Batch,
    next: usize,
}

impl Held {
    pub fn new(events: Batch) -> Self {
        Self { events, next: 0 }
    }
}

impl EventReader for Held {
    fn ports(&self) -> Vec<String> {
        self.events.streams.iter().map(|stream| stream.name.clone()).collect()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        if self.next == self.events.events() {
            return Ok(false);
        }
        for held in &self.events.streams {
            let Some(stream) = batch.stream_mut(&held.name) else { continue };
            let (name, width) = (&held.name, stream.words.width());
            if held.words.width() != width {
                let given = held.words.width();
                return Err(format!("{name} has {width} bits, and its words have {given}").into());
            }
            let words = held.event(self.next);
            stream.words.append(words.ok_or_else(|| format!("{name} has no event {}", self.next))?);
            stream.end_event();
        }
        self.next += 1;
        Ok(true)
    }

    fn events(&self) -> Option<u64> {
        Some(self.events.events() as u64)
    }

    fn place(&self, port: &str) -> String {
        port.to_owned()
    }
}

/// Warnings about input events, gathered while threads read them.
pub type Warnings = Arc<Mutex<Vec<String>>>;

/// A user's input events, each examined by its pipeline. The first few can be looked at beforehand.
pub struct Examined {
    reader: Chain,
    events: Arc<dyn Events>,
    warnings: Warnings,
    examined: u64,
    ahead: Held,
}

impl Examined {
    pub fn new(reader: Chain, events: Arc<dyn Events>, warnings: Warnings) -> Self {
        Self { reader, events, warnings, examined: 0, ahead: Held::new(Batch::default()) }
    }

    /// Reads into `first` until `is_enough`. [`EventReader::read`] still starts with those events.
    pub fn look_ahead(
        &mut self,
        first: &mut Batch,
        is_enough: impl Fn(&Batch) -> bool,
    ) -> Result<(), AnyError> {
        while !is_enough(first) && self.examine_next(first)? {}
        self.ahead = Held::new(first.clone());
        Ok(())
    }

    fn examine_next(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        if !self.reader.read(batch)? {
            return Ok(false);
        }
        if let Some(objection) = objection(&*self.events, batch, batch.events() - 1) {
            let place = self.reader.place(&objection.port);
            let message = format!("{place}: event {}: {}", self.examined, objection.message);
            if objection.fatal {
                return Err(message.into());
            }
            let mut warnings = self.warnings.lock().map_err(|error| error.to_string())?;
            match warnings.len() {
                ..MAX_WARNINGS => warnings.push(message),
                MAX_WARNINGS => {
                    warnings.push("further warnings about input events are not shown".to_owned())
                }
                _ => {}
            }
        }
        self.examined += 1;
        Ok(true)
    }
}

impl EventReader for Examined {
    fn ports(&self) -> Vec<String> {
        self.reader.ports()
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        Ok(self.ahead.read(batch)? || self.examine_next(batch)?)
    }

    fn events(&self) -> Option<u64> {
        self.reader.events()
    }

    fn place(&self, port: &str) -> String {
        self.reader.place(port)
    }

    fn notes(&self) -> Vec<String> {
        self.reader.notes()
    }
}
