// Two modules with no start and no done. `fault` chooses a mistake; 0 is none.

// ap_ctrl_none, with a latency of 2. Its mistake is one that random words do not find.
module free_running (
    input ap_clk,
    input [3:0] fault,
    input [31:0] term_0, term_1,
    output reg [31:0] ap_return
);
  reg [31:0] difference;
  always @(posedge ap_clk) begin
    difference <= fault == 1 && term_1 == 32'h6b8f_31d4 ? 0 : term_0 - term_1;
    ap_return <= difference;
  end
endmodule

// One valid and one ready for several ports. Its mistake is to take words while it is stalled.
module handshaken (
    input clock, reset,
    input [3:0] fault,
    input in_valid, output in_ready, input [7:0] a, b,
    output reg out_valid, input out_ready, output reg [15:0] product
);
  assign in_ready = !out_valid || out_ready;
  always @(posedge clock) begin
    if (in_ready || fault == 1) product <= a * b;
    if (in_ready) out_valid <= in_valid;
    if (reset) out_valid <= 0;
    if (fault > 1) out_valid <= 1;
  end
endmodule
