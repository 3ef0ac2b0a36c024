//! The f150 pipeline.

use super::BuiltIn;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "f150",
    about: "",
    settings: &[],
    layouts: &[],
    open: |_| anyhow::bail!("f150 has no stages"),
};
