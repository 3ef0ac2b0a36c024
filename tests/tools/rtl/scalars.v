// Every handshake for one word, under ap_ctrl_chain. `fault` chooses a mistake; 0 is none.
module scalars (
    input ap_clk, ap_rst, ap_start, ap_continue,
    output ap_ready, ap_done, ap_idle,
    input [3:0] fault,

    input signed [7:0] bare,
    input signed [7:0] offered, input offered_ap_vld,
    input signed [7:0] acked, output acked_ap_ack,
    input signed [7:0] shaken, input shaken_ap_vld, output shaken_ap_ack,
    input signed [15:0] total_i, output signed [15:0] total_o, output total_o_ap_vld,
    output signed [15:0] product, output product_ap_vld,
    output reg signed [15:0] sent, output sent_ap_vld, input sent_ap_ack,
    output reg signed [15:0] ap_return
);
  localparam IGNORES_VALID = 1, IGNORES_CONTINUE = 2, HANGS = 3, LACKS_RESET = 4, FORGETS_SIGN = 5,
             READS_LATE = 6, ENDS_TWICE = 7, NEVER_IDLES = 8, IGNORES_ACK = 9;
  localparam IDLE = 0, TAKE = 1, SEND = 2, DONE = 3;

  reg [1:0] state;
  reg signed [7:0] previous, held_acked, held_bare;
  reg was_done;
  wire has_offer = offered_ap_vld || fault == IGNORES_VALID;
  wire signed [7:0] late_bare = fault == READS_LATE ? bare : held_bare;

  assign ap_idle = state == IDLE && !ap_start && fault != NEVER_IDLES;
  assign ap_ready = state == TAKE && has_offer && shaken_ap_vld && !(fault == HANGS && bare == 77);
  assign ap_done = state == DONE || was_done && fault == ENDS_TWICE;
  assign acked_ap_ack = state == IDLE && ap_start;
  assign shaken_ap_ack = ap_ready;
  assign total_o = total_i + held_acked;
  assign total_o_ap_vld = ap_ready && held_acked > 0;
  assign product = bare * offered;
  assign product_ap_vld = ap_ready;
  assign sent_ap_vld = state == SEND;

  always @(posedge ap_clk) begin
    was_done <= state == DONE;
    case (state)
      IDLE: if (ap_start) {state, held_acked, held_bare} <= {2'(TAKE), acked, bare};
      TAKE: if (ap_ready) begin
        state <= SEND;
        sent <= held_acked + shaken;
      end
      SEND: if (sent_ap_ack || fault == IGNORES_ACK) begin
        state <= DONE;
        ap_return <= late_bare - previous;
        previous <= {held_bare[7] && fault != FORGETS_SIGN, held_bare[6:0]};
      end
      DONE: if (ap_continue || fault == IGNORES_CONTINUE) state <= IDLE;
    endcase
    if (ap_rst) state <= IDLE;
    if (ap_rst) previous <= fault == LACKS_RESET ? previous : 0;
  end
endmodule
