//! The files of a C++ or RTL design.

use std::path::PathBuf;

use lockstep::DesignChoice;

/// Where a design is.
#[derive(Clone, Default, PartialEq, clap::Args)]
#[group(id = "sources", multiple = true)]
pub struct SourceArgs {
    /// A C or C++ source file; repeatable
    #[arg(long, value_name = "FILE")]
    pub cxx: Vec<PathBuf>,
    /// A Verilog file or folder, an HLS solution or component, an IP zip or an .xo; repeatable
    #[arg(long, value_name = "PATH")]
    pub rtl: Vec<PathBuf>,
    /// The top function or module [default: the one that the project or the pipeline names]
    #[arg(long, value_name = "NAME")]
    pub top: Option<String>,
    /// A folder of headers, such as AMD's; repeatable
    #[arg(short = 'I', long, value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// A macro for the C++; repeatable
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    pub define: Vec<String>,
}

/// A design as the target.
#[derive(Default, PartialEq, clap::Args)]
pub struct DesignArgs {
    #[command(flatten)]
    sources: SourceArgs,
    /// Build the C++ with the address and undefined-behaviour sanitizers
    #[arg(long)]
    sanitize: bool,
    /// List the lines of the RTL that were never reached
    #[arg(long)]
    coverage: bool,
}

impl DesignArgs {
    /// `None` if none of these flags is given.
    pub fn choice(&self) -> Option<DesignChoice> {
        let (SourceArgs { cxx, rtl, top, include, define }, mut choice) =
            (self.sources.clone(), DesignChoice::default());
        (choice.cxx, choice.rtl, choice.top, choice.include, choice.defines) =
            (cxx, rtl, top, include, define);
        (choice.sanitize, choice.coverage) = (self.sanitize, self.coverage);
        (*self != Self::default()).then_some(choice)
    }
}
