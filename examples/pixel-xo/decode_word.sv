// What one word decodes to in the `standalone` dialect, given its two slots of the cabling map.
module decode_word
  import pixel_layouts::*;
(
    input  logic         quality,
    input  logic         record_errors,
    input  logic [31:0]  word,
    input  logic [ 7:0]  fed,

    // The word's own ROC, and the first ROC of the link that an error would name.
    output logic [31:0]  own_index,
    output logic [31:0]  link_index,
    input  pixel_slot_t  own,
    input  pixel_slot_t  link,

    output logic [31:0]  x, y, adc, module_id, digi, raw_id,
    output logic         is_error,
    output pixel_error_t error
);
  localparam int UNCONNECTED = 9999;

  pixel_hit_t         hit;
  pixel_layer1_hit_t  inner;
  pixel_timeout_t     timeout;
  pixel_tbm_trailer_t trailer;
  pixel_barrel_id_t   id;
  assign {hit, inner, timeout, trailer, id} = {{4{word}}, own.raw_id};

  wire [4:0] code = hit.roc, flags = timeout.channels;
  wire [5:0] channel = 9 * timeout.block[2:1] + 4 * timeout.block[0]
                     + flags[0] + 2 * flags[1] + 3 * flags[2] + 4 * flags[3] + 5 * flags[4];
  assign own_index  = 384 * fed + 8 * (hit.link - 1) + hit.roc;
  assign link_index = 384 * fed + 8 * ((code == 29 ? channel : hit.link) - 1) + 1;

  wire foreign = link_index > 1 && link.listed && (link.link != hit.link || link.roc != 1);
  wire fed_error = record_errors && code >= 25 && !(code == 25 && foreign);
  wire names_link = code == 25 || code >= 30 || code == 29 && channel inside {[1 : 36]};
  wire is_hit = word != 0 && !fed_error && !(quality && own.bad);

  wire barrel = id.subdetector == 1, layer1 = barrel && id.layer == 1;
  wire [31:0] row = layer1 ? inner.row : 80 - hit.pxid[7:1];
  wire [31:0] col = layer1 ? inner.col : {hit.dcol, hit.pxid[0]};
  wire off_roc = record_errors && (row > 79 || col > 51);

  wire connected = own.raw_id != UNCONNECTED;
  wire [31:0] roc = connected ? own.roc_in_det : UNCONNECTED;
  wire [31:0] along = 52 * (roc < 8 ? roc : roc - 8) + col;
  wire high_x = (layer1 || barrel && id.module_1 >= 5) == (roc < 8);
  wire is_digi = is_hit && !off_roc;

  assign x         = !is_digi ? 0 : high_x ? 159 - row : row;
  assign y         = !is_digi ? 0 : high_x ? along : 415 - along;
  assign adc       = is_digi ? hit.adc : 0;
  assign module_id = is_digi && connected ? own.module_1 : UNCONNECTED;
  assign raw_id    = is_digi ? own.raw_id : 0;
  assign digi      = x | y << PIXEL_DIGI_Y_LSB | adc << PIXEL_DIGI_ADC_LSB;

  assign is_error        = fed_error || is_hit && off_roc;
  assign error.padding80 = 0;
  assign error.fed       = fed;
  assign error.type_1    = !fed_error ? 37 : code == 30 && trailer.state == 1 ? 40 : code;
  assign error.word      = word;
  assign error.raw_id    = !fed_error ? own.raw_id
                         : names_link && link.raw_id != UNCONNECTED ? link.raw_id : '1;
endmodule
