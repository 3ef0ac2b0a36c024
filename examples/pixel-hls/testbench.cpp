// The C test bench: reads the vector set IN, calls the decoder once an event, and writes a set to OUT.
#include <cstdio>
#include <vector>

#include "decoder.h"
#include "vector_sets.h"

template <typename Word> static std::vector<Word> read(vector_port &port, size_t count) {
    std::vector<Word> words(count);
    VECTOR_READ(&port, words.data(), count);
    return words;
}

template <typename Word>
static std::vector<Word> read_constant(const char *folder, const char *name, size_t count) {
    vector_port port = vector_open(folder, name);
    const auto words = read<Word>(port, count);
    vector_close(&port);
    return words;
}

template <typename Word> static void write_event(vector_port &port, const std::vector<Word> &words) {
    VECTOR_WRITE(&port, words.data(), words.size());
    vector_end_event(&port);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        std::fputs("usage: csim IN OUT\n", stderr);
        return 1;
    }
    const char *in = argv[1], *out = argv[2];
    const auto cabling = read_constant<uint64_t>(in, "cabling", SLOTS);
    const uint32_t dialect = read_constant<uint32_t>(in, "dialect", 1)[0];
    const uint32_t quality = read_constant<uint32_t>(in, "quality", 1)[0];
    const uint32_t record_errors = read_constant<uint32_t>(in, "record_errors", 1)[0];
    if (dialect != 0) {
        std::fputs("this decoder has only the standalone dialect\n", stderr);
        return 1;
    }

    vector_port words_port = vector_open(in, "words"), feds_port = vector_open(in, "feds");
    vector_port x_port = vector_create(out, "x"), y_port = vector_create(out, "y");
    vector_port adc_port = vector_create(out, "adc"), module_port = vector_create(out, "module");
    vector_port digi_port = vector_create(out, "digi"), raw_id_port = vector_create(out, "raw_id");
    vector_port errors_port = vector_create(out, "errors");
    for (size_t length; vector_next_event(&words_port, &length);) {
        const auto words = read<uint32_t>(words_port, length);
        const auto feds = read<uint8_t>(feds_port, length / 2);
        std::vector<uint16_t> x(length), y(length), adc(length), module(length);
        std::vector<uint32_t> digi(length), raw_id(length);
        std::vector<pixel_error_word> errors(length);
        uint32_t error_count;
        pixel_decode(words.data(), feds.data(), length, cabling.data(), &dialect, &quality,
                     &record_errors, x.data(), y.data(), adc.data(), module.data(), digi.data(),
                     raw_id.data(), errors.data(), &error_count);
        errors.resize(error_count);
        write_event(x_port, x);
        write_event(y_port, y);
        write_event(adc_port, adc);
        write_event(module_port, module);
        write_event(digi_port, digi);
        write_event(raw_id_port, raw_id);
        write_event(errors_port, errors);
    }
}
