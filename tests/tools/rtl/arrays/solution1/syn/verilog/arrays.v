// Every kind of array port, under ap_ctrl_hs, written by hand and laid out as a solution of HLS.
// `fault` chooses a mistake; 0 is none.
module arrays (
    input ap_clk, ap_rst, ap_start,
    output ap_ready, ap_done, ap_idle,
    input [3:0] fault,

    output [1:0] sample_0_address0, output sample_0_ce0, input [7:0] sample_0_q0,
    output [1:0] sample_1_address0, output sample_1_ce0, input [7:0] sample_1_q0,
    output [1:0] gain_address0, output gain_ce0, input [15:0] gain_q0,
    input [7:0] offset_dout, input offset_empty_n, output offset_read,
    output [7:0] shifted_din, input shifted_full_n, output shifted_write,
    output [31:0] scaled_Addr_A, output scaled_EN_A, output [1:0] scaled_WEN_A,
    output [15:0] scaled_Din_A, input [15:0] scaled_Dout_A, output scaled_Clk_A, scaled_Rst_A
);
  localparam OVERRUNS = 1, READS_EMPTY = 2, WRITES_FULL = 3, DROPS_TOP_BIT = 4, SKIPS_A_READ = 5,
             WRITES_IDLE = 6;
  localparam IDLE = 0, FETCH = 1, STORE = 2;

  reg [7:0] table_rom[0:5];
  initial $readmemh("./arrays_table.dat", table_rom);

  reg [1:0] state;
  reg [2:0] i;
  wire has_word = offset_empty_n || fault == READS_EMPTY;
  wire has_room = shifted_full_n || fault == WRITES_FULL;
  wire steps = state == STORE && has_word && has_room;
  wire [7:0] sample = i[0] ? sample_1_q0 : sample_0_q0;
  wire [7:0] gain = i < 3 ? gain_q0[7:0] : gain_q0[15:8];
  wire [15:0] product = sample * gain;

  assign ap_idle = state == IDLE && !ap_start;
  assign ap_done = steps && i == 5;
  assign ap_ready = ap_done;
  assign {sample_0_ce0, sample_1_ce0, gain_ce0} = {3{state == FETCH}};
  assign {sample_0_address0, sample_1_address0} = {2{i[2:1]}};
  assign gain_address0 = i % 3;
  assign offset_read = steps && !(fault == SKIPS_A_READ && i == 5);
  assign shifted_write = steps;
  assign shifted_din = offset_dout + table_rom[i];
  assign scaled_EN_A = steps || fault == WRITES_IDLE && ap_idle;
  assign scaled_WEN_A = 2'b11;
  assign scaled_Addr_A = 2 * (i + (fault == OVERRUNS && i == 5 && sample == 200));
  assign scaled_Din_A = {product[15] && !(fault == DROPS_TOP_BIT && i == 4), product[14:0]};
  assign {scaled_Clk_A, scaled_Rst_A} = {ap_clk, ap_rst};

  always @(posedge ap_clk)
    if (ap_rst || ap_done) begin
      state <= IDLE;
      i <= 0;
    end else if (state == IDLE && ap_start) begin
      state <= FETCH;
    end else if (state == FETCH) begin
      state <= STORE;
    end else if (steps) begin
      state <= FETCH;
      i <= i + 1;
    end
endmodule
