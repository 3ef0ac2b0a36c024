//! Undoes compression and text encodings.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

const GZIP: &[u8] = b"\x1f\x8b\x08";
const XZ: &[u8] = b"\xfd7zXZ\0";

pub(super) type Bytes = Box<dyn Read + Send>;

/// A file's bytes, decompressed if they are gzip or xz.
pub fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(decompressed(File::open(path)?)?.0)
}

/// The same as valid UTF-8, from UTF-8 or from UTF-16 with a byte order mark. A byte of another
/// encoding becomes U+FFFD, which does no harm in a comment and is a bad token elsewhere.
pub fn open_text(path: &Path) -> io::Result<impl Read + use<>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(open(path)?))
}

/// All that [`open_text`] gives. A file that starts with binary data is refused without being read.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut text = BufReader::new(open_text(path)?);
    if !is_text(text.fill_buf()?) {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not a text file"));
    }
    io::read_to_string(text)
}

/// Whether the start of a file is text. The lowest control codes are in no text, and are next to
/// certain among the first binary words.
pub(super) fn is_text(start: &[u8]) -> bool {
    start.iter().take(256).all(|&byte| byte >= b'\t')
}

/// Turns marked UTF-16 into UTF-8, and leaves all other bytes as they are.
pub(super) fn without_utf16(input: Bytes) -> Bytes {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input))
}

/// The bytes, and whether they are the file's own: neither compressed nor after a byte order mark.
pub(super) fn decompressed(mut input: impl Read + Send + 'static) -> io::Result<(Bytes, bool)> {
    let mut magic = Vec::new();
    input.by_ref().take(XZ.len() as u64).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(input);
    Ok(if magic.starts_with(GZIP) {
        (Box::new(flate2::read::MultiGzDecoder::new(whole)), false)
    } else if magic == XZ {
        (Box::new(liblzma::read::XzDecoder::new_multi_decoder(whole)), false)
    } else {
        (Box::new(whole), encoding_rs::Encoding::for_bom(&magic).is_none())
    })
}
