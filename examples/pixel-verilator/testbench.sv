// Streams the vector set +in=FOLDER through the decoder, and writes its outputs to +out=FOLDER.
//
// Both sides stall at random. Each event starts with an empty pipeline, and each word taken seeds
// the stalls after it. So a failure that needs a stall still shows when its event is replayed
// alone, and when shrinking has removed the words before it.
module testbench;
  logic clock = 0, reset = 1, quality, record_errors;
  logic in_valid = 0, in_ready, out_valid, out_ready = 0, out_is_digi, out_is_error;
  logic [31:0] in_word = 0;
  logic [ 7:0] in_fed = 0;
  logic [47:0] out_digi;
  logic [95:0] out_error;

  pixel_decoder decoder (.*);

  vector_reader #(32) words ();
  vector_reader #(8) feds ();
  vector_reader #(32) setting ();
  vector_writer #(48) digis ();
  vector_writer #(96) errors ();

  string in, out;
  logic [31:0] random;

  // Whether a setting of the vector set is other than 0.
  task automatic read_flag(input string name, output logic flag);
    logic [31:0] value;
    setting.open(in, name);
    setting.read(value);
    flag = value != 0;
  endtask

  task automatic tick;
    #1 clock = 1;
    #1 clock = 0;
  endtask

  task automatic run_event(int length);
    int sent = 0, received = 0;
    random = 1;
    while (received < length) begin
      logic taken;
      random = 1664525 * random + 1013904223;
      out_ready = random[31:30] != 0;
      // Once offered, a word stays until it is taken.
      if (!in_valid && sent < length && random[29:28] != 0) begin
        in_valid = 1;
        words.read(in_word);
        if (sent % 2 == 0) feds.read(in_fed);
        sent++;
      end
      #1 taken = in_valid && in_ready;
      if (out_valid && out_ready) begin
        if (out_is_digi) digis.write(out_digi);
        if (out_is_error) errors.write(out_error);
        received++;
      end
      tick();
      if (taken) begin
        random = in_word;
        {in_valid, in_word} = 0;
      end
    end
    digis.end_event();
    errors.end_event();
  endtask

  initial begin
    logic is_other_dialect;
    if (!$value$plusargs("in=%s", in) || !$value$plusargs("out=%s", out))
      $fatal(1, "usage: +in=FOLDER +out=FOLDER");
    read_flag("dialect", is_other_dialect);
    if (is_other_dialect) $fatal(1, "this decoder has only the standalone dialect");
    read_flag("quality", quality);
    read_flag("record_errors", record_errors);
    words.open(in, "words");
    feds.open(in, "feds");
    digis.create(out, "digis");
    errors.create(out, "errors");

    tick();
    reset = 0;
    words.next_event();
    while (words.has_event) begin
      run_event(words.length);
      words.next_event();
    end
    $finish;
  end
endmodule
