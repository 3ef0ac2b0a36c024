//! The cache of compiled programs, on Oclgrind, which has none of its own.

use std::fs;

use crate::support::{Folder, Outcome};

#[test]
fn a_program_is_kept_and_rebuilt_when_damaged() {
    let folder = Folder::default();
    let run = || {
        let mut command = folder.on_oclgrind("run pixel --events 1 --set words=16");
        Outcome::of(command.env("XDG_CACHE_HOME", folder.path("cache"))).exits(0)
    };
    run();
    let program =
        fs::read_dir(folder.path("cache/lockstep")).unwrap().next().unwrap().unwrap().path();
    let written = || fs::metadata(&program).unwrap().modified().unwrap();
    let (whole, first) = (fs::read(&program).unwrap(), written());
    run();
    assert_eq!(written(), first);
    fs::write(&program, &whole[..whole.len() / 2]).unwrap();
    run();
    assert_eq!(fs::read(&program).unwrap(), whole);
}
