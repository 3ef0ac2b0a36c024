//! The entries of a file of known failures, as they are written.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::value::{Date, Datetime};
use toml::{Spanned, Value};

use crate::values::Values;
use crate::{Kind, KnownFailure};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    known: Vec<Spanned<Table>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    port: String,
    field: Option<String>,
    kind: Kind,
    #[serde(default)]
    reason: String,
    expires: Option<Value>,
    expected: Option<Value>,
    actual: Option<Value>,
    offset: Option<Value>,
    event: Option<Value>,
    index: Option<Value>,
    message: Option<String>,
    #[serde(default)]
    input: BTreeMap<String, Value>,
}

/// The values of a word's fields, by name. With no name they are those of the entry's own field, or
/// else of the whole word.
pub(super) type FieldValues = Vec<(Option<String>, Values)>;

/// An entry whose names have not been looked up yet.
#[derive(Clone, Debug)]
pub(super) struct Written {
    pub failure: KnownFailure,
    pub expected: FieldValues,
    pub actual: FieldValues,
    pub offset: Option<Values>,
    pub event: Option<Values>,
    pub index: Option<Values>,
    pub message: Option<String>,
    pub inputs: Vec<(String, FieldValues)>,
}

/// The entries, or the line and the cause of an error.
pub(super) fn parse(text: &str, today: i64) -> Result<Vec<Written>, (Option<u64>, String)> {
    let line_starts: Vec<_> = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let line = |byte: usize| line_starts.partition_point(|&start| start <= byte) as u64 + 1;
    let document: Document = toml::from_str(text)
        .map_err(|error| (error.span().map(|span| line(span.start)), error.message().to_owned()))?;
    let entry = |table: Spanned<Table>| {
        let line = line(table.span().start);
        table.into_inner().check(line, today).map_err(|cause| (Some(line), cause))
    };
    document.known.into_iter().map(entry).collect()
}

impl Table {
    fn check(self, line: u64, today: i64) -> Result<Written, String> {
        let Self { port, field, kind, reason, .. } = self;
        if reason.trim().is_empty() {
            return Err("the entry gives no reason; add reason = \"why it is accepted\"".into());
        }
        if kind == Kind::Timeout {
            return Err("a timeout cannot be accepted: no event after it is compared".into());
        }
        if kind != Kind::Value && (field.is_some() || self.offset.is_some()) {
            return Err(format!(
                "only a wrong value has a field or an offset; name a {kind} finding by its word, \
                 as in expected = {{ FIELD = 3 }}"
            ));
        }
        let last_day = self.expires.as_ref().map(date).transpose()?;
        let (expires, expired) = (
            last_day.map(|date| date.to_string()),
            last_day.is_some_and(|date| days_since_1970(date) < today),
        );
        let plain = |key, value: Option<Value>| value.map(|it| values(key, &it)).transpose();
        let of_word = |key, value: Option<Value>| {
            value.map_or(Ok(Vec::new()), |value| field_values(key, &value))
        };
        let input = |(name, value): (String, Value)| Ok((name, field_values("input", &value)?));
        let (count, first_finding) = (0, None);
        Ok(Written {
            failure: KnownFailure {
                line,
                port,
                field,
                kind,
                reason,
                expires,
                expired,
                asks_for_values: false,
                count,
                first_finding,
            },
            expected: of_word("expected", self.expected)?,
            actual: of_word("actual", self.actual)?,
            offset: plain("offset", self.offset)?,
            event: plain("event", self.event)?,
            index: plain("index", self.index)?,
            message: self.message.filter(|text| !text.trim().is_empty()),
            inputs: self.input.into_iter().map(input).collect::<Result<_, String>>()?,
        })
    }
}

fn values(key: &str, value: &Value) -> Result<Values, String> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        }
    }
    text(value).parse().map_err(|cause| format!("{key}: {cause}"))
}

/// TOML reads the key `hit.x` as a table in a table, which is put back together here.
fn field_values(key: &str, value: &Value) -> Result<FieldValues, String> {
    let Value::Table(table) = value else { return Ok(vec![(None, values(key, value)?)]) };
    let mut all = Vec::new();
    for (name, value) in table {
        for (inner, values) in field_values(key, value)? {
            let name = inner.map_or(name.clone(), |inner| format!("{name}.{inner}"));
            all.push((Some(name), values));
        }
    }
    Ok(all)
}

fn date(value: &Value) -> Result<Date, String> {
    let written = match value {
        Value::Datetime(written) => Some(*written),
        Value::String(text) => text.parse::<Datetime>().ok(),
        _ => None,
    };
    let date = written.filter(|it| it.time.is_none()).and_then(|it| it.date);
    date.ok_or_else(|| format!("expires: {value} is not a date like 2027-03-31"))
}

fn days_since_1970(Date { year, month, day }: Date) -> i64 {
    // With years that begin in March, a leap day is the last of its year.
    let year = i64::from(year) - i64::from(month <= 2);
    let days_before_month = (153 * ((i64::from(month) + 9) % 12) + 2) / 5;
    365 * year + year / 4 - year / 100 + year / 400 + days_before_month + i64::from(day) - 719_469
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_count_from_1970() {
        let days = |year, month, day| days_since_1970(Date { year, month, day });
        assert_eq!([days(1970, 1, 1), days(2000, 3, 1), days(2028, 2, 29)], [0, 11_017, 21_243]);
    }
}
