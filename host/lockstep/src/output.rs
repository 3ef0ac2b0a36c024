//! The rules for everything that is written: whole or not at all, and never over an input.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use lockstep_diff::Batch;
use lockstep_diff::set::SetWriter;

use crate::{Description, Error, Result};

/// Writes a file, and the folders that lead to it, so that it appears whole or not at all.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".lockstep-partial-").permissions(Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display())).map_err(Error::output)
}

/// Begins a vector set with a pipeline's conditions and settings.
pub(crate) fn begin_set(
    folder: &Path,
    pipeline: &Description,
    seed: Option<u64>,
) -> Result<SetWriter> {
    let mut set = SetWriter::create(folder, &pipeline.name, seed).map_err(Error::output)?;
    for constant in &pipeline.constants {
        set.constant(&constant.name, constant.words.view()).map_err(Error::output)?;
    }
    Ok(set)
}

/// Appends a batch's inputs, and the outputs that it has events of.
pub(crate) fn append(set: &mut SetWriter, inputs: &Batch, outputs: &Batch) -> Result<()> {
    let mut streams =
        inputs.streams.iter().chain(&outputs.streams).filter(|stream| stream.events() > 0);
    streams.try_for_each(|stream| set.stream(stream)).map_err(Error::output)
}

/// Writes what a command printed, if anything, beside the vector set in `folder`.
pub(crate) fn keep_printed(folder: &Path, name: &str, printed: &str) -> Result<()> {
    if printed.is_empty() { Ok(()) } else { write_whole(&folder.join(name), printed.as_bytes()) }
}

/// Refuses an output file or folder, given with `flag`, that is or holds one of the `inputs`.
pub(crate) fn spare_inputs(flag: &str, output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let Ok(output) = output.canonicalize() else { return Ok(()) };
    let is_replaced = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&output));
    match inputs.iter().flat_map(|input| with_its_files(input)).find(|input| is_replaced(input)) {
        Some(input) => Err(Error::output(anyhow!(
            "{flag} would replace {}, which this run reads",
            input.display()
        ))),
        None => Ok(()),
    }
}

/// A path, and if it is a vector set the files that make it one. Any of them may be a link.
fn with_its_files(path: &Path) -> Vec<PathBuf> {
    let is_part_of_set = |file: &PathBuf| {
        file.ends_with("manifest.json")
            || file.extension().is_some_and(|ending| ending == "hex" || ending == "len")
    };
    let files = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    [path.to_owned()].into_iter().chain(files.filter(is_part_of_set)).collect()
}
