//! The ECAL pipeline's ports, and the line under a finding that says where a word came from.

use std::sync::Arc;

use lockstep_core::ecal::{self, Crystal, DetId, Flags, IN_TIME, SAMPLES, Sample};
use lockstep_core::{Layout, Word};
use lockstep_diff::{Event, Format, Order, Port};
use lockstep_model::ecal::{Digis, Error};

use super::config::Config;
use super::tolerance::Strictness;

/// An output port: its name, its layout, and its words for each channel.
pub type Output = (&'static str, Layout<'static>, usize);

pub const AMPLITUDES: [Output; 5] = [
    ("amplitude", ecal::AMPLITUDE, 1),
    ("amplitude_error", ecal::AMPLITUDE_ERROR, 1),
    ("pedestal", ecal::PEDESTAL, 1),
    ("chi2", ecal::CHI2, 1),
    ("oot", ecal::OOT, SAMPLES),
];
pub const TIMES: [Output; 3] = [
    ("jitter", ecal::JITTER, 1),
    ("jitter_error", ecal::JITTER_ERROR, 1),
    ("flags", Flags::LAYOUT, 1),
];

pub fn all(config: &Arc<Config>, strictness: Strictness) -> Vec<Port> {
    let mut ports = vec![
        Port::new("ids", Format::Layout(DetId::LAYOUT)),
        Port::new("samples", Format::Layout(Sample::LAYOUT)),
    ];
    for (name, layout, each) in AMPLITUDES.into_iter().chain(TIMES) {
        let mut port = Port::new(name, Format::Layout(layout));
        (port.order, port.padding_ignored) = (Order::Indexed, false);
        port.origin = Some(Arc::new(move |event, index| origin(event, index, each)));
        port.relaxation = strictness.relaxation(name, config);
        ports.push(port);
    }
    ports
}

/// An event's `ids` and `samples`, if they go together.
pub fn digis(event: Event<'_>) -> Result<Digis<'_>, Error> {
    Digis::new(event.words("ids"), event.words("samples"))
}

/// The crystal behind a word of a port that has `each` words for a channel, and its samples.
fn origin(event: Event<'_>, index: usize, each: usize) -> Option<String> {
    let channel = index / each;
    let id = *event.words::<u32>("ids").get(channel)?;
    let crystal = Crystal::parse(DetId(id)).ok()?;
    let samples = event.words::<[u16; SAMPLES]>("samples").get(channel)?.map(|word| {
        let sample = Sample(word);
        let gain = ["(saturated)", "", "(x6)", "(x1)"][usize::from(sample.gain_id())];
        let spare =
            if sample.spare() == 0 { String::new() } else { format!("(spare={})", sample.spare()) };
        format!("{}{gain}{spare}", sample.adc())
    });
    let crossing = (index % each) as isize - IN_TIME as isize;
    let pulse = if each == 1 { String::new() } else { format!(", bunch crossing {crossing:+}") };
    Some(format!(
        "from channel {channel}{pulse}: {crystal} (id {id}), counts {}",
        samples.join(" ")
    ))
}
