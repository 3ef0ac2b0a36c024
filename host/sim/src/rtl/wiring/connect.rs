//! From ports and arguments to a wiring, step by step.

use super::connector::Connector;
use super::context::Context;
use super::interfaces::Interfaces;
use super::matching::{Gap, Matcher};
use super::names::Names;
use super::plan::{ControlRegister, Neighbours, Overlap, Wiring};
use super::pool::Pool;
use super::{gaps, terminals, timing};
use crate::rtl::bus::{Control, LiteMaster};
use crate::rtl::options::Options;
use crate::rtl::project::{Project, RegisterMap};
use crate::rtl::verilator::Port;
use crate::{Call, Result};

/// The wiring, which may only be run if there are no gaps.
pub fn connect(
    call: &Call,
    ports: &[Port],
    project: &Project,
    options: &Options,
) -> Result<(Wiring, Vec<Gap>)> {
    let names = Names::new(call, options);
    let interfaces =
        Interfaces::sort(&mut Pool::new(ports), options, &|name| names.find_spelt(name).is_some())?;
    let maps = terminals::register_maps(&interfaces, project, options, Some(call))?;
    let is_member = |stem: &str, side: &str| {
        names.find(&format!("{stem}_{side}")).is_some_and(|part| part.path == [side])
    };
    let matcher = Matcher {
        call,
        names: &names,
        interfaces: &interfaces,
        metadata: &project.metadata,
        options,
    };
    let (matches, mut spare) = matcher.pair(terminals::list(&interfaces, &maps, ports, &is_member));

    let wiring = unconnected(&interfaces, &maps, ports, options);
    let is_free_running = wiring.neighbours.control.is_free_running();
    let context = Context {
        call,
        project,
        options,
        ports,
        interfaces: &interfaces,
        matches: &matches,
        is_free_running,
    };
    let mut connector = Connector::new(context, wiring);
    matches.iter().for_each(|it| connector.add(it));
    let mut lacking = Vec::new();
    for (index, argument) in call.arguments.iter().enumerate() {
        let is_settled = options.ignore.contains(&argument.name)
            || matches.iter().any(|it| it.part.argument == index)
            || matcher
                .fixed_master(index, &matches)
                .is_some_and(|master| connector.add_fixed(index, master));
        lacking.extend((!is_settled).then_some(argument));
    }
    spare.retain(|terminal| !connector.settle_register(&terminal.carrier));
    connector.add_streams(spare.is_empty() && lacking.is_empty());

    let mut all = gaps::unknown_names(call, ports, &maps, options);
    all.extend(gaps::unmapped(&interfaces, &maps).chain(gaps::unmatched(&lacking, &spare)));
    all.extend(gaps::unwritten(call, &matches));
    all.extend(connector.gaps);
    all.extend(timing::choose(&mut connector.wiring, context));
    all.dedup();
    Ok((connector.wiring, all))
}

/// The wiring of all that carries no argument.
fn unconnected(
    interfaces: &Interfaces,
    maps: &[RegisterMap],
    ports: &[Port],
    options: &Options,
) -> Wiring {
    let register = maps.iter().enumerate().find_map(|(slave, map)| {
        Some(ControlRegister { slave, address: map.control?, is_chain: map.is_chain })
    });
    let control_register = register.filter(|_| interfaces.block.is_none());
    let control = match (interfaces.block, control_register) {
        (Some(pins), _) => Control::pins(pins),
        (None, Some(_)) => Control::registers(),
        (None, None) => Control::timed(0, 1),
    };
    let left_out = interfaces.left_out.iter().map(|pin| ports[pin.index].name.clone());
    Wiring {
        neighbours: Neighbours {
            control,
            inputs: Vec::new(),
            outputs: Vec::new(),
            sources: Vec::new(),
            sinks: Vec::new(),
            rams: Vec::new(),
            hosts: interfaces
                .slaves
                .iter()
                .map(|(_, pins)| LiteMaster::new(pins.clone()))
                .collect(),
            memories: interfaces.masters.iter().map(|(_, memory)| memory.clone()).collect(),
            banks: Vec::new(),
        },
        links: Vec::new(),
        mapped: Vec::new(),
        pointers: Vec::new(),
        control_register,
        clocks: interfaces.clocks.clone(),
        resets: interfaces.resets.clone(),
        ties: interfaces.ties.clone(),
        tied_registers: Vec::new(),
        interrupt: interfaces.interrupt,
        overlap: Overlap::Never,
        flush: options.flush,
        ends_with_streams: false,
        left_out: left_out.chain(options.ignore.iter().cloned()).collect(),
    }
}
