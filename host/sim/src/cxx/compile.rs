//! Builds the program in which a function runs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::signature::Signature;
use super::{Sanitizer, Sources, glue, reader};
use crate::{Builder, Error, Result, trace};

const GLUE: &str = include_str!("runtime/glue.h");
const SERVER: &str = include_str!("runtime/server.cpp");

/// AMD's headers need these to do without MPFR, and not to block on an empty stream.
const DEFINES: [&str; 3] =
    ["-DHLS_NO_XIL_FPO_LIB", "-DALLOW_EMPTY_HLS_STREAM_READS", "-Dmain=lockstep_unused_main"];
/// Floats round after each operation and pointers may alias, as in hardware.
const CODE: [&str; 5] =
    ["-O1", "-w", "-ffp-contract=off", "-fno-strict-aliasing", "-ffunction-sections"];
/// Where AMD's tools say that they are installed.
const INSTALLATIONS: [&str; 2] = ["XILINX_HLS", "XILINX_VITIS"];
const WHERE_HEADERS_ARE: &str = "AMD's headers come with Vitis: set XILINX_HLS to its folder. Without Vitis, \
    give -I the folder simulation_headers of https://github.com/Xilinx/hls-utilities";

/// The user's files, and the flags that they need.
pub struct Compiler<'a> {
    sources: &'a Sources,
    builder: &'a Builder,
    program: String,
    files: Vec<PathBuf>,
    flags: Vec<String>,
}

fn is_c(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "c")
}

fn is_header(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| ["h", "hh", "hpp", "hxx"].iter().any(|it| extension == *it))
}

fn language(file: &Path) -> [&'static str; 2] {
    if is_c(file) { ["-xc", "-std=gnu11"] } else { ["-xc++", "-std=gnu++17"] }
}

impl<'a> Compiler<'a> {
    pub fn new(sources: &'a Sources, builder: &'a Builder) -> Result<Self> {
        let found = |path: &PathBuf| {
            path.canonicalize().map_err(Error::io(format!("read {}", path.display())))
        };
        let vendor = INSTALLATIONS
            .iter()
            .filter_map(env::var_os)
            .map(|root| Path::new(&root).join("include"));
        let include = sources.include.iter().map(found).chain(vendor.map(Ok));
        let include = include.map(|folder| Ok(format!("-I{}", folder?.display())));
        let others = DEFINES.map(str::to_owned).into_iter().chain(sources.flags.iter().cloned());
        let mut files = sources.files.iter().map(found).collect::<Result<Vec<_>>>()?;
        // Projects list their headers too, which the sources already include.
        if !files.iter().all(|file| is_header(file)) {
            files.retain(|file| !is_header(file));
        }
        Ok(Self {
            sources,
            builder,
            program: compiler(),
            files,
            flags: include.chain(others.map(Ok)).collect::<Result<_>>()?,
        })
    }

    /// The signature of the function that one of the files defines.
    pub fn signature(&self, function: &str) -> Result<Signature> {
        let key = format!("{:?}", (&self.files, &self.flags, function));
        let what = format!("the signature of {function}");
        let folder = self.builder.cached(&what, &["signature", &key], |folder| {
            let mut read = Vec::new();
            for file in &self.files {
                read.extend(self.compile(file, file, &["-MM"], &folder.join("unused"))?);
            }
            let json =
                serde_json::to_vec(&self.find(function, folder)?).map_err(std::io::Error::from);
            json.and_then(|json| fs::write(folder.join("signature.json"), json))
                .map_err(Error::io("keep a signature"))?;
            Ok(read)
        })?;
        let json = fs::read(folder.join("signature.json"));
        json.and_then(|json| Ok(serde_json::from_slice(&json)?))
            .map_err(Error::io(format!("read {}", folder.display())))
    }

    fn find(&self, function: &str, folder: &Path) -> Result<Signature> {
        // libclang can be installed without `stddef.h` and its like.
        let mut ask = Command::new(&self.program);
        ask.arg("-print-file-name=include");
        let builtin = self.builder.run(ask, "g++")?;
        let bare = function.rsplit(':').next().unwrap_or(function);
        let mentions = |file: &&PathBuf| {
            fs::read(file).is_ok_and(|text| String::from_utf8_lossy(&text).contains(bare))
        };
        let (likely, others): (Vec<_>, Vec<_>) = self.files.iter().partition(mentions);
        let found = likely.into_iter().chain(others).find_map(|file| {
            let own =
                language(file).into_iter().chain(["-ferror-limit=0", "-idirafter", builtin.trim()]);
            let flags: Vec<_> = own.map(str::to_owned).chain(self.flags.iter().cloned()).collect();
            reader::read(file, &flags, function).transpose()
        });
        if !matches!(found, Some(Ok(_) | Err(Error::Missing { .. }))) {
            // A mistake in the source is the likelier cause, and the compiler says it best.
            for file in &self.files {
                self.compile(file, file, &["-fsyntax-only"], &folder.join("unused"))?;
            }
        }
        found.unwrap_or_else(|| {
            let files: Vec<_> =
                self.sources.files.iter().map(|file| file.display().to_string()).collect();
            Err(Error::Design(format!(
                "no function {function} is defined in {}; --top names it",
                files.join(", ")
            )))
        })
    }

    /// The program that serves calls of the function.
    pub fn program(&self, signature: &Signature) -> Result<PathBuf> {
        let sanitizers = self.sources.sanitize.iter().map(|sanitizer| match sanitizer {
            Sanitizer::Address => "-fsanitize=address",
            Sanitizer::Undefined => "-fsanitize=undefined",
        });
        let mut linking: Vec<_> = sanitizers.collect();
        linking.extend(if linking.is_empty() {
            &[][..]
        } else {
            &["-g1", "-fno-sanitize-recover=all"]
        });
        let mut code = [
            &CODE[..],
            &linking,
            if self.builder.feedback() { &[trace::BRANCHES, trace::COMPARISONS] } else { &[] },
        ]
        .concat();
        // A sum wraps in hardware, unless the user asks to hear of it.
        code.extend((!self.sources.sanitize.contains(&Sanitizer::Undefined)).then_some("-fwrapv"));
        let mut objects = vec![support_object(SERVER, self.builder)?];
        objects.extend(self.builder.feedback().then(|| trace::object(self.builder)).transpose()?);

        let glue =
            if is_c(&signature.file) { glue::in_c(signature) } else { glue::in_cxx(signature) };
        let key = format!("{:?}", (&self.program, &self.files, &self.flags, &code, &objects));
        let what = signature.file.file_name().unwrap_or_default().to_string_lossy();
        let folder = self.builder.cached(&what, &["program", &key, &glue, GLUE], |folder| {
            let (header, call) =
                (write(folder, "glue.h", GLUE)?, write(folder, "call.txt", &glue)?);
            let mut read = Vec::new();
            for (index, file) in self.files.iter().enumerate() {
                let (header, source) = (header.to_string_lossy(), file.to_string_lossy());
                let (unit, before) = match *file == signature.file {
                    true => (&call, &["-include", &header, "-include", &source][..]),
                    false => (file, &[][..]),
                };
                objects.push(folder.join(format!("{index}.o")));
                let flags = [&code, before, &["-c"]].concat();
                read.extend(self.compile(file, unit, &flags, &objects[objects.len() - 1])?);
            }
            let mut link = Command::new(&self.program);
            link.args(&objects).args(&linking).args(&self.sources.flags).arg("-Wl,--gc-sections");
            link.args(["-pthread", "-o"]).arg(folder.join("design"));
            self.builder.run(link, "g++")?;
            Ok(read)
        })?;
        Ok(folder.join("design"))
    }

    /// Compiles `unit` in the language of `file`, and gives the files that it read.
    fn compile(
        &self,
        file: &Path,
        unit: &Path,
        flags: &[&str],
        output: &Path,
    ) -> Result<Vec<PathBuf>> {
        let list = output.with_extension("d");
        let mut command = Command::new(&self.program);
        // A standard that the user names is for C++, if there is any.
        let has_cxx = !self.files.iter().all(|file| is_c(file));
        let applies = |flag: &&String| !(flag.starts_with("-std=") && is_c(file) && has_cxx);
        command.args(language(file)).args(flags).args(self.flags.iter().filter(applies));
        command.args(["-MMD", "-MT", "unit", "-MF"]).args([&list, unit]).arg("-o").arg(output);
        self.builder.run(command, "g++").map_err(with_advice)?;
        Ok(prerequisites(
            &fs::read_to_string(&list).map_err(Error::io(format!("read {}", list.display())))?,
        ))
    }
}

fn compiler() -> String {
    env::var("CXX").unwrap_or_else(|_| "g++".to_owned())
}

/// The object file of one of our own sources, which all designs share.
pub fn support_object(source: &str, builder: &Builder) -> Result<PathBuf> {
    let folder = builder.cached("Lockstep's runtime", &[&compiler(), source, GLUE], |folder| {
        write(folder, "glue.h", GLUE)?;
        let mut command = Command::new(compiler());
        command.args(["-O2", "-std=gnu++17", "-fPIC", "-c"]).arg(write(
            folder,
            "support.cpp",
            source,
        )?);
        command.arg("-o").arg(folder.join("support.o"));
        builder.run(command, "g++").map(|_| Vec::new())
    })?;
    Ok(folder.join("support.o"))
}

fn write(folder: &Path, name: &str, text: &str) -> Result<PathBuf> {
    let path = folder.join(name);
    fs::write(&path, text).map_err(Error::io(format!("write {}", path.display())))?;
    Ok(path)
}

fn with_advice(error: Error) -> Error {
    let lacks_header = |message: &str| {
        ["ap_", "hls_"].iter().any(|prefix| message.contains(&format!("fatal error: {prefix}")))
    };
    match error {
        Error::Build { tool, message } if lacks_header(&message) => {
            Error::Build { tool, message: format!("{message}\n{WHERE_HEADERS_ARE}") }
        }
        other => other,
    }
}

/// The files after the colon of a rule for `make`.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let text =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    text.split_ascii_whitespace().skip(1).map(|name| name.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_rule_names_files_with_spaces_and_signs() {
        let files = super::prerequisites("unit: /a\\ b/top.cpp \\\n /c\\#$$/top.h\n");
        assert_eq!(files, ["/a b/top.cpp", "/c#$/top.h"].map(std::path::PathBuf::from));
    }
}
