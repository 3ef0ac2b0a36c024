//! The manual: its examples run, its word tables are the layouts', and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Folder, Outcome, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "examples/README.md", "vectors/README.md"]
        .map(|page| repository(page).into());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain(others).map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The pieces of `text` that stand between two marks.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split_once(end).expect("a closing mark").0)
}

#[test]
fn console_examples_run_and_end_as_shown() {
    let mut commands = 0;
    for (page, text) in pages() {
        let folder = Folder::default();
        for name in ["vectors", "examples"] {
            Outcome::of(folder.program("cp").args(["-r", &repository(name), name])).exits(0);
        }
        for step in
            between(&text, "```console", "\n```").flat_map(|block| block.split("\n$ ").skip(1))
        {
            let step = step.replace("\\\n", "");
            let (command, shown) = step.split_once('\n').unwrap_or((&step, ""));
            let outcome = Outcome::of(folder.program("sh").args(["-c", command]));
            let succeeded = outcome.status == Some(0);
            let is_as_shown = match (shown.contains("MISMATCH"), shown.starts_with("error:")) {
                (true, _) => !succeeded && outcome.stdout.contains("MISMATCH"),
                (_, true) => outcome.status == Some(2),
                _ => succeeded,
            };
            assert!(
                is_as_shown,
                "{}: {command}\n{}{}",
                page.display(),
                outcome.stdout,
                outcome.stderr
            );
            commands += 1;
        }
    }
    assert!(commands >= 20, "only {commands} commands were found");
}

#[test]
fn word_tables_are_those_of_the_layouts() {
    for pipeline in ["pixel", "f150", "ecal"] {
        let name = format!("docs/{pipeline}-specification.md");
        let page = fs::read_to_string(repository(&name)).unwrap();
        let tables =
            Folder::default().lockstep(&format!("export --lang md {pipeline}")).exits(0).stdout;
        let is_table = |line: &&str| line.starts_with(['#', '|']);
        let due: Vec<_> = tables.lines().filter(is_table).collect();
        // The page adds a last column, with each field's meaning.
        let shown = between(&page, "<!-- layouts -->", "<!-- /layouts -->").flat_map(str::lines);
        let shown = shown
            .filter(is_table)
            .map(|line| line.trim_end_matches('|').rfind('|').map_or(line, |last| &line[..=last]));
        assert_eq!(shown.collect::<Vec<_>>(), due, "{name}");
    }
}

#[test]
fn links_lead_to_files() {
    for (page, text) in pages() {
        for link in between(&text, "](", ")").filter(|link| !link.contains("://")) {
            let file = Path::new(link.split('#').next().unwrap());
            assert!(page.parent().unwrap().join(file).exists(), "{}: {link}", page.display());
        }
    }
}
