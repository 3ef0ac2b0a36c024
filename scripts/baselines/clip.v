// Takes a pedestal from each sample of a packet, and stops at zero.
module clip (
    input clk,
    input rst_n,
    input [15:0] pedestal,

    input [15:0] samples_tdata,
    input samples_tlast,
    input samples_tvalid,
    output samples_tready,

    output reg [15:0] clipped_tdata,
    output reg clipped_tlast,
    output reg clipped_tvalid,
    input clipped_tready
);
  wire [16:0] difference = samples_tdata - pedestal;

  assign samples_tready = !clipped_tvalid || clipped_tready;

  always @(posedge clk) begin
    if (samples_tready) begin
      clipped_tdata  <= difference[16] ? 16'd0 : difference[15:0];
      clipped_tlast  <= samples_tlast;
      clipped_tvalid <= samples_tvalid;
    end
    if (!rst_n) clipped_tvalid <= 0;
  end
endmodule
