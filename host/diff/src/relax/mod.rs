//! Comparison that allows more than a layout can state: records in any order, or tolerances that
//! depend on the event.
//!
//! A pipeline only describes. Its [`Relaxation::judge`](crate::Relaxation::judge) cuts both sides into
//! [`Record`]s and says through a [`RecordRule`] what each field may differ by. [`Pairs`] then finds
//! which record stands for which, and the [`Judgement`] takes note of what is wrong. No word is
//! rewritten, so findings show what the target wrote.

mod judgement;
mod pairs;
mod record;

pub use judgement::Judgement;
pub(crate) use judgement::{Passed, Verdicts};
pub use pairs::Pairs;
pub(crate) use pairs::Ranked;
pub use record::{Leeway, Record, RecordRule, Term};
