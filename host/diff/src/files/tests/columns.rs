//! Tables with a header: a test bench's own, and the exports of ILAs and SignalTap.

use super::*;

#[test]
fn a_table_gives_the_same_words_however_it_was_saved() {
    let table = "count,data,done\n 0, xxxx, 0\n 1, beef, 1\n 2, cafe, 1\n";
    let savings: [fn(&str) -> String; 9] = [
        |text| text.replace(',', ";"),
        |text| text.replace(',', "\t"),
        |text| text.replace(',', " "),
        |text| text.replace(',', " | ").replacen('\n', "\n------+------\n", 1),
        |text| text.replace('\n', ",,\r\n,,,,\r\n"),
        |text| format!("\"{}", text.replace(',', "\",\"").replace('\n', "\"\n\"")) + "\"",
        |text| format!("Run 7, of 12 May\nby hand\n\n{text}"),
        |text| format!("# {text}"),
        str::to_uppercase,
    ];
    for saving in savings {
        assert_eq!(
            words(saving(table), &set("column=data valid=done")),
            "beef cafe",
            "{}",
            saving(table)
        );
    }
    refused(table, &plain(), 1, "--column with one of \"count\", \"data\", \"done\"");
    refused(table.replace(" 1, b", "#REF!, q"), &set("column=data"), 3, "\"qeef\"");
    refused("count data !\n0 1\n", &set("column=data"), 2, "2 cells, but the header 3");
    refused("count\n0\n", &set("column=data"), 1, "no column is called \"data\"");
    refused(table, &set("column=dat"), 1, "the nearest are \"data\"");
    refused(table, &set("column=data valid=count"), 4, "\"2\" is neither 0 nor 1");
}

#[test]
fn a_memory_file_is_no_table() {
    for text in ["@0 ab\n@1 cd\n", "/* rom */\n@0 ab cd\n", "ab/**/ @1\ncd //\n"] {
        assert_eq!([words(text, &plain()), words(text, &set("column=data"))], ["ab cd"; 2]);
    }
}

#[test]
fn a_column_whose_radix_is_open_is_asked_about() {
    let read = |cells: [&str; 2], flags: &str| {
        let file = parse(
            format!("n,d\n0,{}\n1,{}\n", cells[0], cells[1]),
            &set(&format!("column=d {flags}")),
        );
        file.map_or_else(|cause| cause, |file| shown(&file))
    };
    assert!(read(["7", "12"], "").starts_with("3: the file does not give the radix"));
    assert!(read(["0010", "0011"], "").contains("--radix"));
    assert_eq!(read(["7", "12"], "radix=10"), "7 c");
    assert_eq!(read(["0x7", "0x12"], ""), "07 12");
    assert_eq!(read(["-1", "12"], "width=8"), "ff 0c");
    assert_eq!(read(["0010", "001x"], "width=4"), "2 x");
    assert_eq!(read(["-0.5", "1"], "type=ap_fixed<8,4>"), "f8 10");
    assert_eq!(read(["5E-1", "1"], "type=ap_fixed<8,4>"), "08 10");
    assert!(read(["0b1", "0b10"], "").contains("--radix 2"));
    assert_eq!(read(["0b1", "0b10"], "radix=2"), "1 2");
}

#[test]
fn a_bus_may_have_a_column_for_each_bit() {
    let capture = "Groups:\n\nData:\ntime unit: ns, u|d[0], u|d[2], u|d[1], e[3], e[1], \n\
        0, X, X, X, X, X, \n1, 1, 0, 0, 0, 0, \n2, 0, 1, 1, 0, 0, \n";
    assert_eq!(words(capture, &set("column=d")), "x 1 6");
    refused(capture, &set("column=e"), 4, "not neighbouring bits");
}

#[test]
fn a_name_in_its_exact_case_wins() {
    let capture =
        "Sample in Buffer,TRIGGER,u/trigger[3:0],a/D[3:0],b/d[3:0],c/d[3:0]\n0,1,2,3,4,5\n";
    assert_eq!(
        ["trigger", "TRIGGER", "D", "c/d", "B/D[3:0]"]
            .map(|name| words(capture, &set(&format!("column={name}")))),
        ["2", "1", "3", "5", "4"]
    );
    refused(
        capture,
        &set("column=d"),
        1,
        "several columns are called \"d\": \"b/d[3:0]\", \"c/d[3:0]\"",
    );
}

#[test]
fn no_packet_spans_two_capture_windows_and_gaps_are_left_out() {
    let capture = "Sample in Buffer,Sample in Window,TRIGGER,GAP,d[7:0],l\nRadix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX\n\
        0,0,1,0,11,0\n1,1,0,1,XX,X\n2,0,1,0,31,X\n3,1,0,0,32,1\n";
    let file = parse(capture, &set("last=l")).unwrap();
    assert_eq!(shown(&file), "11|31 32");
    assert!(
        file.notes[1].contains("2 capture windows") && file.notes[2].ends_with("not captured: 1")
    );
    let last = [0, 1, 2].map(|index| file.links[0].place(index).flags.unwrap().level(Flag::End));
    assert_eq!(last, [Level::Low, Level::Unknown, Level::High].map(Some));
}

#[test]
fn a_probe_of_characters_may_hold_quotes_and_commas() {
    let capture = "Sample in Buffer,ch[15:0],d[7:0]\nRadix - UNSIGNED,ASCII,HEX\n0,\"ab\",11\n1,\"\",\",12\n2,\",\"\",13\n";
    assert_eq!(words(capture, &set("column=d")), "11 12 13");
    assert_eq!(words(capture, &set("column=ch")), "6162 222c 2c22");
}

#[test]
fn signaltap_gives_a_radix_for_each_bus() {
    let capture = "Groups:\ncore:u|d[1..0] =, core:u|d[1], core:u|d[0],  binary\n\nData:\n\
        time unit: ns, core:u|d[1..0], core:u|d[1], core:u|d[0], v, \n0, XX, X, X, X, \n1, 10, 1, 0, 1, \n2, 11, 1, 1, 0, \n";
    assert_eq!(words(capture, &set("column=d")), "x 2 3");
    assert_eq!(words(capture, &set("column=d[0] valid=v")), "0");
    assert!(notes(capture, &set("column=d valid=v")).ends_with("known value: 1"));
}
