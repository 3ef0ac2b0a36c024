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

  string in, out;
  int words, feds, digis, digi_counts, errors, error_counts;
  logic [31:0] random;

  function automatic int read_from(string name);
    read_from = $fopen({in, "/", name}, "r");
    if (read_from == 0) $fatal(1, "cannot read %s in %s", name, in);
  endfunction

  function automatic int write_to(string name);
    write_to = $fopen({out, "/", name}, "w");
    if (write_to == 0) $fatal(1, "cannot write %s in %s", name, out);
  endfunction

  function automatic int next_word(int file);
    if ($fscanf(file, "%h", next_word) != 1) $fatal(1, "an input file ends early");
  endfunction

  task automatic tick;
    #1 clock = 1;
    #1 clock = 0;
  endtask

  task automatic run_event(int length);
    int sent = 0, received = 0, digi_count = 0, error_count = 0;
    random = 1;
    while (received < length) begin
      logic taken;
      random = 1664525 * random + 1013904223;
      out_ready = random[31:30] != 0;
      // Once offered, a word stays until it is taken.
      if (!in_valid && sent < length && random[29:28] != 0) begin
        in_valid = 1;
        in_word  = next_word(words);
        if (sent % 2 == 0) in_fed = 8'(next_word(feds));
        sent++;
      end
      #1 taken = in_valid && in_ready;
      if (out_valid && out_ready) begin
        if (out_is_digi) $fdisplay(digis, "%h", out_digi);
        if (out_is_error) $fdisplay(errors, "%h", out_error);
        digi_count += int'(out_is_digi);
        error_count += int'(out_is_error);
        received++;
      end
      tick();
      if (taken) begin
        random = in_word;
        {in_valid, in_word} = 0;
      end
    end
    $fdisplay(digi_counts, "%h", digi_count);
    $fdisplay(error_counts, "%h", error_count);
  endtask

  initial begin
    int lengths, length;
    if (!$value$plusargs("in=%s", in) || !$value$plusargs("out=%s", out))
      $fatal(1, "usage: +in=FOLDER +out=FOLDER");
    if (next_word(read_from("dialect.hex")) != 0)
      $fatal(1, "this decoder has only the standalone dialect");
    quality       = next_word(read_from("quality.hex")) != 0;
    record_errors = next_word(read_from("record_errors.hex")) != 0;
    lengths       = read_from("words.len");
    words         = read_from("words.hex");
    feds          = read_from("feds.hex");
    digis         = write_to("digis.hex");
    digi_counts   = write_to("digis.len");
    errors        = write_to("errors.hex");
    error_counts  = write_to("errors.len");

    tick();
    reset = 0;
    while ($fscanf(lengths, "%h", length) == 1) run_event(length);
    $finish;
  end
endmodule
