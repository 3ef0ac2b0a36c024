//! EDM preparation: turns records into the columns of a container.

use lockstep_core::f150::container::{HEADER_CELLS, Row, Table};
use lockstep_core::f150::{Event, TooShort};
use lockstep_core::{Coverage, Encoding};

use super::outcome::room;
use super::{Case, Outcome};

/// Records are transposed this many at a time, so that they stay in the nearest cache.
const BLOCK: usize = 64;

/// Writes the live cells of a container of at most `columns` clusters. Broken input gives none.
pub fn edm_prep(
    table: &Table,
    columns: usize,
    records: &[u64],
    cells: &mut [u32],
) -> Result<Outcome<1>, TooShort> {
    let length = table.records.item().words();
    let event = Event::parse(table.records, records);
    let body = event.map_or(&[][..], Event::body);
    let count = columns.min(body.len() / length);
    let cells = room(cells, table.cells(count))?;
    cells[..HEADER_CELLS].fill(0);
    cells[0] = count as u32;
    for (block, records) in body[..count * length].chunks(BLOCK * length).enumerate() {
        for (row, span) in table.spans(count) {
            let words = records.chunks_exact(length).map(|record| record[row.word]);
            fill(row, words, &mut cells[span][block * BLOCK * row.cells()..]);
        }
    }
    let mut coverage = Coverage::NONE;
    coverage.reach_if(event.is_err(), Case::LaterFraming);
    coverage.reach_if(count * length < body.len(), Case::ContainerOverflow);
    Ok(Outcome { words: [cells.len()], coverage })
}

fn fill(row: &Row, words: impl Iterator<Item = u64>, cells: &mut [u32]) {
    let field = row.source;
    let values = words.map(|word| word >> field.lsb & field.mask());
    if row.cells() == 2 {
        for (cells, value) in cells.as_chunks_mut().0.iter_mut().zip(values) {
            *cells = [value as u32, (value >> 32) as u32];
        }
    } else if row.value.encoding == Encoding::Float {
        let (sign, unit) = (-field.min() as i32, field.scale.recip() as f32);
        for (cell, value) in cells.iter_mut().zip(values) {
            *cell = (((value as i32 ^ sign) - sign) as f32 * unit).to_bits();
        }
    } else {
        cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = value as u32);
    }
}

#[cfg(test)]
mod tests {
    use lockstep_core::Word;
    use lockstep_core::f150::container::{Container, STRIP};
    use lockstep_core::f150::words::StripEdm9;

    use super::super::testing::written;
    use super::*;

    fn with_z(raws: impl IntoIterator<Item = i64>) -> Vec<u64> {
        written(|writer| {
            for z in raws {
                let end = StripEdm9(0).wrapping(StripEdm9::GLOBALPOSITION_Z, z);
                writer.strip_edm([0x66 << 56, 0, 0, 0, 0, 0, 0, 0, end.0]);
            }
        })
    }

    fn prepared_z(records: &[u64], columns: usize) -> Vec<f32> {
        let mut cells = vec![u32::MAX; STRIP.cells(columns)];
        edm_prep(&STRIP, columns, records, &mut cells).unwrap();
        let mut rows = Container::live(&STRIP, &cells).unwrap().rows();
        let (_, z) = rows.find(|(row, _)| row.value.name == "globalposition_z").unwrap();
        z.iter().map(|&bits| f32::from_bits(bits)).collect()
    }

    #[test]
    fn reals_round_to_even() {
        let z = prepared_z(&with_z([(1 << 24) + 1, (1 << 24) + 3, -(1 << 28)]), 3);
        assert_eq!(z, [256.0, 256.0 + 4.0 / 65536.0, -4096.0]);
    }

    #[test]
    fn the_count_stops_at_the_stride_and_is_zero_for_broken_input() {
        let records = with_z((0..600).map(|mm| mm << 16));
        assert!(prepared_z(&records, 599).into_iter().eq((0..599u16).map(f32::from)));
        assert_eq!(prepared_z(&records[..records.len() - 1], 599), []);
    }
}
