//! Finds a module's AXI4-Lite slaves and AXI4 masters.

use super::pool::Pool;
use crate::rtl::bus::{AddressPins, AxiMemory, Channel, LitePins, Pin, ReadPins, WritePins};
use crate::{Error, Result};

/// Signals of an address channel that mean nothing to a plain memory, but must keep still.
const ATTRIBUTES: [&str; 6] = ["lock", "cache", "prot", "qos", "region", "user"];

/// The ports whose names start alike.
struct Bundle<'a, 'p> {
    pool: &'a mut Pool<'p>,
    prefix: &'a str,
}

impl Bundle<'_, '_> {
    fn output(&mut self, signal: &str) -> Option<Pin> {
        self.pool.output(self.prefix, signal)
    }

    fn input(&mut self, signal: &str) -> Option<Pin> {
        self.pool.input(self.prefix, signal)
    }

    fn needed(&mut self, signal: &str, is_input: bool) -> Result<Pin> {
        self.pool.take(self.prefix, signal, is_input).ok_or_else(|| {
            let kind = if is_input { "input" } else { "output" };
            Error::Design(format!(
                "the AXI port lacks the {kind} {}{}",
                self.prefix,
                signal.to_uppercase()
            ))
        })
    }

    /// The handshake of a channel on which the design sends this payload.
    fn channel(
        &mut self,
        name: &str,
        payload: impl IntoIterator<Item = Option<Pin>>,
    ) -> Result<Channel> {
        let valid = self.needed(&format!("{name}valid"), false)?;
        let ready = self.needed(&format!("{name}ready"), true)?;
        Ok(Channel::new(valid, ready, payload.into_iter().flatten().collect()))
    }

    /// The valid, ready and payload of a channel on which the host sends.
    fn request(&mut self, name: &str, payload: &str) -> Result<[Pin; 3]> {
        let mut pin = |signal, is_input| self.needed(&format!("{name}{signal}"), is_input);
        Ok([pin("valid", true)?, pin("ready", false)?, pin(payload, true)?])
    }

    fn address(&mut self, name: &str) -> Result<AddressPins> {
        let address = self.needed(&format!("{name}addr"), false)?;
        let mut optional = |signal| self.output(&format!("{name}{signal}"));
        let known @ [length, size, burst, id] = ["len", "size", "burst", "id"].map(&mut optional);
        let payload = [Some(address)].into_iter().chain(known).chain(ATTRIBUTES.map(optional));
        Ok(AddressPins { channel: self.channel(name, payload)?, address, length, size, burst, id })
    }

    fn slave(&mut self) -> Result<LitePins> {
        let (write_response, read_response) = (self.output("bresp"), self.output("rresp"));
        let read_data = self.needed("rdata", false)?;
        if read_data.width != u32::BITS {
            let (prefix, width) = (self.prefix, read_data.width);
            return Err(Error::Design(format!(
                "{prefix}RDATA has {width} bits, and AXI4-Lite is driven with 32"
            )));
        }
        // Zero is an ordinary access.
        _ = ["awprot", "arprot"].map(|signal| self.input(signal));
        Ok(LitePins {
            write_address: self.request("aw", "addr")?,
            write_data: self.request("w", "data")?,
            read_address: self.request("ar", "addr")?,
            strobes: self.input("wstrb"),
            write_reply: self.channel("b", [write_response])?,
            write_response,
            read_reply: self.channel("r", [Some(read_data), read_response])?,
            read_data,
            read_response,
        })
    }

    fn reads(&mut self) -> Result<ReadPins> {
        // Zero is OKAY.
        _ = ["rresp", "ruser"].map(|signal| self.input(signal));
        Ok(ReadPins {
            request: self.address("ar")?,
            valid: self.needed("rvalid", true)?,
            ready: self.needed("rready", false)?,
            data: self.needed("rdata", true)?,
            last: self.input("rlast"),
            id: self.input("rid"),
        })
    }

    fn writes(&mut self) -> Result<WritePins> {
        _ = ["bresp", "buser"].map(|signal| self.input(signal));
        let data = self.needed("wdata", false)?;
        let sides @ [strobes, last, ..] =
            ["wstrb", "wlast", "wid", "wuser"].map(|signal| self.output(signal));
        if strobes.is_some_and(|strobes| strobes.width as usize != data.bytes()) {
            return Err(Error::Design(format!(
                "{}WSTRB must have a bit for each byte of data",
                self.prefix
            )));
        }
        Ok(WritePins {
            request: self.address("aw")?,
            channel: self.channel("w", sides.into_iter().chain([Some(data)]))?,
            data,
            strobes,
            last,
            reply_valid: self.needed("bvalid", true)?,
            reply_ready: self.needed("bready", false)?,
            reply_id: self.input("bid"),
        })
    }
}

/// Each AXI4-Lite slave, with the prefix of its ports.
pub fn slaves(pool: &mut Pool<'_>) -> Result<Vec<(String, LitePins)>> {
    let mut prefixes = pool.stems("awaddr");
    prefixes.retain(|prefix| pool.has(prefix, "awvalid", true));
    let slave = |prefix: String| Ok((prefix.clone(), Bundle { pool, prefix: &prefix }.slave()?));
    prefixes.into_iter().map(slave).collect()
}

/// A memory for each AXI4 master, with the prefix of its ports. A master may only read, or only write.
pub fn masters(pool: &mut Pool<'_>) -> Result<Vec<(String, AxiMemory)>> {
    let mut masters = Vec::new();
    for prefix in [pool.stems("araddr"), pool.stems("awaddr")].concat() {
        let [reads, writes] = ["arvalid", "awvalid"].map(|signal| pool.has(&prefix, signal, false));
        if reads || writes {
            let mut bundle = Bundle { pool, prefix: &prefix };
            let read = reads.then(|| bundle.reads()).transpose()?;
            let write = writes.then(|| bundle.writes()).transpose()?;
            masters.push((prefix, AxiMemory::new(read, write)));
        }
    }
    Ok(masters)
}
