//! A pipeline described in a TOML file.
