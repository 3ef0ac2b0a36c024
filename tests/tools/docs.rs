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

/// A line without its times, which differ from run to run, and without the spaces that align it.
fn timeless(line: &str) -> String {
    let words: Vec<_> = line.split_whitespace().collect();
    let is_time = |at: usize| {
        let unit = words.get(at + 1).map(|unit| unit.trim_end_matches([',', '.', ';']));
        words[at].parse::<f64>().is_ok() && unit == Some("s")
    };
    Vec::from_iter((0..words.len()).map(|at| if is_time(at) { "T" } else { words[at] })).join(" ")
}

/// Whether a line is the one shown, in which `...` stands for any text.
fn is_shown_as(line: &str, shown: &str) -> bool {
    match shown.split_once("...") {
        None => line == shown,
        Some((start, rest)) => line.strip_prefix(start.trim_end()).is_some_and(|line| {
            (0..=line.len())
                .filter_map(|at| line.get(at..))
                .any(|end| is_shown_as(end, rest.trim_start()))
        }),
    }
}

/// The first line shown that is not among the lines printed, in their order on either stream.
fn first_unprinted<'a>(shown: &'a str, outcome: &Outcome) -> Option<&'a str> {
    let mut streams = [&outcome.stdout, &outcome.stderr].map(|text| text.lines());
    shown.lines().filter(|line| !["", "..."].contains(&line.trim())).find(|line| {
        let shown = timeless(line);
        !streams.iter_mut().any(|stream| {
            let mut rest = stream.clone();
            rest.any(|line| is_shown_as(&timeless(line), &shown)).then(|| *stream = rest).is_some()
        })
    })
}

#[test]
fn shown_output_must_have_been_printed() {
    let stdout = "MATCH  p on a GPU: after 0.3 s\nsecond\n".to_owned();
    let outcome = Outcome { status: Some(0), stdout, stderr: "warning: w\n".to_owned() };
    let unprinted = |shown| first_unprinted(shown, &outcome);
    assert_eq!(unprinted("warning: ...\nMATCH p on ...: after 12.0 s\n...\nsecond"), None);
    assert_eq!(unprinted("MATCH"), Some("MATCH"));
    assert_eq!(unprinted("MATCH ... a CPU ..."), Some("MATCH ... a CPU ..."));
    assert_eq!(unprinted("second\nMATCH ..."), Some("MATCH ..."));
}

#[test]
fn console_examples_print_what_they_show() {
    let (mut commands, mut faults) = (0, Vec::new());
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
            let is_error = shown.lines().any(|line| line.starts_with("error:"));
            let statuses: &[_] = match (is_error, shown.contains("MISMATCH")) {
                (true, _) => &[2],
                // make turns a command's 1 into 2.
                (_, true) if command.starts_with("make") => &[2],
                (_, true) => &[1],
                _ => &[0],
            };
            let is_due = outcome.status.is_some_and(|status| statuses.contains(&status));
            let fault = first_unprinted(shown, &outcome).or((!is_due).then_some("the exit status"));
            if let Some(fault) = fault {
                let Outcome { stdout, stderr, .. } = outcome;
                faults.push(format!(
                    "{}: {command}\nnot as shown: {fault}\n{stdout}{stderr}",
                    page.display()
                ));
            }
            commands += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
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
