//! Simulators load the memory files that `convert` writes.

mod waveforms;

use crate::support::{Folder, Outcome};

const BENCH: &str = r#"
module bench;
  logic [69:0] from_hex[3], from_binary[3];
  initial begin
    $readmemh("words.memh", from_hex, 0, 2);
    $readmemb("words.memb", from_binary, 0, 2);
    for (int i = 0; i < 3; i++) $display("%h %h", from_hex[i], from_binary[i]);
    $finish;
  end
endmodule
"#;

fn loaded_by(script: &str) {
    let folder = Folder::default();
    folder.write("bench.sv", BENCH);
    folder.write(
        "words.txt",
        "\u{feff}# As people write them.\r\n0x3FFFFFFFFFFFFFFFFF\r\n0x0\r\n0x200000000000000012",
    );
    folder.lockstep("convert words.txt words.memh --width 70").exits(0);
    folder.lockstep("convert words.txt words.memb --width 70").exits(0);
    let words = ["3fffffffffffffffff", "000000000000000000", "200000000000000012"];
    let lines = words.map(|word| format!("{word} {word}\n")).concat();
    Outcome::of(folder.program("sh").args(["-c", script])).exits(0).says(&lines);
}

#[test]
fn icarus_loads_our_memory_files() {
    loaded_by("iverilog -g2012 bench.sv && vvp a.out");
}

#[test]
fn verilator_loads_our_memory_files() {
    loaded_by(
        "verilator --binary -MAKEFLAGS 'OPT_FAST= OPT_GLOBAL=' bench.sv >&2 && obj_dir/Vbench",
    );
}
