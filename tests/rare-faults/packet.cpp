// A receiver of packets: a type, a sequence number, a payload, and then a CRC-16 with its high byte first.
#include <cstdint>

struct Link {
    bool was_bad;
    uint8_t sequence;
};
Link links[2];

static uint16_t crc16(const uint8_t *bytes, uint32_t length) {
    uint16_t crc = 0xffff;
    for (uint32_t i = 0; i < length; i++) {
        uint8_t x = crc >> 8 ^ bytes[i];
        x ^= x >> 4;
        crc = crc << 8 ^ x << 12 ^ x << 5 ^ x;
    }
    return crc;
}

// Gives whether the packet is good, whether it is the next in sequence, and the sum of its payload.
template <bool IsTarget> static void receive(const uint8_t *bytes, uint32_t length, uint32_t fault, uint32_t out[3]) {
    Link &link = links[IsTarget];
    const auto has = [=](uint32_t number) { return IsTarget && fault == number; };
    const bool was_bad = link.was_bad;
    out[0] = out[1] = out[2] = 0, link.was_bad = true;
    if (length < 4) return;
    if (has(1) && uint32_t(bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3]) == 0x1acffc1d) out[0] = 1;
    if (crc16(bytes, length - 2) != (bytes[length - 2] << 8 | bytes[length - 1])) return;

    const uint32_t payload = has(5) ? uint8_t(length - 4) : length - 4;
    for (uint32_t i = 0; i < payload; i++) out[2] += bytes[2 + i];
    if (has(2) && length > 8) out[2]--;
    if (has(3) && bytes[0] == 0x5a && payload == 7) out[2]++;
    out[0] = !(has(4) && was_bad && length > 8);
    out[1] = has(6) ? bytes[1] == link.sequence + 1 : bytes[1] == uint8_t(link.sequence + 1);
    link.was_bad = false, link.sequence = bytes[1];
}

void packet(const uint8_t *bytes, uint32_t length, const uint32_t *fault, uint32_t out[3]) {
    receive<true>(bytes, length, *fault, out);
}

void packet_reference(const uint8_t *bytes, uint32_t length, const uint32_t *, uint32_t out[3]) {
    receive<false>(bytes, length, 0, out);
}
