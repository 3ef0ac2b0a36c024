// clip.v as the first of 64 stages with back-pressure, for a design of a usual size.
module deep_clip (
    input clk, rst_n,
    input [15:0] pedestal,
    input [15:0] samples_tdata, input samples_tlast, samples_tvalid, output samples_tready,
    output [15:0] clipped_tdata, output clipped_tlast, clipped_tvalid, input clipped_tready
);
  localparam STAGES = 64;
  wire [15:0] data[0:STAGES];
  wire last[0:STAGES], valid[0:STAGES], ready[0:STAGES]  /* verilator split_var */;

  assign {data[0], last[0], valid[0], ready[STAGES]} = {samples_tdata, samples_tlast, samples_tvalid, clipped_tready};
  assign {clipped_tdata, clipped_tlast, clipped_tvalid, samples_tready} = {data[STAGES], last[STAGES], valid[STAGES], ready[0]};

  genvar n;
  for (n = 0; n < STAGES; n = n + 1)
    clip stage (clk, rst_n, n == 0 ? pedestal : 16'd0,
                data[n], last[n], valid[n], ready[n], data[n+1], last[n+1], valid[n+1], ready[n+1]);
endmodule
