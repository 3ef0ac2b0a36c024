//! Vector files, read and written whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lockstep::{Monitor, ReadOptions};
use lockstep_diff::KnownFailures;
use lockstep_diff::files::{self, Conversion, FileFormat, Link, VectorFile};
use pyo3::prelude::*;

use crate::array::Array;
use crate::calls::{long, raise};
use crate::words::Packed;

#[pyclass(module = "_lockstep.native", frozen)]
pub struct File(pub Arc<VectorFile>);

/// Options by the names of their flags.
pub fn read_options(given: &[(String, String)]) -> PyResult<ReadOptions> {
    let mut options = ReadOptions::default();
    given.iter().try_for_each(|(name, value)| options.set(name, value)).map_err(raise)?;
    Ok(options)
}

pub fn read_known(path: Option<&Path>) -> PyResult<Option<KnownFailures>> {
    path.map(KnownFailures::read).transpose().map_err(raise)
}

#[pymethods]
impl File {
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, options: Vec<(String, String)>) -> PyResult<Self> {
        let options = read_options(&options)?;
        long(py, &Monitor::default(), move || Ok(Self(Arc::new(files::read(&path, &options)?))))
    }

    #[staticmethod]
    fn of_words(
        py: Python<'_>,
        name: PathBuf,
        words: Packed,
        ends: Option<Vec<usize>>,
    ) -> PyResult<Self> {
        Ok(Self(Arc::new(VectorFile::from_events(&name, words.words(py)?, ends).map_err(raise)?)))
    }

    #[getter]
    fn format(&self) -> String {
        self.0.format.to_string()
    }

    #[getter]
    fn width(&self) -> u32 {
        self.0.width()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.notes.clone()
    }

    /// Each link's number, its words, their unknown bits, and where its events end.
    fn links(&self) -> Vec<(Option<u32>, Array, Array, Vec<usize>)> {
        let show = |link: &Link| {
            let words = link.words.view();
            (link.number, Array::copy(words), Array::unknown_bits(words), link.ends.clone())
        };
        self.0.links.iter().map(show).collect()
    }

    /// Writes it, and tells what the format cannot hold.
    fn save(
        &self,
        py: Python<'_>,
        path: PathBuf,
        format: Option<&str>,
        options: Vec<(String, String)>,
    ) -> PyResult<Vec<&'static str>> {
        let format = format.map(str::parse::<FileFormat>).transpose().map_err(raise)?;
        let format = format.or(FileFormat::of_name(&path)).ok_or_else(|| {
            raise(format!(
                "the name {} does not say which format to write: pass format",
                path.display()
            ))
        })?;
        let (file, options) = (Arc::clone(&self.0), read_options(&options)?);
        long(py, &Monitor::default(), move || {
            let mut conversion = Conversion::new(&file, format)?;
            conversion.byte_order = options.byte_order.unwrap_or(conversion.byte_order);
            conversion.sideband = options.sideband;
            conversion.save(&path)?;
            Ok(conversion.losses_as(&path))
        })
    }
}
