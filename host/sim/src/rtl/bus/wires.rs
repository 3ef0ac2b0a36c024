//! The values on a design's ports, and what is said when they break a rule.

/// One port of the design.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin {
    /// Its position among the ports.
    pub index: usize,
    pub width: u32,
}

/// The memory that holds the ports, each little-endian and zero above its width.
pub struct Wires<'a> {
    pub memory: &'a mut [u8],
    /// Where each port starts.
    pub offsets: &'a [usize],
}

/// A rule that the design broke.
#[derive(Debug, PartialEq, Eq)]
pub struct Violation {
    /// The signal at fault.
    pub pin: Pin,
    /// What it did, worded to follow the signal's name.
    pub deed: String,
    /// The bank and the word concerned, if they are known.
    pub place: Option<(usize, usize)>,
}

/// The result of sampling. The box keeps it small, as one is returned in every cycle.
pub type Checked<T> = Result<T, Box<Violation>>;

impl Pin {
    pub fn bytes(self) -> usize {
        self.width.div_ceil(8) as usize
    }

    #[cold]
    pub fn broke(self, deed: impl Into<String>) -> Box<Violation> {
        Box::new(Violation { pin: self, deed: deed.into(), place: None })
    }
}

impl Violation {
    pub fn at(mut self: Box<Self>, bank: usize, word: usize) -> Box<Self> {
        self.place = Some((bank, word));
        self
    }
}

impl Wires<'_> {
    #[inline]
    pub fn is_high(&self, pin: Pin) -> bool {
        self.memory[self.offsets[pin.index]] != 0
    }

    #[inline]
    pub fn set_level(&mut self, pin: Pin, is_high: bool) {
        self.memory[self.offsets[pin.index]] = is_high.into();
    }

    #[inline]
    pub fn bytes(&self, pin: Pin) -> &[u8] {
        &self.memory[self.offsets[pin.index]..][..pin.bytes()]
    }

    #[inline]
    pub fn bytes_mut(&mut self, pin: Pin) -> &mut [u8] {
        &mut self.memory[self.offsets[pin.index]..][..pin.bytes()]
    }

    /// The low 64 bits of a port.
    pub fn get(&self, pin: Pin) -> u64 {
        self.bytes(pin).iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    /// Drives as much of a number as fits.
    pub fn set(&mut self, pin: Pin, value: u64) {
        self.put(pin, &value.to_le_bytes());
    }

    /// Drives as many of some bytes as fit, with zeros above them.
    #[inline]
    pub fn put(&mut self, pin: Pin, value: &[u8]) {
        let bytes = self.bytes_mut(pin);
        match (bytes.len(), value.len()) {
            // A copy of a known size is one instruction.
            (1, 1) => bytes.copy_from_slice(&value[..1]),
            (2, 2) => bytes.copy_from_slice(&value[..2]),
            (4, 4) => bytes.copy_from_slice(&value[..4]),
            (room, given) => {
                let (low, high) = bytes.split_at_mut(given.min(room));
                low.copy_from_slice(&value[..low.len()]);
                high.fill(0);
            }
        }
        trim(bytes, pin.width);
    }

    /// Drives a value that the design must not use.
    pub fn scramble(&mut self, pin: Pin, noise: u64) {
        let bytes = self.bytes_mut(pin);
        bytes.iter_mut().zip(noise.to_le_bytes().iter().cycle()).for_each(|(to, from)| *to = *from);
        trim(bytes, pin.width);
    }
}

/// Verilator relies on the bits above a port's width being zero.
#[inline]
fn trim(bytes: &mut [u8], width: u32) {
    if let Some(top) = bytes.last_mut().filter(|_| !width.is_multiple_of(8)) {
        *top &= 0xff >> (width.wrapping_neg() % 8);
    }
}
