//! The ecal pipeline.

use super::BuiltIn;

pub const PIPELINE: BuiltIn = BuiltIn {
    name: "ecal",
    about: "",
    settings: &[],
    layouts: &[],
    open: |_| anyhow::bail!("ecal has no stages"),
};
