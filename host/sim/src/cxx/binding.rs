//! Which argument of a call each parameter of a function gets.

use super::packing::Packing;
use super::signature::{Parameter, Passing, Signature};
use crate::{Argument, Call, Direction, Error, Kind, Result};

/// A parameter with its argument.
#[derive(Clone)]
pub struct Bound {
    pub parameter: Parameter,
    pub argument: Argument,
    /// The argument's position in its call.
    pub position: usize,
    pub packing: Packing,
}

/// Pairs them by name if all names agree, and otherwise in order, as a card does.
pub fn bind(signature: &Signature, call: &Call) -> Result<Vec<Bound>> {
    let Signature { file, name: function, parameters } = signature;
    let refuse = |cause| Error::Design(format!("{}: {cause}", file.display()));
    if parameters.len() != call.arguments.len() {
        let list = |names: Vec<&str>| names.join(", ");
        return Err(refuse(format!(
            "{function} has ({}), and the pipeline's {} has ({})",
            list(parameters.iter().map(|it| it.name.as_str()).collect()),
            call.kernel,
            list(call.arguments.iter().map(|it| it.name.as_str()).collect()),
        )));
    }
    let by_name: Option<Vec<_>> =
        parameters.iter().map(|it| Some(call.argument(&it.name)?.0)).collect();
    let positions = by_name.unwrap_or_else(|| (0..parameters.len()).collect());
    let pair = |(parameter, position): (&Parameter, usize)| {
        let argument = &call.arguments[position];
        let packing = fit(argument, parameter).map_err(|cause| {
            let Parameter { name, spelling, .. } = parameter;
            refuse(format!(
                "{function} has `{name}` of type {spelling}, and the pipeline's {} {cause}",
                argument.name
            ))
        })?;
        Ok(Bound { parameter: parameter.clone(), argument: argument.clone(), position, packing })
    };
    parameters.iter().zip(positions).map(pair).collect()
}

fn fit(argument: &Argument, parameter: &Parameter) -> std::result::Result<Packing, String> {
    match (argument.kind, parameter.passing) {
        (Kind::Return, Passing::Return) | (Kind::Link, Passing::Stream) => {}
        (Kind::Return, _) => return Err("is the return value".into()),
        (_, Passing::Return) => return Err("is no return value".into()),
        (Kind::Link, _) => return Err("is an hls::stream".into()),
        _ if argument.direction == Direction::Out && parameter.is_const => {
            return Err("is an output".into());
        }
        (Kind::Buffer, Passing::Value) if argument.length != Some(1) => {
            return Err("is an array".into());
        }
        (Kind::Value, _) if parameter.elements() != Some(1) => {
            return Err("is passed by value".into());
        }
        _ => {}
    }
    Packing::between(argument, parameter).ok_or_else(|| match argument.length {
        Some(words @ 2..) => format!("has {words} words of {} bits", argument.width),
        _ => format!("has words of {} bits", argument.width),
    })
}
