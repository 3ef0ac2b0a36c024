//! Exported layouts compile in the real tools, and there pack the words that `lockstep pack` does.

mod vector_sets;

use std::collections::BTreeSet;

use crate::support::{Folder, Outcome, repository};

/// Each field of `class` is a keyword somewhere. Its word has padding, and fields across 32-bit parts.
const LAYOUTS: &str = r#"
format = 1
[layouts.class]
width = 100
fields.signal = "99:97"
fields.int = { bits = "94:31", signed = true, scale = 1e-7 }
fields.in = { bits = "30:26", signed = true }
fields.logic = "25:0"
[layouts.narrow]
width = 12
fields."z0 [cm]" = { bits = "11:5", signed = true }
fields.Valid = 0
"#;

/// A folder with `layouts.EXTENSION`: those above, every built-in one, and one named after each word
/// that any language reserves, with a field of every such name in the first.
fn exported(language: &str, extension: &str) -> Folder {
    let lists = ["c", "sv", "vhdl", "python"].map(|language| {
        std::fs::read_to_string(repository(&format!(
            "host/lockstep/src/export/reserved/{language}.txt"
        )))
        .unwrap()
    });
    let clashes =
        ["A", "a", "a_", "a_1", "narrow_t", "narrow_word", "word", "fields", "2", "η", "*/"];
    let names: BTreeSet<_> =
        lists.iter().flat_map(|list| list.split_whitespace()).chain(clashes).collect();
    let mut file = format!("{LAYOUTS}[layouts.every]\nwidth = {}\n", names.len());
    file.extend(names.iter().enumerate().map(|(bit, name)| format!("fields.'{name}' = {bit}\n")));
    let others = names.iter().filter(|&&name| name != "class");
    file.extend(others.map(|name| format!("[layouts.'{name}']\nwidth = 1\nfields.'{name}' = 0\n")));

    let folder = Folder::default();
    folder.write("own.toml", file);
    let command = format!("export --lang {language} own.toml pixel f150 ecal --package layouts");
    folder.write(&format!("layouts.{extension}"), folder.lockstep(&command).exits(0).stdout);
    folder
}

/// Runs a bench that packs three words, then unpacks the first two and prints their signed fields.
fn check(folder: &Folder, script: &str) {
    let packed = [
        "own.toml:class signal=5 int=-81985529216486896 in=-16 logic=44739242",
        "own.toml:narrow 'z0 [cm]=-3' Valid=1",
        "EVT_HDR_w1 flag=171 l0id=305419896",
    ];
    let packed =
        packed.map(|word| folder.lockstep(&format!("pack {word}")).exits(0).stdout).concat();
    let printed =
        Outcome::of(folder.program("sh").args(["-c", script])).exits(0).stdout.to_lowercase();
    assert!(
        printed.contains(&format!("{packed}-81985529216486896 -16 -3\n")),
        "{packed}\n{printed}"
    );
}

#[test]
fn the_header_serves_c_and_cpp() {
    let folder = exported("c", "h");
    folder.write(
        "bench.c",
        r#"
#include <inttypes.h>
#include <stdio.h>
#include "layouts.h"
int main(void) {
    class_fields fields = {5, -81985529216486896, -16, 44739242};
    narrow_fields narrow = {-3, 1};
    evt_hdr_w1_fields header = evt_hdr_w1_unpack(0);
    header.flag = 171, header.l0id = 305419896;
    class_word word = class_pack(fields);
    printf("%x%08x%08x%08x\n", word.part[3], word.part[2], word.part[1], word.part[0]);
    printf("%03x\n%016" PRIx64 "\n", narrow_pack(narrow), evt_hdr_w1_pack(header));
    fields = class_unpack(word);
    printf("%" PRId64 " %d %d\n", fields.int_1, fields.in, narrow_unpack(narrow_pack(narrow)).z0_cm);
}
"#,
    );
    for compiler in ["gcc -std=c99", "g++ -std=gnu++20"] {
        let flags = "-Wall -Wextra -Wconversion -pedantic -Werror -fsanitize=undefined -fno-sanitize-recover";
        check(&folder, &format!("{compiler} {flags} bench.c && ./a.out"));
    }
}

fn systemverilog() -> Folder {
    let folder = exported("sv", "sv");
    folder.write(
        "bench.sv",
        r#"
module bench;
  import layouts::*;
  class_t fields, again;
  narrow_t narrow;
  evt_hdr_w1_t header;
  logic [CLASS_BITS-1:0] word;
  initial begin
    fields = '0;
    narrow = '0;
    header = '0;
    fields.signal = 5;
    fields.int_1 = -64'sd81985529216486896;
    fields.in = -16;
    fields.logic_1 = 44739242;
    narrow.z0_cm = -3;
    narrow.valid = 1;
    header.flag = 171;
    header.l0id = 305419896;
    word = fields;
    again = word;
    $display("%h\n%h\n%h", again, narrow, header);
    $display("%0d %0d %0d", $signed(again.int_1), $signed(again.in), $signed(narrow.z0_cm));
    $finish;
  end
endmodule
"#,
    );
    folder
}

#[test]
fn the_systemverilog_package_serves_verilator() {
    let build = "verilator --binary -Wall -MAKEFLAGS 'OPT_FAST= OPT_GLOBAL=' --top-module bench";
    check(&systemverilog(), &format!("{build} layouts.sv bench.sv >&2 && obj_dir/Vbench"));
}

#[test]
fn the_systemverilog_package_serves_icarus() {
    check(&systemverilog(), "iverilog -g2012 layouts.sv bench.sv && vvp a.out");
}

#[test]
fn the_vhdl_package_serves_ghdl() {
    let folder = exported("vhdl", "vhd");
    folder.write(
        "bench.vhd",
        r#"
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use std.textio.all;
use work.layouts.all;
entity bench is end;
architecture sim of bench is begin
  process
    variable fields : class_t := (3d"5", -64d"81985529216486896", to_signed(-16, 5), 26d"44739242");
    variable narrow : narrow_t := (z0_cm => to_signed(-3, 7), valid => "1");
    variable header : evt_hdr_w1_t := evt_hdr_w1_unpack((others => '0'));
    function decimal(value : signed) return string is begin
      if value < 0 then return "-" & decimal(-resize(value, 65)); end if;
      if value < 10 then return to_string(to_integer(value)); end if;
      return decimal(value / 10) & decimal(value mod 10);
    end;
  begin
    header.flag := x"ab";
    header.l0id := to_unsigned(305419896, EVT_HDR_W1_L0ID_BITS);
    write(output, to_hstring(class_pack(fields)) & LF & to_hstring(narrow_pack(narrow)) & LF);
    write(output, to_hstring(evt_hdr_w1_pack(header)) & LF);
    fields := class_unpack(class_pack(fields));
    narrow := narrow_unpack(narrow_pack(narrow));
    write(output, decimal(fields.int) & " " & decimal(fields.in_1) & " " & decimal(narrow.z0_cm) & LF);
    wait;
  end process;
end;
"#,
    );
    let run = "ghdl -a --std=08 layouts.vhd bench.vhd && ghdl -r --std=08 bench";
    check(&folder, &format!("ghdl -a --std=93 layouts.vhd && {run}"));
}

#[test]
fn the_module_serves_python_and_refuses_a_value_too_wide() {
    let folder = exported("python", "py");
    folder.write(
        "bench.py",
        r#"
from layouts import Class, EvtHdrW1, Narrow
word = Class(signal=5, int_1=-81985529216486896, in_1=-16, logic=44739242).pack()
narrow = Narrow(z0_cm=-3, valid=1).pack()
print(f"{word:025x}\n{narrow:03x}\n{EvtHdrW1(flag=171, l0id=305419896).pack():016x}")
print(Class.unpack(word).int_1, Class.unpack(word).in_1, Narrow.unpack(narrow).z0_cm)
"#,
    );
    check(&folder, "python3 bench.py");
    let too_wide = "import layouts; layouts.Narrow(z0_cm=64).pack()";
    Outcome::of(folder.program("python3").args(["-c", too_wide]))
        .exits(1)
        .complains("64 does not fit");
}

#[test]
fn the_module_is_right_for_numpy_integers_and_refuses_floats() {
    let folder = exported("python", "py");
    folder.write(
        "bench.py",
        r#"
import numpy as np
from layouts import Class, EvtHdrW1, Narrow
word = Class(np.uint8(5), np.int64(-81985529216486896), np.int8(-16), np.uint32(44739242)).pack()
narrow = Narrow(z0_cm=np.int8(-3), valid=np.uint8(1)).pack()
header = EvtHdrW1(flag=np.uint8(171), l0id=np.int32(305419896)).pack()
print(f"{word:025x}\n{narrow:03x}\n{header:016x}")
print(Class.unpack(word).int_1, Class.unpack(word).in_1, Narrow.unpack(np.uint16(narrow)).z0_cm)
assert EvtHdrW1.unpack(np.uint64(header)).pack() == header
"#,
    );
    check(&folder, "python3 bench.py");
    let real = "import layouts, numpy; layouts.Narrow(z0_cm=numpy.float32(1.5)).pack()";
    Outcome::of(folder.program("python3").args(["-c", real])).exits(1).complains("TypeError");
}
