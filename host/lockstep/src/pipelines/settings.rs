//! The values of `--set KEY=VALUE`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};

/// Something that `--set` can change.
#[derive(serde::Serialize)]
pub struct Setting {
    /// Its key.
    pub key: &'static str,
    /// Its default, as `list` shows it.
    pub default: &'static str,
    /// What it does, and its values.
    pub about: &'static str,
}

/// Each setting with its default and its meaning.
pub fn settings_table(settings: &[Setting]) -> String {
    let row = |setting: &Setting| [setting.key, setting.default, setting.about].map(str::to_owned);
    crate::text::table(["setting", "default", "meaning"], settings.iter().map(row))
}

/// The settings that the user gave.
#[derive(Default)]
pub struct Settings(BTreeMap<String, String>);

impl Settings {
    /// Reads `KEY=VALUE` pairs, and refuses a key that is not `known`. The last value of a key holds.
    pub fn parse(pairs: &[String], known: &[Setting]) -> Result<Self> {
        let mut values = BTreeMap::new();
        for pair in pairs {
            let (key, value) =
                pair.split_once('=').with_context(|| format!("--set {pair}: write KEY=VALUE"))?;
            if !known.iter().any(|setting| setting.key == key) {
                let keys: Vec<_> = known.iter().map(|setting| setting.key).collect();
                let keys = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
                bail!("--set {pair}: unknown setting {key:?}; the settings here are: {keys}");
            }
            values.insert(key.to_owned(), value.to_owned());
        }
        Ok(Self(values))
    }

    /// The value given for `key`, if any.
    pub fn get<T: FromStr<Err: Display>>(&self, key: &str) -> Result<Option<T>> {
        let parse =
            |value: &String| value.parse().map_err(|cause| anyhow!("--set {key}={value}: {cause}"));
        self.0.get(key).map(parse).transpose()
    }

    /// The choice named for `key`, if any.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(value) = self.0.get(key) else { return Ok(None) };
        let found = choices.iter().find(|(name, _)| name == value).with_context(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            format!("--set {key}={value}: choose one of {}", names.join(", "))
        })?;
        Ok(Some(found.1))
    }

    /// Every key with its value, in the keys' order.
    pub fn given(&self) -> &BTreeMap<String, String> {
        &self.0
    }
}
