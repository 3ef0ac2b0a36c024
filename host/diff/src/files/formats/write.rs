//! Writes words in another format, and says what that format cannot hold.

use std::io::{self, Read, Write};
use std::path::Path;

use flate2::bufread::GzEncoder;
use liblzma::bufread::XzEncoder;

use super::frames::Schedule;
use super::{apx, atlas, coe, emp, memory};
use crate::WordSlice;
use crate::files::{
    ByteOrder, FileError, FileFormat, Radix, Sideband, VectorFile, text, write_hex,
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
    ];

    /// The format that a file's name calls for, looking past `.gz` and `.xz`.
    pub fn of_name(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "gz" | "xz" => Self::of_name(&path.with_extension("")),
            "hex" | "memh" => Some(Self::Memh),
            "memb" | "mif" => Some(Self::Memb),
            "bin" => Some(Self::AtlasBinary),
            "coe" => Some(Self::Coe),
            _ => None,
        }
    }

    fn has_links(self) -> bool {
        matches!(self, Self::EmpV1 | Self::EmpV2 | Self::Apx)
    }

    fn has_64_bit_words(self) -> bool {
        self.has_links() || matches!(self, Self::AtlasText | Self::AtlasBinary)
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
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
        if format.has_64_bit_words() && file.width() > 64 {
            return refuse(
                None,
                format!("its words have {} bits, and {format} holds 64", file.width()),
            );
        }
        if matches!(format, FileFormat::AtlasText | FileFormat::AtlasBinary | FileFormat::Coe) {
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
        let (file, format) = (self.file, self.format);
        let is_flat = !format.has_links();
        let first = file.links.iter().find(|link| !link.words.is_empty()).map(|link| link.place(0));
        let first = first.unwrap_or_default();
        let mut events = file.links.iter().flat_map(|link| link.events());
        let has_events = file.links.iter().any(|link| link.ends.len() > 1);
        let keeps_flags = matches!(format, FileFormat::EmpV2 | FileFormat::Apx);
        let width_shows = match format {
            _ if format.has_64_bit_words() => file.width() == 64,
            FileFormat::Memb => true,
            _ => file.width().is_multiple_of(4),
        };
        let losses = [
            (!width_shows, "the width"),
            (is_flat && file.links.len() > 1, "links (their words follow row by row)"),
            (is_flat && has_events, "event boundaries"),
            (!is_flat && has_events && events.any(|event| event.is_empty()), "empty events"),
            (
                format == FileFormat::EmpV1 && !Schedule::new(file).packets_are_runs(),
                "the bounds of packets that touch or pause",
            ),
            (is_flat && file.frames > 0, "frames"),
            (!is_flat && file.frames > 0 && first.flags.is_some(), "what invalid frames held"),
            (!keeps_flags && first.flags.is_some(), "flags"),
            (first.time.is_some(), "times"),
            (first.address.is_some() && file.format != format, "addresses"),
            (file.layout.is_some(), "the marks between fields"),
            (
                format != FileFormat::Memb && self.blurs_digits(),
                "the known bits of a partly unknown digit",
            ),
            (file.links.iter().any(|link| link.has_dont_care()), "don't-care bits (they become x)"),
        ];
        losses.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what)).collect()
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
