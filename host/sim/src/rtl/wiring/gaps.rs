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
    problems.map(|problem| Gap { problem, remedy: None }).collect()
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

/// Arguments with no port, and ports with no argument.
pub fn unmatched(lacking: &[&Argument], spare: &[Terminal]) -> Vec<Gap> {
    let names = |terminals: &mut dyn Iterator<Item = &Terminal>| {
        terminals.map(|it| it.name.clone()).collect::<Vec<_>>()
    };
    let mut gaps = Vec::new();
    for argument in lacking {
        let free = names(
            &mut spare
                .iter()
                .filter(|it| if argument.is_written() { it.is_written } else { it.is_read }),
        );
        let problem = format!("no port matches the argument {}", argument.name);
        gaps.push(match free.as_slice() {
            [] if argument.is_written() => Gap { problem, remedy: None },
            [] => Gap::new(
                problem,
                "ignore",
                format!("[\"{}\"], if the RTL has no use for it", argument.name),
            ),
            _ => Gap::new(
                problem,
                format!("rename.{}", argument.name),
                format!("the name of its port: {}", free.join(" or ")),
            ),
        });
    }
    // A port that is spare now may turn out to be one of those arguments'.
    if lacking.is_empty() {
        let is_simple =
            |it: &&Terminal| matches!(it.carrier, Carrier::Scalar(_) | Carrier::Register { .. });
        gaps.extend(
            spare
                .iter()
                .filter(is_simple)
                .filter(|it| it.is_read)
                .map(|it| spare_port(&it.name, true)),
        );
        let outputs = names(&mut spare.iter().filter(is_simple).filter(|it| !it.is_read));
        if !outputs.is_empty() {
            let problem = format!("no argument matches the output {}", outputs.join(", "));
            gaps.push(Gap::new(problem, "ignore", format!("{outputs:?}, to leave that unchecked")));
        }
        let others = spare.iter().filter(|it| !is_simple(it));
        gaps.extend(others.map(|it| Gap {
            problem: format!("no argument matches the port {}", it.name),
            remedy: None,
        }));
    }
    gaps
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
    problems.map(|problem| Gap { problem, remedy: None }).collect()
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
        Misfit::Other(cause) => Gap {
            problem: format!("the argument {name} does not fit the port {port}: {cause}"),
            remedy: None,
        },
    }
}
