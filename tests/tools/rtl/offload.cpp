#include <cstdint>

uint32_t offload(const uint32_t source[64], uint32_t result[64], const uint8_t bias[4], uint32_t gain) {
    uint32_t sum = 0;
    for (int i = 0; i < 64; i++) sum += result[i] = source[i] * gain + bias[i % 4];
    return sum;
}
