//! EDM containers: the clusters of an event as a table of 32-bit cells, one column a cluster.
//!
//! Cell 0 is the number of clusters. Rows start at cell [`HEADER_CELLS`], each a stride after the one
//! before. A 64-bit quantity takes two rows, with each value in two neighbouring cells, low half first.
//! On a device the stride is fixed; Lockstep's ports hold only the live cells, so there it is the count.

use core::ops::Range;

use super::words::*;
use super::{Grammar, TooShort};
use crate::{Encoding, Field};

/// The cells before the first row.
pub const HEADER_CELLS: usize = 16;

/// One quantity of every cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The word of the EDM record that it comes from, from 0.
    pub word: usize,
    /// The field of that word.
    pub source: Field<'static>,
    /// The value as the container holds it, under the same name: an integer or an `f32`.
    pub value: Field<'static>,
}

impl Row {
    const fn integer(word: usize, source: Field<'static>) -> Self {
        Self { word, source, value: Field::new(source.name, 0, source.width.next_multiple_of(32)) }
    }

    const fn real(word: usize, source: Field<'static>) -> Self {
        Self { word, source, value: Field::new(source.name, 0, 32).encoded(Encoding::Float) }
    }

    /// The cells that one value takes.
    pub const fn cells(&self) -> usize {
        self.value.width as usize / 32
    }
}

/// The rows of a kind of container.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The stream that it is filled from.
    pub records: Grammar,
    /// The rows that ATLAS reads, in order.
    pub rows: &'static [Row],
    /// The stride in ATLAS's buffer.
    pub stride: usize,
    /// The cells of ATLAS's buffer.
    pub buffer: usize,
}

/// The container of pixel clusters.
pub const PIXEL: Table = Table {
    records: Grammar::PixelEdm,
    rows: &[
        Row::integer(0, PixelEdm1::ID_HASH),
        Row::integer(8, PixelEdm9::IDENTIFIER),
        Row::integer(1, PixelEdm2::RDO_LIST_W1),
        Row::integer(2, PixelEdm3::RDO_LIST_W2),
        Row::integer(3, PixelEdm4::RDO_LIST_W3),
        Row::integer(4, PixelEdm5::RDO_LIST_W4),
        Row::real(5, PixelEdm6::LOCALPOSITION_X),
        Row::real(5, PixelEdm6::LOCALPOSITION_Y),
        Row::real(6, PixelEdm7::LOCALCOVARIANCE_XX),
        Row::real(6, PixelEdm7::LOCALCOVARIANCE_YY),
        Row::real(7, PixelEdm8::GLOBALPOSITION_X),
        Row::real(7, PixelEdm8::GLOBALPOSITION_Y),
        Row::real(9, PixelEdm10::GLOBALPOSITION_Z),
        Row::integer(5, PixelEdm6::CHANNELS_IN_PHI),
        Row::integer(5, PixelEdm6::CHANNELS_IN_ETA),
        Row::real(5, PixelEdm6::WIDTH_IN_ETA),
        Row::integer(9, PixelEdm10::TOTAL_TOT),
    ],
    stride: 326_400,
    buffer: 7_181_312,
};

/// The container of strip clusters.
pub const STRIP: Table = Table {
    records: Grammar::StripEdm,
    rows: &[
        Row::integer(0, StripEdm1::ID_HASH),
        Row::integer(7, StripEdm8::IDENTIFIER),
        Row::integer(1, StripEdm2::RDO_LIST_W1),
        Row::integer(2, StripEdm3::RDO_LIST_W2),
        Row::real(5, StripEdm6::LOCALPOSITION_X),
        Row::real(5, StripEdm6::LOCALCOVARIANCE_XX),
        Row::real(6, StripEdm7::GLOBALPOSITION_X),
        Row::real(6, StripEdm7::GLOBALPOSITION_Y),
        Row::real(8, StripEdm9::GLOBALPOSITION_Z),
        Row::integer(6, StripEdm7::CHANNELS_IN_PHI),
    ],
    stride: 307_200,
    buffer: 4_301_824,
};

impl Table {
    /// The cells up to the end of the last row.
    pub fn cells(&self, stride: usize) -> usize {
        let column: usize = self.rows.iter().map(Row::cells).sum();
        stride.saturating_mul(column).saturating_add(HEADER_CELLS)
    }

    /// Each row with the cells that it spans.
    pub fn spans(
        &self,
        stride: usize,
    ) -> impl Iterator<Item = (&'static Row, Range<usize>)> + use<> {
        self.rows.iter().scan(HEADER_CELLS, move |end, row| {
            let start = *end;
            *end = start.saturating_add(stride.saturating_mul(row.cells()));
            Some((row, start..*end))
        })
    }
}

/// Cells are no container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ContainerError {
    /// The cells end before the rows do.
    #[error(transparent)]
    Truncated(#[from] TooShort),
    /// The count is more than a row holds.
    #[error("the container counts {count} clusters, but its rows hold {stride}")]
    Count {
        /// Cell 0.
        count: usize,
        /// The most that it may be.
        stride: usize,
    },
}

/// A view of a container whose count and length have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Container<'a> {
    table: &'a Table,
    cells: &'a [u32],
    stride: usize,
}

impl<'a> Container<'a> {
    /// A container with this stride, as in a device's buffer.
    pub fn strided(
        table: &'a Table,
        cells: &'a [u32],
        stride: usize,
    ) -> Result<Self, ContainerError> {
        let needed = table.cells(stride);
        let cells = cells.get(..needed).ok_or(TooShort { needed, found: cells.len() })?;
        let container = Self { table, cells, stride };
        match container.count() {
            count if count > stride => Err(ContainerError::Count { count, stride }),
            _ => Ok(container),
        }
    }

    /// A container of live cells only.
    pub fn live(table: &'a Table, cells: &'a [u32]) -> Result<Self, ContainerError> {
        Self::strided(table, cells, cells.first().map_or(0, |&count| count as usize))
    }

    /// The number of clusters.
    pub const fn count(&self) -> usize {
        self.cells[0] as usize
    }

    /// Each row with its live cells.
    pub fn rows(self) -> impl Iterator<Item = (&'static Row, &'a [u32])> {
        let spans = self.table.spans(self.stride);
        spans.map(move |(row, span)| (row, &self.cells[span][..self.count() * row.cells()]))
    }

    /// The bits of each of a cluster's values; none if there is no such cluster.
    pub fn column(self, cluster: usize) -> impl Iterator<Item = (&'static Row, u64)> {
        self.rows().filter_map(move |(row, cells)| {
            let value = cells.chunks(row.cells()).nth(cluster)?;
            Some((row, value.iter().rev().fold(0, |bits, &cell| bits << 32 | u64::from(cell))))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_stand_where_atlas_reads_them() {
        let starts = |table: Table| table.spans(1).map(|(_, span)| span.start - HEADER_CELLS);
        assert!(starts(PIXEL).eq([0, 1, 3, 5, 7, 9].into_iter().chain(11..=21)));
        assert!(starts(STRIP).eq([0, 1, 3, 5].into_iter().chain(7..=12)));
    }

    #[test]
    fn a_column_joins_the_halves_of_its_identifiers() {
        let mut cells: Vec<u32> = (0..STRIP.cells(3) as u32).collect();
        cells[0] = 2;
        let container = Container::strided(&STRIP, &cells, 3).unwrap();
        let values: Vec<_> =
            container.column(1).map(|(row, bits)| (row.value.name, bits)).collect();
        assert_eq!(values[..2], [("id_hash", 17), ("identifier", 22 << 32 | 21)]);
        assert_eq!(container.column(2).count(), 0);
    }

    #[test]
    fn a_count_is_checked_against_stride_and_length() {
        let cells = [4; 16 + 13 * 3];
        let error = Container::strided(&STRIP, &cells, 3).unwrap_err();
        assert_eq!(error, ContainerError::Count { count: 4, stride: 3 });
        let error = Container::live(&STRIP, &cells).unwrap_err();
        assert_eq!(error, TooShort { needed: 68, found: 55 }.into());
        assert!(Container::live(&PIXEL, &[]).is_err());
    }
}
