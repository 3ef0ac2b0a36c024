//! Writes the entry that would accept a group of findings.

use std::fmt::Write;

use toml::Value;

use crate::values::Values;
use crate::{Group, Kind};

impl Group {
    /// An entry to paste into a file of known failures, which names these findings and little else.
    /// A timeout has none.
    pub fn known_entry(&self) -> Option<String> {
        let first = self.findings.first().filter(|_| self.kind != Kind::Timeout)?;
        let reason = format!("first seen in event {}; say here why it is accepted", first.event);
        let names = [("port", Some(self.port.clone())), ("field", self.field.clone())];
        let texts = names.into_iter().chain([("kind", Some(self.kind.to_string()))]);
        let lines = texts.filter_map(|(key, text)| Some((key, text?.into())));
        let mut entry = "[[known]]\n".to_owned();
        for (key, value) in lines.chain(self.conditions()).chain([("reason", reason.into())]) {
            _ = writeln!(entry, "{key} = {value}");
        }
        Some(entry)
    }

    fn conditions(&self) -> Vec<(&'static str, Value)> {
        let seen = &self.seen;
        let decimal = |values: &Values| {
            let text = values.to_string();
            text.parse().map_or(Value::String(text), Value::Integer)
        };
        let word = |values: &Values| match self.field {
            Some(_) => decimal(values),
            None => values.to_hex().into(),
        };
        let expected = || ("expected", word(&seen.expected));
        match self.kind {
            _ if !seen.index.is_empty() => match self.shared_message() {
                Some(message) => vec![("message", message.into())],
                None => vec![("event", decimal(&seen.event)), ("index", decimal(&seen.index))],
            },
            Kind::Value if seen.offset.len() < seen.actual.len() => {
                vec![expected(), ("offset", decimal(&seen.offset))]
            }
            Kind::Value => vec![expected(), ("actual", word(&seen.actual))],
            Kind::Extra => vec![("actual", word(&seen.actual))],
            _ => vec![expected()],
        }
    }

    /// The first line of what findings that have no word say, if all that are kept say the same.
    fn shared_message(&self) -> Option<&str> {
        let mut lines = self.findings.iter().map(|finding| {
            let has_no_word = finding.expected.is_none() && finding.actual.is_none();
            finding.message.as_deref().filter(|_| has_no_word)?.lines().next()
        });
        let first = lines.next()??;
        (!first.trim().is_empty() && lines.all(|line| line == Some(first))).then_some(first)
    }
}
