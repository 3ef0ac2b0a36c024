// AXI4-Stream, four bytes to a transfer, as a person names it. `fault` chooses a mistake; 0 is none.
module packets (
    input logic clk, rst_n,
    input logic [3:0] fault,

    input logic [31:0] s_axis_tdata,
    input logic [3:0] s_axis_tkeep,
    input logic s_axis_tvalid, s_axis_tlast,
    output logic s_axis_tready,

    output logic [31:0] m_axis_tdata,
    output logic [3:0] m_axis_tkeep,
    output logic m_axis_tvalid, m_axis_tlast,
    input logic m_axis_tready
);
  localparam DROPS_VALID = 1, OVERWRITES = 2, LOSES_LAST = 3, ASSERTS = 4, KEEPS_ALL = 5,
             NEEDS_A_GAP = 6;

  logic [7:0] beat;
  wire takes = s_axis_tvalid && s_axis_tready;
  wire follows_last = m_axis_tvalid && m_axis_tlast;
  assign s_axis_tready = !m_axis_tvalid || m_axis_tready || fault == OVERWRITES;

  always_ff @(posedge clk or negedge rst_n)
    if (!rst_n) begin
      m_axis_tvalid <= 0;
      beat <= 0;
    end else if (takes) begin
      assert (fault != ASSERTS || s_axis_tdata[15:8] != 8'h5a) else $error("a byte is 5a");
      m_axis_tvalid <= 1;
      m_axis_tdata <= s_axis_tdata ^ {4{fault == NEEDS_A_GAP && follows_last ? 8'd3 : beat}};
      m_axis_tkeep <= fault == KEEPS_ALL ? '1 : s_axis_tkeep;
      m_axis_tlast <= s_axis_tlast && fault != LOSES_LAST;
      beat <= s_axis_tlast ? 0 : beat + 1;
    end else if (m_axis_tready || fault == DROPS_VALID) begin
      m_axis_tvalid <= 0;
    end
endmodule
