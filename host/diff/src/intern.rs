//! Gives `'static` life to the layouts that files declare, as a [`Port`](crate::Port) needs.
//!
//! Each distinct value is kept once, so opening the same file again takes no more memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use lockstep_core::Field;

/// The one lasting copy of this text.
pub fn text(text: &str) -> &'static str {
    static KEPT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    kept.get(text).copied().unwrap_or_else(|| {
        let copy = &*text.to_owned().leak();
        kept.insert(copy);
        copy
    })
}

/// The one lasting copy of these fields.
pub fn fields(fields: Vec<Field<'static>>) -> &'static [Field<'static>] {
    static KEPT: Mutex<BTreeMap<String, &[Field<'_>]>> = Mutex::new(BTreeMap::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    // A field's scale is a float, so fields have no order of their own.
    kept.entry(format!("{fields:?}")).or_insert_with(|| fields.leak())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_share_one_copy() {
        let layout = |scale| fields(vec![Field::new(text("pt"), 0, 8).scaled(scale)]);
        assert!(std::ptr::eq(layout(4.0), layout(4.0)));
        assert_eq!(layout(2.0)[0].scale, 2.0);
    }
}
