#include <cstdint>

uint32_t free_running(const uint32_t term[2]) { return term[0] - term[1]; }

uint16_t handshaken(uint8_t a, uint8_t b) { return a * b; }
