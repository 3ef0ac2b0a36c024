//! Puts into words what keeps a design from being connected.

use super::fit::Misfit;
use super::interfaces::Interfaces;
use super::matching::{Gap, Match};
use super::terminals::{Carrier, Terminal};
use crate::rtl::options::Options;
use crate::rtl::project::RegisterMap;
use crate::rtl::verilator::Port;
use crate::{Argument, Call};

/// Names in the options that are those of nothing.
pub fn unknown_names(
    call: &Call,
    ports: &[Port],
    maps: &[RegisterMap],
    options: &Options,
) -> Vec<Gap> {
    let is_port = |name: &str, is_input| {
        ports.iter().any(|port| port.name == name && port.is_input == is_input)
    };
    let is_register = |name: &str| {
        maps.iter().flat_map(|map| &map.registers).any(|it| it.name.eq_ignore_ascii_case(name))
    };
    let is_argument = |name: &str| call.argument(name).is_some();
    let tied = options.tie.keys().filter(|name| !is_port(name, true) && !is_register(name));
    let is_unused =
        |name: &str| call.argument(name).is_some_and(|(_, argument)| !argument.is_written());
    let ignored = options
        .ignore
        .iter()
        .filter(|name| !is_port(name, false) && !is_register(name) && !is_unused(name));
    let arguments = options.rename.keys().chain(options.read_latency.keys());
    let arguments = arguments.chain(options.partition.keys()).chain(options.reshape.keys());
    let problems = tied
        .map(|name| format!("tie.{name} names no input port and no register"))
        .chain(ignored.map(|name| {
            format!("ignore names {name}, which is no output port, register or input argument")
        }))
        .chain(
            arguments
                .filter(|name| !is_argument(name))
                .map(|name| format!("[rtl] names {name}, which is no argument")),
        );
    problems.map(Gap::fatal).collect()
}

/// AXI4-Lite ports whose registers are unknown.
pub fn unmapped<'a>(
    interfaces: &'a Interfaces,
    maps: &'a [RegisterMap],
) -> impl Iterator<Item = Gap> + 'a {
    let unknown =
        interfaces.slaves.iter().zip(maps).filter(|(_, map)| **map == RegisterMap::default());
    unknown.map(|((prefix, _), _)| {
        let problem = format!("nothing gives the registers behind {prefix}AWADDR");
        Gap::new(
            problem,
            "registers",
            "each argument's offset, as in { ap_ctrl = 0x00, gain = 0x10 }",
        )
    })
}

/// Arguments with no port or, once there are none, ports with no argument.
pub fn unmatched(lacking: &[&Argument], spare: &[Terminal]) -> Vec<Gap> {
    if !lacking.is_empty() {
        return lacking.iter().map(|argument| portless(argument, lacking, spare)).collect();
    }
    let (mut gaps, mut outputs) = (Vec::new(), Vec::new());
    for Terminal { name, carrier, is_read, .. } in spare {
        match carrier {
            Carrier::Scalar(_) | Carrier::Register { .. } if *is_read => {
                gaps.push(spare_port(name, true))
            }
            Carrier::Scalar(_) | Carrier::Register { .. } => outputs.push(name.as_str()),
            _ => gaps.push(Gap::fatal(format!("no argument matches the port {name}"))),
        }
    }
    if !outputs.is_empty() {
        let problem = "no argument matches these outputs".to_owned();
        gaps.push(Gap::new(problem, "ignore", format!("{outputs:?}, to leave them unchecked")));
    }
    gaps
}

fn portless(argument: &Argument, lacking: &[&Argument], spare: &[Terminal]) -> Gap {
    let (name, is_list) = (&argument.name, argument.length != Some(1));
    let mut free: Vec<_> = spare
        .iter()
        .filter(|it| if argument.is_written() { it.is_written } else { it.is_read })
        .collect();
    // A list is likelier to be on a stream or in a memory than on a bare port.
    let is_bare = |it: &&Terminal| matches!(it.carrier, Carrier::Scalar(_));
    if is_list && !free.iter().all(is_bare) {
        free.retain(|it| !is_bare(it));
    }
    // A bare port of one bit is some control, unless the argument may be a `bool`.
    free.retain(|it| !is_bare(it) || it.bits > 1 || argument.width <= u8::BITS);
    let problem = format!("no port matches the argument {name}");
    let names: Vec<_> = free.iter().map(|it| it.stem()).collect();
    let is_rival = |other: &&&Argument| {
        other.is_written() == argument.is_written() && (!is_list || other.length != Some(1))
    };
    match names.as_slice() {
        [] if argument.is_written() => Gap::fatal(problem),
        [] => Gap::new(problem, "ignore", format!("[\"{name}\"], if the RTL has no use for it")),
        [first, others @ ..] => {
            let is_only = others.is_empty() && lacking.iter().filter(is_rival).count() == 1;
            let value = format!("the name of its port ({})", names.join(" or "));
            let only_pair = is_only.then(|| (name.clone(), (*first).to_owned()));
            Gap { only_pair, ..Gap::new(problem, format!("rename.{name}"), value) }
        }
    }
}

pub fn spare_port(name: &str, is_input: bool) -> Gap {
    match is_input {
        true => Gap::new(
            format!("no argument matches the input {name}"),
            format!("tie.{name}"),
            "the value to hold it at",
        ),
        false => Gap::new(
            format!("no argument matches the output {name}"),
            "ignore",
            format!("[\"{name}\"], to leave that unchecked"),
        ),
    }
}

/// Arguments that the call and the RTL use in different directions.
pub fn unwritten(call: &Call, matches: &[Match]) -> Vec<Gap> {
    let problems = call.arguments.iter().enumerate().filter_map(|(index, argument)| {
        let own = || matches.iter().filter(move |it| it.part.argument == index);
        let name = &argument.name;
        if argument.is_written() {
            let port = &own().next()?.terminal.name;
            let is_written = own().any(|it| it.terminal.is_written || it.is_address);
            return (!is_written).then(|| {
                format!("the argument {name} is an output, but the design only reads {port}")
            });
        }
        // A memory's ports do not show how it is used, so that is checked as the design runs.
        let is_output = |it: &&Match| {
            !it.terminal.is_read && !matches!(it.terminal.carrier, Carrier::Memory(_))
        };
        Some(format!(
            "the argument {name} is an input, but the design writes {}",
            own().find(is_output)?.terminal.name
        ))
    });
    problems.map(Gap::fatal).collect()
}

pub fn misfit(misfit: Misfit, argument: &Argument, terminal: &Terminal) -> Gap {
    const SPLITS: &str =
        "\"cyclic dim=N\", \"block dim=N\" or \"complete dim=N\", as its directive says";
    let (name, port) = (&argument.name, &terminal.name);
    match misfit {
        Misfit::Partition => Gap::new(
            format!("the array {name} is spread over several ports"),
            format!("partition.{name}"),
            SPLITS,
        ),
        Misfit::Reshape => Gap::new(
            format!("a word of {port} holds several elements of {name}"),
            format!("reshape.{name}"),
            SPLITS,
        ),
        Misfit::Other(cause) => {
            Gap::fatal(format!("the argument {name} does not fit the port {port}: {cause}"))
        }
    }
}
