//! What each column of a table is for.

use super::cells::Row;
use super::header::Header;
use super::writes::Writes;
use crate::files::formats::signals::{self, listed};
use crate::files::numbers::{number, picoseconds, unit_of_time};
use crate::files::{FileFormat, Parsed, Place, Radix, ReadOptions, VectorFile};

pub(super) struct Columns {
    pub count: usize,
    /// The column of the words; of their top bit, if each bit has a column.
    pub data: usize,
    /// Those columns, the most significant first; empty if one column holds the words.
    pub bits: Vec<usize>,
    pub valid: Vec<usize>,
    pub last: Option<usize>,
    /// The time, and the unit that its heading gives.
    time: Option<(usize, String)>,
    /// An ILA's own columns.
    sample: Option<usize>,
    pub sample_in_window: Option<usize>,
    pub gap: Option<usize>,
    pub writes: Option<Writes>,
}

/// The columns of a bus that stands bit by bit, as `d[1]` and `d[0]`, from its highest bit down.
fn bits_of(names: &[String], bus: &str) -> Parsed<Vec<usize>> {
    let split = |name: &String| {
        let (bus, bit) = name.strip_suffix(']')?.rsplit_once('[')?;
        Some((bus.to_owned(), bit.parse::<u32>().ok()?))
    };
    let (buses, bits): (Vec<_>, Vec<_>) =
        names.iter().map(|it| split(it).unwrap_or_default()).unzip();
    let mut columns = signals::matches(&buses, bus);
    columns.sort_by_key(|&column| std::cmp::Reverse(bits[column]));
    match columns
        .windows(2)
        .find(|two| buses[two[0]] != buses[two[1]] || bits[two[0]] - bits[two[1]] != 1)
    {
        Some(two) => Err(format!(
            "the columns {} are not neighbouring bits of one bus",
            listed(two.iter().map(|&column| &names[column]))
        )),
        None => Ok(columns),
    }
}

impl Columns {
    pub fn new(header: &Header, file: &mut VectorFile, options: &ReadOptions) -> Parsed<Self> {
        let names = &header.names;
        let find = |name: &String| signals::find(names, name, "column", |column| column);
        let time = names.iter().enumerate().find_map(|(column, name)| {
            let unit =
                name.get(..4).filter(|it| it.eq_ignore_ascii_case("time")).map(|_| &name[4..])?;
            let unit = unit.trim_matches([' ', '\t', '_', '(', ')', '[', ']']);
            unit_of_time(unit).map(|_| (column, unit.to_owned()))
        });
        let (sample, sample_in_window) =
            (header.column("sample in buffer"), header.column("sample in window"));
        let gap = sample.and(header.gap());
        let writes = (file.format == FileFormat::SimTable).then(|| Writes::new(header, file));
        let valid: Vec<_> = options.valid.iter().map(find).collect::<Parsed<_>>()?;
        let last = options.last.as_ref().map(find).transpose()?;

        let trigger = sample.and(header.column("trigger"));
        let tap_time = (file.format == FileFormat::SignalTapCsv).then_some(0);
        let own =
            [sample, sample_in_window, trigger, gap, tap_time, last, time.as_ref().map(|it| it.0)];
        let mut own: Vec<_> = own.into_iter().flatten().chain(valid.iter().copied()).collect();
        own.extend(writes.iter().flat_map(Writes::columns));
        let is_probe = |column: &usize| !own.contains(column) && !names[*column].is_empty();
        let mut probes: Vec<_> = (0..names.len()).filter(is_probe).collect();
        let unnamed =
            options.column.as_ref().filter(|name| signals::matches(names, name).is_empty());
        let bits = unnamed.map_or(Ok(Vec::new()), |bus| bits_of(names, bus))?;
        let data = match (&options.column, &probes[..], writes.as_ref().and(header.column("data")))
        {
            (Some(name), ..) => bits.first().map_or_else(|| find(name), |&top| Ok(top))?,
            (None, &[only], _) => only,
            (None, _, Some(data)) => {
                probes.retain(|&column| column != data);
                file.note(&format!(
                    "columns left out: {}",
                    listed(probes.iter().map(|&it| &names[it]))
                ));
                data
            }
            (None, _, None) => {
                return Err(format!(
                    "pass --column with one of {}",
                    listed(probes.iter().map(|&it| &names[it]))
                ));
            }
        };
        Ok(Self {
            count: names.len(),
            data,
            bits,
            valid,
            last,
            time,
            sample,
            sample_in_window,
            gap,
            writes,
        })
    }

    /// Where a row stands: its line, its sample or else its count, and its time.
    #[inline(always)]
    pub fn place(&self, row: Row<'_>, line: u64, file: &mut VectorFile) -> Parsed<Place> {
        let sample = self.sample.map(|it| number(row.get(it), Radix::Decimal, "a sample's number"));
        let counted = (file.format == FileFormat::SignalTapCsv).then_some(file.frames);
        let frame = sample.transpose()?.or(counted);
        if let Some(frame) = frame {
            if file.frames > 0 && frame != file.frames {
                return Err(format!("this is sample {frame}, but {} is due", file.frames));
            }
            file.frames = frame.saturating_add(1);
        }
        let time = self.time.as_ref().map(|(column, unit)| {
            let cell = row.get(*column);
            let amount = cell.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let own_unit = Some(&cell[amount.len()..]).filter(|unit| !unit.is_empty());
            picoseconds(amount.trim_end(), own_unit.unwrap_or(unit))
        });
        Ok(Place { frame, time: time.transpose()?, ..Place::on_line(line) })
    }
}
