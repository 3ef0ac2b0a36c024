//! Containers, whose columns may come in any order.

use lockstep_core::f150::container::{Container, HEADER_CELLS, Table};
use lockstep_diff::WordSlice;
use lockstep_diff::relax::{Judgement, Record};

use super::Allowed;
use super::rule::Rule;

/// Compares two containers column by column, if both are sound.
pub fn judge(allowed: &Allowed, table: &Table, judgement: &mut Judgement<'_>) {
    let words = judgement.words();
    let [Some(expected), Some(actual)] = words.map(|cells| columns(table, cells)) else { return };
    let rule = Rule::new(allowed, table.rows.iter().map(|row| row.value).enumerate());
    rule.compare_in_any_order([&expected, &actual], 1, judgement);
    // Each count is that of its own columns, and those have been compared.
    let counts = words.map(|cells| Record::of_words(cells, 0..1));
    judgement.compare(&Rule::implied(u32::BITS), counts.each_ref());
    let spares = words.map(|cells| Record::of_words(cells, 1..HEADER_CELLS));
    judgement.leave_out(spares.each_ref(), "masked fields");
}

fn columns(table: &Table, cells: WordSlice<'_>) -> Option<Vec<Record>> {
    let count = Container::live(table, cells.as_slice()).ok()?.count();
    let column = |cluster: usize| {
        table.spans(count).fold(Record::default(), |record, (row, span)| {
            record.with(
                cells,
                span.start + cluster * row.cells(),
                0,
                row.cells() as u32 * u32::BITS,
            )
        })
    };
    (table.cells(count) == cells.len()).then(|| (0..count).map(column).collect())
}
