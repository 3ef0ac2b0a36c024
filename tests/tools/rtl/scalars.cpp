#include <cstdint>

int16_t scalars(int8_t bare, int8_t offered, int8_t acked, int8_t shaken, int16_t *total,
                int16_t *product, int16_t *sent) {
    static int8_t previous;
    const int16_t step = bare - previous;
    previous = bare;
    *product = bare * offered;
    *sent = acked + shaken;
    if (acked > 0) *total += acked;
    return step;
}
