// One pipelined loop, with no allocation or recursion, as an HLS tool wants it.
#include "decoder.h"

static const uint32_t UNCONNECTED = 9999, NO_MODULE = 0xffffffff;

#ifdef BUG
// A `>` where `>=` was meant: one ring of barrel modules is decoded the wrong way round.
static const uint32_t FIRST_TURNED_MODULE = 6;
#else
static const uint32_t FIRST_TURNED_MODULE = 5;
#endif

struct Result {
    uint32_t x, y, adc, module, raw_id;
    uint8_t error_type; // 0 for none
    uint32_t error_id;
};

static pixel_slot_fields look_up(const uint64_t *cabling, uint32_t index) {
    const uint64_t outside = 1ull << PIXEL_SLOT_BAD_LSB | UNCONNECTED;
    return pixel_slot_unpack(index < SLOTS ? cabling[index] : outside);
}

static uint32_t slot_index(uint32_t fed, uint32_t link, uint32_t roc) {
    return 384 * fed + 8 * (link - 1) + roc;
}

static uint32_t timeout_channel(uint32_t word) {
    const pixel_timeout_fields timeout = pixel_timeout_unpack(word);
    uint32_t channel = 9 * (timeout.block / 2) + 4 * (timeout.block % 2);
    for (uint32_t flag = 0; flag < PIXEL_TIMEOUT_CHANNELS_BITS; flag++) {
#pragma HLS UNROLL
        if (timeout.channels >> flag & 1) channel += flag + 1;
    }
    return channel;
}

// Fills in the error of a word with a code of 25 or more, unless it is to be read as a hit.
static void decode_error(const uint64_t *cabling, uint8_t fed, uint32_t word, Result &result) {
    const pixel_error_word_fields error = pixel_error_word_unpack(word);
    const uint32_t link = error.code == 29 ? timeout_channel(word) : error.link;
    const uint32_t index = slot_index(fed, link, 1);
    const pixel_slot_fields slot = look_up(cabling, index);
    const bool foreign = index > 1 && slot.listed && (slot.link != link || slot.roc != 1);
    if (error.code == 25 && foreign) return;

    const bool has_link = error.code == 29 ? link >= 1 && link <= 36 : error.code == 25 || error.code >= 30;
    const bool overflow = error.code == 30 && pixel_tbm_trailer_unpack(word).state == 1;
    result.error_type = overflow ? 40 : error.code;
    result.error_id = has_link && slot.raw_id != UNCONNECTED ? slot.raw_id : NO_MODULE;
}

static void decode_hit(const uint64_t *cabling, bool quality, bool record, uint8_t fed,
                       uint32_t word, Result &result) {
    const pixel_hit_fields hit = pixel_hit_unpack(word);
    const pixel_layer1_hit_fields inner = pixel_layer1_hit_unpack(word);
    const pixel_slot_fields slot = look_up(cabling, slot_index(fed, hit.link, hit.roc));
    if (quality && slot.bad) return;

    const pixel_barrel_id_fields id = pixel_barrel_id_unpack(slot.raw_id);
    const bool barrel = id.subdetector == 1, layer1 = barrel && id.layer == 1;
    const uint32_t row = layer1 ? inner.row : 80u - hit.pxid / 2;
    const uint32_t col = layer1 ? inner.col : 2u * hit.dcol + hit.pxid % 2;
    if (record && (row > 79 || col > 51)) {
        result.error_type = 37;
        result.error_id = slot.raw_id;
        return;
    }

    const bool connected = slot.raw_id != UNCONNECTED;
    const uint32_t roc = connected ? slot.roc_in_det : UNCONNECTED;
    const uint32_t along = 52 * (roc < 8 ? roc : roc - 8) + col;
    const bool turned = layer1 || (barrel && id.module >= FIRST_TURNED_MODULE);
    const bool high_x = turned == (roc < 8);
    result.x = high_x ? 159 - row : row;
    result.y = high_x ? along : 415 - along;
    result.adc = hit.adc;
    result.module = connected ? slot.module : UNCONNECTED;
    result.raw_id = slot.raw_id;
}

void pixel_decode(const uint32_t *words, const uint8_t *feds, uint32_t length,
                  const uint64_t *cabling, const uint32_t *, const uint32_t *quality,
                  const uint32_t *record_errors, uint16_t *x, uint16_t *y, uint16_t *adc,
                  uint16_t *module, uint32_t *digi, uint32_t *raw_id, pixel_error_word *errors,
                  uint32_t *error_count) {
    const bool drop_bad = *quality, record = *record_errors;
    uint32_t count = 0;
    for (uint32_t i = 0; i < length; i++) {
#pragma HLS PIPELINE
        const uint32_t word = words[i];
        const uint8_t fed = feds[i / 2];
        Result result = {0, 0, 0, UNCONNECTED, 0, 0, 0};
        if (record && pixel_error_word_unpack(word).code >= 25) decode_error(cabling, fed, word, result);
        if (word != 0 && !result.error_type) decode_hit(cabling, drop_bad, record, fed, word, result);

        x[i] = result.x;
        y[i] = result.y;
        adc[i] = result.adc;
        module[i] = result.module;
        // Not pixel_digi_pack, which masks: upstream lets a wide x or y spill upwards.
        digi[i] = result.x | result.y << PIXEL_DIGI_Y_LSB | result.adc << PIXEL_DIGI_ADC_LSB;
        raw_id[i] = result.raw_id;
        if (result.error_type)
            errors[count++] = pixel_error_pack({fed, result.error_type, word, result.error_id});
    }
    *error_count = count;
}
