-- Plays the pixel_hits of the vector set INPUTS through the slicer, and writes slices to OUTPUTS.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.f150_layouts.all;
use work.vector_sets.all;

entity testbench is
  generic (
    INPUTS  : string  := "in";
    OUTPUTS : string  := "out";
    BUG     : boolean := false
  );
end entity;

architecture simulation of testbench is
  subtype word is std_logic_vector(63 downto 0);

  -- The number at `index` in a constant of 32-bit words.
  impure function setting(name : string; index : natural) return signed is
    variable source : vector_reader;
    variable value  : std_logic_vector(31 downto 0);
  begin
    source.open_port(INPUTS, name);
    for skipped in 0 to index loop
      value := source.read_word(32);
    end loop;
    return signed(value);
  end function;

  -- The number at `index` of the slice: sliceid, eta_region, phi_region, pc, tlo, thi, max_score.
  impure function slice(index : natural) return signed is
    variable source : vector_reader;
    variable entry  : std_logic_vector(223 downto 0);
  begin
    source.open_port(INPUTS, "slice_list");
    entry := source.read_word(224);
    assert not source.has_word report "this slicer takes one slice" severity failure;
    return signed(entry(32 * index + 31 downto 32 * index));
  end function;

  constant CAPACITY : natural := to_integer(setting("capacities", 8));
  constant SLICE_HEADER : slice_hdr_w1_word := slice_hdr_w1_pack((
    flag       => x"88",
    sliceid    => resize(unsigned(slice(0)), 11),
    eta_region => resize(unsigned(slice(1)), 6),
    phi_region => resize(unsigned(slice(2)), 6),
    spare      => (others => '0')));
  constant PC        : signed(31 downto 0) := slice(3);
  constant TLO       : signed(31 downto 0) := slice(4);
  constant THI       : signed(31 downto 0) := slice(5);
  constant PHI_LIMIT : signed(31 downto 0) := setting("cuts", 0);
  constant Z_MARGIN  : signed(31 downto 0) := setting("cuts", 1);

  signal clk, in_valid, in_last        : std_logic := '0';
  signal in_ready, out_write, out_done : std_logic;
  signal in_data, out_data             : word;
  signal out_address                   : natural;
  signal running                       : boolean := true;
begin
  clk <= not clk after 2 ns when running;

  design : entity work.slicer
    generic map (BUG => BUG)
    port map (
      clk       => clk, slice_header => SLICE_HEADER, pc => PC, tlo => TLO, thi => THI,
      phi_limit => PHI_LIMIT, z_margin => Z_MARGIN, capacity => CAPACITY,
      in_data   => in_data, in_valid => in_valid, in_last => in_last, in_ready => in_ready,
      out_data  => out_data, out_address => out_address, out_write => out_write, out_done => out_done);

  feed : process
    variable hits  : vector_reader;
    variable words : natural;
  begin
    hits.open_port(INPUTS, "pixel_hits");
    while hits.has_event loop
      words := hits.next_event;
      -- A stream cannot carry an event of no words, so that one is sent as a zero.
      for index in 1 to maximum(words, 1) loop
        in_data  <= hits.read_word(64) when words > 0 else (others => '0');
        in_valid <= '1';
        in_last  <= '1' when index >= words else '0';
        wait until rising_edge(clk) and in_ready = '1';
      end loop;
      in_valid <= '0';
      wait until rising_edge(clk) and out_done = '1';
    end loop;
    running <= false;
    wait;
  end process;

  collect : process
    type memory_t is array (0 to CAPACITY - 1) of word;
    variable slices : vector_writer;
    variable memory : memory_t;
  begin
    slices.create_port(OUTPUTS, "slices");
    loop
      wait until rising_edge(clk) and out_write = '1';
      memory(out_address) := out_data;
      if out_done = '1' then
        for address in 0 to out_address loop
          slices.write_word(memory(address));
          -- A word that the next event leaves unwritten then shows as unknown.
          memory(address) := (others => 'U');
        end loop;
        slices.end_event;
      end if;
    end loop;
  end process;
end architecture;
