//! What a user says about a file that does not say it itself.

use std::str::FromStr;

use super::FileFormat;

/// How to read a file. An option that a format has no use for is ignored.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The format, in place of the one that the content suggests.
    pub format: Option<FileFormat>,
    /// The bits in a word. A set bit above them is an error.
    pub width: Option<u32>,
    /// The links to keep; all if empty.
    pub links: Vec<u32>,
    /// The column of a table that holds the words.
    pub column: Option<String>,
    /// The columns that must all be 1 for a row to count.
    pub valid: Vec<String>,
    /// The column that is 1 in the last row of an event.
    pub last: Option<String>,
    /// The radix of a plain list, or of a table that has no radix row.
    pub radix: Option<Radix>,
    /// The type of the values in decimal rows.
    pub fixed_point: Option<FixedPoint>,
    /// The meaning of APx sideband bits.
    pub sideband: Sideband,
    /// The byte order of bare binary words.
    pub byte_order: Option<ByteOrder>,
}

/// The base in which numbers are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Radix {
    /// Base 2.
    Binary,
    /// Base 8.
    Octal,
    /// Base 10. A negative number is stored as two's complement.
    Decimal,
    /// Base 16.
    Hex,
}

impl FromStr for Radix {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "2" | "binary" => Ok(Self::Binary),
            "8" | "octal" => Ok(Self::Octal),
            "10" | "signed" | "unsigned" => Ok(Self::Decimal),
            "16" | "hex" => Ok(Self::Hex),
            _ => Err(format!("the radix {} is not 2, 8, 10 or 16", super::quoted(text))),
        }
    }
}

/// An HLS fixed-point type, such as `ap_fixed<16,6>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixedPoint {
    pub(super) width: u32,
    pub(super) fraction_bits: i32,
    pub(super) signed: bool,
}

impl FromStr for FixedPoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (kind, arguments) = text.trim().strip_suffix('>')?.split_once('<')?;
            let mut arguments = arguments.split(',').map(str::trim);
            let width = arguments.next()?.parse().ok().filter(|width| (1..=64).contains(width))?;
            let kind = kind.trim_start_matches("ap_");
            let integer_bits: i8 = match kind {
                "fixed" | "ufixed" => arguments.next()?.parse().ok()?,
                "int" | "uint" => width as i8,
                _ => return None,
            };
            let fraction_bits = width as i32 - i32::from(integer_bits);
            Some(Self { width, fraction_bits, signed: !kind.starts_with('u') })
        };
        parse().ok_or_else(|| {
            "write ap_fixed<W,I>, ap_ufixed<W,I>, ap_int<W> or ap_uint<W>, with W up to 64".into()
        })
    }
}

/// The meaning of the bits in an APx sideband byte, which the file does not state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sideband {
    /// From bit 0: valid, start, start of orbit, end, error.
    #[default]
    Of2021,
    /// From bit 0: start of orbit, start, end, valid.
    Of2025,
    /// None: every word counts.
    Ignored,
}

impl FromStr for Sideband {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "2021" => Ok(Self::Of2021),
            "2025" => Ok(Self::Of2025),
            "ignore" => Ok(Self::Ignored),
            _ => Err("choose 2021, 2025 or ignore"),
        }
    }
}

/// Which end of a binary word comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// The most significant byte.
    Big,
    /// The least significant byte.
    Little,
}

impl FromStr for ByteOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "big" => Ok(Self::Big),
            "little" => Ok(Self::Little),
            _ => Err("choose big or little"),
        }
    }
}
