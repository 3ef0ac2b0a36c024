//! A user's TOML file, kept with its text so that an error can name its line.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::Read;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, ensure};
use lockstep_diff::files;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text::printable;

/// The version of layout and pipeline files that this program reads and writes.
pub const FORMAT_VERSION: i64 = 1;

/// What `init` writes for a value that it cannot know.
pub const BLANK: &str = "?";

const MAX_BYTES: u64 = 4 << 20;

pub struct Document {
    path: PathBuf,
    text: String,
}

impl Document {
    /// Reads a file, and refuses it unless its format version is ours.
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: Option<Spanned<i64>>,
        }

        let mut text = String::new();
        files::open_text(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text))
            .with_context(|| format!("cannot read {}", path.display()))?;
        let is_short = text.len() as u64 <= MAX_BYTES;
        ensure!(is_short, "{}: it is over the limit of {} MiB", path.display(), MAX_BYTES >> 20);
        let document = Self { path: path.to_owned(), text };
        match document.parse::<Versioned>()?.format {
            Some(version) if *version.get_ref() == FORMAT_VERSION => match document.blank() {
                Some(offset) => {
                    Err(document.error_at(offset, format!("fill in the {BLANK:?} on this line")))
                }
                None => Ok(document),
            },
            Some(version) => Err(document.error(
                &version,
                format!(
                    "this is format {version}, and this Lockstep reads format {FORMAT_VERSION}"
                ),
            )),
            None => {
                Err(document.error_at(0, format!("begin the file with: format = {FORMAT_VERSION}")))
            }
        }
    }

    /// Where the first value is that `init` left to the user.
    fn blank(&self) -> Option<usize> {
        fn within(value: &Spanned<DeValue<'_>>) -> Option<usize> {
            match value.get_ref() {
                DeValue::String(text) => (text == BLANK).then(|| value.span().start),
                DeValue::Array(values) => values.iter().filter_map(within).min(),
                DeValue::Table(table) => table.values().filter_map(within).min(),
                _ => None,
            }
        }
        DeTable::parse(&self.text).ok()?.get_ref().values().filter_map(within).min()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            self.error_at(error.span().map_or(0, |span| span.start), error.message())
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A file that the document names, which lies relative to the document's folder.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.path.with_file_name("").join(name)
    }

    /// A name that is fit for a file, a flag and a size such as `2 * name`.
    pub fn identifier(&self, name: &Spanned<String>) -> Result<String> {
        let text = name.get_ref();
        let is_fit = text.len() <= 64
            && text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        let rule = "a letter and then up to 63 letters, digits, _ or -";
        is_fit
            .then(|| text.clone())
            .ok_or_else(|| self.error(name, format!("the name {text:?} is not {rule}")))
    }

    /// An error in the line of `item`.
    pub fn error<T>(&self, item: &Spanned<T>, cause: impl Display) -> Error {
        self.error_at(item.span().start, cause)
    }

    /// An error in the line that holds a byte.
    pub fn error_at(&self, offset: usize, cause: impl Display) -> Error {
        let line = self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
        anyhow!("{}:{line}: {}", self.path.display(), printable(&format!("{cause:#}")))
    }
}

/// A table's entries in the file's order.
pub struct Entries<T>(pub Vec<(Spanned<String>, T)>);

impl<T> Entries<T> {
    pub fn names(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.0.iter().map(|(name, _)| name)
    }
}

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let table = BTreeMap::<Spanned<String>, T>::deserialize(deserializer)?;
        let mut entries: Vec<_> = table.into_iter().collect();
        entries.sort_by_key(|(name, _)| name.span().start);
        Ok(Self(entries))
    }
}

/// A string or an integer, as text.
#[derive(Default)]
pub struct Scalar(pub String);

/// A table that may be written as just its main value.
pub struct Short<T>(pub T);

/// What a [`Scalar`] or a [`Short`] is written as. Unlike an untagged enum, it keeps a table's errors.
struct ScalarOr<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + From<Scalar>> Visitor<'de> for ScalarOr<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, an integer or a table")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        Ok(Scalar(text.to_owned()).into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        Ok(Scalar(number.to_string()).into())
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table))
    }
}

impl<'de, T: Deserialize<'de> + From<Scalar>> Deserialize<'de> for Short<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ScalarOr(PhantomData)).map(Self)
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Integer(number) => Ok(Self(number.to_string())),
            other => Err(de::Error::custom(format!("a string or an integer is due, not {other}"))),
        }
    }
}

/// An integer in decimal, in hex after `0x`, or in binary after `0b`.
pub fn integer(text: &str) -> Option<i128> {
    let text = text.to_ascii_lowercase().replace('_', "");
    let (sign, text) = text.strip_prefix('-').map_or((1, &*text), |rest| (-1, rest));
    let magnitude = match text.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16),
        Some(("0b", digits)) => u128::from_str_radix(digits, 2),
        _ => text.parse(),
    };
    Some(sign * i128::try_from(magnitude.ok()?).ok()?)
}
