//! Comparisons of words that exist already.

mod files;
mod memory;
mod options;
mod other_files;
mod ports;
mod read_files;
mod sets;

use std::path::Path;

pub use self::options::{Diff, Side};
use crate::{Error, Outcome, Result};

impl Diff {
    /// Compares the two sides. A mismatch is an outcome; an error means that there is no verdict.
    pub fn run(&self) -> Result<Outcome> {
        self.outcome().into_result()
    }

    /// As [`Self::run`], but an error is an outcome too.
    pub fn outcome(&self) -> Outcome {
        let mut diff = self.clone();
        diff.matching.fixed_point = self.matching.fixed_point.or(self.reading.fixed_point);
        Outcome::of(|outcome| match diff.compare(outcome) {
            Err(_) if self.monitor.is_stopped() => Err(Error::Interrupted),
            result => result,
        })
    }

    fn compare(&self, outcome: &mut Outcome) -> Result<()> {
        self.matching.known.iter().try_for_each(|known| outcome.subject.add_known(known))?;
        match (&self.expected, &self.actual) {
            (Side::Path(expected), Side::Path(actual)) => {
                self.stored([expected, actual], outcome)?
            }
            (Side::Words(expected), Side::Words(actual)) => {
                outcome.subject.reference = Some("the expected words".to_owned());
                outcome.subject.target = "the actual words".to_owned();
                self.refuse_alignment("words in memory")?;
                memory::compare(self, [expected, actual], outcome).map_err(Error::input)?;
            }
            (Side::File(expected), Side::File(actual)) => {
                read_files::compare(self, [expected, actual], outcome)?
            }
            _ => return Err(Error::options("give two sides of the same kind")),
        }
        outcome.complete = true;
        Ok(())
    }

    fn stored(&self, paths @ [expected, actual]: [&Path; 2], outcome: &mut Outcome) -> Result<()> {
        outcome.subject.reference = Some(expected.display().to_string());
        outcome.subject.target = actual.display().to_string();
        outcome.subject.files.extend(paths.map(Path::to_owned));
        if matches!(paths.map(Path::canonicalize), [Ok(one), Ok(other)] if one == other) {
            outcome
                .observed
                .warnings
                .push(format!("{} is compared with itself", expected.display()));
        }
        let is_about_sets =
            !self.ports.is_empty() || self.pipeline.is_some() || !self.settings.is_empty();
        match paths.map(Path::is_dir) {
            [false, false] if is_about_sets => Err(Error::options(
                "--ports, --pipeline and --set are for two vector sets, and these are not folders",
            )),
            [false, false] => files::compare(self, paths, outcome).map_err(Error::input),
            [true, true] => {
                self.refuse_alignment("vector sets; name two of their .hex files")?;
                sets::compare(self, paths, outcome).map_err(Error::input)
            }
            [first_is_set, _] => {
                let (set, other) =
                    if first_is_set { (expected, actual) } else { (actual, expected) };
                let cause = if other.exists() { "is a file" } else { "does not exist" };
                Err(Error::options(format!(
                    "{} is a folder, but {} {cause}: name two files or two vector sets",
                    set.display(),
                    other.display()
                )))
            }
        }
    }

    fn refuse_alignment(&self, sides: &str) -> Result<()> {
        let is_one_sided = !self.reading_expected.is_empty() || !self.reading_actual.is_empty();
        match self.matching.is_about_files() || is_one_sided {
            true => Err(Error::options(format!(
                "the flags for aligning and reading two files do not apply to {sides}"
            ))),
            false => Ok(()),
        }
    }
}
