//! The report as JUnit XML: one case for each port, named after it whatever the outcome.

use anyhow::Result;
use lockstep_diff::PortTally;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::contents::Report;
use super::patterns::patterns;
use super::{failures, summary};
use crate::text::printable;

/// The most findings given in full for a port.
const FINDINGS: usize = 20;

pub fn render(report: &Report) -> Result<String> {
    let name = if report.subject.pipeline.is_empty() {
        "lockstep".to_owned()
    } else {
        printable(&report.subject.pipeline)
    };
    let case = |port: &str, status| {
        let mut case = TestCase::new(printable(port), status);
        case.set_classname(&name);
        case
    };
    let mut suite = TestSuite::new(&name);
    suite.add_properties(
        [("command", &report.command), ("target", &report.subject.target)]
            .map(|(key, value)| (key.to_owned(), printable(value))),
    );
    suite.add_test_cases(
        report.tally.ports.iter().map(|port| case(&port.name, status(report, port))),
    );
    suite.add_test_cases(
        report.subject.not_compared.iter().map(|port| case(port, TestCaseStatus::skipped())),
    );
    if let Some(status) = unfinished(report).filter(|_| report.tally.ports.is_empty()) {
        suite.add_test_case(case("comparison", status));
    }
    let headline = format!(
        "{} {}: {}",
        summary::verdict(report),
        summary::subject(report),
        failures::score(report)
    );
    let caveats =
        summary::caveats(report).into_iter().map(|(label, text)| format!("{label}: {text}"));
    let lines = [headline].into_iter().chain(caveats).chain(patterns(&report.tally));
    suite.set_system_out(paragraph(lines.chain(summary::blame(&report.tally))));

    let mut document = quick_junit::Report::new("lockstep");
    document.add_test_suite(suite);
    Ok(document.to_string()?)
}

/// No port passes in a comparison that did not finish.
fn unfinished(report: &Report) -> Option<TestCaseStatus> {
    let cause =
        report.error.as_deref().or((!report.complete).then_some("the run was stopped early"))?;
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(printable(cause.lines().next().unwrap_or_default()));
    status.set_description(paragraph(cause.lines().map(str::to_owned)));
    Some(status)
}

fn status(report: &Report, port: &PortTally) -> TestCaseStatus {
    let Some(first) = &port.first_finding else {
        return unfinished(report).unwrap_or_else(TestCaseStatus::success);
    };
    let later = report.tally.findings.iter().filter(|finding| finding.port == port.name).skip(1);
    let findings = [first].into_iter().chain(later).take(FINDINGS).flat_map(summary::finding);
    let reproduce = report.observed.reproduce.iter().map(|command| format!("Reproduce: {command}"));
    let counts = summary::port(port);
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type(first.kind.to_string()).set_message(printable(&counts[0]));
    let mut shrunk = failures::shrunk(report);
    shrunk.retain(|failure| failure.tally.findings.iter().any(|finding| finding.port == port.name));
    status.set_description(match shrunk[..] {
        [] => paragraph(findings.chain(counts).chain(reproduce)),
        _ => paragraph(shrunk.into_iter().flat_map(failures::in_full)),
    });
    status
}

fn paragraph(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| printable(&line) + "\n").collect()
}
