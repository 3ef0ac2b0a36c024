//! Joins readers of events: side by side, and one after another.

use std::sync::{Arc, Mutex};

use lockstep_diff::{AnyError, Batch, EventReader};

use crate::pipelines::Events;

/// The most warnings about input events that are shown.
const MAX_WARNINGS: usize = 20;

/// Readers of different ports of the same events.
pub struct Abreast(pub Vec<Box<dyn EventReader>>);

impl EventReader for Abreast {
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

/// Warnings about input events, gathered while threads read them.
pub type Warnings = Arc<Mutex<Vec<String>>>;

/// A user's input events, each examined by its pipeline. The first few can be looked at beforehand.
pub struct Examined {
    reader: Chain,
    events: Arc<dyn Events>,
    warnings: Warnings,
    examined: u64,
    ahead: Batch,
    handed_on: usize,
}

impl Examined {
    /// `ports` is an empty batch of the ports to read.
    pub fn new(reader: Chain, events: Arc<dyn Events>, warnings: Warnings, ports: Batch) -> Self {
        Self { reader, events, warnings, examined: 0, ahead: ports, handed_on: 0 }
    }

    /// Reads ahead until `is_enough`, and gives the events that [`EventReader::read`] will start with.
    pub fn look_ahead(&mut self, is_enough: impl Fn(&Batch) -> bool) -> Result<&Batch, AnyError> {
        let mut ahead = std::mem::take(&mut self.ahead);
        while !is_enough(&ahead) && self.examine_next(&mut ahead)? {}
        self.ahead = ahead;
        Ok(&self.ahead)
    }

    fn examine_next(&mut self, batch: &mut Batch) -> Result<bool, AnyError> {
        if !self.reader.read(batch)? {
            return Ok(false);
        }
        let event = batch.event(batch.events() - 1);
        let about = |port: &str, message: &str| {
            format!("{}: event {}: {message}", self.reader.place(port), self.examined)
        };
        for stream in &batch.streams {
            if let Some(index) = event.port(&stream.name).and_then(|words| words.first_unknown()) {
                return Err(about(
                    &stream.name,
                    &format!("word {index} has unknown bits, which no input may"),
                )
                .into());
            }
        }
        if let Some(objection) = self.events.check(event) {
            let message = about(&objection.port, &objection.message);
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
        if self.handed_on == self.ahead.events() {
            return self.examine_next(batch);
        }
        for ahead in &self.ahead.streams {
            if let (Some(stream), Some(words)) =
                (batch.stream_mut(&ahead.name), ahead.event(self.handed_on))
            {
                stream.words.append(words);
                stream.end_event();
            }
        }
        self.handed_on += 1;
        Ok(true)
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
