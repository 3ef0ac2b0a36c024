// The C test bench: reads the vector set IN, calls the decoder once an event, and writes a set to OUT.
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "decoder.h"

[[noreturn]] static void fail(const std::string &message) {
    std::cerr << message << '\n';
    std::exit(1);
}

template <typename Word> static std::vector<Word> read_hex(const std::string &path) {
    std::ifstream file(path);
    if (!file) fail("cannot read " + path);
    std::vector<Word> words;
    for (uint64_t word; file >> std::hex >> word;) words.push_back(word);
    return words;
}

// An output port: PORT.hex has its words, and PORT.len each event's count of them.
class Port {
    std::ofstream words, lengths;

    template <typename Word> void put(Word word) { words << std::setw(2 * sizeof word) << word; }
    void put(pixel_error_word word) {
        for (int part = 2; part >= 0; part--) put(word.part[part]);
    }

  public:
    explicit Port(const std::string &stem) : words(stem + ".hex"), lengths(stem + ".len") {
        if (!words || !lengths) fail("cannot write " + stem);
        words << std::hex << std::setfill('0');
        lengths << std::hex << std::setfill('0');
    }

    template <typename Word> void write_event(const std::vector<Word> &event) {
        for (const Word &word : event) {
            put(word);
            words << '\n';
        }
        lengths << std::setw(8) << event.size() << '\n';
    }
};

int main(int argc, char **argv) {
    if (argc != 3) fail("usage: csim IN OUT");
    const std::string in = argv[1] + std::string("/"), out = argv[2] + std::string("/");
    const auto words = read_hex<uint32_t>(in + "words.hex");
    const auto feds = read_hex<uint8_t>(in + "feds.hex");
    const auto cabling = read_hex<uint64_t>(in + "cabling.hex");
    const uint32_t dialect = read_hex<uint32_t>(in + "dialect.hex").at(0);
    const uint32_t quality = read_hex<uint32_t>(in + "quality.hex").at(0);
    const uint32_t record_errors = read_hex<uint32_t>(in + "record_errors.hex").at(0);
    if (dialect != 0) fail("this decoder has only the standalone dialect");

    Port x_port(out + "x"), y_port(out + "y"), adc_port(out + "adc"), module_port(out + "module");
    Port digi_port(out + "digi"), raw_id_port(out + "raw_id"), errors_port(out + "errors");
    size_t start = 0;
    for (const uint32_t length : read_hex<uint32_t>(in + "words.len")) {
        std::vector<uint16_t> x(length), y(length), adc(length), module(length);
        std::vector<uint32_t> digi(length), raw_id(length);
        std::vector<pixel_error_word> errors(length);
        uint32_t error_count;
        pixel_decode(words.data() + start, feds.data() + start / 2, length, cabling.data(), &dialect,
                     &quality, &record_errors, x.data(), y.data(), adc.data(), module.data(),
                     digi.data(), raw_id.data(), errors.data(), &error_count);
        errors.resize(error_count);
        x_port.write_event(x);
        y_port.write_event(y);
        adc_port.write_event(adc);
        module_port.write_event(module);
        digi_port.write_event(digi);
        raw_id_port.write_event(raw_id);
        errors_port.write_event(errors);
        start += length;
    }
}
