// What `summer.v` and `verifier.v` should give.
#include <cstdint>

void summer_reference(const uint32_t *words, uint32_t length, const uint32_t *, uint32_t *out) {
    *out = length;
    for (uint32_t i = 0; i < length; i++) *out += words[i];
}

void verifier_reference(const uint8_t *words, uint32_t length, const uint32_t *, uint32_t *out) {
    uint16_t crc = 0xffff;
    for (uint32_t i = 0; i + 2 < length; i++) {
        crc ^= words[i] << 8;
        for (int bit = 0; bit < 8; bit++) crc = crc << 1 ^ (crc >> 15) * 0x1021;
    }
    *out = (length >= 4 && crc == (words[length - 2] << 8 | words[length - 1])) << 16 | length;
}
