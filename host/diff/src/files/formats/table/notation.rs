//! How the words of a column are written.

use crate::files::decimal::Values;
use crate::files::word::{Word, has_binary_prefix, is_padded, is_unknown, strip_prefix};
use crate::files::{Parsed, Radix, ReadOptions, VectorFile, quoted};

pub(super) enum Notation {
    Digits(Radix),
    Values(Values),
    /// A character for each byte, the most significant first.
    Characters,
}

impl Notation {
    /// The notation that a tool names, such as `HEX` or `unsigned decimal`.
    pub fn named(name: &str) -> Parsed<Self> {
        let radixes = [
            ("hex", Radix::Hex),
            ("bin", Radix::Binary),
            ("oct", Radix::Octal),
            ("dec", Radix::Decimal),
            ("signed", Radix::Decimal),
        ];
        match radixes.iter().find(|(part, _)| name.contains(part) && !name.contains("mag")) {
            Some(&(_, radix)) => Ok(Self::Digits(radix)),
            None if name.contains("ascii") => Ok(Self::Characters),
            None => {
                Err(format!("the radix {} is not known: export the column as hex", quoted(name)))
            }
        }
    }

    /// The notation that the user's options or a column's first cells show. `None` if they leave it open.
    pub fn shown_by(
        cells: &[String],
        width: Option<u32>,
        file: &mut VectorFile,
        options: &ReadOptions,
    ) -> Parsed<Option<Self>> {
        let cells = || cells.iter().map(String::as_str).filter(|cell| !is_unknown(cell));
        let has_letter = |cell: &str| cell.bytes().any(|digit| digit.is_ascii_alphabetic());
        let has_exponent = |cell: &str| cell.get(1..).is_some_and(|it| it.contains(['-', '+']));
        let is_real =
            |cell: &str| cell.contains('.') || has_exponent(cell) && cell.parse::<f64>().is_ok();
        let is_binary = |cell: &str| cell.bytes().all(|digit| b"01xXzZuUwWlLhH_".contains(&digit));
        let may_be_binary = cells().all(|cell| is_binary(cell) && strip_prefix(cell).is_none());
        let radix = if cells().any(is_real) {
            return Values::new(file, options).map(|values| Some(Self::Values(values)));
        } else if cells().next().is_some() && cells().all(|cell| strip_prefix(cell).is_some()) {
            Radix::Hex
        } else if let Some(radix) = options.radix {
            radix
        } else if may_be_binary
            && width.is_some_and(|it| cells().all(|cell| cell.len() == it as usize))
        {
            Radix::Binary
        } else if cells().any(|cell| cell.len() > 2) && cells().all(has_binary_prefix) {
            return Err("every word starts with 0b: pass --radix 2 or --radix 16".into());
        } else if !may_be_binary && cells().any(has_letter) {
            Radix::Hex
        } else if options.fixed_point.is_some() && !cells().any(is_padded) {
            file.note(
                "its numbers are read as decimal values of the --type; for words pass --radix",
            );
            return Values::new(file, options).map(|values| Some(Self::Values(values)));
        } else if cells().any(|cell| cell.parse::<i128>().is_ok_and(|number| number < 0)) {
            Radix::Decimal
        } else if !may_be_binary && cells().any(is_padded) {
            file.note("its numbers have leading zeros, and are read as hex; see --radix");
            Radix::Hex
        } else {
            return Ok(None);
        };
        Ok(Some(Self::Digits(radix)))
    }

    /// Takes a cell of a column of `width` bits, where that is known. With no notation, only a cell
    /// that is the same in any radix can be read.
    #[inline(always)]
    pub fn parse(
        this: &mut Option<Self>,
        cell: &str,
        width: Option<u32>,
        word: &mut Word,
    ) -> Parsed<()> {
        match (this, width) {
            (Some(Self::Characters), _) if !cell.is_ascii() => {
                return Err(format!("{} is not ASCII", quoted(cell)));
            }
            (Some(Self::Characters), _) => word.set(cell.bytes().rev(), cell.len() as u32 * 8),
            (_, Some(width)) if is_unknown(cell) => word.set_unknown(width),
            (Some(Self::Digits(radix)), _) => word.parse_number(cell, *radix)?,
            (Some(Self::Values(values)), _) => values.parse(cell, word)?,
            (None, _) if is_unknown(cell) || cell.trim_start_matches('0').len() <= 1 => {
                word.parse(cell, Radix::Hex)?;
            }
            (None, _) => {
                return Err(format!(
                    "the file does not give the radix of {}: pass --radix",
                    quoted(cell)
                ));
            }
        }
        width.map_or(Ok(()), |width| word.fit(width))
    }
}
