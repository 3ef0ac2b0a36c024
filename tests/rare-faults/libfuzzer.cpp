// The same designs under libFuzzer: `-DDESIGN=NAME`, with the fault's number in $FAULT.
//
// An input of a design that has state holds several packets, each after two bytes of its length.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "jets.cpp"
#include "models.cpp"
#include "packet.cpp"
#include "runs.cpp"

namespace {

const uint32_t fault = atoi(getenv("FAULT"));
unsigned long inputs;

void compare(const uint32_t *actual, const uint32_t *expected, size_t words) {
    static unsigned long calls;
    if (++calls % 1024 == 0) printf("calls: %lu inputs: %lu\n", calls, inputs), fflush(stdout);
    if (!std::equal(actual, actual + words, expected)) puts("MISMATCH"), fflush(stdout), abort();
}

template <class Word> std::vector<Word> words_of(const uint8_t *data, size_t size) {
    std::vector<Word> words(size / sizeof(Word));
    std::copy_n(data, words.size() * sizeof(Word), reinterpret_cast<uint8_t *>(words.data()));
    return words;
}

template <class Call> void each_packet(const uint8_t *data, size_t size, size_t most, Call call) {
    while (size > 2) {
        const size_t length = std::min({size - 2, most, size_t(data[0] | data[1] << 8)});
        call(data + 2, length);
        data += 2 + length, size -= 2 + length;
    }
}

void try_packet(const uint8_t *data, size_t size) {
    links[0] = links[1] = {};
    each_packet(data, size, 300, [](const uint8_t *bytes, size_t length) {
        uint32_t actual[3], expected[3];
        packet(bytes, length, &fault, actual), packet_reference(bytes, length, &fault, expected);
        compare(actual, expected, 3);
    });
}

void try_jets(const uint8_t *data, size_t size) {
    uint32_t towers[TOWERS] = {}, actual[4], expected[4];
    memcpy(towers, data, std::min(size, sizeof towers));
    jets(towers, &fault, actual), jets_reference(towers, &fault, expected);
    compare(actual, expected, 4);
}

void try_runs(const uint8_t *data, size_t size) {
    const auto words = words_of<uint32_t>(data, size);
    uint32_t actual[3], expected[3];
    runs(words.data(), words.size(), &fault, actual), runs_reference(words.data(), words.size(), &fault, expected);
    compare(actual, expected, 3);
}

} // namespace

#if __has_include("Vtop.h")
#include "Vtop.h"

namespace {

Vtop top;

void tick() { top.clk = 0, top.eval(), top.clk = 1, top.eval(); }

void reset() { top.fault = fault, top.out_tready = top.rst = 1, top.words_tvalid = 0, tick(), top.rst = 0; }

template <class Word, class Model> void send(const Word *words, size_t length, Model model) {
    if (length == 0) return;
    for (size_t i = 0; i < length; i++) top.words_tdata = words[i], top.words_tvalid = 1, top.words_tlast = i + 1 == length, tick();
    uint32_t actual = top.out_tdata, expected;
    top.words_tvalid = 0, tick();
    model(words, length, &fault, &expected);
    compare(&actual, &expected, 1);
}

void try_summer(const uint8_t *data, size_t size) {
    const auto words = words_of<uint32_t>(data, size);
    reset(), send(words.data(), words.size(), summer_reference);
}

void try_verifier(const uint8_t *data, size_t size) {
    reset(), each_packet(data, size, 100, [](const uint8_t *bytes, size_t length) { send(bytes, length, verifier_reference); });
}

} // namespace
#endif

#define JOINED(ONE, OTHER) ONE##OTHER
#define TRY(NAME) JOINED(try_, NAME)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    inputs++;
    TRY(DESIGN)(data, size);
    return 0;
}
