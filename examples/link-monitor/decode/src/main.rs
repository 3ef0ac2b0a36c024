//! `decode ELF < LOG` prints a defmt log. The firmware sends only numbers; its ELF file has the text.

use std::error::Error;
use std::io::{self, Read};
use std::{env, fs};

use defmt_decoder::{DecodeError, Table};

fn main() -> Result<(), Box<dyn Error>> {
    let elf = fs::read(env::args_os().nth(1).ok_or("usage: decode ELF < LOG")?)?;
    let table = Table::parse(&elf)?.ok_or("the file has no defmt table")?;
    let (mut decoder, mut log) = (table.new_stream_decoder(), Vec::new());
    io::stdin().read_to_end(&mut log)?;
    decoder.received(&log);
    loop {
        match decoder.decode() {
            Err(DecodeError::UnexpectedEof) => return Ok(()),
            frame => println!("{}", frame?.display(false)),
        }
    }
}
