//! Files as tools write them, from the command line. The readers' own tests try their variants.

use crate::support::{Folder, Outcome};

const ILA: &str = "Sample in Buffer,Sample in Window,TRIGGER,d[7:0],ch[7:0],v,l\n\
    Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,ASCII,HEX,HEX\n\
    0,0,1,11,\"a\",1,0\n1,1,0,12,\"\"\",1,0\n2,0,1,13,\",\",1,0\n3,1,0,14,\"b\",1,1\n";

fn holding(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::default();
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

#[test]
fn each_tools_file_gives_its_words() {
    let apx = "0 0x00 0x0000000000000071 0x00 0x0000000000000072\n";
    let mif = "DEPTH = 3;\nWIDTH = 16;\nCONTENT\nBEGIN\n0 : 1A2B;\n1 : 0007 0007;\nEND;\n";
    let questa = "// format=mti addressradix=d dataradix=b wordsperline=2\n 0: 00010010 00110100\n";
    let signaltap = "Groups:\nd[1..0] =, d[1], d[0],  hex\n\nData:\n\
        time unit: s, d[1..0], d[1], d[0], \n0, X, X, X, \n1, 2, 1, 0, \n";
    for (text, flags, words) in [
        (apx, "--format apx-clk --width 8", "71 72"),
        ("radix=10;\ncoefdata=\n0.125,\n-0.25;", "--type ap_fixed<16,1>", "1000 e000"),
        (" -0.500000,  3.000000\n", "--type ap_fixed<16,6>", "fe00 0c00"),
        ("0.1 0.3 -0.1 0.7\n", "--type ap_fixed<16,6,AP_TRN>", "0066 0133 ff99 02cc"),
        ("100.0\n", "--type ap_fixed<8,6,AP_TRN,AP_SAT>", "7f"),
        (ILA, "--column d", "11 12 13 14"),
        (":040000001122334452\n:040001005566778841\n:00000001FF\n", "", "11223344 55667788"),
        (mif, "", "1a2b 0007 0007"),
        ("count,data,done\n 0, xxxx, 0\n 1, beef, 1\n", "--column data --valid done", "beef"),
        (questa, "", "12 34"),
        (signaltap, "--column d", "x 2"),
    ] {
        let printed = holding(&[("in", text)]).lockstep(&format!("convert in - {flags}")).exits(0);
        assert_eq!(printed.stdout.trim().replace('\n', " "), words, "{text}");
    }
}

#[test]
fn an_array_keeps_its_events_on_the_way_to_a_port() {
    let folder = holding(&[("y.dat", "0.5 1\n-1 2\n")]);
    folder.lockstep("convert y.dat y.npy --type ap_fixed<8,4>").exits(0);
    assert_eq!(folder.lockstep("convert y.npy new/y.hex").exits(0).stderr, "");
    assert_eq!(folder.read("new/y.hex"), "08\n10\nf0\n20\n");
    folder.lockstep("convert new/y.hex copy.hex").exits(0);
    assert_eq!(folder.read("copy.len"), "00000002\n00000002\n");
    folder.lockstep("convert copy.hex copy.len --to memh").exits(2).complains("would replace");
}

#[test]
fn an_ai_engines_output_matches_its_reference() {
    let output = "T 800 ns\n-9 4 \nT 804 ns\nTLAST\n21 -6 \n";
    let folder = holding(&[("golden.txt", "-9 4 \n21 -6 \n"), ("output.txt", output)]);
    folder.lockstep("diff golden.txt output.txt --type ap_int<16>").exits(0);
    folder.write("golden.txt", "-9 4 \n21 6 \n");
    folder.lockstep("diff golden.txt output.txt --type ap_int<16>").exits(1);
}

#[test]
fn what_a_reading_assumes_is_said() {
    let folder = holding(&[
        ("golden.dat", "0\n140\n517\n"),
        ("rtl.hex", "0000\n008c\n0205\n"),
        ("csim.log", "100 0.5 \n"),
        ("wide.hex", "00640000\n00008000\n"),
        ("ila.csv", ILA),
    ]);
    folder.lockstep("diff golden.dat rtl.hex").exits(1).says("--radix 10");
    folder.lockstep("diff golden.dat rtl.hex --radix 10").exits(0);
    folder.lockstep("diff csim.log wide.hex --type ap_fixed<32,16>").says("six printed digits");
    folder.lockstep("show ila.csv --column d --valid v --last l").complains("2 capture windows");
    folder.lockstep("show csim.log --type ap_fixed<8,6,BANANA>").exits(2).complains("AP_TRN");
}

#[test]
fn no_guess_at_a_radix_or_a_sideband_decides_a_verdict() {
    let of_2025 = |word| {
        format!("#Sideband ON\n#LinkLabel LINK_00\n0x0 0x0b 0x1\n0x1 0x08 {word}\n0x2 0x0c 0x3\n")
    };
    let folder = holding(&[
        ("out.dat", "1.0\n2.0\n"),
        ("right.hex", "10\n20\n"),
        ("wrong.hex", "1\n2\n"),
        ("emulator.txt", &of_2025("0x2")),
        ("board.txt", &of_2025("0xfff")),
    ]);
    folder.lockstep("diff out.dat right.hex --type ap_fixed<16,12>").exits(0);
    folder.lockstep("diff out.dat wrong.hex --type ap_fixed<16,12>").exits(1);
    folder.lockstep("diff emulator.txt board.txt").exits(2).complains("--sideband 2025");
    folder.lockstep("diff emulator.txt board.txt --sideband 2025").exits(1);
}

#[test]
fn a_large_event_number_takes_little_memory() {
    for text in [
        "TIME (ns) BX ADDR DATA\n1 ns 16000000 0x0 0xaa\n",
        "BX = 000 Event : 16000000\n0x00 1010 0xa\n",
        "[[[runtime]]]\n[[transaction]] 16000000\n0xaa\n[[/transaction]]\n[[[/runtime]]]\n",
    ] {
        let folder = holding(&[("one", text), ("other", text)]);
        let limited = ["-c", "ulimit -d 200000 && lockstep diff one other"];
        Outcome::of(folder.program("sh").args(limited)).exits(0);
    }
}

#[test]
fn a_ports_fixed_length_splits_a_flat_file() {
    let pipeline = "format = 1\nmodel = 'cp {in}/a.hex {out}/b.hex; cp {in}/a.len {out}/b.len'\n\
        [ports]\na = { width = 8, words = 4 }\nb = 8\n[stages.copy]\ninputs = ['a']\noutputs = ['b']\n";
    let folder = holding(&[("p.toml", pipeline), ("in.dat", "1 2 3 4 5 6 7 18\n")]);
    let run = "run p.toml a=in.dat --radix 10 --exec 'cp {in}/a.hex {out}/b.hex'";
    folder.lockstep(run).exits(0).says("2 of 2 events");
}

#[test]
fn show_reads_a_vector_set_and_standard_input() {
    let folder = Folder::default();
    folder.lockstep("model pixel --events 2 --set words=4 --out set").exits(0);
    let all = folder.lockstep("show set").exits(0).says("set/words.hex").says("link=");
    assert!(!all.says("event 1").complains("--ports").stdout.contains("quality.hex"));
    let one = folder.lockstep("show set --ports dialect --json").exits(0).json();
    assert_eq!(one["words"].as_array().unwrap().len(), 1);
    folder.lockstep("show set --ports hits").exits(2).complains("it has adc, ");

    let piped = ["-c", "echo 0420a02a | gzip | lockstep show - --layout pixel_hit"];
    Outcome::of(folder.program("sh").args(piped)).exits(0).says("adc=42");
    folder.lockstep("show fd00 --type ap_fixed<16,6>").exits(0).says("(-0.75)");
}
