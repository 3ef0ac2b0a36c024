//! From a failing event to the smallest vector set that fails by itself.

mod abort;
mod candidates;
mod describe;
mod events;
mod found;
mod mender;
mod record;
mod replay;
mod reproducer;
mod shrink;
mod symptom;
mod trials;

pub use self::abort::{Abort, Role, witnessed};
pub use self::candidates::Candidates;
pub use self::events::{bytes, event_bytes, excerpt, first_events, like};
pub use self::found::{Found, Rig};
pub use self::record::Failure;
pub use self::replay::Replay;
pub use self::reproducer::{Effort, Reproducer};
