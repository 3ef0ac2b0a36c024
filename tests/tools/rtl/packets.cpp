#include <cstdint>

void packets(const uint8_t s_axis[10], uint8_t m_axis[10]) {
    for (int i = 0; i < 10; i++) m_axis[i] = s_axis[i] ^ i / 4;
}
