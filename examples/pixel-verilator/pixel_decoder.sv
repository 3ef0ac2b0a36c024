// Pixel raw-to-digi in the `standalone` dialect: one word a clock, in three stages.
//
// Each word that goes in gives one beat out, which holds a digi, an error record or neither.
// When the output is not taken, the whole pipeline waits.
module pixel_decoder (
    input  logic        clock,
    input  logic        reset,
    input  logic        quality,
    input  logic        record_errors,

    input  logic        in_valid,
    output logic        in_ready,
    input  logic [31:0] in_word,
    input  logic [ 7:0] in_fed,

    output logic        out_valid,
    input  logic        out_ready,
    output logic        out_is_digi,
    output logic [47:0] out_digi,
    output logic        out_is_error,
    output logic [95:0] out_error
);
  import pixel_layouts::*;

  localparam int SLOTS = 57600;
  localparam int UNCONNECTED = 9999;
  localparam logic [63:0] OUTSIDE = 64'd1 << PIXEL_SLOT_BAD_LSB | 64'(UNCONNECTED);

  wire advance = !out_valid || out_ready;
  assign in_ready = advance;

  // Stage 1 looks up the word's own ROC, and the first ROC of the link that an error would name.
  pixel_hit_t     hit0;
  pixel_timeout_t timeout0;
  assign hit0     = in_word;
  assign timeout0 = in_word;

  wire [2:0] block = timeout0.block;
  wire [4:0] flags = timeout0.channels;
  wire [5:0] channel = 6'd9 * block[2:1] + 6'd4 * block[0] + 6'd1 * flags[0] + 6'd2 * flags[1]
                     + 6'd3 * flags[2] + 6'd4 * flags[3] + 6'd5 * flags[4];
  wire [5:0] named_link = hit0.roc == 29 ? channel : hit0.link;
  // One bit wider than the largest index, so that link 0 of FED 0 wraps to outside the map.
  wire [17:0] own_index = 18'd384 * in_fed + 18'd8 * hit0.link + 18'(hit0.roc) - 18'd8;
  wire [17:0] link_index = 18'd384 * in_fed + 18'd8 * named_link - 18'd7;

  logic [63:0] own_read, link_read;
  cabling_memory cabling (
      .clock,
`ifdef BUG_STALL
      // The RAM reads on during a stall, so the waiting word gets the slot of the next one.
      .enable(1'b1),
`else
      .enable(advance),
`endif
      .address_a(own_index[15:0]),
      .address_b(link_index[15:0]),
      .slot_a(own_read),
      .slot_b(link_read)
  );

  logic valid1, own_inside1, link_inside1, link_is_first1, channel_exists1;
  logic [31:0] word1;
  logic [ 7:0] fed1;
  always_ff @(posedge clock)
    if (advance) begin
      word1           <= in_word;
      fed1            <= in_fed;
      own_inside1     <= own_index < 18'(SLOTS);
      link_inside1    <= link_index < 18'(SLOTS);
      link_is_first1  <= link_index == 1;
      channel_exists1 <= channel >= 1 && channel <= 36;
    end

  // Stage 2 decides what the word is, and finds its pixel on the ROC.
  pixel_hit_t         hit1;
  pixel_layer1_hit_t  inner1;
  pixel_tbm_trailer_t trailer1;
  pixel_slot_t        own, link;
  pixel_barrel_id_t   id;
  assign hit1     = word1;
  assign inner1   = word1;
  assign trailer1 = word1;
  assign own      = own_inside1 ? own_read : OUTSIDE;
  assign link     = link_inside1 ? link_read : OUTSIDE;
  assign id       = own.raw_id;

  wire [4:0] code = hit1.roc;
  wire foreign = !link_is_first1 && link.listed && (link.link != hit1.link || link.roc != 1);
  wire fed_error = record_errors && code >= 25 && !(code == 25 && foreign);
  wire names_link = code == 25 || code >= 30 || (code == 29 && channel_exists1);
  wire is_hit = word1 != 0 && !fed_error && !(quality && own.bad);

  wire connected = own.raw_id != UNCONNECTED;
  wire barrel = id.subdetector == 1;
  wire layer1 = barrel && id.layer == 1;
  wire [7:0] pxid = hit1.pxid;
  wire [31:0] row = layer1 ? 32'(inner1.row) : 80 - 32'(pxid[7:1]);
  wire [5:0] col = layer1 ? inner1.col : {hit1.dcol, pxid[0]};
`ifdef BUG_LIMIT
  // Row 80 does not exist, but passes the check.
  wire off_roc = record_errors && (row > 80 || col > 51);
`else
  wire off_roc = record_errors && (row > 79 || col > 51);
`endif

  pixel_error_t error1;
  assign error1.padding80 = 0;
  assign error1.fed = fed1;
  assign error1.type_1 = !fed_error ? 37 : code == 30 && trailer1.state == 1 ? 40 : 8'(code);
  assign error1.word = word1;
  assign error1.raw_id = !fed_error ? own.raw_id
                       : names_link && link.raw_id != UNCONNECTED ? link.raw_id : '1;

  logic valid2, is_digi2, is_error2, turned2;
  logic [95:0] error2;
  logic [31:0] row2;
  logic [15:0] roc2, module2;
  logic [ 7:0] adc2;
  logic [ 5:0] col2;
  always_ff @(posedge clock)
    if (advance) begin
      is_digi2  <= is_hit && !off_roc;
      is_error2 <= fed_error || (is_hit && off_roc);
      error2    <= error1;
      turned2   <= layer1 || (barrel && id.module_1 >= 5);
      roc2      <= connected ? 16'(own.roc_in_det) : 16'(UNCONNECTED);
      module2   <= connected ? 16'(own.module_1) : 16'(UNCONNECTED);
      row2      <= row;
      col2      <= col;
      adc2      <= hit1.adc;
    end

  // Stage 3 moves the pixel to its module's frame. As upstream, a wide x or y spills upwards.
  wire second_line = roc2 >= 8;
  wire [15:0] in_line = second_line ? roc2 - 16'd8 : roc2;
  wire [31:0] along = 32'd52 * in_line + 32'(col2);
  wire high_x = turned2 != second_line;
  wire [31:0] x = high_x ? 159 - row2 : row2;
  wire [31:0] y = high_x ? along : 415 - along;
  wire [31:0] digi = x | y << PIXEL_DIGI_Y_LSB | 32'(adc2) << PIXEL_DIGI_ADC_LSB;

  always_ff @(posedge clock)
    if (advance) begin
      out_is_digi  <= is_digi2;
      out_digi     <= {module2, digi};
      out_is_error <= is_error2;
      out_error    <= error2;
    end

  always_ff @(posedge clock)
    if (reset) {valid1, valid2, out_valid} <= 0;
    else if (advance) {valid1, valid2, out_valid} <= {in_valid, valid1, valid2};
endmodule
