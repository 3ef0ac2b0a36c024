//! The exported readers and writers of vector sets, in the real tools.

use crate::support::{Folder, Outcome};

/// Lockstep's side: a word wider than any integer, a narrow one, and events of no words.
const PIPELINE: &str = r#"
format = 1
model = "sh -c 'for x in hex len; do cp $0/wide.$x $1/wide_copy.$x; cp $0/narrow.$x $1/narrow_copy.$x; done' {in} {out}"
ports.wide = { width = 100, words = "0..5" }
ports.narrow = { width = 11, words = "2 * wide" }
ports.wide_copy = 100
ports.narrow_copy = 11
stages.copy = { inputs = ["wide", "narrow"], outputs = ["wide_copy", "narrow_copy"] }
"#;

const C_BENCH: &str = r#"
#include "vector_sets.h"
int main(int argc, char **argv) {
    vector_port wide = vector_open(argv[1], "wide"), narrow = vector_open(argv[1], "narrow");
    vector_port copies[] = {vector_create(argv[2], "wide_copy"), vector_create(argv[2], "narrow_copy")};
    struct { uint32_t part[4]; } a[5];
    uint16_t b[10];
    for (size_t length; vector_next_event(&wide, &length);) {
        VECTOR_READ(&wide, a, length);
        VECTOR_READ(&narrow, b, 2 * length);
        VECTOR_WRITE(&copies[0], a, length);
        VECTOR_WRITE(&copies[1], b, 2 * length);
        vector_end_event(&copies[0]);
        vector_end_event(&copies[1]);
    }
    return argc - 3;
}
"#;

const SV_BENCH: &str = r#"
module bench;
  vector_reader #(100) wide ();
  vector_reader #(11) narrow ();
  vector_writer #(100) wide_copy ();
  vector_writer #(11) narrow_copy ();
  string in, out;
  logic [99:0] a;
  logic [10:0] b;
  initial if ($value$plusargs("in=%s", in) && $value$plusargs("out=%s", out)) begin
    wide.open(in, "wide");
    narrow.open(in, "narrow");
    wide_copy.create(out, "wide_copy");
    narrow_copy.create(out, "narrow_copy");
    wide.next_event();
    while (wide.has_event) begin
      repeat (wide.length) begin wide.read(a); wide_copy.write(a); end
      repeat (2 * wide.length) begin narrow.read(b); narrow_copy.write(b); end
      wide_copy.end_event();
      narrow_copy.end_event();
      wide.next_event();
    end
  end
endmodule
"#;

const VHDL_BENCH: &str = r#"
use work.vector_sets.all;
entity bench is generic (INPUTS, OUTPUTS : string := "."); end;
architecture sim of bench is
  procedure copy(name : string; bits : positive) is
    variable input : vector_reader;
    variable copied : vector_writer;
  begin
    input.open_port(INPUTS, name);
    copied.create_port(OUTPUTS, name & "_copy");
    while input.has_event loop
      for index in 1 to input.next_event loop copied.write_word(input.read_word(bits)); end loop;
      copied.end_event;
    end loop;
  end;
begin
  process begin copy("wide", 100); copy("narrow", 11); wait; end process;
end;
"#;

/// Builds a bench that copies both ports, and requires it to match and to refuse bad words.
fn check(language: &str, extension: &str, bench: (&str, &str), build: &str, run: &str) {
    let folder = Folder::default();
    let exported = folder.lockstep(&format!("export --lang {language} --vector-sets")).exits(0);
    folder.write(&format!("vector_sets.{extension}"), exported.stdout);
    folder.write(bench.0, bench.1);
    folder.write("copy.toml", PIPELINE);
    let shell = |line: &str| Outcome::of(folder.program("sh").args(["-c", line]));
    shell(build).exits(0);
    folder.lockstep(&format!("run copy.toml --events 40 --exec '{run}'")).exits(0);

    folder.write("set/wide.hex", format!("{:025x}\r\n", 1));
    folder.write("set/wide.len", "00000001\r\n");
    folder.write("set/narrow.len", "00000002\r\n");
    let run = run.replace("{in}", "set").replace("{out}", ".");
    for (second, is_good) in
        [("7FF\r\n", true), ("", false), ("hello\n", false), ("10001\n", false)]
    {
        folder.write("set/narrow.hex", format!("001\r\n{second}"));
        let outcome = shell(&format!("{run} 2>&1"));
        assert_eq!(outcome.status == Some(0), is_good, "{second}: {outcome:?}");
        assert_eq!(outcome.stdout.contains("set/narrow.hex: word 1 "), !is_good, "{outcome:?}");
    }
}

#[test]
fn the_header_serves_c_and_cpp() {
    for compiler in ["gcc -std=c99", "g++ -std=gnu++20"] {
        let flags = "-Wall -Wextra -Wconversion -pedantic -Werror -fsanitize=undefined -fno-sanitize-recover";
        check(
            "c",
            "h",
            ("bench.c", C_BENCH),
            &format!("{compiler} {flags} bench.c"),
            "./a.out {in} {out}",
        );
    }
}

#[test]
fn the_modules_serve_icarus() {
    let build = "iverilog -g2012 vector_sets.sv bench.sv";
    check("sv", "sv", ("bench.sv", SV_BENCH), build, "vvp a.out +in={in} +out={out}");
}

#[test]
fn the_package_serves_ghdl() {
    let build = "ghdl -a --std=08 vector_sets.vhd bench.vhd";
    let run = "ghdl -r --std=08 bench -gINPUTS={in} -gOUTPUTS={out}";
    check("vhdl", "vhd", ("bench.vhd", VHDL_BENCH), build, run);
}
