//! The kernels that firmware must offer, as C prototypes.

use std::fmt;

use lockstep_diff::bytes_per_word;

use crate::pipeline::{Arg, Binding, Extent, Input, Output, Pipeline, Plan, Size};

/// A kernel as the host calls it. It prints as a C prototype.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// Its name.
    pub kernel: String,
    /// Its parameters, by index.
    pub parameters: Vec<Parameter>,
}

/// One of a kernel's parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// How it is passed.
    pub passed: Passed,
    /// What it holds.
    pub remark: String,
}

/// How the host passes a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passed {
    /// As a buffer in the card's memory.
    Buffer {
        /// Names the buffer within its stage: parameters with the same identity share it.
        identity: String,
        /// The C type of its elements, with `const` if the kernel only reads them.
        element: String,
        /// The bytes that it takes, whatever the event.
        least_bytes: u64,
    },
    /// As an unsigned integer of this many bytes.
    Scalar(usize),
    /// Not at all: it is one end of an on-chip stream.
    Stream,
}

impl Signature {
    /// A kernel with these parameters.
    pub fn new(kernel: impl Into<String>, parameters: Vec<Parameter>) -> Self {
        Self { kernel: kernel.into(), parameters }
    }

    /// The signature of each launch in one of a pipeline's plans.
    pub fn of_plan(pipeline: &Pipeline, plan: &Plan) -> Vec<Self> {
        let signatures = plan.launches.iter().map(|launch| {
            let parameters = launch.args.iter().map(|arg| {
                let (passed, remark) = describe(pipeline, arg);
                Parameter::new(&arg.name, passed, remark)
            });
            Self::new(&launch.kernel, parameters.collect())
        });
        signatures.collect()
    }
}

impl Parameter {
    /// A parameter of this name.
    pub fn new(name: impl Into<String>, passed: Passed, remark: impl Into<String>) -> Self {
        Self { name: name.into(), passed, remark: remark.into() }
    }

    fn declaration(&self) -> String {
        match &self.passed {
            Passed::Buffer { element, .. } => format!("{element} *{}", self.name),
            Passed::Scalar(bytes) => format!("uint{}_t {}", 8 * bytes, self.name),
            Passed::Stream => format!("hls::stream<word> &{}", self.name),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.parameters.len();
        let ended = |(index, parameter): (usize, &Parameter)| {
            parameter.declaration() + if index + 1 < count { "," } else { "" }
        };
        let declarations: Vec<_> = self.parameters.iter().enumerate().map(ended).collect();
        let width = declarations.iter().map(String::len).max().unwrap_or(0);
        writeln!(f, "void {}(", self.kernel)?;
        for (declaration, parameter) in declarations.iter().zip(&self.parameters) {
            writeln!(f, "    {declaration:width$}  // {}", parameter.remark)?;
        }
        write!(f, ");")
    }
}

fn describe(pipeline: &Pipeline, arg: &Arg) -> (Passed, String) {
    let binding = &arg.binding;
    let port_width = |name: &str| pipeline.port(name).map_or(32, |port| port.width());
    let (identity, width, writable, mut remark) = match binding {
        Binding::Input(input) => (input.port.clone(), port_width(&input.port), false, read(input)),
        Binding::Output(output) => {
            (output.port.clone(), port_width(&output.port), true, written(output))
        }
        Binding::Constant(name) => {
            let width = pipeline.constant(name).map_or(32, |words| words.width());
            let words = amount(&Size::Fixed(least_words(pipeline, binding)), "word");
            (name.clone(), width, false, format!("constant {name}, {words}"))
        }
        Binding::Counts(port) => {
            (format!("counts of {port}"), 32, true, format!("gets how many words {port} has"))
        }
        Binding::Offsets(port) => {
            let remark = format!("where each event starts in {port}, then where the last ends");
            (format!("offsets of {port}"), 32, false, remark)
        }
        Binding::Scratch { name, bytes } => {
            (format!("scratch {name}"), 8, true, format!("scratch, {}", amount(bytes, "byte")))
        }
        Binding::Length32(port) => {
            return (Passed::Scalar(4), format!("how many words {port} has"));
        }
        Binding::Length64(port) => {
            return (Passed::Scalar(8), format!("how many words {port} has"));
        }
        Binding::Events => return (Passed::Scalar(4), "the number of events".to_owned()),
        Binding::U32(value) => return (Passed::Scalar(4), format!("set to {value}")),
        Binding::U64(value) => return (Passed::Scalar(8), format!("set to {value}")),
        Binding::Value { port, bytes } => return (Passed::Scalar(*bytes), format!("input {port}")),
        Binding::Return(port) => {
            (port.clone(), port_width(port), true, format!("output {port}, the return value"))
        }
        Binding::Stream => return (Passed::Stream, "on chip; the host leaves it unset".to_owned()),
    };
    let bits = 8 * arg.stride.unwrap_or(bytes_per_word(width));
    let element_bits = match bits {
        8 | 16 | 32 | 64 => bits,
        _ if bits.is_multiple_of(32) => 32,
        _ => 8,
    };
    if element_bits != bits {
        remark += &format!("; {} elements a word, lowest first", bits / element_bits);
    }
    let element = format!("{}uint{element_bits}_t", if writable { "" } else { "const " });
    let least_bytes = (least_words(pipeline, binding) as u64).saturating_mul(bits as u64 / 8);
    (Passed::Buffer { identity, element, least_bytes }, remark)
}

fn least_words(pipeline: &Pipeline, binding: &Binding) -> usize {
    match binding {
        Binding::Input(input) => input.capacity.unwrap_or(0),
        Binding::Constant(name) => pipeline.constant(name).map_or(0, |words| words.len()),
        Binding::Output(Output { room: Size::Fixed(words), .. })
        | Binding::Scratch { bytes: Size::Fixed(words), .. } => *words,
        _ => 0,
    }
}

fn read(input: &Input) -> String {
    let port = &input.port;
    match (input.capacity, input.pad_to) {
        (Some(words), _) => format!("input {port}, then zeros up to {words} words"),
        (None, Some(words)) => {
            format!("input {port}, then zeros up to a multiple of {words} words")
        }
        (None, None) => format!("input {port}"),
    }
}

fn written(output: &Output) -> String {
    let bound = if output.extent == Extent::Whole { "" } else { "at most " };
    format!("output {}, {bound}{}", output.port, amount(&output.room, "word"))
}

fn amount(size: &Size, unit: &str) -> String {
    let counted = |count: usize| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    match size {
        Size::Fixed(count) => counted(*count),
        Size::PerWord { of, times, plus: 0 } => format!("{} for each in {of}", counted(*times)),
        Size::PerWord { of, times, plus } => {
            format!("{} for each in {of}, and {plus} more", counted(*times))
        }
    }
}

#[cfg(test)]
mod tests {
    use lockstep_diff::{Format, Port};

    use super::*;
    use crate::pipeline::{Launch, Range};

    #[test]
    fn a_plan_prints_as_c() {
        let mut pipeline = Pipeline::new("p");
        pipeline.ports =
            vec![Port::new("hits", Format::Bits(12)), Port::new("errors", Format::Bits(96))];
        let args = vec![
            Arg::input("hits"),
            Arg::output("errors", Size::per_word("hits", 1), Extent::Counted),
            Arg::new("found", Binding::Counts("errors".into())),
            Arg::new("link", Binding::Stream),
            Arg::new("count", Binding::Length64("hits".into())),
        ];
        let plan = Plan::card(vec![Launch::new("check", Range::Single, args)]);
        assert_eq!(
            Signature::of_plan(&pipeline, &plan)[0].to_string(),
            "void check(
    const uint16_t *hits,     // input hits
    uint32_t *errors,         // output errors, at most 1 word for each in hits; 3 elements a word, lowest first
    uint32_t *found,          // gets how many words errors has
    hls::stream<word> &link,  // on chip; the host leaves it unset
    uint64_t count            // how many words hits has
);"
        );
    }
}
