// smooth.cpp with the ports that HLS would give it: ap_ctrl_hs, and an ap_memory for each array.
// It is not the output of an HLS tool, and has one bug.
module smooth (
    input ap_clk,
    input ap_rst,
    input ap_start,
    output ap_done,
    output ap_idle,
    output ap_ready,

    output reg [3:0] samples_address0,
    output reg samples_ce0,
    input signed [15:0] samples_q0,

    output reg [3:0] smoothed_address0,
    output reg smoothed_ce0,
    output smoothed_we0,
    output [15:0] smoothed_d0
);
  reg signed [15:0] previous, earlier;
  wire signed [17:0] sum = earlier + 2 * previous + samples_q0;

  // The bug: a shift rounds down, where C's division rounds towards zero. With `(sum + 3) >>> 2`
  // for a negative sum, the two agree.
  assign smoothed_d0 = sum >>> 2;

  assign smoothed_we0 = smoothed_ce0;
  assign ap_done = smoothed_ce0 && smoothed_address0 == 15;
  assign ap_ready = ap_done;
  assign ap_idle = !samples_ce0 && !smoothed_ce0;

  always @(posedge ap_clk) begin
    if (samples_ce0) {samples_ce0, samples_address0} <= {samples_address0 != 15, samples_address0 + 4'd1};
    {smoothed_ce0, smoothed_address0} <= {samples_ce0, samples_address0};
    if (smoothed_ce0) {earlier, previous} <= {previous, samples_q0};
    if (ap_idle && ap_start) {samples_ce0, samples_address0, previous, earlier} <= {1'b1, 36'd0};
    if (ap_rst) {samples_ce0, smoothed_ce0} <= 0;
  end
endmodule
