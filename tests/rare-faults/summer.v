// Gives each packet's sum, with its number of words added.
module summer (
    input clk, rst,
    input [31:0] fault,
    input [31:0] words_tdata, input words_tvalid, words_tlast, output words_tready,
    output reg [31:0] out_tdata, output reg out_tvalid, input out_tready
);
  reg [31:0] sum, previous;
  reg [15:0] count, run;
  wire takes = words_tvalid && words_tready;
  wire is_dropped = fault == 1 && words_tdata == 32'h7c3a91e5
      || fault == 2 && count > 2 && sum == 32'h00c0ffee
      || fault == 4 && count != 0 && previous == 32'hab0c1d2e && words_tdata == 32'hcd3f4a5b
      || fault == 5 && run == 40 && words_tdata[31:28] == 4'h9;
  wire [31:0] next_sum = sum + (is_dropped ? 0 : words_tdata);
  wire [15:0] next_count = fault == 3 ? (count + 1) & 16'h03ff : count + 1;
  assign words_tready = !out_tvalid;

  always @(posedge clk) begin
    if (out_tready) out_tvalid <= 0;
    if (takes) begin
      {sum, count, previous} <= {next_sum, next_count, words_tdata};
      run <= count != 0 && words_tdata == previous ? run + 1 : 0;
      if (words_tlast) {out_tdata, out_tvalid} <= {next_sum + next_count, 1'b1};
    end
    if (rst || takes && words_tlast) {sum, count, run} <= 0;
    if (rst) out_tvalid <= 0;
  end
endmodule
