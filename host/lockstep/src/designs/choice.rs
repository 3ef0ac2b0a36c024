//! A design as a check's target: the pipeline file's, or another in its place.

use std::path::{self, PathBuf};

use lockstep_sim::cxx::{Sanitizer, Sources};

use super::building::Firmware;
use crate::pipelines::user::Designs;
use crate::text::repeated;
use crate::{Error, Result};

/// C++ or RTL as a target. With no files of its own, it is the design that the pipeline file names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DesignChoice {
    /// C or C++ files.
    pub cxx: Vec<PathBuf>,
    /// Verilog files or their folder, an HLS solution or component, an IP zip or an `.xo`.
    pub rtl: Vec<PathBuf>,
    /// The function or module, where its name is not the kernel's.
    pub top: Option<String>,
    /// More folders of headers.
    pub include: Vec<PathBuf>,
    /// More macros for the C++, each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Whether the address and undefined-behaviour sanitizers watch the C++.
    pub sanitize: bool,
    /// Whether the summary lists the lines of RTL that were never reached.
    pub coverage: bool,
}

impl DesignChoice {
    /// The target. The file's own C++, which may be the reference, gets the same headers and macros.
    pub(super) fn firmware(self, file: &mut Designs) -> Result<Firmware> {
        if !self.cxx.is_empty() && !self.rtl.is_empty() {
            return Err(Error::options(
                "the target is C++ or RTL; `lockstep init` holds one against the other",
            ));
        }
        file.cxx.iter_mut().for_each(|functions| self.add_to(&mut functions.sources));
        if self.cxx.is_empty() && (!self.rtl.is_empty() || file.rtl.is_some()) {
            let mut options = file.rtl.clone().unwrap_or_default();
            // The file's own paths start from its folder, and these from the current one.
            let moved = |paths: &[PathBuf]| match options.base.as_os_str().is_empty() {
                true => Ok(paths.to_vec()),
                false => paths
                    .iter()
                    .map(path::absolute)
                    .collect::<Result<Vec<_>, _>>()
                    .map_err(Error::target),
            };
            let (paths, include) = (moved(&self.rtl)?, moved(&self.include)?);
            if !paths.is_empty() {
                options.paths = paths;
            }
            options.include.extend(include);
            options.top = self.top.or(options.top);
            options.coverage |= self.coverage;
            options.cxx =
                file.cxx.iter().flat_map(|functions| functions.sources.files.clone()).collect();
            return Ok(Firmware::Rtl(Box::new(options)));
        }
        if self.coverage {
            return Err(Error::options("--coverage lists lines of RTL, and the target is not RTL"));
        }
        let (mut sources, top) = match &file.cxx {
            Some(functions) => (functions.sources.clone(), functions.top.clone()),
            None if self.cxx.is_empty() => {
                return Err(Error::options("name the design with --cxx or --rtl"));
            }
            None => {
                let mut sources = Sources::default();
                self.add_to(&mut sources);
                (sources, None)
            }
        };
        if !self.cxx.is_empty() {
            sources.files = self.cxx;
        }
        Ok(Firmware::Cxx(sources, self.top.or(top)))
    }

    fn add_to(&self, sources: &mut Sources) {
        sources.include.extend_from_slice(&self.include);
        sources.flags.extend(self.defines.iter().map(|define| format!("-D{define}")));
        if self.sanitize {
            sources.sanitize = vec![Sanitizer::Address, Sanitizer::Undefined];
        }
    }

    pub(crate) fn arguments(&self) -> Vec<String> {
        let paths =
            |flag, paths: &[PathBuf]| repeated(flag, paths.iter().map(|path| path.display()));
        [
            paths("--cxx", &self.cxx),
            paths("--rtl", &self.rtl),
            repeated("--top", &self.top),
            paths("-I", &self.include),
            repeated("-D", &self.defines),
            self.sanitize.then(|| "--sanitize".to_owned()).into_iter().collect(),
        ]
        .concat()
    }
}
