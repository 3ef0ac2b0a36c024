#include <cstdint>

// Takes a pedestal from each sample of a packet, and stops at zero.
void clip(const uint16_t samples[256], uint16_t pedestal, uint16_t clipped[256]) {
    for (int i = 0; i < 256; i++) clipped[i] = samples[i] > pedestal ? samples[i] - pedestal : 0;
}
