//! The link monitor's firmware. Its argument names a capture, which stands in for the receivers.
//!
//! Each line of a capture is one burst: `fed` or `f150`, and then words in hex. A `!` after a word
//! is the link's flag for the end of a fragment.
#![no_std]
#![no_main]

use cortex_m as _;
use defmt::{error, info, warn};
use defmt_semihosting as _;
use link_monitor::host::Bytes;
use link_monitor::{
    Checker, FedChecker, FedFinding, LinkWord, Monitor, StreamChecker, StreamFinding,
};
use lockstep_core::f150::Grammar;
use lockstep_core::pixel::Fed;
use semihosting::experimental::env;
use semihosting::process;

const QUEUE_WORDS: usize = 16;
const FRAGMENT_WORDS: usize = 256;
/// The FED with id 1200, whose links 41 to 48 read layer 1.
const FED: FedChecker<FRAGMENT_WORDS> = FedChecker::new(Fed(0), 0xff << 41);

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut fed = Monitor::new(FED);
    let mut f150 = Monitor::new(StreamChecker::new(Grammar::PixelRdo));
    let arguments = env::args::<256>().expect("cannot read the arguments");
    let path = (&arguments).nth(1).and_then(Result::ok).expect("name a capture");
    let mut capture = Bytes::open(format_args!("{path}"));
    while let Some(line) = capture.line::<256>() {
        match line.split_once(' ') {
            Some(("fed", words)) => take_burst(&mut fed, "fed", words, log_fed),
            Some(("f150", words)) => take_burst(&mut f150, "f150", words, log_stream),
            _ => assert!(line.is_empty() || line.starts_with('#'), "a line names no link"),
        }
    }
    info!("stack: {} bytes at most", stack_used());
    process::exit(0)
}

fn take_burst<C: Checker>(
    monitor: &mut Monitor<C, QUEUE_WORDS>,
    link: &str,
    words: &str,
    log: fn(C::Finding),
) {
    let word = |text: &str| LinkWord {
        bits: u64::from_str_radix(text.trim_end_matches('!'), 16).expect("a word is not in hex"),
        is_last: text.ends_with('!'),
    };
    let burst: heapless::Vec<_, 32> = words.split_ascii_whitespace().map(word).collect();
    if let Err(full) = monitor.receive(&burst) {
        error!("{}: the queue is full, and {} words are lost", link, full.lost_words);
    }
    monitor.poll(log);
}

fn log_fed(finding: FedFinding) {
    match finding {
        FedFinding::Error(kind, word) => {
            warn!("fed: error {} ({}) in {:#x}", kind as u8, kind, word)
        }
        FedFinding::Checked { words } => info!("fed: checked a fragment of {} words", words),
        FedFinding::Malformed(cause) => warn!("fed: a fragment is malformed: {}", cause),
        FedFinding::TooLong { words } => error!("fed: {} words are too many to check", words),
        FedFinding::Incomplete => error!("fed: a fragment that lost words is not checked"),
    }
}

fn log_stream(finding: StreamFinding) {
    match finding {
        StreamFinding::Checked { words } => info!("f150: checked an event of {} words", words),
        StreamFinding::Flagged(flags) => warn!("f150: the footer has error flags {:#b}", flags),
        StreamFinding::Broken(cause) => warn!("f150: broken framing: {}", cause),
    }
}

/// How deep the stack has been. The start-up code paints it, and it grows down over the paint.
fn stack_used() -> usize {
    unsafe extern "C" {
        static _stack_end: u32;
        static _stack_start: u32;
    }
    let (mut lowest, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the linker puts the stack between these symbols, and this frame ends the paint.
    while unsafe { lowest.read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE {
        lowest = lowest.wrapping_add(1);
    }
    top.addr() - lowest.addr()
}

#[panic_handler]
fn panic(cause: &core::panic::PanicInfo<'_>) -> ! {
    error!("{}", defmt::Display2Format(cause));
    process::exit(1)
}
