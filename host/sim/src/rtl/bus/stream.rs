//! Streams in both directions: AXI4-Stream, `ap_fifo`, and any other valid with or without a ready.
//!
//! A stream moves its bank's bytes, as many in a transfer as its port holds. So a port may be
//! wider or narrower than the bank's words.

use super::wires::Pin;

/// A port that a stream's handshake qualifies, and the bank behind it.
#[derive(Clone, Copy, Debug)]
pub struct Payload {
    pub pin: Pin,
    pub bank: usize,
}

/// The ports of a stream.
#[derive(Clone, Debug)]
pub struct StreamPins {
    /// For `ap_fifo`, `empty_n` or `write`.
    pub valid: Pin,
    /// For `ap_fifo`, `read` or `full_n`.
    pub ready: Option<Pin>,
    /// Under `ap_fifo`'s rules, the design may only ask for a transfer that can take place.
    pub is_fifo: bool,
    /// The data, and then any side channels that are data too. Never empty.
    pub payloads: Vec<Payload>,
    /// High on the last transfer of each call.
    pub last: Option<Pin>,
    /// `TKEEP` and `TSTRB`: a bit for each byte of data that is in use.
    pub keeps: Vec<Pin>,
}
