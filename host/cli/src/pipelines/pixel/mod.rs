//! The pixel pipeline.

use super::BuiltIn;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "pixel",
    about: "",
    settings: &[],
    layouts: &[],
    open: |_| anyhow::bail!("pixel has no stages"),
};
