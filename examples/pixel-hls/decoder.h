// Pixel raw-to-digi in the `standalone` dialect, with the signature that Lockstep calls on a card.
#ifndef DECODER_H
#define DECODER_H

#include "pixel_layouts.h"

const uint32_t SLOTS = 57600;

extern "C" void pixel_decode(const uint32_t *words, const uint8_t *feds, uint32_t length,
                             const uint64_t *cabling, const uint32_t *dialect,
                             const uint32_t *quality, const uint32_t *record_errors, uint16_t *x,
                             uint16_t *y, uint16_t *adc, uint16_t *module, uint32_t *digi,
                             uint32_t *raw_id, pixel_error_word *errors, uint32_t *error_count);

#endif
