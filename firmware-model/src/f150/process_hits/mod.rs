//! Strip clustering as ATLAS's own kernel, `processHits`, does it: bit for bit, defects included.
//!
//! The kernel has no geometry and reports no error. Where it is undefined, the model carries on by
//! the same rules: rows are long enough for any RDO, and the word after the input is zero.

mod anomaly;
#[cfg(test)]
mod tests;

use lockstep_core::f150::words::*;
use lockstep_core::f150::{DEFAULT_HEADER, Record, TooShort, Writer, error_flags};
use lockstep_core::{Coverage, Word};

use super::strip_row::{Run, StripRow};
use super::{Case, Outcome};
pub use anomaly::{Anomaly, Sighting};

/// An RDO overwrites this many strips, from its own upwards.
const WINDOW: u8 = 0b1_1111;
/// From this strip on, that window reaches beyond the kernel's row of 1920.
pub(super) const FIRST_UNDEFINED_STRIP: u16 = 1916;
/// The depth of the kernel's queue, which it fills with a whole row before it empties it.
pub(super) const QUEUE_DEPTH: usize = 500;

/// Turns strip RDOs into clusters and EDM records, in that order. Unlike the other stages it reads
/// all of `rdos`, whatever their framing.
///
/// The real kernel would write past the end of an output that is too short. Here that output is an
/// empty event with the overflow flag.
pub fn process_hits(rdos: &[u64], outputs: [&mut [u64]; 2]) -> Result<Outcome<2>, TooShort> {
    let mut coverage = Coverage::NONE;
    let mut outputs = outputs.map(Output::new);
    read(rdos, &mut outputs, |sighting| {
        sighting.anomaly.case().into_iter().for_each(|case| coverage.reach(case));
    });
    let mut words = [0; 2];
    for (words, Output { buffer, len }) in words.iter_mut().zip(outputs) {
        *words = len;
        if len > buffer.len() {
            coverage.reach(Case::ClustersOverflow);
            *words = Writer::new(buffer, DEFAULT_HEADER)?.finish(error_flags::OVERFLOW).words;
        }
    }
    Ok(Outcome { words, coverage })
}

/// Reports each place where an input meets a defect of [`process_hits`], or is undefined.
pub fn process_hits_anomalies(rdos: &[u64], report: impl FnMut(Sighting)) {
    read(rdos, &mut [Output::new(&mut []), Output::new(&mut [])], report);
}

/// The kernel's `identifier` and `rdo_list_w1` for a cluster that starts at this strip.
pub fn process_hits_identifier(modid: u32, strip: u16) -> u64 {
    u64::from(modid) << 32 | u64::from(strip) << 17
}

/// A buffer that counts on past its end.
struct Output<'a> {
    buffer: &'a mut [u64],
    len: usize,
}

impl<'a> Output<'a> {
    fn new(buffer: &'a mut [u64]) -> Self {
        Self { buffer, len: 0 }
    }

    #[inline(always)]
    fn extend(&mut self, words: &[u64]) {
        if let Some(room) = self.buffer.get_mut(self.len..self.len + words.len()) {
            room.copy_from_slice(words);
        }
        self.len += words.len();
    }
}

/// A row's strips, and the highest that any RDO has named. Erasing that strip does not lower it.
#[derive(Clone, Copy)]
struct Row {
    strips: StripRow,
    reach: usize,
}

fn has_flag(word: u64, record: Record) -> bool {
    Some(ModuleHeader(word).flag()) == record.flag()
}

fn read(rdos: &[u64], outputs: &mut [Output; 2], mut report: impl FnMut(Sighting)) {
    let mut rows = [Row { strips: StripRow::EMPTY, reach: 0 }; 2];
    let mut next = 0;
    while let Some(&word) = rdos.get(next) {
        let frame = [Record::EventHeader, Record::EventFooter];
        if let Some(record) = frame.into_iter().find(|&record| has_flag(word, record)) {
            let copied = &rdos[next..rdos.len().min(next + record.words())];
            outputs.iter_mut().for_each(|output| output.extend(copied));
            next += copied.len();
            continue;
        }

        let module = ModuleHeader(word);
        let mut report = |anomaly, index| report(Sighting { anomaly, index, module });
        outputs[0].extend(&[word]);
        let closing = (next + 1..rdos.len()).find(|&index| {
            fire(&mut rows, rdos[index], |anomaly| report(anomaly, index));
            rdos[index] & Record::StripRdoPair.last_bits() != 0
        });
        let Some(closing) = closing else { return };
        next = closing + 1;

        let mut report = |anomaly| report(anomaly, closing);
        if next == rdos.len() {
            report(Anomaly::ReadPastEnd);
        }
        let is_final = rdos.get(next).is_some_and(|&word| has_flag(word, Record::EventFooter));
        let has_ended = write_row(&mut rows[0], 0, module, is_final, outputs, &mut report);
        if is_final && has_ended && !rows[1].strips.is_empty() {
            report(Anomaly::LastwordByRow);
        }
        write_row(&mut rows[1], 1, module, is_final, outputs, &mut report);
    }
}

/// Takes both RDOs of a word, even one that follows `last`.
#[inline]
fn fire(rows: &mut [Row; 2], word: u64, mut report: impl FnMut(Anomaly)) {
    let [upper, lower] = [(word >> 32) as u32, word as u32].map(StripRdo);
    if upper.0 == 0 || lower.0 == 0 && upper.last() == 0 {
        report(Anomaly::ZeroRdo);
    }
    for rdo in [upper, lower].into_iter().filter(|rdo| rdo.0 != 0) {
        let (first, fired) = (rdo.first(), rdo.fired());
        if first.index >= FIRST_UNDEFINED_STRIP {
            report(Anomaly::BeyondRow);
        }
        let (row, first) = (&mut rows[usize::from(first.row)], usize::from(first.index));
        if row.strips.set(first, WINDOW, fired) & WINDOW & !fired != 0 {
            report(Anomaly::ErasedHit);
        }
        row.reach = row.reach.max(first + fired.ilog2() as usize);
    }
}

/// Writes and clears a row, and tells whether one of its clusters had `last`.
#[inline]
fn write_row(
    row: &mut Row,
    number: i64,
    module: ModuleHeader,
    is_final: bool,
    [clusters, records]: &mut [Output; 2],
    mut report: impl FnMut(Anomaly),
) -> bool {
    let reach = core::mem::take(&mut row.reach);
    let (mut count, mut is_last, mut earlier) = (0, false, None);
    while let Some(Run { first, size, .. }) = row.strips.take_run(usize::MAX) {
        (count, is_last) = (count + 1, first + size >= reach);
        let cluster = StripCluster(0)
            .wrapping(StripCluster::LAST, is_last.into())
            .wrapping(StripCluster::ROW, number)
            .wrapping(StripCluster::NSTRIPS, size as i64)
            .wrapping(StripCluster::STRIP_INDEX, first as i64);
        match earlier.take() {
            None if !is_last => earlier = Some(cluster.0),
            lower => clusters.extend(&[u64::from(cluster.0) << 32 | u64::from(lower.unwrap_or(0))]),
        }
        records.extend(&record(module, cluster, is_last && is_final));
        if size as i128 > StripCluster::NSTRIPS.max() {
            report(Anomaly::LongRun);
        }
        if size as i128 > StripEdm7::CHANNELS_IN_PHI.max() {
            report(Anomaly::WideCluster);
        }
    }
    if count > QUEUE_DEPTH {
        report(Anomaly::CrowdedRow);
    }
    if count > 0 && !is_last {
        report(Anomaly::RowWithoutLast);
    }
    is_last
}

#[inline]
fn record(module: ModuleHeader, cluster: StripCluster, lastword: bool) -> [u64; 9] {
    let hash =
        StripEdm1(Record::StripEdm.blank()).wrapping(StripEdm1::ID_HASH, module.modhash().into());
    let identifier = process_hits_identifier(module.modid(), cluster.strip_index());
    let extent = StripEdm7(0).wrapping(StripEdm7::CHANNELS_IN_PHI, cluster.nstrips().into());
    let end = StripEdm9(0).wrapping(StripEdm9::LASTWORD, lastword.into());
    [hash.0, identifier, 0, 0, 0, 0, extent.0, identifier, end.0]
}
