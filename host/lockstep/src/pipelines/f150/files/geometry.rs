//! Reads a geometry table: tab-separated integers under a header line, a row for each module.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ByteRecord, ReaderBuilder, Trim};
use lockstep_diff::files;
use lockstep_model::f150::{Detector, Module};

const COLUMNS: [&str; 18] = [
    "det", "modhash", "modid", "lyr", "ring", "nrow", "ncol", "pu", "pv", "Cx", "Cy", "Cz", "Ux",
    "Uy", "Uz", "Vx", "Vy", "Vz",
];

/// The pixel and the strip table. Modules that the file leaves out are gaps.
pub fn read(path: &Path) -> Result<[Vec<Module>; 2]> {
    let file = path.display();
    let text = files::read_text(path).with_context(|| file.to_string())?;
    let mut reader = ReaderBuilder::new();
    reader.delimiter(b'\t').has_headers(false).flexible(true).trim(Trim::All);

    let (mut header, mut tables) = (None, [Vec::new(), Vec::new()]);
    let (mut reader, mut row) = (reader.from_reader(text.as_bytes()), ByteRecord::new());
    while reader.read_byte_record(&mut row).with_context(|| file.to_string())? {
        if row.iter().all(<[u8]>::is_empty) || row[0].starts_with(b"#") {
            continue;
        }
        let place = || {
            let read = text.as_bytes()[..reader.position().byte() as usize].trim_ascii_end();
            format!("{file}:{}", read.split(|&byte| byte == b'\n').count())
        };
        match &header {
            None => header = Some(Header::new(&row).with_context(place)?),
            Some(header) => header.add(&row, &mut tables).with_context(place)?,
        }
    }
    ensure!(tables.iter().any(|table| !table.is_empty()), "{file}: the table has no module");
    Ok(tables)
}

/// Where each of the [`COLUMNS`] is, and how many cells a row may have.
struct Header {
    positions: Vec<usize>,
    cells: usize,
}

impl Header {
    fn new(row: &ByteRecord) -> Result<Self> {
        let position = |name: &str| {
            let mut found =
                (0..row.len()).filter(|&cell| row[cell].eq_ignore_ascii_case(name.as_bytes()));
            match (found.next(), found.next()) {
                (Some(cell), None) => Ok(cell),
                (Some(_), Some(_)) => bail!("there are two columns called {name}"),
                _ => bail!(
                    "there is no column {name}; the header line needs {}, with tabs between",
                    COLUMNS.join(" ")
                ),
            }
        };
        Ok(Self {
            positions: COLUMNS.into_iter().map(position).collect::<Result<_>>()?,
            cells: row.len(),
        })
    }

    fn number<T: TryFrom<i64>>(&self, row: &ByteRecord, column: usize) -> Result<T> {
        let (name, cell) = (COLUMNS[column], String::from_utf8_lossy(&row[self.positions[column]]));
        let value: i64 =
            cell.parse().map_err(|_| anyhow!("{name} is {cell:.40?}, which is no whole number"))?;
        T::try_from(value).map_err(|_| {
            anyhow!("{name} is {value}, which does not fit {}", std::any::type_name::<T>())
        })
    }

    fn add(&self, row: &ByteRecord, [pixels, strips]: &mut [Vec<Module>; 2]) -> Result<()> {
        ensure!(
            self.positions.iter().all(|&cell| cell < row.len())
                && row.iter().skip(self.cells).all(<[u8]>::is_empty),
            "the row has {} cells, and the header {}",
            row.len(),
            self.cells
        );
        let (detector, table) = match row[self.positions[0]].to_ascii_lowercase().as_slice() {
            b"pixel" => (Detector::Pixel, pixels),
            b"strip" => (Detector::Strip, strips),
            other => {
                bail!("det is {:.40?}, but must be pixel or strip", String::from_utf8_lossy(other))
            }
        };
        let hash = usize::from(self.number::<u16>(row, 1)?);
        let vector = |x| {
            Result::<_>::Ok([
                self.number(row, x)?,
                self.number(row, x + 1)?,
                self.number(row, x + 2)?,
            ])
        };
        let module = Module {
            modid: self.number(row, 2)?,
            lyr: self.number(row, 3)?,
            ring: self.number(row, 4)?,
            nrow: self.number(row, 5)?,
            ncol: self.number(row, 6)?,
            pu: self.number(row, 7)?,
            pv: self.number(row, 8)?,
            centre: vector(9)?,
            u: vector(12)?,
            v: vector(15)?,
        };
        module.check(detector)?;
        table.resize(table.len().max(hash + 1), Module::default());
        ensure!(table[hash] == Module::default(), "modhash {hash} is in an earlier row too");
        table[hash] = module;
        Ok(())
    }
}
