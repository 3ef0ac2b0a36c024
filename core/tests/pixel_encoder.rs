//! The encoder, on several digis of one module.

use lockstep_core::pixel::{Cabling, DetId, Digi, Encoder, Fed, Position, SLOTS, Slot};

#[test]
fn digis_of_one_module_are_in_order() {
    let mut slots = vec![Slot::UNCONNECTED; SLOTS];
    slots[1] = Slot(0x4011_0007_1484_1404);
    let (mut scratch, mut buffer) = ([0; SLOTS], [0xee; 24]);
    let encoder = Encoder::new(Cabling::new(slots[..].try_into().unwrap()), &mut scratch);
    let digi = |adc| Digi { raw_id: DetId(0x1484_1404), position: Position { x: 0, y: 415 }, adc };
    let fragment = encoder.fragment(Fed(0), 1, &[digi(0x2b), digi(0x2a)], &[], &mut buffer);
    assert_eq!(fragment.unwrap()[8..16], 0x0420_a02a_0420_a02b_u64.to_le_bytes());
}
