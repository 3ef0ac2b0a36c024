//! Xilinx cards: their firmware files, which file goes on which card, and the checks before that.
//!
//! A mistake on a card costs a hang and a reset, so [`check`] finds all that it can from metadata,
//! and only then does [`Checked::program`] touch a card. `docs/cards.md` is the user's view.

mod banks;
mod kernels;
mod locks;
mod open;
mod pairing;
mod signature;
mod survey;
mod units;
mod xclbin;

pub(crate) use banks::PAGE;
pub use kernels::Rename;
pub use open::{Cards, Checked, Error, Placement, check, open};
pub use pairing::{Backend, Card, Fit, Pair, Pairing, Policy, pair};
pub use signature::{Parameter, Passed, Signature};
pub use survey::{Request, Survey};
pub use units::{Choice, choose_units};
pub use xclbin::{
    Argument, ArgumentKind, ComputeUnit, Kernel, Malformed, Memory, Mode, Section, Xclbin,
    XclbinError,
};
