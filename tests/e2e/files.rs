//! `convert`, `show`, `pack`, `export` and layout files.

mod formats;

use crate::support::{Folder, repository};

fn with_layout() -> Folder {
    let folder = Folder::default();
    folder.write("vertex.toml", std::fs::read(repository("vectors/format-1/layout.toml")).unwrap());
    folder
}

#[test]
fn a_layout_file_of_format_1_packs_and_shows_a_word() {
    let folder = with_layout();
    let packed =
        folder.lockstep("pack vertex.toml valid=1 z0=-256 tracks=0b11 sum_pt=0x3fc00000 debug=255");
    assert_eq!(packed.exits(0).stdout, "ff003fc0000003fe01\n");
    folder
        .lockstep("show 0xFF003FC0000003FE01 x01 --layout vertex.toml:vertex")
        .exits(0)
        .says("ff003fc0000003fe01  valid=1 z0=-256 (-0.5) tracks=3 sum_pt=1.5 debug=255\n")
        .says("valid=1 z0=x tracks=0");
    let json = folder.lockstep("show fe01 --layout vertex.toml --json").exits(0).json();
    let z0 = serde_json::json!({"layout": "vertex", "name": "z0", "value": -256, "real": -0.5});
    assert_eq!(json["words"][0]["fields"][1], z0);
}

#[test]
fn a_layout_file_masks_and_tolerates_by_field_and_compares_its_padding() {
    let folder = with_layout();
    folder.write("expected", "00003fc0000003fe01\n");
    for (actual, status) in [
        ("xx003fc0000003fe03", 0),
        ("00003fe0000003fe01", 0),
        ("00003fc0000003fe05", 1),
        ("00003ff0000003fe01", 1),
        ("00013fc0000003fe01", 1),
    ] {
        folder.write("actual", actual);
        folder.lockstep("diff expected actual --layout vertex.toml").exits(status);
    }
}

#[test]
fn what_cannot_be_packed_or_shown_is_named() {
    let folder = with_layout();
    for (command, complaint) in [
        ("pack vertex.toml z0=16384", "holds -16384 to 16383"),
        ("pack vertex.toml z=1", "it has valid, z0"),
        ("pack vertex.toml z0=1 z0=2", "twice"),
        ("pack vertex.toml z0=0.5", "not an integer"),
        ("pack f150:tracks", "not one layout"),
        ("pack evt_hdr_w1", "did you mean EVT_HDR_w1?"),
        ("show 1ab00000000010000 --layout EVT_HDR_w1", "needs 65 bits"),
        ("show 12 --layout digi", "write pixel:digi"),
        ("show 12", "--layout"),
        ("show 12 --layout f150:track", "tracks"),
        ("show absent.txt", "absent.txt: No such file"),
    ] {
        assert_eq!(folder.lockstep(command).exits(2).complains(complaint).stdout, "");
    }
}

#[test]
fn a_wrong_layout_file_is_refused_at_its_line() {
    let folder = Folder::default();
    for (field, complaint) in [
        ("b = \"8:7\"", "overlaps a at bit 7"),
        ("b = \"80:79\"", "outside the word"),
        ("b = \"8:9\"", "HIGH:LOW"),
        ("b = \"79:8\"", "at most 64 bits"),
        ("b = { bits = 8, singed = true }", "unknown field `singed`"),
        ("b = { bits = 8, float = true }", "32 or 64 bits"),
        ("b = { bits = 8, scale = 0 }", "positive"),
        ("b = { bits = 8, mask = true, tolerance = 1 }", "only one of"),
        ("\"\\u001b[2J\" = 8", "printable"),
        ("a = 8", "duplicate key"),
    ] {
        let head = "format = 1\n[layouts.w]\nwidth = 80\n[layouts.w.fields]\na = \"7:0\"\n";
        folder.write("bad.toml", format!("{head}{field}\n"));
        let refused = folder
            .lockstep("pack bad.toml")
            .exits(2)
            .complains("bad.toml:6: ")
            .complains(complaint);
        assert!(!refused.stderr.contains('\x1b'));
    }
    folder.write("new.toml", "format = 2\nsomething_new = 1\n");
    folder.lockstep("pack new.toml").exits(2).complains("new.toml:1: this is format 2");
}

#[test]
fn show_follows_a_record_grammar_across_padding() {
    let folder = Folder::default();
    let event = "ab00000000010000\n0003b15000000000\n0\ncd00000000000000\n0\n0000000502adbac5\n";
    folder.write("two.txt", format!("{event}0\n0\n{event}"));
    let shown = folder.lockstep("show two.txt --layout f150:tracks").exits(0).says("event 1\n");
    assert_eq!(shown.stdout.matches("EVT_HDR_w1: ").count(), 2);
    assert_eq!(shown.says("[line 14]").stderr, "");
}

#[test]
fn convert_writes_the_format_that_is_named_and_says_what_is_lost() {
    let folder = Folder::default();
    folder.write(
        "in.txt",
        "Board B\nLink : 2 3\nFrame 0 : 1v0000000a 1v0000000b\nFrame 1 : 0v00000000 1v0000000c\n",
    );
    let words = "0000000a\n0000000b\n0000000c\n";
    let printed = folder.lockstep("convert in.txt -").exits(0);
    assert_eq!((printed.stdout.as_str(), printed.stderr.as_str()), (words, ""));
    folder.lockstep("convert in.txt out.hex").exits(0).complains("memh cannot hold links");
    assert_eq!(folder.read("out.hex"), words);
    folder.lockstep("convert in.txt out.txt.gz --to apx").exits(0);
    assert_eq!(folder.lockstep("convert out.txt.gz - --link 3 --width 8").stdout, "0b\n0c\n");

    folder.lockstep("convert in.txt new.txt").exits(2).complains("--to");
    folder.lockstep("convert in.txt in.txt --to apx").exits(2).complains("would replace");
    folder.lockstep("convert in.txt out.hex --width 3").exits(2).complains("in.txt:3: ");
    folder.lockstep("convert in.txt - --format x2o").exits(2).complains("X2O");
    assert_eq!(folder.read("out.hex"), words);
}

#[test]
fn names_stay_text_in_a_markdown_table() {
    let folder = Folder::default();
    let fields =
        "fields.low = 0\nfields.\"a|<b>\" = { bits = \"7:4\", signed = true, scale = 0.5 }\n";
    folder.write("odd.toml", format!("format = 1\n[layouts.odd]\nwidth = 8\n{fields}"));
    let table = "\
### `odd`, 8 bits

| Bits | Field | Type | Scale |
|---|---|---|---|
| 7:4 | a\\|\\<b\\> | signed | 0.5 |
| 0 | `low` | unsigned |  |
";
    assert_eq!(folder.lockstep("export --lang md odd.toml").exits(0).stdout, table);
}
