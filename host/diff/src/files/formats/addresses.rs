//! What memory files share: words that are written to addresses, in any order.

use crate::bytes_per_word;
use crate::files::word::Word;
use crate::files::{Link, MAX_GAP, OUT_OF_SEQUENCE, Parsed, Place};

/// The most memory that words may take that the file does not spell out.
pub(super) const MAX_GAP_BYTES: u64 = MAX_GAP * 8;

/// The addresses of a link's words. They count up from 0 until a jump.
#[derive(Default)]
pub(super) struct Addresses {
    /// For each jump that leaves the sequence, the index of the next word and its address.
    jumps: Vec<(usize, u64)>,
}

impl Addresses {
    /// The address of the word that `link` gets next.
    pub fn next(&self, link: &Link) -> u64 {
        let (start, base) = self.jumps.last().copied().unwrap_or_default();
        base + (link.words_read() - start) as u64
    }

    /// Gives the next word this address.
    pub fn jump(&mut self, address: u64, link: &Link) -> Parsed<()> {
        let index = link.words_read();
        if address > index as u64 + MAX_GAP {
            return Err(format!(
                "address {address:#x} skips more than the limit of {MAX_GAP} words"
            ));
        }
        if address != self.next(link) {
            if index != link.words.len() {
                return Err(format!("address {address:#x} {OUT_OF_SEQUENCE}"));
            }
            self.jumps.push((index, address));
        }
        Ok(())
    }

    pub fn is_sequence(&self) -> bool {
        self.jumps.is_empty()
    }

    /// Whether each address is past the one before by just the bytes of the words between them.
    pub fn seem_to_count_bytes(&self, width: u32) -> bool {
        let bytes = u64::from(width.div_ceil(8));
        let follows = |(start, base): (usize, u64), (index, address): (usize, u64)| {
            address == base + (index - start) as u64 * bytes
        };
        let jumps = std::iter::once((0, 0)).chain(self.jumps.iter().copied());
        let mut steps = jumps.zip(&self.jumps).filter(|(from, to)| from.0 < to.0).peekable();
        bytes > 1 && steps.peek().is_some() && steps.all(|(from, &to)| follows(from, to))
    }

    /// Puts the words at their addresses. The last one written to an address holds, and an address
    /// that is never written is unknown.
    pub fn arrange(&self, link: &mut Link) -> Parsed<()> {
        let (mut jumps, mut address) = (self.jumps.iter().peekable(), 0);
        let mut cells = Vec::with_capacity(link.words.len());
        for index in 0..link.words.len() {
            while let Some(&(_, target)) = jumps.next_if(|&&(start, _)| start == index) {
                address = target;
            }
            cells.push((address, index));
            address += 1;
        }
        cells.sort_unstable();

        let width = link.words.width();
        let size = cells.last().map_or(0, |&(address, _)| address + 1);
        if size.saturating_sub(cells.len() as u64) * bytes_per_word(width) as u64 > MAX_GAP_BYTES {
            return Err(format!("its addresses skip more than {} MiB", MAX_GAP_BYTES >> 20));
        }
        let mut unknown = Word::default();
        unknown.set_unknown(width);
        unknown.fit(width)?;
        let mut memory = Link::new(None, width);
        for writes in cells.chunk_by(|a, b| a.0 == b.0) {
            let (address, index) = writes[writes.len() - 1];
            for skipped in memory.words.len() as u64..address {
                let place = Place { address: Some(skipped), ..Place::on_line(Link::GAP) };
                memory.push(&unknown, place);
            }
            memory.push_copy(link, index, Place { address: Some(address), ..link.place(index) });
        }
        *link = memory;
        Ok(())
    }
}
