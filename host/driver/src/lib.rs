//! The thin host driver.

pub mod card;
