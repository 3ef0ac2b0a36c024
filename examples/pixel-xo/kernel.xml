<?xml version="1.0" encoding="UTF-8"?>
<root>
  <kernel name="pixel_decode" language="ip" hwControlProtocol="ap_ctrl_hs">
    <ports>
      <port name="s_axi_control" mode="slave" dataWidth="32"/>
      <port name="m_axi_gmem" mode="master" dataWidth="64"/>
    </ports>
    <args>
      <arg id="0" name="words" offset="0x10" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="1" name="feds" offset="0x18" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="2" name="length" offset="0x20" size="0x4" addressQualifier="0" port="s_axi_control"/>
      <arg id="3" name="cabling" offset="0x28" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="4" name="dialect" offset="0x30" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="5" name="quality" offset="0x38" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="6" name="record_errors" offset="0x40" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="7" name="x" offset="0x48" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="8" name="y" offset="0x50" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="9" name="adc" offset="0x58" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="10" name="module" offset="0x60" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="11" name="digi" offset="0x68" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="12" name="raw_id" offset="0x70" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="13" name="errors" offset="0x78" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
      <arg id="14" name="error_count" offset="0x80" size="0x8" addressQualifier="1" port="m_axi_gmem"/>
    </args>
  </kernel>
</root>
