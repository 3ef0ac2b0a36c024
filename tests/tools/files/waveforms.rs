//! One stream, stalled from both ends, gives the same words from every simulator's waveform.

use crate::support::{Folder, Outcome};

/// Word `n` is `n` times 0x9e37, and every fourth ends a packet. Between words the data is wrong.
const VERILOG: &str = r#"
`timescale 1ns / 1ps
module bench;
  logic clk = 0, tvalid = 0;
  logic [7:0] noise = 8'h5a;
  logic [15:0] sent = 0;
  wire tready = noise[3];
  wire tlast = sent[1:0] == 3;
  wire [15:0] tdata = tvalid ? sent * 16'h9e37 : 16'hdead;
  always #5 clk = !clk;
  always @(posedge clk) begin
    noise <= {noise[6:0], noise[7] ^ noise[5] ^ noise[4] ^ noise[3]};
    if (tvalid && tready) sent <= sent + 1;
    if (!tvalid || tready) tvalid <= noise[0] && sent + 16'(tvalid) < 12;
  end
  initial begin
    $dumpfile(`WAVE);
    $dumpvars(0, bench);
    #1000 $finish;
  end
endmodule
"#;

const VHDL: &str = r#"
library ieee;
use ieee.std_logic_1164.all, ieee.numeric_std.all;
entity bench is end;
architecture stalled of bench is
  signal clk, tvalid, tready, tlast : std_logic := '0';
  signal noise : std_logic_vector(7 downto 0) := x"5a";
  signal sent : natural := 0;
  signal tdata : std_logic_vector(15 downto 0);
begin
  clk <= not clk after 5 ns;
  tready <= noise(3);
  tlast <= '1' when sent mod 4 = 3 else '0';
  tdata <= std_logic_vector(to_unsigned(sent * 16#9e37# mod 65536, 16)) when tvalid else x"dead";
  process (clk) begin
    if rising_edge(clk) then
      noise <= noise(6 downto 0) & (noise(7) xor noise(5) xor noise(4) xor noise(3));
      if tvalid and tready then sent <= sent + 1; end if;
      if not tvalid or tready then
        tvalid <= noise(0) when sent < 11 or (sent = 11 and tvalid = '0') else '0';
      end if;
    end if;
  end process;
end;
"#;

const STREAM: &str = "--clock clk --column tdata --valid tvalid,tready --last tlast";

fn gives_the_stream(script: &str, waveforms: &[&str]) {
    let folder = Folder::default();
    folder.write("bench.sv", VERILOG);
    folder.write("bench.vhd", VHDL);
    Outcome::of(folder.program("sh").args(["-c", script])).exits(0);

    let words: String = (0..12u16).map(|n| format!("{:04x}\n", n.wrapping_mul(0x9e37))).collect();
    folder.write("wrong.hex", words.replace("3c6e", "3c6f"));
    for name in waveforms {
        folder.lockstep(&format!("convert {name} words.hex {STREAM}")).exits(0);
        assert_eq!(folder.read("words.hex"), words, "{name}");
        assert_eq!(folder.read("words.len"), "00000004\n".repeat(3), "{name}");
        folder.lockstep(&format!("diff wrong.hex {name} {STREAM}")).exits(1).says("5 ns");
        folder.lockstep(&format!("show {name}")).exits(2).complains("tready --last");

        let whole = std::fs::read(folder.path(name)).unwrap();
        // Inside a line: a VCD that is cut between two lines is that of a shorter simulation.
        let cut = (whole.len() * 3 / 4..).find(|&end| !whole[end - 1].is_ascii_whitespace());
        folder.write("cut", &whole[..cut.unwrap()]);
        let refused = folder.lockstep(&format!("convert cut - {STREAM}")).exits(2);
        assert!(!refused.complains("cut or damaged").stderr.contains("panicked"), "{name}");
    }
}

#[test]
fn icarus() {
    gives_the_stream(
        r#"iverilog -g2012 -DWAVE='"wave.vcd"' bench.sv && vvp a.out &&
           iverilog -g2012 -DWAVE='"wave.fst"' bench.sv && vvp a.out -fst"#,
        &["wave.vcd", "wave.fst"],
    );
}

#[test]
fn verilator() {
    gives_the_stream(
        r#"verilator --binary --trace -DWAVE='"wave.vcd"' -MAKEFLAGS 'OPT_FAST= OPT_GLOBAL=' \
           bench.sv && obj_dir/Vbench"#,
        &["wave.vcd"],
    );
}

#[test]
fn ghdl() {
    gives_the_stream(
        "ghdl -a --std=08 bench.vhd && ghdl --elab-run --std=08 bench --stop-time=1us \
         --vcd=wave.vcd --fst=wave.fst --wave=wave.ghw",
        &["wave.vcd", "wave.fst", "wave.ghw"],
    );
}
