//! Recognises a format by the start of a file.

use super::formats::{self, memory};
use super::source::Source;
use super::word::{Word, strip_prefix};
use super::{FileError, FileFormat, Parsed, Radix, ReadOptions, VectorFile};

/// What the start of a file shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guess {
    /// It has the header of this format.
    Signed(FileFormat),
    /// It has no header, and reads as this format.
    Plain(FileFormat),
    /// Its words have up to this many digits, all 0 or 1.
    HexOrBinary { digits: u32 },
    /// It is not text, nor a binary format that we know.
    Foreign,
}

impl Guess {
    pub fn format(self) -> Parsed<FileFormat> {
        match self {
            Self::Signed(format) | Self::Plain(format) => Ok(format),
            Self::HexOrBinary { .. } => Err("its digits are all 0 or 1, so they may be hex or \
                binary: pass --width, or --format memh or --format memb"
                .into()),
            Self::Foreign => Err("it is not text, and has neither the first word of an ATLAS \
                event nor the end mark of a co-simulation; for bare 64-bit words pass --byte-order"
                .into()),
        }
    }

    /// The guess for one of two files. A format that the user chose is meant for the other file if
    /// only this one has a header of its own, or only the other has that format's.
    pub fn beside(self, other: Self, chosen: Option<FileFormat>) -> Self {
        match (self, other, chosen) {
            // Read alike, two such files agree in either radix or in neither.
            (Self::HexOrBinary { .. }, Self::HexOrBinary { .. }, None) => {
                Self::Plain(FileFormat::Memh)
            }
            (_, _, None) => self,
            (_, Self::Signed(theirs), Some(chosen)) if theirs == chosen => self,
            (_, Self::Signed(_), Some(chosen)) => Self::Plain(chosen),
            (Self::Signed(_), ..) => self,
            (
                Self::Plain(FileFormat::Memh),
                Self::HexOrBinary { .. } | Self::Foreign,
                Some(chosen),
            ) if chosen != FileFormat::AtlasText => self,
            (.., Some(chosen)) => Self::Plain(chosen),
        }
    }

    /// Decides between hex and binary by the width of the file that this one is compared with.
    pub fn settled_by(self, other: &VectorFile) -> Self {
        match self {
            Self::HexOrBinary { digits } if other.width_is_stated && digits == other.width() => {
                Self::Plain(FileFormat::Memb)
            }
            Self::HexOrBinary { digits }
                if digits <= 4 || digits.div_ceil(4) != other.width().div_ceil(4) =>
            {
                Self::Plain(FileFormat::Memh)
            }
            _ => self,
        }
    }
}

pub(super) fn guess(source: &mut Source, options: &ReadOptions) -> Result<Guess, FileError> {
    // Such control codes are in no text, and are next to certain among the first binary words.
    let is_text = !source.pending().iter().take(256).any(|&byte| byte < b'\t');
    if !is_text {
        return Ok(
            match formats::binary_signature(source).map_err(|cause| source.error(cause))? {
                Some(format) => Guess::Signed(format),
                None if options.byte_order.is_some() => Guess::Plain(FileFormat::AtlasBinary),
                None => Guess::Foreign,
            },
        );
    }
    let head = source.head();
    Ok(match formats::signature(&head) {
        Some(format) => Guess::Signed(format),
        None => guess_list(&memory::words_in(&head), source, options),
    })
}

/// The options for each of two files. A radix is meant for a table, or else for a list in that radix.
pub(super) fn share_radix(sources: [&Source; 2], options: &ReadOptions) -> [ReadOptions; 2] {
    let claim = |source: &Source| {
        let (radix, head) = (options.radix?, source.head());
        let is_table = formats::signature(&head) == Some(FileFormat::IlaCsv);
        let parses = |text: &&str| Word::default().parse(text, radix).is_ok();
        Some((is_table, memory::words_in(&head).iter().all(parses)))
    };
    let claims = sources.map(claim);
    [0, 1].map(|side| {
        let radix = options.radix.filter(|_| claims[side] >= claims[1 - side]);
        ReadOptions { radix, ..options.clone() }
    })
}

fn guess_list(words: &[&str], source: &Source, options: &ReadOptions) -> Guess {
    let is_padded = |word: &str| matches!(word.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let is_value = |word: &&str| word.parse::<f64>().is_ok() && !is_padded(word);
    if options.fixed_point.is_some() && words.iter().all(is_value) {
        return Guess::Plain(FileFormat::DecimalRows);
    }
    let is_atlas_header = |word: &&str| {
        let digits = strip_prefix(word).unwrap_or(word);
        digits.len() == 16 && digits.to_ascii_lowercase().starts_with("ab")
    };
    // Only ATLAS text may have a prefix on some of its words.
    let has_prefix = |word: &&str| strip_prefix(word).is_some_and(|digits| digits.len() == 16);
    if words.first().is_some_and(is_atlas_header) && words.iter().any(has_prefix) {
        return Guess::Plain(FileFormat::AtlasText);
    }
    let has_binary_digits = |word: &&str| word.bytes().all(|c| b"01_-xXzZuUwWlLhH".contains(&c));
    let may_be_binary = words.iter().all(has_binary_digits)
        && !words.iter().all(|word| strip_prefix(word).is_some());
    let length = |word: &&str| word.bytes().filter(|&digit| digit != b'_').count() as u32;
    let digits = words.iter().map(length).max().unwrap_or(0);
    let named = FileFormat::of_name(&source.path);
    let is_binary = match (options.radix, options.width) {
        (Some(radix), _) => radix == Radix::Binary && may_be_binary,
        _ if are_decimal(words) => return Guess::Plain(FileFormat::DecimalRows),
        _ if !may_be_binary => false,
        (_, Some(width)) if digits == width => true,
        _ if words.iter().any(|word| word.contains(['L', 'H'])) => true,
        _ if named == Some(FileFormat::Memb) => true,
        (_, Some(_)) => false,
        _ if named == Some(FileFormat::Memh) => false,
        _ if words.iter().all(|word| word.trim_start_matches(['0', '_']).len() <= 1) => false,
        _ if words.iter().all(|word| !word.contains('1')) => false,
        _ => return Guess::HexOrBinary { digits },
    };
    Guess::Plain(if is_binary { FileFormat::Memb } else { FileFormat::Memh })
}

/// Whether these are decimal numbers, and not hex words. A leading `-` alone may be a don't-care digit,
/// but a file that has those pads its words to one length.
fn are_decimal(words: &[&str]) -> bool {
    let is_ragged = words.windows(2).any(|pair| pair[0].len() != pair[1].len());
    words.iter().all(|word| word.parse::<f64>().is_ok())
        && words.iter().any(|word| word.contains('.') || is_ragged && word.contains('-'))
}
