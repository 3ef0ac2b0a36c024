//! Builds the program in which a function runs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::instance::Program;
use super::signature::Signature;
use super::sources::{Sanitizer, Sources};
use super::{binding, glue, reader, vendor};
use crate::{Builder, Call, Error, Reply, Result, trace};

const GLUE: &str = include_str!("runtime/glue.h");
const SERVER: &str = include_str!("runtime/server.cpp");

/// A test bench may share a file with the design.
const NO_MAIN: &str = "-Dmain=lockstep_unused_main";
/// HLS takes code that today's compilers refuse, such as `char masks[] = {0xff}`.
const LENIENT: [&str; 3] = ["-w", "-fpermissive", "-Wno-narrowing"];
/// Floats round after each operation and pointers may alias, as in hardware.
const CODE: [&str; 4] = ["-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-ffunction-sections"];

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
        let include = sources.include.iter().map(found).chain(vendor::headers().map(Ok));
        let include = include.map(|folder| Ok(format!("-I{}", folder?.display())));
        let others = vendor::DEFINES.into_iter().chain([NO_MAIN]).map(str::to_owned);
        let others = others.chain(sources.flags.iter().cloned());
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
            let own = ["-ferror-limit=0", "-idirafter", builtin.trim()];
            let flags: Vec<_> = self.flags_for(file).chain(own).map(str::to_owned).collect();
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

    /// The program that serves calls of the function, given the arguments of `call`.
    pub fn build(&self, signature: &Signature, call: &Call) -> Result<Program> {
        Ok(Program {
            parameters: binding::bind(signature, call)?,
            path: self.executable(signature)?,
            folder: signature.file.with_file_name(""),
            reply: Reply::new(call),
            patience: self.builder.patience().clone(),
            is_hurried: false.into(),
            slowest_microseconds: 0.into(),
        })
    }

    fn executable(&self, signature: &Signature) -> Result<PathBuf> {
        let sanitizers = self.sources.sanitize.iter().map(|sanitizer| match sanitizer {
            Sanitizer::Address => "-fsanitize=address",
            Sanitizer::Undefined => "-fsanitize=undefined",
            Sanitizer::Bounds => "-fsanitize=bounds",
        });
        let mut linking: Vec<_> = sanitizers.collect();
        linking.extend(if linking.is_empty() {
            &[][..]
        } else {
            &["-g1", "-fno-sanitize-recover=all"]
        });
        if self.builder.feedback() {
            linking.extend(trace::BLOCKS);
        }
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
            link.args(vendor::maths_flags()).args(["-pthread", "-o"]).arg(folder.join("design"));
            self.builder.run(link, "g++").map_err(vendor::with_advice)?;
            Ok(read)
        })?;
        Ok(folder.join("design"))
    }

    /// A file's language, and the user's flags. A standard among them is for C++, if there is any.
    fn flags_for(&self, file: &Path) -> impl Iterator<Item = &str> {
        let is_c_beside_cxx = is_c(file) && !self.files.iter().all(|file| is_c(file));
        let applies = move |flag: &&str| !(is_c_beside_cxx && flag.starts_with("-std="));
        language(file).into_iter().chain(self.flags.iter().map(String::as_str).filter(applies))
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
        command.args(LENIENT).args(flags).args(self.flags_for(file));
        command.args(["-MMD", "-MT", "unit", "-MF"]).args([&list, unit]).arg("-o").arg(output);
        self.builder.run(command, "g++").map_err(vendor::with_advice)?;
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
