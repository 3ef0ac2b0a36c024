// Reads and writes vector sets in a SystemVerilog test bench. Written by `lockstep export`; do not edit.
//
//     vector_reader #(32) a ();
//     vector_writer #(16) b ();
//     initial begin
//       a.open("in", "a");
//       b.create("out", "b");
//       a.next_event();
//       while (a.has_event) begin
//         repeat (a.length) begin
//           a.read(word);
//           b.write(word[15:0]);
//         end
//         b.end_event();
//         a.next_event();
//       end
//     end
//
// Each port is an instance of a module, which simulators without classes can run too. No task takes
// simulated time, and any error is fatal.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSED */
/* verilator lint_off VARHIDDEN */

// An input port, or a constant, whose words have BITS bits.
module vector_reader #(
    parameter int BITS = 32
) ();
  // Whether next_event found one, and how many words it has.
  bit has_event = 0;
  int length = 0;

  string stem;
  int words = 0, lengths = 0, words_read = 0;

  task automatic open(input string folder, input string name);
    stem    = {folder, "/", name};
    words   = $fopen({stem, ".hex"}, "r");
    lengths = $fopen({stem, ".len"}, "r");
    if (words == 0) $fatal(1, "%s.hex: cannot open the file", stem);
  endtask

  task automatic next_event;
    int found;
    if (lengths == 0) $fatal(1, "%s.len: cannot open the file", stem);
    found = $fscanf(lengths, "%h", length);
    has_event = found == 1;
    if (!has_event && $feof(lengths) == 0) $fatal(1, "%s.len: a length is not in hex", stem);
  endtask

  task automatic read(output logic [BITS-1:0] word);
    // Room for more than BITS, so that a wider word is seen and not cut.
    logic [BITS+63:0] wide;
    int found;
    found = $fscanf(words, "%h", wide);
    if (found != 1) $fatal(1, "%s.hex: word %0d is missing or not in hex", stem, words_read);
    if (wide >> BITS != 0) $fatal(1, "%s.hex: word %0d has over %0d bits", stem, words_read, BITS);
    word = wide[BITS-1:0];
    words_read++;
  endtask
endmodule

// An output port whose words have BITS bits. Unknown bits are written as x or z, and are findings.
module vector_writer #(
    parameter int BITS = 32
) ();
  int words = 0, lengths = 0, length = 0;

  // The folder must exist.
  task automatic create(input string folder, input string name);
    words   = $fopen({folder, "/", name, ".hex"}, "w");
    lengths = $fopen({folder, "/", name, ".len"}, "w");
    if (words == 0 || lengths == 0) $fatal(1, "%s/%s: cannot write the port's files", folder, name);
  endtask

  task automatic write(input logic [BITS-1:0] word);
    $fdisplay(words, "%h", word);
    length++;
  endtask

  // Ends an event, which holds the words written since the last one ended.
  task automatic end_event;
    $fdisplay(lengths, "%h", length);
    length = 0;
    $fflush(words);
    $fflush(lengths);
  endtask
endmodule
/* verilator lint_on VARHIDDEN */
/* verilator lint_on UNUSED */
/* verilator lint_on DECLFILENAME */
