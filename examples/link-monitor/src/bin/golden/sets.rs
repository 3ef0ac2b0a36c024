//! The vector set to read, the one to write, and the memory that holds their words.

use core::fmt::Write as _;

use link_monitor::host::{Bytes, with_path};
use semihosting::fs::File;
use semihosting::io::Write as _;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// What a word is in memory. The processor is little-endian, as are the host's words.
pub trait Plain: FromBytes + IntoBytes + Immutable + KnownLayout + 'static {}
impl<T: FromBytes + IntoBytes + Immutable + KnownLayout + 'static> Plain for T {}

pub struct Sets<'a> {
    input: &'a str,
    output: &'a str,
    /// The memory that has not been handed out. None ever comes back.
    free: &'static mut [u64],
}

/// An output port's two files.
pub struct Port {
    words: File,
    lengths: File,
}

impl<'a> Sets<'a> {
    pub fn new(input: &'a str, output: &'a str, memory: &'static mut [u64]) -> Self {
        Self { input, output, free: memory }
    }

    /// Room for `count` words.
    pub fn room<T: Plain>(&mut self, count: usize) -> &'static mut [T] {
        let cells = (count * size_of::<T>()).div_ceil(size_of::<u64>());
        let cells = self.free.split_off_mut(..cells).expect("out of memory; lower --batch");
        <[T]>::mut_from_prefix_with_elems(cells.as_mut_bytes(), count).expect("there is room").0
    }

    /// All the words of a constant.
    pub fn constant<T: Plain>(&mut self, name: &str) -> &'static [T] {
        self.read(name, "hex")
    }

    /// The words of each event of an input port.
    pub fn events<T: Plain>(
        &mut self,
        name: &str,
    ) -> impl Iterator<Item = &'static [T]> + Clone + use<T> {
        let (mut words, lengths) = (self.read::<T>(name, "hex"), self.read::<u32>(name, "len"));
        lengths
            .iter()
            .map(move |&length| words.split_off(..length as usize).expect("too few words"))
    }

    pub fn create(&self, name: &str) -> Port {
        let [words, lengths] = ["hex", "len"].map(|suffix| {
            with_path(format_args!("{}/{name}.{suffix}", self.output), |path| File::create(path))
                .expect("cannot write a port")
        });
        Port { words, lengths }
    }

    /// Reads a file of zero-padded hex words into memory, end to end.
    fn read<T: Plain>(&mut self, name: &str, suffix: &str) -> &'static [T] {
        let mut file = Bytes::open(format_args!("{}/{name}.{suffix}", self.input));
        let (memory, mut length) = (self.free.as_mut_bytes(), 0);
        while let Some(line) = file.line::<256>() {
            for digits in line.as_bytes().rchunks(2) {
                let byte =
                    str::from_utf8(digits).ok().and_then(|it| u8::from_str_radix(it, 16).ok());
                let place = memory.get_mut(length).expect("out of memory; lower --batch");
                *place = byte.expect("a word is not in hex");
                length += 1;
            }
        }
        self.room(length / size_of::<T>())
    }
}

impl Port {
    pub fn write_event<T: Plain>(&mut self, words: &[T]) {
        for word in words {
            let mut line = heapless::String::<64>::new();
            let mut bytes = word.as_bytes().iter().rev();
            bytes.try_for_each(|byte| write!(line, "{byte:02x}")).expect("a word is too wide");
            writeln!(self.words, "{line}").expect("cannot write a word");
        }
        writeln!(self.lengths, "{:08x}", words.len()).expect("cannot write a length");
    }
}
