// The cabling map: a block RAM with two synchronous read ports.
module cabling_memory (
    input  logic        clock,
    input  logic        enable,
    input  logic [15:0] address_a,
    input  logic [15:0] address_b,
    output logic [63:0] slot_a,
    output logic [63:0] slot_b
);
  logic [63:0] slots[0:57599];

  always_ff @(posedge clock)
    if (enable) begin
      slot_a <= slots[address_a];
      slot_b <= slots[address_b];
    end

`ifndef SYNTHESIS
  // A simulation takes the map from the vector set that +in=FOLDER names.
  string in;
  initial if ($value$plusargs("in=%s", in)) $readmemh({in, "/cabling.hex"}, slots);
`else
  initial $readmemh("cabling.hex", slots);
`endif
endmodule
