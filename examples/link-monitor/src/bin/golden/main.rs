//! Runs a pipeline's model on the microcontroller, as a target for `lockstep run --exec`.
//!
//! Its arguments are the pipeline, and the folders of the vector sets to read and to write.
#![no_std]
#![no_main]

mod ecal;
mod f150;
mod pixel;
mod sets;

use semihosting::experimental::env;
use semihosting::{eprintln, process};

use crate::sets::Sets;

/// Room for a batch and its conditions, which leaves half a megabyte for the stack.
const MEMORY_WORDS: usize = (7 << 19) / size_of::<u64>();

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: [u64; MEMORY_WORDS] = [0; MEMORY_WORDS];
    let arguments = env::args::<512>().expect("cannot read the arguments");
    let [_, pipeline, input, output] =
        [(); 4].map(|()| (&arguments).next().and_then(Result::ok).expect("give PIPELINE IN OUT"));
    let sets = &mut Sets::new(input, output, MEMORY);
    match pipeline {
        "pixel" => pixel::run(sets),
        "f150" => f150::run(sets),
        "ecal" => ecal::run(sets),
        _ => panic!("there is no pipeline {pipeline}"),
    }
    process::exit(0)
}

#[panic_handler]
fn panic(cause: &core::panic::PanicInfo<'_>) -> ! {
    eprintln!("{cause}");
    process::exit(1)
}
