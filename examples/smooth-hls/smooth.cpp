#include <cstdint>

const int SAMPLES = 16;

// Smooths a pulse with the weights 1, 2, 1.
void smooth(const int16_t samples[SAMPLES], int16_t smoothed[SAMPLES]) {
    int16_t previous = 0, earlier = 0;
    for (int i = 0; i < SAMPLES; i++) {
#pragma HLS PIPELINE
        smoothed[i] = (earlier + 2 * previous + samples[i]) / 4;
        earlier = previous;
        previous = samples[i];
    }
}
