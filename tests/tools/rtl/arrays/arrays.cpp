#include <cstdint>

static const uint8_t TABLE[6] = {3, 1, 4, 1, 5, 9};

void arrays(const uint8_t sample[6], const uint8_t gain[6], const uint8_t offset[6],
            uint16_t scaled[6], uint8_t shifted[6]) {
#pragma HLS ARRAY_PARTITION variable=sample type=cyclic factor=2
#pragma HLS INTERFACE mode=ap_fifo port=offset
#pragma HLS INTERFACE mode=ap_fifo port=shifted
#pragma HLS INTERFACE mode=bram port=scaled
    for (int i = 0; i < 6; i++) {
        scaled[i] = sample[i] * gain[i];
        shifted[i] = offset[i] + TABLE[i];
    }
}
