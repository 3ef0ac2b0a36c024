// CMS Phase-1 pixel raw-to-digi in OpenCL C 1.2. It shares no code with the Rust model.
//
// `dialect`, `quality` and `record_errors` are buffers of one word. `cabling` has a pixel_slot word for
// each of 57600 slots. An error record is three words: raw_id, the input word, and fed << 8 | type.

#define STANDALONE 0
#define PATATRACK 1
#define CMSSW_GPU 2
#define CMSSW_CPU 3

#define SLOTS 57600u
#define NO_MODULE 9999u
#define NONE 0xffffffffu

#define BITS(word, msb, lsb) ((uint)((word) >> (lsb)) & ((2u << ((msb) - (lsb))) - 1u))

typedef struct {
    __global const ulong *cabling;
    uint dialect;
    bool quality, record;
    uint invalid;
} Setup;

typedef struct {
    uint raw_id, module, roc_in_det, link, roc;
    bool bad, skip, listed;
} Slot;

// What one word gives. `type` is 0 unless the word is recorded as an error of module `blamed`.
typedef struct {
    uint x, y, adc, module, digi, raw_id;
    uint type, blamed;
} Result;

static uint invalid_marker(uint dialect) { return dialect >= CMSSW_GPU ? 65534u : NO_MODULE; }

static Setup make_setup(__global const ulong *cabling, uint dialect, uint quality, uint record) {
    Setup setup = {cabling, dialect, quality != 0, record != 0, invalid_marker(dialect)};
    return setup;
}

static uint slot_index(uint fed, uint link, uint roc) { return 384u * fed + 8u * (link - 1u) + roc; }

// An index outside the map finds an unconnected ROC.
static Slot read_slot(const Setup *setup, uint index) {
    ulong bits = index < SLOTS ? setup->cabling[index] : (3ul << 60 | NO_MODULE);
    Slot slot;
    slot.raw_id = (uint)bits;
    slot.module = BITS(bits, 43, 32);
    slot.roc_in_det = BITS(bits, 47, 44);
    slot.roc = BITS(bits, 51, 48);
    slot.link = BITS(bits, 57, 52);
    slot.bad = BITS(bits, 60, 60);
    slot.skip = BITS(bits, 61, 61);
    slot.listed = BITS(bits, 62, 62);
    if (slot.raw_id == NO_MODULE) slot.raw_id = slot.module = slot.roc_in_det = setup->invalid;
    return slot;
}

static uint module_on_link(const Setup *setup, uint fed, uint link) {
    uint raw_id = read_slot(setup, slot_index(fed, link, 1)).raw_id;
    return raw_id == setup->invalid ? NONE : raw_id;
}

static bool link_mismatch(const Setup *setup, uint fed, uint link) {
    uint index = slot_index(fed, link, 1);
    Slot slot = read_slot(setup, index);
    return index > 1 && slot.listed && (slot.link != link || slot.roc != 1);
}

static bool address_exists(const Setup *setup, uint fed, uint link, uint roc) {
    Slot slot = read_slot(setup, slot_index(fed, link, roc));
    bool legal = link >= 1 && link <= 48 && roc >= 1 && roc <= 8;
    return legal && slot.listed && slot.raw_id != setup->invalid;
}

static void report(Result *result, uint type, uint blamed) {
    result->type = type;
    result->blamed = blamed;
}

static void decode_hit(const Setup *setup, uint fed, uint word, Result *result) {
    Slot slot = read_slot(setup, slot_index(fed, BITS(word, 31, 26), BITS(word, 25, 21)));
    if (setup->quality && slot.bad) return;
    if (setup->dialect != STANDALONE && slot.skip) return;

    bool barrel = BITS(slot.raw_id, 27, 25) == 1;
    bool layer1 = barrel && BITS(slot.raw_id, 23, 20) == 1;
    uint row, col;
    bool valid;
    if (layer1) {
        row = BITS(word, 14, 8);
        col = BITS(word, 20, 15);
        valid = row <= 79 && col <= 51;
    } else {
        uint dcol = BITS(word, 20, 16), pxid = BITS(word, 15, 8);
        row = 80u - pxid / 2;
        col = 2 * dcol + pxid % 2;
        valid = dcol <= 25 && pxid >= 2 && pxid <= 161;
    }
    if (!valid && setup->record) report(result, 37, slot.raw_id);
    if (!valid && (setup->record || setup->dialect == CMSSW_CPU)) return;

    uint d = slot.roc_in_det, x, y;
    bool turned = layer1 || (barrel && BITS(slot.raw_id, 11, 2) >= 5);
    if (turned) {
        x = d < 8 ? 159u - row : row;
        y = d < 8 ? 52u * d + col : 52u * (16u - d) - 1u - col;
    } else {
        x = d < 8 ? row : 159u - row;
        y = d < 8 ? 52u * (8u - d) - 1u - col : 52u * (d - 8u) + col;
    }
    uint adc = BITS(word, 7, 0);
    result->x = x;
    result->y = y;
    result->adc = adc;
    result->module = slot.module;
    result->digi = x | y << 11 | adc << 22;
    result->raw_id = slot.raw_id;
}

// The channel of a timeout word, by the numbering of the first FEDs.
static uint old_channel(uint word) {
    uint block = BITS(word, 10, 8), channel = 9 * (block / 2) + 4 * (block % 2);
    for (uint flag = 0; flag < 5; flag++) channel += (flag + 1) * (word >> flag & 1);
    return channel;
}

static void decode_standalone(const Setup *setup, uint fed, uint word, Result *result) {
    uint link = BITS(word, 31, 26), code = BITS(word, 25, 21);
    if (!setup->record || code < 25 || (code == 25 && link_mismatch(setup, fed, link))) {
        decode_hit(setup, fed, word, result);
    } else if (code >= 26 && code <= 28) {
        report(result, code, NONE);
    } else if (code == 29) {
        uint channel = old_channel(word);
        report(result, 29, channel >= 1 && channel <= 36 ? module_on_link(setup, fed, channel) : NONE);
    } else {
        bool overflow = code == 30 && BITS(word, 11, 8) == 1;
        report(result, overflow ? 40 : code, module_on_link(setup, fed, link));
    }
}

// The type that CMSSW gives to an error word; 0 if it ignores the word. A set of codes, not a chain
// of tests: those compile to a 5-bit switch, which Oclgrind 21.10 runs wrongly.
static uint cmssw_type(uint word, bool keeps_25, bool keeps_28) {
    uint code = BITS(word, 25, 21), state = BITS(word, 11, 8);
    uint kept = (uint)keeps_25 << 25 | (uint)keeps_28 << 28 | BITS(word, 20, 20) << 29
              | (uint)(state == 8) << 30 | 1u << 31;
    return code == 30 && state == 1 ? 40 : code * (kept >> code & 1);
}

static void decode_cmssw_gpu(const Setup *setup, uint fed, uint word, Result *result) {
    uint link = BITS(word, 31, 26), roc = BITS(word, 25, 21);
    if (roc >= 25) {
        uint raw_id = module_on_link(setup, fed, link);
        uint type = cmssw_type(word, !link_mismatch(setup, fed, link), false);
        if (setup->record && raw_id != NONE) report(result, type, raw_id);
    } else if (roc >= 9) {
        report(result, 36, read_slot(setup, slot_index(fed, link, 1)).raw_id);
    } else if (link <= 48) {
        decode_hit(setup, fed, word, result);
    }
}

// Whether the last word before this one in its fragment, padding aside, has its link and ROC.
static bool continues_run(__global const uint *words, __global const uchar *feds, uint index) {
    for (uint before = index; before-- > 0 && feds[before / 2] == feds[index / 2];)
        if (words[before] != 0) return words[before] >> 21 == words[index] >> 21;
    return false;
}

static void decode_cmssw_cpu(const Setup *setup, __global const uint *words,
                             __global const uchar *feds, uint index, Result *result) {
    uint word = words[index], fed = feds[index / 2];
    uint link = BITS(word, 31, 26), roc = BITS(word, 25, 21);
    if (address_exists(setup, fed, link, roc)) {
        decode_hit(setup, fed, word, result);
    } else if (setup->record && !continues_run(words, feds, index)) {
        bool link_exists = address_exists(setup, fed, link, 1);
        uint type = roc < 25 ? 36 : cmssw_type(word, link_exists, true);
        report(result, type, link_exists ? module_on_link(setup, fed, link) : NONE);
    }
}

// Decodes word `index` of the event that starts at `words` and `feds`.
static Result decode_word(const Setup *setup, __global const uint *words,
                          __global const uchar *feds, uint index) {
    Result result = {0, 0, 0, setup->invalid, 0, 0, 0, 0};
    uint word = words[index], fed = feds[index / 2];
    if (word == 0) return result;
    if (setup->dialect == CMSSW_CPU) decode_cmssw_cpu(setup, words, feds, index, &result);
    else if (setup->dialect == CMSSW_GPU) decode_cmssw_gpu(setup, fed, word, &result);
    else decode_standalone(setup, fed, word, &result);
    return result;
}

static void store_error(__global uint *errors, size_t place, Result result, uint word, uint fed) {
    vstore3((uint3)(result.blamed, word, fed << 8 | result.type), place, errors);
}

#define STORE_ROW(place, result)     \
    x[place] = result.x;             \
    y[place] = result.y;             \
    adc[place] = result.adc;         \
    module[place] = result.module;   \
    digi[place] = result.digi;       \
    raw_id[place] = result.raw_id

// A batch: dimension 0 is the word and dimension 1 the event. Event e has the words from starts[e]
// to starts[e + 1], and the same room in `errors`.
__kernel void pixel_decode_batch(
    __global const uint *words, __global const uchar *feds, __global const uint *starts,
    __global const ulong *cabling, __global const uint *dialect, __global const uint *quality,
    __global const uint *record_errors, __global ushort *x, __global ushort *y, __global ushort *adc,
    __global ushort *module, __global uint *digi, __global uint *raw_id, __global uint *errors,
    __global uint *error_counts) {
    uint index = get_global_id(0), event = get_global_id(1), start = starts[event];
    if (index >= starts[event + 1] - start) return;
    Setup setup = make_setup(cabling, *dialect, *quality, *record_errors);
    Result result = decode_word(&setup, words + start, feds + start / 2, index);
    uint place = start + index;
    STORE_ROW(place, result);
    if (result.type != 0)
        store_error(errors, start + atomic_inc(&error_counts[event]), result, words[place], feds[place / 2]);
}

// One event in a single work-item, as on a card.
__kernel void pixel_decode(
    __global const uint *words, __global const uchar *feds, uint length,
    __global const ulong *cabling, __global const uint *dialect, __global const uint *quality,
    __global const uint *record_errors, __global ushort *x, __global ushort *y, __global ushort *adc,
    __global ushort *module, __global uint *digi, __global uint *raw_id, __global uint *errors,
    __global uint *error_count) {
    Setup setup = make_setup(cabling, *dialect, *quality, *record_errors);
    uint count = 0;
    for (uint index = 0; index < length; index++) {
        Result result = decode_word(&setup, words, feds, index);
        STORE_ROW(index, result);
        if (result.type != 0) store_error(errors, count++, result, words[index], feds[index / 2]);
    }
    *error_count = count;
}

// Keeps the rows from `start` to `end` that are not empty, in order, and counts them.
static uint stream_rows(__global const ushort *module, __global const uint *digi, uint start,
                        uint end, uint dialect, __global ulong *digis) {
    uint count = 0;
    for (uint row = start; row < end; row++)
        if (module[row] != invalid_marker(dialect) || digi[row] != 0)
            digis[start + count++] = upsample((uint)module[row], digi[row]);
    return count;
}

// A batch, launched as pixel_decode_batch is. Order matters, so an event's first work-item does it all.
__kernel void pixel_stream_batch(
    __global const ushort *module, __global const uint *digi, __global const uint *starts,
    __global const uint *dialect, __global ulong *digis, __global uint *digi_counts) {
    uint event = get_global_id(1);
    if (get_global_id(0) == 0)
        digi_counts[event] = stream_rows(module, digi, starts[event], starts[event + 1], *dialect, digis);
}

// One event in a single work-item, as on a card.
__kernel void pixel_stream(
    __global const ushort *module, __global const uint *digi, uint length,
    __global const uint *dialect, __global ulong *digis, __global uint *digi_count) {
    *digi_count = stream_rows(module, digi, 0, length, *dialect, digis);
}
