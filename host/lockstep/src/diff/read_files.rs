//! Two vector files that are in memory already.

use lockstep_diff::Port;
use lockstep_diff::files::VectorFile;

use super::files::record;
use super::options::Diff;
use crate::event_writer::first_too_wide;
use crate::{Error, Outcome, Result};

pub fn compare(diff: &Diff, files: [&VectorFile; 2], outcome: &mut Outcome) -> Result<()> {
    if !diff.ports.is_empty() || diff.pipeline.is_some() || !diff.settings.is_empty() {
        return Err(Error::options("ports, a pipeline and settings are for words by port"));
    }
    let [expected, actual] = files.map(|file| file.path.display().to_string());
    (outcome.subject.reference, outcome.subject.target) = (Some(expected), actual);
    outcome.subject.files.extend(files.map(|file| file.path.clone()));

    let widest = files[0].width().max(files[1].width());
    let width = diff.matching.layout.as_ref().map_or(widest, Port::width);
    let fitted = |file: &VectorFile| {
        let is_sound = file.links.iter().all(|link| first_too_wide(link.words.view()).is_none());
        if file.width() > width || !is_sound {
            let name = file.path.display();
            return Err(Error::options(format!("{name}: its words have more than {width} bits")));
        }
        file.widened(width).map_err(Error::input)
    };
    let found = diff.matching.compare(&[fitted(files[0])?, fitted(files[1])?]);
    let found = found.map_err(Error::input)?;
    record(found, outcome);
    // Words that no file held have no place to name.
    for finding in &mut outcome.tally.findings {
        for (place, file) in
            [&mut finding.expected_at, &mut finding.actual_at].into_iter().zip(files)
        {
            place.take_if(|_| !file.path.exists());
        }
    }
    Ok(())
}
