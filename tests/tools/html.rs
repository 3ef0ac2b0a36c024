//! The HTML report in headless Chromium.

use serde_json::{Value, json};

use crate::support::{Folder, Outcome};

const HOSTILE: &str = "<img src=x onerror=\"document.title='run'\">";

/// Uses the page as a reader would, and leaves what it saw as the page's only text.
const READER: &str = r##"<script>
const filter = document.getElementById("filter").elements;
const shown = () => [...document.querySelectorAll("#findings tbody tr")].filter((row) => row.checkVisibility()).length;
const choose = (name, value) => {
  filter[name].value = value;
  filter[name].dispatchEvent(new Event("input", { bubbles: true }));
  const rows = shown();
  filter[name].value = "";
  return rows;
};
const seen = { all: shown(), event: choose("event", "1"), kind: choose("kind", "missing"), text: choose("text", "PLAIN 6f") };
const cells = document.querySelectorAll("#map button");
cells[0].click();
Object.assign(seen, {
  cells: cells.length,
  clicked: shown(),
  port: filter.port.value,
  fetched: performance.getEntriesByType("resource").length + document.images.length,
  title: document.title,
});
document.body.textContent = JSON.stringify(seen);
</script>"##;

#[test]
fn the_page_filters_its_findings_and_runs_nothing_of_a_users() {
    let folder = Folder::default();
    for (set, first, second) in
        [("e", "1a\n2b\n3c\n", "4d\n5e\n6f\n"), ("a", "0a\n3b\n3d\n", "4d\n5e\n")]
    {
        folder.write(&format!("{set}/{HOSTILE}.hex"), first);
        folder.write(&format!("{set}/{HOSTILE}.len"), "2\n1\n");
        folder.write(&format!("{set}/plain.hex"), second);
        folder.write(&format!("{set}/plain.len"), "1\n2\n");
    }
    folder.lockstep("diff e a --report report.html").exits(1);
    folder.write(
        "used.html",
        folder.read("report.html").replace("</body>", &format!("{READER}</body>")),
    );

    let mut chromium = folder.program("chromium");
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--user-data-dir=profile",
        "--dump-dom",
    ]);
    let dom = Outcome::of(chromium.arg(folder.path("used.html"))).exits(0).says("<body>{").stdout;
    let seen = &dom[dom.find("<body>").unwrap() + 6..dom.find("</body>").unwrap()];
    let seen: Value =
        serde_json::from_str(&seen.replace("&lt;", "<").replace("&gt;", ">")).unwrap();
    assert_eq!(
        seen,
        json!({
            "all": 4, "event": 2, "kind": 1, "text": 1, "cells": 3, "clicked": 2,
            "port": HOSTILE, "fetched": 0, "title": "MISMATCH a against e",
        })
    );
}
