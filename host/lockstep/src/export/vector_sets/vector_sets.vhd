-- Reads and writes vector sets in a VHDL-2008 test bench. Written by `lockstep export`; do not edit.
--
--     process
--       variable a : vector_reader;
--       variable b : vector_writer;
--     begin
--       a.open_port("in", "a");
--       b.create_port("out", "b");
--       while a.has_event loop
--         for index in 1 to a.next_event loop
--           b.write_word(not a.read_word(32));
--         end loop;
--         b.end_event;
--       end loop;
--       wait;
--     end process;
--
-- No call takes simulated time, and any error is a failure.
library ieee;
use ieee.std_logic_1164.all;

package vector_sets is
  -- An input port, or a constant.
  type vector_reader is protected
    procedure open_port(folder, name : string);
    -- Whether another event follows.
    impure function has_event return boolean;
    -- Starts that event, and gives its number of words.
    impure function next_event return natural;
    -- Whether another word follows in the file. A constant has words, but no events.
    impure function has_word return boolean;
    impure function read_word(bits : positive) return std_logic_vector;
  end protected;

  -- An output port. Bits other than 0 and 1 are written as X or Z, and are findings.
  type vector_writer is protected
    -- The folder must exist.
    procedure create_port(folder, name : string);
    procedure write_word(word : std_logic_vector);
    -- Ends an event, which holds the words written since the last one ended.
    procedure end_event;
  end protected;
end package;

library ieee;
use ieee.numeric_std.all;
use std.textio.all;

package body vector_sets is
  type vector_reader is protected body
    file words, lengths  : text;
    variable stem        : line;
    variable has_lengths : boolean := false;
    variable words_read  : natural := 0;

    procedure open_port(folder, name : string) is
      variable status : file_open_status;
    begin
      stem := new string'(folder & "/" & name);
      file_open(status, words, stem.all & ".hex", read_mode);
      assert status = open_ok report stem.all & ".hex: cannot open the file" severity failure;
      file_open(status, lengths, stem.all & ".len", read_mode);
      has_lengths := status = open_ok;
    end procedure;

    -- The next line of a file, as a word. `what` names it in a message.
    impure function read_line(file source : text; bits : positive; what : string)
      return std_logic_vector is
      variable row     : line;
      variable word    : std_logic_vector(bits - 1 downto 0);
      variable is_good : boolean;
    begin
      assert not endfile(source) report stem.all & what & " is missing" severity failure;
      readline(source, row);
      hread(row, word, is_good);
      for index in row'range loop
        is_good := is_good and row(index) <= ' ';
      end loop;
      assert is_good report stem.all & what & " is not " & to_string(bits) & " bits of hex"
        severity failure;
      deallocate(row);
      return word;
    end function;

    impure function has_event return boolean is
    begin
      assert has_lengths report stem.all & ".len: cannot open the file" severity failure;
      return not endfile(lengths);
    end function;

    impure function next_event return natural is
    begin
      assert has_event report stem.all & ".len: there are no more events" severity failure;
      return to_integer(unsigned(read_line(lengths, 32, ".len: a length")));
    end function;

    impure function has_word return boolean is
    begin
      return not endfile(words);
    end function;

    impure function read_word(bits : positive) return std_logic_vector is
    begin
      words_read := words_read + 1;
      return read_line(words, bits, ".hex: word " & to_string(words_read - 1));
    end function;
  end protected body;

  type vector_writer is protected body
    file words, lengths : text;
    variable length     : natural := 0;

    procedure create_port(folder, name : string) is
    begin
      file_open(words, folder & "/" & name & ".hex", write_mode);
      file_open(lengths, folder & "/" & name & ".len", write_mode);
    end procedure;

    procedure write_word(word : std_logic_vector) is
      variable row : line;
    begin
      hwrite(row, word);
      writeline(words, row);
      length := length + 1;
    end procedure;

    procedure end_event is
      variable row : line;
    begin
      hwrite(row, std_logic_vector(to_unsigned(length, 32)));
      writeline(lengths, row);
      length := 0;
      flush(words);
      flush(lengths);
    end procedure;
  end protected body;
end package body;
