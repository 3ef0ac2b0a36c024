-- F150's slicing stage for one slice: global hits stream in, and the slice is written to memory.
--
-- A hit is written as if it were the slice's last, and its marks are corrected when another follows.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.f150_layouts.all;

entity slicer is
  generic (
    -- Tests phi with < where the limit is inclusive.
    BUG : boolean := false
  );
  port (
    clk : in std_logic;

    -- The slice and its limits, held still while an event passes.
    slice_header        : in slice_hdr_w1_word;
    pc, tlo, thi        : in signed(31 downto 0);
    phi_limit, z_margin : in signed(31 downto 0);
    capacity            : in natural;

    in_data           : in  std_logic_vector(63 downto 0);
    in_valid, in_last : in  std_logic;
    in_ready          : out std_logic;

    out_data    : out std_logic_vector(63 downto 0);
    out_address : out natural;
    out_write   : out std_logic := '0';
    -- High with an event's final write.
    out_done : out std_logic := '0'
  );
end entity;

architecture rtl of slicer is
  subtype word is std_logic_vector(63 downto 0);

  constant HEADER_FLAG : unsigned(7 downto 0) := x"ab";
  constant MODULE_FLAG : unsigned(7 downto 0) := x"55";
  constant FOOTER_FLAG : unsigned(7 downto 0) := x"cd";
  constant OVERFLOW    : word := (0 => '1', others => '0');
  constant FRAMING     : word := (2 => '1', others => '0');

  -- What the next input word is. Flags mean nothing inside a hit.
  type state_t is (header_1, header_2, header_3, any_record, hit_1, hit_2, footer_2, footer_3, sound, broken);

  type write_t is record
    address : natural;
    data    : word;
  end record;
  type queue_t is array (0 to 9) of write_t;

  impure function in_slice(hit : ghitz_w1_t) return boolean is
    constant rad  : signed(18 downto 0) := signed('0' & hit.rad);
    variable turn : signed(17 downto 0) := resize(hit.phi, 18) - resize(pc, 18);
  begin
    if turn > 25735 then
      turn := turn - 51472;
    elsif turn < -25736 then
      turn := turn + 51472;
    end if;
    if hit.lyr >= 5 or abs turn > phi_limit or (BUG and abs turn = phi_limit) then
      return false;
    end if;
    return hit.z >= shift_right(tlo * rad, 17) - z_margin and hit.z <= shift_right(thi * rad, 17) + z_margin;
  end function;

  signal queued : natural range 0 to queue_t'length := 0;
begin
  in_ready <= '1' when queued = 0 else '0';

  process (clk)
    variable state         : state_t := header_1;
    variable queue         : queue_t;
    variable count         : natural range 0 to queue_t'length;
    variable ending        : boolean := false;
    variable length        : natural;
    variable module, flags : word;
    variable module_is_new : boolean;
    variable hit, previous : ghitz_w1_t;
    -- 0 until the slice has a hit.
    variable previous_address : natural;

    procedure put(address : natural; data : word) is
    begin
      if address < capacity then
        queue(count) := (address, data);
        count        := count + 1;
      end if;
    end procedure;

    procedure append(data : word) is
    begin
      put(length, data);
      length := length + 1;
    end procedure;

    procedure keep_hit(second_word : word) is
    begin
      if previous_address /= 0 then
        previous.last        := "1" when module_is_new else "0";
        previous.lastofslice := "0";
        put(previous_address, ghitz_w1_pack(previous));
      end if;
      if module_is_new then
        append(module);
      end if;
      module_is_new        := false;
      previous             := hit;
      previous.last        := "1";
      previous.lastofslice := "1";
      previous_address     := length;
      append(ghitz_w1_pack(previous));
      append(second_word);
    end procedure;

    procedure end_event is
    begin
      if state /= sound then
        length := 0;
        flags  := FRAMING;
        append(evt_hdr_w1_pack((flag => HEADER_FLAG, l0id => 40d"1", bcid => 12d"0", spare => 4d"0")));
        append(evt_hdr_w2_pack((32d"242000", 32d"0")));
        append(64d"0");
      elsif length + 3 > capacity then
        length := 3;
        flags  := flags or OVERFLOW;
      end if;
      append(evt_ftr_w1_pack((flag => FOOTER_FLAG, spare => 24d"0", hdr_crc => 32d"0")));
      append(flags);
      append(evt_ftr_w3_pack((word_count => to_unsigned(length, 32), crc => x"02adbac5")));
      state  := header_1;
      ending := true;
    end procedure;
  begin
    if rising_edge(clk) then
      count     := queued;
      out_write <= '0';
      out_done  <= '0';
      if count /= 0 then
        count         := count - 1;
        out_data      <= queue(0).data;
        out_address   <= queue(0).address;
        out_write     <= '1';
        out_done      <= '1' when ending and count = 0 else '0';
        queue(0 to 8) := queue(1 to 9);
      elsif in_valid = '1' then
        ending := false;
        case state is
          when header_1 =>
            length           := 0;
            previous_address := 0;
            append(in_data);
            state := header_2 when evt_hdr_w1_unpack(in_data).flag = HEADER_FLAG else broken;
          when header_2 =>
            append(in_data);
            state := header_3;
          when header_3 =>
            append(in_data);
            append(slice_header);
            state := any_record;
          when any_record =>
            module        := in_data;
            module_is_new := true;
            state := hit_1 when m_hdr_w1_unpack(in_data).flag = MODULE_FLAG else
                     footer_2 when evt_ftr_w1_unpack(in_data).flag = FOOTER_FLAG else broken;
          when hit_1 =>
            hit   := ghitz_w1_unpack(in_data);
            state := hit_2;
          when hit_2 =>
            if in_slice(hit) then
              keep_hit(in_data);
            end if;
            state := any_record when hit.last = "1" else hit_1;
          when footer_2 =>
            flags := in_data;
            state := footer_3;
          when footer_3 =>
            state := sound;
          when sound | broken =>
            null;
        end case;
        if in_last = '1' then
          end_event;
        end if;
      end if;
      queued <= count;
    end if;
  end process;
end architecture;
