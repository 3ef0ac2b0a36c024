//! Fuzzes a closure against the pixel model, shrinks the failure and writes JUnit.
//!
//! `cargo run --example fuzz-a-closure -- FOLDER`

use std::fs::File;
use std::path::PathBuf;

use lockstep::{Check, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the results")?);
    let pixel = lockstep::open("pixel")?.set("dialect", "cmssw-gpu")?;

    // This stands for your decoder: it is the model, but its charge saturates one count early.
    let mut model = pixel.model()?;
    let mine = Target::function("my decoder", move |inputs, outputs| {
        let charges = model.run_event(inputs)?.event(0).words::<u16>("adc");
        outputs.extend("adc", &Vec::from_iter(charges.iter().map(|&charge| charge.min(254))))
    });

    let outcome = Check::new(&pixel).target(mine).ports(["adc"]).fuzz(7).events(10_000).run()?;
    print!("{}", outcome.report());
    outcome.shrink()?.save(folder.join("failure"))?;
    outcome.report().write_junit(File::create(folder.join("junit.xml"))?)?;
    Ok(())
}
