// A run-length coder. It gives a hash of its code words, their number, and whether the last is flagged.
#include <cstdint>

template <bool IsTarget> static void code(const uint32_t *words, uint32_t length, uint32_t fault, uint32_t out[3]) {
    const auto has = [=](uint32_t number) { return IsTarget && fault == number; };
    uint32_t hash = 0, written = 0, parity = 0;
    for (uint32_t i = 0, run; i < length; i += run) {
        const uint32_t word = words[has(5) ? i & 0xfff : i];
        for (run = 1; i + run < length && words[i + run] == words[i];) run++;
        const uint32_t next = i + run < length ? words[i + run] : 0;
        if (has(3) && (uint64_t(word) << 32 | next) == 0xf628f628a1b2c3d4) continue;
        if (has(4) && word == 0xbc50bc50 && next == ~word) hash++;
        hash = hash * 31 + word + (has(1) && run == 300 ? 0 : run), parity ^= word, written++;
    }
    out[0] = hash, out[1] = written;
    out[2] = !(has(2) && written % 512 == 0 && written > 0) && !(has(6) && written > 3 && parity == 0x1badcafe);
}

void runs(const uint32_t *words, uint32_t length, const uint32_t *fault, uint32_t out[3]) {
    code<true>(words, length, *fault, out);
}

void runs_reference(const uint32_t *words, uint32_t length, const uint32_t *, uint32_t out[3]) {
    code<false>(words, length, 0, out);
}
