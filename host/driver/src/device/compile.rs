//! Compiles kernels, and keeps the result so that the next run starts at once.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::Error;
use crate::opencl::{Context, Program};
use crate::pipeline::Source;

/// Compiles `source`, or loads it from the folder `cache`.
pub fn compile(context: &Context, source: &Source, cache: Option<&Path>) -> Result<Program, Error> {
    let (device, mut options) = (context.device(), source.options.clone());
    match (&source.needs_exact_floats, device.exact_floats) {
        (_, true) => options += " -cl-fp32-correctly-rounded-divide-sqrt",
        (Some(advice), false) => {
            let cause = "does not promise correctly rounded f32 division and subnormals";
            return Err(Error::Pipeline(format!(
                "{device} {cause}, so its bits may differ from the model's: {advice}"
            )));
        }
        (None, false) => {}
    }
    // A source that includes files could change with no change in its text. PoCL keeps programs by
    // itself, and would compile every kernel a second time to hand over a binary.
    let is_worth_keeping =
        !source.text.contains("include") && device.platform != "Portable Computing Language";
    let Some(cache) = cache.filter(|_| is_worth_keeping) else {
        return Ok(Program::compile(context, &source.text, &options)?);
    };
    let key = [&device.platform, &device.name, &device.driver, &options, &source.text]
        .map(String::as_str);
    let path = cache.join(hex::encode(Sha256::digest(key.join("\0"))));
    if let Some(program) =
        read(&path).and_then(|binary| Program::load(context, &binary, &options).ok())
    {
        return Ok(program);
    }
    let program = Program::compile(context, &source.text, &options)?;
    // A cache that cannot be written costs only time.
    let _ = write(cache, &path, &program.binary()?);
    Ok(program)
}

/// A runtime may crash on a damaged binary, so each is stored after its own hash.
fn read(path: &Path) -> Option<Vec<u8>> {
    let stored = fs::read(path).ok()?;
    let (hash, binary) = stored.split_first_chunk::<32>()?;
    (Sha256::digest(binary)[..] == hash[..]).then(|| binary.to_vec())
}

fn write(cache: &Path, path: &Path, binary: &[u8]) -> io::Result<()> {
    fs::create_dir_all(cache)?;
    let mut file = tempfile::NamedTempFile::new_in(cache)?;
    file.write_all(&[&Sha256::digest(binary)[..], binary].concat())?;
    file.persist(path)?;
    Ok(())
}
