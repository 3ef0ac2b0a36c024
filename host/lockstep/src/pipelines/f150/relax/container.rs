//! Containers, whose columns may come in any order.

use lockstep_core::f150::container::{Container, HEADER_CELLS, Table};

use super::pairing::Pairing;
use super::rule::Rule;
use super::{Allowed, Tolerated};

/// The actual cells without the allowed differences.
pub fn relax(
    allowed: &Allowed,
    table: &Table,
    cells: [&[u32]; 2],
    tolerated: &mut Tolerated,
) -> Option<Vec<u32>> {
    let [expected, actual] = cells.map(|cells| {
        let container = Container::live(table, cells)
            .ok()
            .filter(|it| table.cells(it.count()) == cells.len())?;
        let column = |cluster| container.column(cluster).map(|(_, bits)| bits).collect();
        Some((0..container.count()).map(column).collect::<Vec<Vec<u64>>>())
    });
    let sides = [expected.as_deref()?, actual.as_deref()?];
    let rule = Rule::new(allowed, table.rows.iter().map(|row| row.value).enumerate());
    let (paired, extra) = Pairing::same(&rule, sides)
        .with_nearest(&rule, sides, 1)
        .reconcile(&rule, sides, tolerated);
    // An extra column fills the place of a missing one, so that the others keep theirs.
    let mut extra = extra.into_iter();
    let mut columns: Vec<_> =
        paired.into_iter().filter_map(|column| column.or_else(|| extra.next())).collect();
    columns.extend(extra);

    tolerated.add(
        "masked fields",
        (1..HEADER_CELLS).filter(|&cell| cells[0][cell] != cells[1][cell]).count(),
    );
    let mut relaxed = cells[0][..HEADER_CELLS].to_vec();
    relaxed[0] = cells[1][0];
    for (number, row) in table.rows.iter().enumerate() {
        let halves = |column: &Vec<u64>| [column[number] as u32, (column[number] >> 32) as u32];
        relaxed
            .extend(columns.iter().flat_map(|column| halves(column).into_iter().take(row.cells())));
    }
    Some(relaxed)
}
