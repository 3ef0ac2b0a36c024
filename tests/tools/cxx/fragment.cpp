// A reader of fragments: a marker, a word with the length, some tagged blocks, and a CRC-32.
#include <cstdint>

static uint32_t crc32(const uint32_t *words, uint32_t length) {
    uint32_t crc = ~0u;
    for (uint32_t i = 0; i < length; i++) {
        crc ^= words[i];
        for (int bit = 0; bit < 32; bit++) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
    }
    return ~crc;
}

// Gives the number of blocks in a sound fragment. The faulty reader skips those of one tag and size.
template <bool IsFaulty> static uint32_t count_blocks(const uint32_t *words, uint32_t length) {
    if (length < 4 || words[0] != 0xee1234ee || (words[1] & 0xffff) != length) return 0;
    if (words[length - 1] != crc32(words, length - 1)) return 0;
    uint32_t blocks = 0;
    for (uint32_t at = 2; at < length - 1;) {
        const uint32_t tag = words[at] >> 20, size = words[at] & 0xff;
        at += 1 + size;
        if ((tag != 0xabc && tag != 0x5d7) || at >= length) return 0;
        blocks += !(IsFaulty && tag == 0x5d7 && size == 3);
    }
    return blocks;
}

void golden(const uint32_t *words, uint32_t length, uint32_t *out) { *out = count_blocks<false>(words, length); }

void mine(const uint32_t *words, uint32_t length, uint32_t *out) { *out = count_blocks<true>(words, length); }
