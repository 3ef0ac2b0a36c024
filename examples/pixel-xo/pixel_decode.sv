// The kernel `pixel_decode`, with its arguments behind AXI4-Lite and its buffers in AXI4 memory.
// It is plain and slow: it makes one access to memory at a time.
module pixel_decode (
    input  logic        ap_clk, ap_rst_n,

    input  logic        s_axi_control_awvalid, s_axi_control_wvalid, s_axi_control_arvalid,
    output logic        s_axi_control_awready, s_axi_control_wready, s_axi_control_arready,
    input  logic [ 7:0] s_axi_control_awaddr, s_axi_control_araddr,
    input  logic [31:0] s_axi_control_wdata,
    output logic [31:0] s_axi_control_rdata,
    output logic        s_axi_control_bvalid, s_axi_control_rvalid,
    input  logic        s_axi_control_bready, s_axi_control_rready,

    output logic        m_axi_gmem_awvalid, m_axi_gmem_wvalid, m_axi_gmem_arvalid,
    input  logic        m_axi_gmem_awready, m_axi_gmem_wready, m_axi_gmem_arready,
    output logic [63:0] m_axi_gmem_awaddr, m_axi_gmem_araddr, m_axi_gmem_wdata,
    output logic [ 7:0] m_axi_gmem_wstrb,
    input  logic [63:0] m_axi_gmem_rdata,
    input  logic        m_axi_gmem_bvalid, m_axi_gmem_rvalid,
    output logic        m_axi_gmem_bready, m_axi_gmem_rready
);
  import pixel_layouts::*;

  localparam int SLOTS = 57600;
  localparam logic [63:0] OUTSIDE = 64'd1 << PIXEL_SLOT_BAD_LSB | 64'd9999;

  // Argument n lies at 0x10 + 8 n, as kernel.xml says.
  enum {WORDS = 2, FEDS, LENGTH, CABLING, DIALECT, QUALITY, RECORD_ERRORS,
        X, Y, ADC, MODULE, DIGI, RAW_ID, ERRORS, ERROR_COUNT} arguments;
  logic [63:0] argument[32];

  // The reads come first.
  typedef enum {IDLE, GET_QUALITY, GET_RECORD, GET_WORD, GET_FED, GET_OWN, GET_LINK,
                PUT_X, PUT_Y, PUT_ADC, PUT_MODULE, PUT_DIGI, PUT_RAW_ID,
                PUT_ERROR_0, PUT_ERROR_1, PUT_ERROR_2, PUT_COUNT} step_t;
  step_t step, next;
  logic is_done, is_asked;

  wire writes = s_axi_control_awvalid && s_axi_control_wvalid && !s_axi_control_bvalid;
  wire reads = s_axi_control_arvalid && s_axi_control_arready;
  wire starts = writes && s_axi_control_awaddr == 0 && s_axi_control_wdata[0];
  assign {s_axi_control_awready, s_axi_control_wready} = {2{writes}};
  assign s_axi_control_arready = !s_axi_control_rvalid;

  always_ff @(posedge ap_clk) begin
    if (writes) argument[s_axi_control_awaddr[7:3]][32*s_axi_control_awaddr[2]+:32] <= s_axi_control_wdata;
    if (reads) s_axi_control_rdata <= s_axi_control_araddr == 0 ? {step == IDLE, is_done, 1'b0} : 0;
    s_axi_control_bvalid <= ap_rst_n && (writes || s_axi_control_bvalid && !s_axi_control_bready);
    s_axi_control_rvalid <= ap_rst_n && (reads || s_axi_control_rvalid && !s_axi_control_rready);
  end

  logic quality, record_errors, is_error;
  logic [31:0] i, count, word, own_index, link_index, x, y, adc, module_id, digi, raw_id;
  logic [63:0] own, link;
  logic [95:0] error;
  logic [ 7:0] fed;
  decode_word decoder (.*);

  logic [63:0] address;
  logic [31:0] value;
  always_comb begin
    value = 0;
    case (step)
      GET_QUALITY: address = argument[QUALITY];
      GET_RECORD:  address = argument[RECORD_ERRORS];
      GET_WORD:    address = argument[WORDS] + 4 * i;
      GET_FED:     address = argument[FEDS] + i / 2;
      GET_OWN:     address = argument[CABLING] + 8 * (own_index < SLOTS ? own_index : 0);
      GET_LINK:    address = argument[CABLING] + 8 * (link_index < SLOTS ? link_index : 0);
      PUT_X:       {address, value} = {argument[X] + 2 * i, x};
      PUT_Y:       {address, value} = {argument[Y] + 2 * i, y};
      PUT_ADC:     {address, value} = {argument[ADC] + 2 * i, adc};
      PUT_MODULE:  {address, value} = {argument[MODULE] + 2 * i, module_id};
      PUT_DIGI:    {address, value} = {argument[DIGI] + 4 * i, digi};
      PUT_RAW_ID:  {address, value} = {argument[RAW_ID] + 4 * i, raw_id};
      PUT_ERROR_0: {address, value} = {argument[ERRORS] + 12 * count, error[31:0]};
      PUT_ERROR_1: {address, value} = {argument[ERRORS] + 12 * count + 4, error[63:32]};
      PUT_ERROR_2: {address, value} = {argument[ERRORS] + 12 * count + 8, error[95:64]};
      default:     {address, value} = {argument[ERROR_COUNT], count};
    endcase
  end

  wire [63:0] answer = m_axi_gmem_rdata >> 8 * address[2:0];
  wire [31:0] length = argument[LENGTH][31:0];
  wire ends_word = step == PUT_ERROR_2 || step == PUT_RAW_ID && !is_error;
  assign next = step == PUT_COUNT ? IDLE
              : step == GET_RECORD && length == 0 || ends_word && i + 1 == length ? PUT_COUNT
              : ends_word ? GET_WORD : step_t'(step + 1);

  assign {m_axi_gmem_araddr, m_axi_gmem_awaddr} = {2{address[63:3], 3'b0}};
  assign {m_axi_gmem_rready, m_axi_gmem_bready} = '1;
  assign m_axi_gmem_wdata = 64'(value) << 8 * address[2:0];
`ifdef BUG
  // A row of 16 bits is written as 32, so the last one overruns its buffer.
  assign m_axi_gmem_wstrb = 8'h0f << address[2:0];
`else
  assign m_axi_gmem_wstrb = (step inside {[PUT_X : PUT_MODULE]} ? 8'h03 : 8'h0f) << address[2:0];
`endif

  always_ff @(posedge ap_clk) begin
    if (m_axi_gmem_arready) m_axi_gmem_arvalid <= 0;
    if (m_axi_gmem_awready) m_axi_gmem_awvalid <= 0;
    if (m_axi_gmem_wready) m_axi_gmem_wvalid <= 0;
    if (reads && s_axi_control_araddr == 0) is_done <= 0;

    if (step == IDLE) begin
      if (starts) step <= GET_QUALITY;
      {i, count} <= 0;
    end else if (!is_asked) begin
      is_asked <= 1;
      m_axi_gmem_arvalid <= step < PUT_X;
      {m_axi_gmem_awvalid, m_axi_gmem_wvalid} <= {2{step >= PUT_X}};
    end else if (m_axi_gmem_rvalid || m_axi_gmem_bvalid) begin
      is_asked <= 0;
      step <= next;
      i <= i + ends_word;
      case (step)
        GET_QUALITY: quality <= answer[0];
        GET_RECORD:  record_errors <= answer[0];
        GET_WORD:    word <= answer;
        GET_FED:     fed <= answer;
        GET_OWN:     own <= own_index < SLOTS ? answer : OUTSIDE;
        GET_LINK:    link <= link_index < SLOTS ? answer : OUTSIDE;
        PUT_ERROR_2: count <= count + 1;
        PUT_COUNT:   is_done <= 1;
        default:     ;
      endcase
    end

    if (!ap_rst_n) begin
      step <= IDLE;
      {is_done, is_asked, m_axi_gmem_arvalid, m_axi_gmem_awvalid, m_axi_gmem_wvalid} <= 0;
    end
  end
endmodule
