// Gives each packet's number of bytes, and above that whether its last two are the CRC-16 of the rest.
module verifier (
    input clk, rst,
    input [31:0] fault,
    input [7:0] words_tdata, input words_tvalid, words_tlast, output words_tready,
    output reg [31:0] out_tdata, output reg out_tvalid, input out_tready
);
  // The CRC lags two bytes behind, as those may be the trailer.
  reg [15:0] crc, count;
  reg [23:0] header;
  reg [7:0] previous, earlier;
  reg was_bad;
  wire takes = words_tvalid && words_tready;
  wire [7:0] mixed = crc[15:8] ^ earlier, x = mixed ^ mixed >> 4;
  wire [15:0] next_crc = count < 2 ? crc : {crc[7:0], 8'h0} ^ {x[3:0], 12'h0} ^ {3'h0, x, 5'h0} ^ {8'h0, x};
  wire is_good = count >= 3 && next_crc == {previous, words_tdata};
  wire is_lost = fault == 1 && count > 6
      || fault == 2 && count > 6 && was_bad
      || fault == 3 && header[23:16] == 8'ha7
      || fault == 5 && count >= 64;
  wire is_forced = fault == 4 && count >= 3 && header == 24'h47e1b3;
  assign words_tready = !out_tvalid;

  always @(posedge clk) begin
    if (out_tready) out_tvalid <= 0;
    if (takes) begin
      {crc, earlier, previous} <= {next_crc, previous, words_tdata};
      count <= count + 1;
      if (count < 3) header <= {header[15:0], words_tdata};
      if (words_tlast) begin
        out_tdata <= {15'h0, is_good && !is_lost || is_forced, count + 16'h1};
        {out_tvalid, was_bad} <= {1'b1, !is_good};
      end
    end
    if (rst || takes && words_tlast) {crc, count} <= {16'hffff, 16'h0};
    if (rst) {out_tvalid, was_bad} <= 0;
  end
endmodule
