//! Damage that `wellen` would pass over, hang on or panic at.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Once;
use std::{panic, thread};

use crate::files::input::{Input, Line};
use crate::files::{Parsed, ReadOptions};

/// The name of the threads on which `wellen` runs.
pub(super) const THREAD: &str = "lockstep-waveform";

pub(super) fn damaged(cause: &str) -> String {
    let cause: String = cause.lines().next().unwrap_or_default().chars().take(200).collect();
    let colon = if cause.is_empty() { "" } else { ": " };
    format!("the waveform is cut or damaged{colon}{cause}")
}

/// Refuses a VCD whose time goes back, or whose last line is cut.
/// `input` is given the line of the fault.
pub(super) fn check_vcd(mut file: &File, input: &mut Input) -> Parsed<()> {
    let copy = file.try_clone().map_err(unread)?;
    let text = Input::new(copy, None, &input.path, &ReadOptions::default());
    let mut text = text.map_err(|error| error.cause)?;
    let (mut now, mut has_header) = (0, false);
    let mut check = |line: Line<'_>| {
        input.line = line.number;
        has_header = has_header || line.text.contains("$enddefinitions");
        let time = line.text.strip_prefix('#').filter(|_| has_header);
        if let Some(Ok(time)) =
            time.map(|rest| rest.split(' ').next().unwrap_or(rest).parse::<u64>())
        {
            if time < now {
                return Err(damaged(&format!("time {time} comes after {now}")));
            }
            now = time;
        }
        Ok(())
    };
    while text.some_lines(&mut check)? {}
    if !has_header {
        return Err(damaged("it ends before $enddefinitions"));
    }
    if !text.ends_with_a_blank() {
        return Err(damaged("its last line has no end; if the file is whole, add a line break"));
    }
    input.line = 0;
    file.rewind().map_err(unread)
}

/// Refuses an FST whose blocks, each a type and a length, do not lead to its end.
pub(super) fn check_fst(mut file: &File) -> Parsed<()> {
    const UNUSED: u8 = 0xff;
    let (size, mut start) = (file.metadata().map_err(unread)?.len(), 0);
    while start < size {
        let mut head = [0; 9];
        file.seek(SeekFrom::Start(start)).map_err(unread)?;
        let is_whole = file.read_exact(&mut head).is_ok();
        let [kind, length @ ..] = head;
        match u64::from_be_bytes(length) {
            0 if kind == UNUSED => break,
            length if is_whole && (8..size - start).contains(&length) => start += 1 + length,
            _ => return Err(damaged(&format!("the block at byte {start} is not whole"))),
        }
    }
    file.rewind().map_err(unread)
}

/// Refuses a GHW whose header counts more strings, types or signals than the file has bytes.
pub(super) fn check_ghw(mut file: &File) -> Parsed<()> {
    const MAX_HEADER: u64 = 16 << 20;
    const BIG_ENDIAN: u8 = 2;
    let (size, mut header) = (file.metadata().map_err(unread)?.len(), Vec::new());
    file.take(MAX_HEADER).read_to_end(&mut header).map_err(unread)?;
    let number =
        if header.get(12) == Some(&BIG_ENDIAN) { u32::from_be_bytes } else { u32::from_le_bytes };
    for (section, offset) in [(b"STR\0\0\0\0\0", 8), (b"TYP\0\0\0\0\0", 8), (b"HIE\0\0\0\0\0", 16)]
    {
        if let Some(at) = memchr::memmem::find(&header, section).map(|start| start + offset)
            && let Some(&count) = header.get(at..).and_then(<[u8]>::first_chunk)
            && u64::from(number(count)) > size
        {
            return Err(damaged(&format!("the count at byte {at} is too large")));
        }
    }
    file.rewind().map_err(unread)
}

fn unread(cause: io::Error) -> String {
    cause.to_string()
}

/// `wellen` panics on some damaged files. That becomes an error, and is not printed.
pub(super) fn without_panics(read: impl FnOnce() -> Parsed<()>) -> Parsed<()> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if thread::current().name() != Some(THREAD) {
                earlier(panic);
            }
        }));
    });
    panic::catch_unwind(panic::AssertUnwindSafe(read)).unwrap_or_else(|payload| {
        let cause = payload.downcast_ref::<String>().map_or("", String::as_str);
        Err(damaged(cause))
    })
}
