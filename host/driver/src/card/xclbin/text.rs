//! The names in an xclbin, as text that is safe to print.

/// Names reach terminals, which would obey their control characters.
pub fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

/// The text in a field that is padded with NULs.
pub fn padded_text(field: &[u8]) -> String {
    let text = field.split(|&byte| byte == 0).next().unwrap_or_default();
    printable(&String::from_utf8_lossy(text))
}
