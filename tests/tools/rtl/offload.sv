// AXI4-Lite with a value, an array and a result, and AXI4 memory in bursts.
// `fault` chooses a mistake; 0 is none.
module offload (
    input ap_clk, ap_rst_n,
    input [3:0] fault,
    output interrupt,

    input s_axi_control_AWVALID, output s_axi_control_AWREADY, input [5:0] s_axi_control_AWADDR,
    input s_axi_control_WVALID, output s_axi_control_WREADY, input [31:0] s_axi_control_WDATA,
    output s_axi_control_BVALID, input s_axi_control_BREADY, output [1:0] s_axi_control_BRESP,
    input s_axi_control_ARVALID, output s_axi_control_ARREADY, input [5:0] s_axi_control_ARADDR,
    output reg s_axi_control_RVALID, input s_axi_control_RREADY, output reg [31:0] s_axi_control_RDATA,

    output m_axi_gmem_ARVALID, input m_axi_gmem_ARREADY,
    output [63:0] m_axi_gmem_ARADDR, output [7:0] m_axi_gmem_ARLEN,
    input m_axi_gmem_RVALID, output m_axi_gmem_RREADY, input [31:0] m_axi_gmem_RDATA,
    output m_axi_gmem_AWVALID, input m_axi_gmem_AWREADY,
    output [63:0] m_axi_gmem_AWADDR, output [7:0] m_axi_gmem_AWLEN,
    output m_axi_gmem_WVALID, input m_axi_gmem_WREADY,
    output [31:0] m_axi_gmem_WDATA, output m_axi_gmem_WLAST,
    input m_axi_gmem_BVALID, output m_axi_gmem_BREADY
);
  localparam CROSSES_A_PAGE = 1, LOSES_WLAST = 2, DROPS_HIGH_ADDRESS = 3, WITHDRAWS_READ = 4,
             REFUSES = 5, ANSWERS_EARLY = 6, INTERRUPTS = 7, ENDS_EARLY = 8;
  localparam ADDR_AP_CTRL = 6'h00, ADDR_AP_RETURN_0 = 6'h10, ADDR_GAIN_DATA_0 = 6'h18,
             ADDR_SOURCE_DATA_0 = 6'h20, ADDR_SOURCE_DATA_1 = 6'h24,
             ADDR_RESULT_DATA_0 = 6'h2c, ADDR_RESULT_DATA_1 = 6'h30,
             ADDR_BIAS_BASE = 6'h38, ADDR_BIAS_HIGH = 6'h3b;

  enum {ADDRESS, DATA, RESPONSE} access;
  enum {IDLE, ASK_READ, ASK_WRITE, COPY, CONFIRM} state;
  reg [5:0] waddr, i;
  reg [31:0] gain, bias, sum;
  reg [63:0] source, result;
  reg is_done, is_odd_cycle;

  wire writes = s_axi_control_WVALID && s_axi_control_WREADY;
  wire reads = s_axi_control_ARVALID && s_axi_control_ARREADY;
  assign s_axi_control_AWREADY = access == ADDRESS;
  assign s_axi_control_WREADY = access == DATA;
  assign s_axi_control_BVALID = access == RESPONSE || access == DATA && fault == ANSWERS_EARLY;
  assign s_axi_control_BRESP = fault == REFUSES ? 2 : 0;
  assign s_axi_control_ARREADY = !s_axi_control_RVALID;
  assign interrupt = is_done && fault == INTERRUPTS;

  always @(posedge ap_clk) begin
    case (access)
      ADDRESS: if (s_axi_control_AWVALID) access <= DATA;
      DATA: if (s_axi_control_WVALID) access <= RESPONSE;
      RESPONSE: if (s_axi_control_BREADY) access <= ADDRESS;
    endcase
    if (access == ADDRESS) waddr <= s_axi_control_AWADDR;
    if (writes)
      case (waddr)
        ADDR_GAIN_DATA_0: gain <= s_axi_control_WDATA;
        ADDR_BIAS_BASE: bias <= s_axi_control_WDATA;
        ADDR_SOURCE_DATA_0: source[31:0] <= s_axi_control_WDATA;
        ADDR_SOURCE_DATA_1: source[63:32] <= s_axi_control_WDATA;
        ADDR_RESULT_DATA_0: result[31:0] <= s_axi_control_WDATA;
        ADDR_RESULT_DATA_1: result[63:32] <= fault == DROPS_HIGH_ADDRESS ? 0 : s_axi_control_WDATA;
      endcase
    if (reads) s_axi_control_RDATA <= s_axi_control_ARADDR == ADDR_AP_CTRL ? is_done << 1 : sum;
    s_axi_control_RVALID <= ap_rst_n && (reads || s_axi_control_RVALID && !s_axi_control_RREADY);
    if (!ap_rst_n) access <= ADDRESS;
  end

  // A burst of 16 words cannot cross a page, as buffers are aligned to 64 bytes.
  wire [7:0] length = fault == CROSSES_A_PAGE ? 63 : 15;
  wire is_last = (i & length) == length;
  assign m_axi_gmem_ARVALID = state == ASK_READ && !(fault == WITHDRAWS_READ && is_odd_cycle);
  assign m_axi_gmem_AWVALID = state == ASK_WRITE;
  assign m_axi_gmem_ARADDR = source + 4 * i;
  assign m_axi_gmem_AWADDR = result + 4 * i;
  assign {m_axi_gmem_ARLEN, m_axi_gmem_AWLEN} = {2{length}};
  assign m_axi_gmem_WVALID = state == COPY && m_axi_gmem_RVALID;
  assign m_axi_gmem_RREADY = state == COPY && m_axi_gmem_WREADY;
  assign m_axi_gmem_WDATA = m_axi_gmem_RDATA * gain + bias[8*i[1:0]+:8];
  assign m_axi_gmem_WLAST = is_last && fault != LOSES_WLAST;
  assign m_axi_gmem_BREADY = 1;

  always @(posedge ap_clk) begin
    is_odd_cycle <= !is_odd_cycle;
    if (reads && s_axi_control_ARADDR == ADDR_AP_CTRL) is_done <= 0;
    case (state)
      IDLE: if (writes && waddr == ADDR_AP_CTRL && s_axi_control_WDATA[0]) begin
        state <= ASK_READ;
        {i, sum} <= 0;
      end
      ASK_READ: if (m_axi_gmem_ARVALID && m_axi_gmem_ARREADY) state <= ASK_WRITE;
      ASK_WRITE: if (m_axi_gmem_AWREADY) state <= COPY;
      COPY: if (m_axi_gmem_WVALID && m_axi_gmem_WREADY) begin
        if (is_last) state <= CONFIRM;
        i <= i + 1;
        sum <= sum + m_axi_gmem_WDATA;
      end
      CONFIRM: if (m_axi_gmem_BVALID || fault == ENDS_EARLY) begin
        state <= i == 0 ? IDLE : ASK_READ;
        if (i == 0) is_done <= 1;
      end
    endcase
    if (!ap_rst_n) begin
      state <= IDLE;
      is_done <= 0;
    end
  end
endmodule
