//! A user's files: conditions as JSON, and events as tables of digis.

pub mod json;
mod table;

use lockstep_diff::EventReader;

use crate::pipelines::Request;
use table::DigiTable;

/// A reader for each of the request's files.
pub fn readers(request: &Request<'_>) -> Vec<Box<dyn EventReader>> {
    request.files.iter().map(|path| Box::new(DigiTable::new(path)) as _).collect()
}
