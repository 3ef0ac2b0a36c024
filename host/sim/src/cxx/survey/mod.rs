//! Learns by calling a function what its signature does not say: which parameters it reads and
//! writes, how many words it takes, and on which values it fails.

mod lengths;
mod ranges;
mod trials;

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use lockstep_core::Field;

use self::trials::{Bench, Stimulus, Trial};
use super::compile::Compiler;
use super::instance::Server;
use super::signature::{Parameter, Passing};
use super::{Sources, build};
use crate::{Argument, Builder, Call, Direction, Kind, Result};

/// How a function uses one parameter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Usage {
    /// Its name, direction and words.
    pub argument: Argument,
    /// How many words it has.
    pub length: Length,
    /// The fields that cannot take every value.
    pub limits: Vec<Limit>,
    /// The field that marks the last word of a packet, if the function reads up to that.
    pub last: Option<&'static str>,
    /// The bytes from one word to the next in memory.
    pub stride: usize,
    /// Whether it is a stream, whose words have no addresses.
    pub is_stream: bool,
}

/// A parameter's number of words, and how that is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Length {
    /// Its type says.
    Declared(usize),
    /// The most that any call used.
    Measured(usize),
    /// The function would use more for other inputs, which were limited to suit this many.
    Chosen(usize),
    /// As many as the parameter at this position says, up to `most`.
    Counted {
        /// The position of the count.
        by: usize,
        /// The most that were tried.
        most: usize,
    },
    /// An input stream that is read to its end, or an output stream whose length varies. It holds the
    /// most words that were tried.
    Open(usize),
    /// Nothing showed it.
    Unknown,
}

/// The values of a field for which a function did not fail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Limit {
    /// The field's name. Plain bits are called `word`.
    pub field: &'static str,
    /// Its raw values; `None` if the calls became too slow to tell.
    pub values: Option<RangeInclusive<i128>>,
    /// How a call failed outside them.
    pub failure: String,
}

impl Usage {
    /// A parameter of which only the argument is known.
    pub fn of(argument: Argument) -> Self {
        let length = argument.length.map_or(Length::Unknown, Length::Declared);
        let stride = lockstep_diff::bytes_per_word(argument.width);
        Self { argument, length, limits: Vec::new(), last: None, stride, is_stream: false }
    }
}

/// The parameters of the function of this name, and then its return value, as far as their types tell.
pub fn arguments(sources: &Sources, function: &str, builder: &Builder) -> Result<Vec<Argument>> {
    let signature = Compiler::new(sources, builder)?.signature(function)?;
    Ok(signature.parameters.iter().map(open_argument).collect())
}

/// How the function of this name uses each of its parameters, and then its return value.
pub fn survey(sources: &Sources, function: &str, builder: &Builder) -> Result<Vec<Usage>> {
    // Feedback tells how much work a call is. `fuzz` then finds the function already built.
    let builder = &builder.clone().with_feedback(true);
    let compiler = Compiler::new(sources, builder)?;
    let signature = compiler.signature(function)?;
    let parameters = &signature.parameters;
    let call = Call::new(function, parameters.iter().map(open_argument).collect());
    let program = Arc::new(build(&compiler, &signature, &call, builder)?);
    let mut usages: Vec<_> = call.arguments.iter().cloned().map(Usage::of).collect();
    let mut bench = Bench { call, instance: Box::new(Server::new(Arc::clone(&program))) };

    let mut stimuli: Vec<_> =
        usages.iter().zip(parameters).map(|(usage, it)| stimulus(&usage.argument, it)).collect();
    lengths::find_gentle(&mut bench, parameters, &mut stimuli)?;
    let gentle = stimuli.clone();
    program.is_hurried.store(true, Relaxed);
    for (usage, limits) in usages.iter_mut().zip(ranges::widen(&mut bench, &mut stimuli)?) {
        usage.limits = limits;
    }
    // Small values reach code that wide ones pass over, such as what `if (mode == 1)` guards.
    let trials = [bench.run(&gentle)?, bench.run(&stimuli)?];
    for (position, (usage, parameter)) in usages.iter_mut().zip(parameters).enumerate() {
        (usage.stride, usage.is_stream) =
            (parameter.element.bytes, parameter.passing == Passing::Stream);
        if usage.argument.direction == Direction::InOut {
            usage.argument.direction =
                direction(&mut bench, position, parameter, [&gentle, &stimuli], &trials)?;
        }
        if usage.length == Length::Unknown {
            usage.length =
                lengths::measure(&mut bench, position, parameters, [&gentle, &stimuli], &trials)?;
        }
        let is_packet =
            matches!(usage.length, Length::Open(_)) && usage.argument.direction == Direction::In;
        usage.last = stimuli[position].last.filter(|_| is_packet).map(|field| field.name);
        if let Length::Measured(words) | Length::Chosen(words) = usage.length {
            usage.argument.length = Some(words);
            if let (Passing::Stream, Some(streams @ 2..)) =
                (parameter.passing, parameter.elements())
            {
                usage.argument.shape = vec![streams, words / streams];
            }
        }
    }
    lengths::lengthen(&mut bench, &mut usages, &stimuli)?;
    Ok(usages)
}

/// An argument that lets the function do whatever the parameter's type allows.
fn open_argument(parameter: &Parameter) -> Argument {
    let (kind, direction) = match parameter.passing {
        Passing::Value => (Kind::Value, Direction::In),
        Passing::Return => (Kind::Return, Direction::Out),
        _ => (Kind::Buffer, if parameter.is_const { Direction::In } else { Direction::InOut }),
    };
    let mut argument = Argument::new(&parameter.name, kind, direction, parameter.element.width());
    argument.layout = parameter.element.layout();
    if parameter.passing == Passing::Memory {
        argument.length = parameter.elements();
        if parameter.bounds.len() > 1 {
            argument.shape =
                parameter.bounds.iter().copied().collect::<Option<_>>().unwrap_or_default();
        }
    }
    argument
}

fn stimulus(argument: &Argument, parameter: &Parameter) -> Stimulus {
    let plain = || {
        (0..argument.width)
            .step_by(64)
            .map(|lsb| Field::new("word", lsb, argument.width - lsb))
            .collect()
    };
    let mut fields: Vec<_> = argument.layout.map_or_else(plain, |layout| layout.fields.to_vec());
    let is_last = |field: &mut Field<'_>| {
        parameter.passing == Passing::Stream
            && field.width == 1
            && matches!(field.name, "last" | "tlast")
    };
    let last = fields.extract_if(.., is_last).next();
    let seed =
        argument.name.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte));
    let fields = fields.into_iter().map(|field| (field, 0..=0)).collect();
    Stimulus { words: argument.length.unwrap_or(0), fields, last, seed }
}

/// The direction of a parameter whose type lets the function write it.
fn direction(
    bench: &mut Bench,
    position: usize,
    parameter: &Parameter,
    stimuli: [&[Stimulus]; 2],
    trials: &[Trial; 2],
) -> Result<Direction> {
    if parameter.passing == Passing::Stream {
        let is_read =
            trials.iter().flat_map(|trial| trial.growth(position)).any(|growth| growth < 0);
        return Ok(if is_read { Direction::In } else { Direction::Out });
    }
    let is_written = trials
        .iter()
        .flat_map(|trial| trial.changes(position))
        .any(|(before, after)| before != after);
    let mut is_read = false;
    for (stimuli, trial) in stimuli.into_iter().zip(trials) {
        let mut other = stimuli.to_vec();
        other[position].seed += 1;
        let other = bench.run(&other)?;
        let mut own = trial.changes(position).zip(other.changes(position));
        // A word that is left alone differs too, without having been read.
        is_read |=
            own.any(|(one, other)| one.1 != other.1 && (one.0 != one.1 || other.0 != other.1));
        let mut words = trial
            .replies
            .iter()
            .zip(&other.replies)
            .flat_map(|(one, other)| one.words.iter().zip(&other.words).enumerate());
        is_read |= words.any(|(index, (one, other))| {
            index != position && one.view().bytes() != other.view().bytes()
        });
    }
    // One that seemed unused may be either on rarer inputs, so it is both driven and compared.
    Ok(match (is_read, is_written) {
        (true, false) => Direction::In,
        (false, true) => Direction::Out,
        _ => Direction::InOut,
    })
}
