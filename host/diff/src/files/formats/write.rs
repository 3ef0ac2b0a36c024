//! Writes words in another format, and says what that format cannot hold.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::bufread::GzEncoder;
use liblzma::bufread::XzEncoder;

use super::schedule::Schedule;
use super::{apx, atlas, coe, cosim, emp, memory, npy};
use crate::WordSlice;
use crate::files::format::extension;
use crate::files::{
    Boundaries, ByteOrder, FileError, FileFormat, Flag, Level, Radix, Sideband, VectorFile,
    lengths, text, write_hex,
};

/// A file's words, checked to fit a format.
pub struct Conversion<'a> {
    file: &'a VectorFile,
    format: FileFormat,
    /// The byte order of bare binary words. Big-endian at first.
    pub byte_order: ByteOrder,
    /// The meaning of APx sideband bits.
    pub sideband: Sideband,
}

impl FileFormat {
    /// The formats that a [`Conversion`] writes.
    pub const WRITABLE: &[Self] = &[
        Self::Memh,
        Self::Memb,
        Self::AtlasText,
        Self::AtlasBinary,
        Self::EmpV1,
        Self::EmpV2,
        Self::Apx,
        Self::Coe,
        Self::Npy,
        Self::HlsCosim,
    ];

    fn has_links(self) -> bool {
        matches!(self, Self::EmpV1 | Self::EmpV2 | Self::Apx)
    }

    fn has_64_bit_words(self) -> bool {
        self.has_links() || matches!(self, Self::AtlasText | Self::AtlasBinary)
    }
}

impl<'a> Conversion<'a> {
    /// Refuses a format that would change the value of a word.
    pub fn new(file: &'a VectorFile, format: FileFormat) -> Result<Self, FileError> {
        let refuse = |line, cause: String| Err(FileError::new(&file.path, line, cause));
        if !FileFormat::WRITABLE.contains(&format) {
            let names: Vec<_> = FileFormat::WRITABLE.iter().map(ToString::to_string).collect();
            return refuse(
                None,
                format!("it can be written as {}, not {format}", names.join(", ")),
            );
        }
        if (format.has_64_bit_words() || format == FileFormat::Npy) && file.width() > 64 {
            return refuse(
                None,
                format!("its words have {} bits, and {format} holds 64", file.width()),
            );
        }
        if format == FileFormat::HlsCosim && file.links.len() > 1 {
            return refuse(
                None,
                format!("it has several links, and {format} holds one: pass --link"),
            );
        }
        if matches!(
            format,
            FileFormat::AtlasText | FileFormat::AtlasBinary | FileFormat::Coe | FileFormat::Npy
        ) {
            for link in &file.links {
                if let Some(index) = link.words.view().first_unknown() {
                    let cause =
                        format!("word {index} has unknown bits, which {format} cannot hold");
                    return refuse(link.place(index).line, cause);
                }
            }
        }
        Ok(Self { file, format, byte_order: ByteOrder::Big, sideband: Sideband::default() })
    }

    /// What the file has beside its words that the format cannot hold, such as `event boundaries`.
    pub fn losses(&self) -> Vec<&'static str> {
        self.losses_with(false)
    }

    /// The same once it is saved under `name`, where a `.len` file may keep its events.
    pub fn losses_as(&self, name: &Path) -> Vec<&'static str> {
        self.losses_with(self.lengths_path(name).is_some() && self.file.links.len() == 1)
    }

    fn losses_with(&self, has_lengths: bool) -> Vec<&'static str> {
        let (file, format) = (self.file, self.format);
        let keeps_events = has_lengths
            || format == FileFormat::HlsCosim
            || format == FileFormat::Npy && npy::shape_of(file).len() > 1;
        let is_flat = !format.has_links();
        let first = file.links.iter().find(|link| !link.words.is_empty()).map(|link| link.place(0));
        let first = first.unwrap_or_default();
        let mut events = file.links.iter().flat_map(|link| link.events());
        let has_events = file.links.iter().any(|link| link.ends.len() > 1);
        let keeps_flags = matches!(format, FileFormat::EmpV2 | FileFormat::Apx);
        let width_shows = match format {
            _ if format.has_64_bit_words() => file.width() == 64,
            FileFormat::Memb => true,
            FileFormat::Npy => [8, 16, 32, 64].contains(&file.width()),
            _ => file.width().is_multiple_of(4),
        };
        let losses = [
            (!width_shows, "the width"),
            (is_flat && file.links.len() > 1, "links (their words follow row by row)"),
            (is_flat && has_events && !keeps_events, "event boundaries"),
            (!is_flat && has_events && events.any(|event| event.is_empty()), "empty events"),
            (
                format == FileFormat::EmpV1 && !Schedule::new(file).packets_are_runs(),
                "the bounds of packets that touch or pause",
            ),
            (is_flat && file.frames > 0, "frames"),
            (!is_flat && file.frames > 0 && first.flags.is_some(), "what invalid frames held"),
            (!keeps_flags && first.flags.is_some(), "flags"),
            (keeps_flags && self.loses_a_flag(), "some flags"),
            (
                file.first_event > 0 && format != FileFormat::HlsCosim,
                "the number of the first event",
            ),
            (first.time.is_some(), "times"),
            (first.address.is_some() && file.format != format, "addresses"),
            (file.layout.is_some_and(|it| it.fields.len() > 1), "the marks between fields"),
            (
                format != FileFormat::Memb && self.blurs_digits(),
                "the known bits of a partly unknown digit",
            ),
            (file.links.iter().any(|link| link.has_dont_care()), "don't-care bits (they become x)"),
        ];
        losses.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)).collect()
    }

    fn loses_a_flag(&self) -> bool {
        let schedule = Schedule::new(self.file);
        Flag::ALL.iter().any(|&flag| match self.format {
            FileFormat::EmpV2 if matches!(flag, Flag::Orbit | Flag::Start | Flag::End) => false,
            FileFormat::Apx if apx::holds(self.sideband, flag) => {
                schedule.has(flag, Level::Unknown)
            }
            _ => schedule.has(flag, Level::High) || schedule.has(flag, Level::Unknown),
        })
    }

    fn blurs_digits(&self) -> bool {
        self.file.links.iter().any(|link| {
            let words = link.words.view();
            (0..words.len()).filter(|&index| words.unknown(index).is_some()).any(|index| {
                let bits = text::digits(words, index, Radix::Binary).into_bytes();
                bits.rchunks(4)
                    .any(|digit| digit.contains(&b'x') && digit.iter().any(|&bit| bit != b'x'))
            })
        })
    }

    /// Writes the file.
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let mut runs = self.runs();
        match self.format {
            FileFormat::EmpV1 => emp::write_v1(output, self.file),
            FileFormat::EmpV2 => emp::write_v2(output, self.file),
            FileFormat::Apx => apx::write(output, self.file, self.sideband),
            FileFormat::Coe => coe::write(output, runs),
            FileFormat::Npy => npy::write(output, self.file, runs),
            FileFormat::HlsCosim => cosim::write(output, self.file),
            FileFormat::Memb => runs.try_for_each(|words| memory::write_binary(output, words)),
            FileFormat::AtlasText => runs.try_for_each(|words| atlas::write_text(output, words)),
            FileFormat::AtlasBinary => {
                runs.try_for_each(|words| atlas::write_binary(output, words, self.byte_order))
            }
            _ => runs.try_for_each(|words| write_hex(output, words)),
        }
    }

    /// The file's bytes, compressed if its name ends in `.gz` or `.xz`.
    pub fn to_bytes(&self, name: &Path) -> io::Result<Vec<u8>> {
        let mut plain = Vec::new();
        self.write(&mut plain)?;
        let mut packed = Vec::new();
        match extension(name).as_str() {
            "gz" => GzEncoder::new(&plain[..], Default::default()).read_to_end(&mut packed)?,
            "xz" => XzEncoder::new(&plain[..], 1).read_to_end(&mut packed)?,
            _ => return Ok(plain),
        };
        Ok(packed)
    }

    /// Saves the file, whole or not at all, compressed if its name ends in `.gz` or `.xz`. The events
    /// of `PORT.hex` go into `PORT.len`. It refuses to replace the file that the words came from.
    pub fn save(&self, path: &Path) -> Result<(), FileError> {
        let input = &self.file.path;
        let save = |path: &Path, bytes: io::Result<Vec<u8>>| {
            let saved = bytes.and_then(|bytes| replace(path, &bytes));
            saved.map_err(|cause| {
                FileError::new(path, None, format!("it cannot be written: {cause}"))
            })
        };
        let input_lengths = lengths::found_beside(input);
        let is_input_lengths =
            |path: &Path| input_lengths.as_ref().is_some_and(|it| is_same_file(it, path));
        let lengths = self.lengths_path(path).filter(|it| !is_input_lengths(it));
        if is_same_file(input, path)
            || is_input_lengths(path)
            || lengths.as_ref().is_some_and(|it| is_same_file(input, it))
        {
            return Err(FileError::new(
                path,
                None,
                "it would replace the file that it is made from",
            ));
        }
        save(path, self.to_bytes(path))?;
        let Some(path) = lengths else { return Ok(()) };
        let mut text = Vec::new();
        save(&path, lengths::write(&mut text, self.file).map(|()| text))
    }

    /// The `.len` file to write beside `name`: there are events for it, or an old one would mislead.
    fn lengths_path(&self, name: &Path) -> Option<PathBuf> {
        let has_events = self.file.boundaries != Boundaries::None && self.file.links.len() == 1;
        let is_due = has_events || lengths::found_beside(name).is_some();
        lengths::path_beside(name).filter(|_| self.format == FileFormat::Memh && is_due)
    }

    /// Every word in the file's order, in as few pieces as that allows.
    fn runs(&self) -> Box<dyn Iterator<Item = WordSlice<'a>> + 'a> {
        let links = &self.file.links;
        if let [link] = &links[..] {
            return Box::new(std::iter::once(link.words.view()));
        }
        let word = |(position, index): (usize, usize)| {
            links[position].words.view().slice(index..index + 1)
        };
        Box::new(self.file.in_file_order().into_iter().map(word))
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// A symbolic link is followed, and a device or a pipe is written to: neither is replaced.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| Path::new(".").join(path));
    // Created like any other file, so that it has the usual permissions.
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut partial =
        tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    partial.write_all(bytes)?;
    partial.as_file().sync_all()?;
    Ok(partial.persist(&path).map(drop)?)
}
