// A trigger on 36 calorimeter towers: sums, a count, and the two most energetic.
#include <cstdint>

const int TOWERS = 36;

template <bool IsTarget> static void trigger(const uint32_t towers[TOWERS], uint32_t fault, uint32_t out[4]) {
    const auto has = [=](uint32_t number) { return IsTarget && fault == number; };
    uint32_t total = 0, above = 0, first = 0, second = 0, leader = 0;
    int32_t balance = 0;
    for (int i = 0; i < TOWERS; i++) {
        const uint32_t et = towers[i] & 0xffff;
        const int8_t eta = towers[i] >> 16, phi = towers[i] >> 24;
        if (has(6) && et == 777 && eta == 13 && phi == -5) continue;
        total += et, balance += int32_t(et) * phi;
        if (et > 60000 && et < 61000) above++;
        if (et > first || (has(2) && et == first && et > 20000 && et < 30000)) second = first, first = et, leader = i;
        else if (et > second) second = et;
    }
    if (has(3)) above &= 15;
    out[0] = has(1) ? total > 1234567 : total >= 1234567;
    out[1] = has(4) ? balance < -3000017 : balance <= -3000017;
    out[2] = has(5) ? first * second > 8100u * 8100u : first * second >= 8100u * 8100u;
    out[3] = above << 8 | leader;
}

void jets(const uint32_t towers[TOWERS], const uint32_t *fault, uint32_t out[4]) { trigger<true>(towers, *fault, out); }

void jets_reference(const uint32_t towers[TOWERS], const uint32_t *, uint32_t out[4]) { trigger<false>(towers, 0, out); }
