//! A user's files: the geometry as a table. Events come as vector files, each with its port.

pub mod geometry;

use anyhow::{Result, bail};

use crate::pipelines::Request;

pub fn refuse_unnamed(request: &Request<'_>) -> Result<()> {
    if let Some(file) = request.files.first().map(|file| file.display()) {
        bail!(
            "{file}: F150's words do not say which port they belong to; \
             name it, as in pixel_rdo={file} or strip_rdo={file}"
        );
    }
    Ok(())
}
