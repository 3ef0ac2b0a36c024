//! The F150 writer's pixel records and footer flags, against literal words.

use lockstep_core::f150::words::{ModuleHeader, PixelRdo};
use lockstep_core::f150::{DEFAULT_HEADER, Writer, error_flags};

#[test]
fn only_a_modules_last_pixel_is_marked_whatever_the_pixels_held() {
    let mut buffer = [u64::MAX; 9];
    let mut writer = Writer::new(&mut buffer, DEFAULT_HEADER).unwrap();
    writer.begin_module(ModuleHeader(0x5500_0000_0000_0000));
    writer.pixel(PixelRdo(0x8123_4567_0000_0000));
    writer.pixel(PixelRdo(0x0765_4321_0000_0000));
    assert_eq!(writer.finish(0).words, 9);
    assert_eq!(buffer[3..6], [0x5500_0000_0000_0000, 0x0123_4567_0000_0000, 0x8765_4321_0000_0000]);
}

#[test]
fn each_error_flag_has_its_own_bit_in_the_footer() {
    use error_flags::{DROPPED, FRAMING, OVERFLOW};
    for (flag, word) in [(OVERFLOW, 1), (DROPPED, 2), (FRAMING, 4)] {
        let mut buffer = [u64::MAX; 6];
        Writer::new(&mut buffer, DEFAULT_HEADER).unwrap().finish(flag);
        assert_eq!(buffer[4], word);
    }
}
