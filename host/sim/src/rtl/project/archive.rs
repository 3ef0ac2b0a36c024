//! Unpacks an IP zip or an `.xo` into the cache.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::{Builder, Error, Result};

/// The most bytes that an archive may unpack to.
const MAX_BYTES: u64 = 1 << 30;

/// The folder that holds an archive's files.
pub fn unpacked(archive: &Path, builder: &Builder) -> Result<PathBuf> {
    let name = archive.display().to_string();
    let folder = builder.cached(&name, &["archive", &name], |folder| {
        let file = File::open(archive).map_err(Error::io(format!("read {name}")))?;
        unpack(file, &folder.join("files"))
            .map_err(|cause| Error::Design(format!("cannot unpack {name}: {cause}")))?;
        Ok(vec![archive.to_owned()])
    })?;
    Ok(folder.join("files"))
}

/// Writes only plain files, and only below `folder`: a link becomes a file that holds its target.
pub fn unpack(archive: impl Read + io::Seek, folder: &Path) -> io::Result<()> {
    let (mut archive, mut room) = (ZipArchive::new(archive)?, MAX_BYTES);
    fs::create_dir_all(folder)?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index)?;
        let name = entry.name().replace('\\', "/");
        if name.starts_with('/') || name.split('/').any(|part| part == "..") {
            return Err(io::Error::other(format!("{name} lies outside the archive's folder")));
        }
        let path = folder.join(&name);
        if let Some(parent) = path.parent().filter(|_| !entry.is_dir()) {
            fs::create_dir_all(parent)?;
            let written = io::copy(&mut entry.take(room), &mut File::create(&path)?);
            room -= written.map_err(|cause| io::Error::other(format!("{name}: {cause}")))?;
        }
        if room == 0 {
            return Err(io::Error::other("it holds more than 1 GiB"));
        }
    }
    Ok(())
}
