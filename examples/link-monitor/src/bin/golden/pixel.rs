//! Pixel raw-to-digi, in any dialect.

use lockstep_core::pixel::{Cabling, Decoder, Dialect, Hit, Options};
use lockstep_model::pixel::{Event, Outputs, decode_plain};

use crate::sets::Sets;

pub fn run(sets: &mut Sets<'_>) {
    let slots = sets.constant("cabling").try_into().expect("a whole cabling map");
    let [dialect, quality, errors] =
        ["dialect", "quality", "record_errors"].map(|name| sets.constant::<u32>(name)[0]);
    let options = Options::new(Dialect::ALL[dialect as usize], quality != 0, errors != 0);
    let decoder = Decoder::new(Cabling::new(slots), options);

    let mut narrow_ports = ["x", "y", "adc", "module"].map(|name| sets.create(name));
    let mut wide_ports = ["digi", "raw_id"].map(|name| sets.create(name));
    let mut errors_port = sets.create("errors");
    for (words, feds) in sets.events::<Hit>("words").zip(sets.events("feds")) {
        let [x, y, adc, module] = [(); 4].map(|()| sets.room(words.len()));
        let [digi, raw_id] = [(); 2].map(|()| sets.room(words.len()));
        let errors = sets.room(words.len());
        let event = Event::new(words, feds).expect("a FED for each pair of words");
        let outputs = Outputs { x, y, adc, module, digi, raw_id, errors };
        let summary = decode_plain(&decoder, event, outputs).expect("room for each word");
        narrow_ports
            .iter_mut()
            .zip([x, y, adc, module])
            .for_each(|(port, it)| port.write_event(it));
        wide_ports.iter_mut().zip([digi, raw_id]).for_each(|(port, it)| port.write_event(it));
        errors_port.write_event(&errors[..summary.errors]);
    }
}
