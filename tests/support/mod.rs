//! What the end-to-end tests share.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// The binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_lockstep");

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A path in the reference data: `$LOCKSTEP_SHARED`, or else `../shared` beside the repository.
pub fn shared(path: &str) -> String {
    let root = std::env::var("LOCKSTEP_SHARED").unwrap_or_else(|_| repository("../shared"));
    let path = format!("{root}/{path}");
    assert!(Path::new(&path).exists(), "the conformance checks need {path}");
    path
}

/// An empty folder in which to run commands.
pub struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// Its exit status; `None` if a signal ended it.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Default for Folder {
    fn default() -> Self {
        Self(TempDir::new().unwrap())
    }
}

impl Folder {
    /// A path in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// Reads a text file.
    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// A program to run in the folder, with `lockstep` on its path.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let binaries = Path::new(BINARY).parent().unwrap().display();
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
        command
    }

    /// `lockstep` with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).expect("balanced quotes"));
        command
    }

    /// Runs `lockstep` with these arguments.
    pub fn lockstep(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// `lockstep` with Oclgrind as its only OpenCL platform.
    pub fn on_oclgrind(&self, arguments: &str) -> Command {
        self.write("vendors/oclgrind.icd", "/usr/lib/oclgrind/liboclgrind-rt-icd.so\n");
        let mut command = self.command(arguments);
        command.env("OCL_ICD_VENDORS", self.path("vendors"));
        command
    }

    /// Runs `lockstep` under Oclgrind, and requires that it finds no overrun or race.
    #[track_caller]
    pub fn oclgrind(&self, arguments: &str) -> Outcome {
        let mut command = self.on_oclgrind(arguments);
        command.env("OCLGRIND_LOG", self.path("oclgrind.log")).env("OCLGRIND_DATA_RACES", "1");
        let outcome = Outcome::of(&mut command).says("Oclgrind");
        assert_eq!(self.read("oclgrind.log"), "", "{outcome:#?}");
        outcome
    }
}

impl Outcome {
    /// Runs a command to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Requires this exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Requires this text on standard output.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Requires this text on standard error.
    #[track_caller]
    pub fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in\n{}", self.stderr);
        self
    }

    /// Standard output, as JSON.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
