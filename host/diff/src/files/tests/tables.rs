//! Co-simulation files, memory prints, test-bench tables, and ILA exports.

use super::*;

#[test]
fn transactions_are_events_and_must_be_closed() {
    let open = "[[[runtime]]]\n[[transaction]] 0\n[[/transaction]]\n[[transaction]]   1\n0x0\n";
    let closed = format!("{open}[[/transaction]]\n");
    assert_eq!(words(format!("{closed}[[[/runtime]]]\n"), &plain()), "|0");
    refused(open, &plain(), 5, "[[/transaction]] is due");
    refused(&closed, &plain(), 6, "[[[/runtime]]] is due");
    refused(format!("{closed}[[transaction]] 3\n"), &plain(), 7, "2 is due");
    refused(format!("{closed}[[[/runtime]]]\n0x1\n"), &plain(), 8, "the end of the file");
}

#[test]
fn a_binary_transaction_takes_the_only_size_that_reaches_the_end_mark() {
    let file =
        |parts: &[&[u8]]| [&parts.concat()[..], b"\x5a\x5a\xa5\xa5\x0f\x0f\xf0\xf0"].concat();
    let (one, two) = (&1u64.to_be_bytes(), &2u64.to_be_bytes());
    let pairs = file(&[two, &[1, 2, 3, 4]]);
    assert_eq!(words(&pairs, &plain()), "0102 0304");
    assert_eq!(words(&pairs, &width(10)), "102 304");
    refused(&pairs, &width(8), 0, "--width");
    refused(&pairs[..pairs.len() - 1], &plain(), 0, "end mark");

    let ambiguous = file(&[one, &[7], one, &[9]]);
    refused(&ambiguous, &plain(), 0, "8 bits or 80: pass --width");
    assert_eq!(words(&ambiguous, &width(8)), "07|09");
    let (none, many) = (&0u64.to_be_bytes(), &40_000u64.to_be_bytes());
    assert_eq!(words(file(&[none, none]), &plain()), "|");
    let long = save(file(&[none, many, &[7; 40_000], none, one, &[9]]));
    let mut reader = Reader::open(&long.path, &width(8)).unwrap();
    reader.need(1).unwrap();
    assert!(reader.file.word_count() < 20_000);
    assert_eq!(reader.finish().unwrap().links[0].ends, [0, 40_000, 40_000, 40_001]);
    // Its first eight bytes are also those of an ATLAS header.
    assert_eq!(
        parse(file(&[&0xabu64.to_be_bytes(), &[1; 0xab]]), &plain()).unwrap().word_count(),
        0xab
    );
}

#[test]
fn a_test_bench_prints_its_bins_in_decimal() {
    let file =
        parse("TIME (ns) BX BIN ADDR DATA\n1 ns 0 12 10 0x1\n2 ns 0 0x12 0x1 0x2\n", &plain());
    let places = [0, 1].map(|index| file.as_ref().unwrap().links[0].place(index));
    assert_eq!(places.map(|it| it.bin.zip(it.address)), [Some((12, 16)), Some((18, 1))]);
}

#[test]
fn a_memory_print_gives_its_layout_and_is_checked_against_itself() {
    let file =
        parse("BX = 100 Event : 5\nBX = 101 Event : 6\nA 1 1|01|110 0x02E\n", &plain()).unwrap();
    assert_eq!((shown(&file).as_str(), file.first_event, file.width()), ("|2e", 4, 6));
    assert_eq!(file.layout.unwrap().display(&[0x2e]).to_string(), "field1=1 field2=1 field3=6");
    assert_eq!(file.links[0].place(0).to_string(), "line 3, bin 10, address 0x1");

    let wide = format!("BX = 0 Event : 1\n0 1|{} 0x4{}\n", "0".repeat(70), "0".repeat(17));
    let fields = parse(wide, &plain()).unwrap().layout.unwrap().fields;
    assert_eq!(
        fields.iter().map(|it| (it.lsb, it.width)).collect::<Vec<_>>(),
        [(70, 1), (6, 64), (0, 6)]
    );
    assert!(
        parse("BX = 0 Event : 1\n0 1|01 0x5\n1 10|1 0x5\n", &plain()).unwrap().layout.is_none()
    );

    assert_eq!(parse("BX = 0 Event : 0\nBX = 1 Event : 1\n", &plain()).unwrap().first_event, 0);
    assert_eq!(words("BX 000 Event : 1\n1|01 0x5\n", &plain()), "5");
    assert_eq!(words("BX = 000 Event : 1\n00 1|01\n", &plain()), "5");
    refused("BX = 0 Event : 1\n00 1|01 0x5\n01 1|01\n", &plain(), 3, "2 items");
    refused("BX = 0 Event : 1\n0x00 1|01 0x4\n", &plain(), 2, "is not \"0x4\"");
    refused("BX = 0 Event : 1\nBX = 10 Event : 3\n", &plain(), 2, "2 is due");
}

#[test]
fn a_table_is_a_memory_whose_last_write_holds() {
    let header = "TIME (ns) BX ADDR DATA\n";
    let table = format!(
        "{header}10 ns 1 0x01 0xB\n14.5 ns 1 0x00 0x7\n18 ns 1 0x00 0xA\n22 ns 2 0x00 0xC\n"
    );
    let file = parse(&table, &plain()).unwrap();
    assert_eq!(shown(&file), "|b a|c");
    assert_eq!(file.links[0].place(1).to_string(), "line 4, 18 ns, address 0x0");
    assert_eq!(words(header, &plain()), "");
    refused(format!("{table}26 ns 1 0x00 0xD\n"), &plain(), 6, "comes after");
    refused(format!("{table}26 ns 2 0x00\n"), &plain(), 6, "3 cells");

    let print = "BX = 0 Event : 1\nBX = 1 Event : 2\n0 1010 0xA\n1 1011 0xB\nBX = 10 Event : 3\n0 1100 0xC\nBX = 11 Event : 4\n";
    let files = read_pair(&save(print).path, &save(&table).path, &plain()).unwrap();
    assert_eq!(files.each_ref().map(shown), ["|a b|c|", "|a b|c|"]);
}

#[test]
fn a_capture_is_cut_by_its_qualifying_columns() {
    let header = "Sample in Buffer,Sample in Window,TRIGGER,u/data[7:0],u/valid,u/ready,u/last\n";
    let capture =
        format!("{header}0,0,1,10,1,1,0\n1,1,0,11,1,0,1\n2,2,0,12,1,1,1\n3,3,0,13,1,1,0\n");
    let mut chosen = options(|it| it.column = Some("data".into()));
    refused(&capture, &plain(), 1, "--column");
    refused(&capture, &chosen, 2, "--radix");
    chosen.radix = Some(Radix::Decimal);
    assert_eq!(words(&capture, &chosen), "0a 0b 0c 0d");
    (chosen.valid, chosen.last) = (vec!["valid".into(), "u/ready".into()], Some("last".into()));
    assert_eq!(words(&capture, &chosen), "0a 0c|0d");
    refused(format!("{capture}\r\n\r\n5,5,0,1,1,1,0\n"), &chosen, 8, "4 is due");
    refused(format!("{capture}4,4,0,256,1,1,0\n"), &chosen, 6, "needs 9 bits");
    refused(format!("{capture}4,4,0\n"), &chosen, 6, "3 cells");
}

#[test]
fn memory_follows_a_tables_rows_and_not_its_event_numbers() {
    let table = |events: &[u32]| {
        let rows = events.iter().map(|event| format!("1 ns {event} 0x0 0xaa\n"));
        format!("TIME (ns) BX ADDR DATA\n{}", rows.collect::<String>())
    };
    let far = table(&[16_000_000, 16_000_002]);
    let print = "BX = 0 Event : 16000000\nBX = 1 Event : 16000001\n0 10101010 0xAA\n";
    for (other, first, events) in
        [(print, 15_999_999, "|aa||aa"), (&table(&[0]), 16_000_000, "aa||aa")]
    {
        let [file, other] = read_pair(&save(&far).path, &save(other).path, &plain()).unwrap();
        assert_eq!((file.first_event, shown(&file).as_str()), (first, events));
        assert!(other.links[0].ends.len() < 3);
    }
    refused(table(&[0, 16_000_000]), &plain(), 3, "skips more than the limit");
}

#[test]
fn memory_prints_of_one_shape_share_one_layout() {
    let fields =
        || parse("BX = 0 Event : 1\n0 1|01 0x5\n", &plain()).unwrap().layout.unwrap().fields;
    assert!(std::ptr::eq(fields(), fields()));
}

#[test]
fn a_sim_table_with_only_times_and_data_is_hex() {
    assert_eq!(words("TIME (ns) DATA\n10 ns 20\n15 ns 31\n", &plain()), "20 31");
}
