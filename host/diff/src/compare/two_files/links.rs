//! Decides which words of one file stand against which of the other.

use super::matching::Matching;
use super::pair::Pair;
use super::side::Side;
use crate::files::{FileError, VectorFile};

/// The name of the one port of files that have no links.
pub(super) const UNLINKED: &str = "words";

/// Pairs the links of two files by number. A link with words that one file lacks is an error.
pub(super) fn pair_up<'a>(
    files: [&'a VectorFile; 2],
    matching: &Matching,
    notes: &mut Vec<String>,
) -> Result<Vec<Pair<'a>>, FileError> {
    let [expected, actual] = files;
    let has_links = |file: &VectorFile| file.links[0].number.is_some();
    if !has_links(expected) || !has_links(actual) {
        let [expected, actual] = [expected, actual].map(|file| whole(file, matching, notes));
        return Ok(vec![Pair::new(UNLINKED.to_owned(), expected?, actual?)]);
    }
    let by_position = matching.links_by_position || files.iter().all(|file| file.links.len() == 1);
    let partner = |file: &VectorFile, position: usize, other: &VectorFile| match by_position {
        true => (position < other.links.len()).then_some(position),
        false => other.links.iter().position(|link| link.number == file.links[position].number),
    };
    for (file, other) in [(expected, actual), (actual, expected)] {
        let lone =
            (0..file.links.len()).filter(|&position| partner(file, position, other).is_none());
        let lone: Vec<_> = lone.map(|position| &file.links[position]).collect();
        if let Some(link) = lone.iter().find(|link| !link.words.is_empty()) {
            let (number, path) = (link.number.unwrap_or_default(), file.path.display());
            let cause = format!(
                "it has nothing to compare with link {number} of {path}; \
                 choose links with --link, or pair them with --links-by-position"
            );
            return Err(FileError::new(&other.path, None, cause));
        }
        if !lone.is_empty() {
            notes.push(format!(
                "links with no valid word that only {} has: {}",
                file.path.display(),
                lone.len()
            ));
        }
    }
    let pairs = (0..expected.links.len()).filter_map(|position| {
        let other = partner(expected, position, actual)?;
        let [number, other_number] = [&expected.links[position], &actual.links[other]]
            .map(|link| link.number.unwrap_or_default());
        if number != other_number {
            notes.push(format!(
                "link {number} is compared with link {other_number} of {}",
                actual.path.display()
            ));
        }
        Some(Pair::new(
            format!("link {number}"),
            Side::link(expected, position),
            Side::link(actual, other),
        ))
    });
    Ok(pairs.collect())
}

/// All the words of a file, to stand against a file that has no links.
fn whole<'a>(
    file: &'a VectorFile,
    matching: &Matching,
    notes: &mut Vec<String>,
) -> Result<Side<'a>, FileError> {
    let mut busy = (0..file.links.len()).filter(|&position| !file.links[position].words.is_empty());
    match (busy.next(), busy.next(), matching.multiplexing) {
        (first, None, _) => Ok(Side::link(file, first.unwrap_or(0))),
        (_, _, Some(multiplexing)) => multiplexing.gather(file),
        _ => {
            notes.push(format!(
                "{}: its links are read row by row, from left to right",
                file.path.display()
            ));
            Ok(Side::picked(file, file.in_file_order()))
        }
    }
}
