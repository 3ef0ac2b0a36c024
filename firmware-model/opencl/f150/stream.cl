// F150 in OpenCL C: framing, and how work-items share an event.
//
// A launch handles one event. Each work-item of a group (a lane) takes a stretch of the input, counts
// the words that it will give, learns from the other lanes where they go, and writes them. With one
// lane that is a plain sequential task, as on a card.
//
// With several groups, each does all of the cheap work and takes turns at the rest. Groups cannot wait
// for each other, so a kernel whose counting is costly is then launched once for each of its `steps`.
// A group with nothing to do goes on with no records: PoCL miscompiles a return before a barrier.

#define MAX_LANES 256
#define MAX_GROUPS 32
#define LANE ((uint)get_local_id(0))
#define LANES ((uint)get_local_size(0))
#define GROUP ((uint)get_group_id(0))
#define GROUPS min((uint)get_num_groups(0), (uint)MAX_GROUPS)

#define STEP_INDEX 1
#define STEP_COUNT 2
#define STEP_WRITE 4

#define FLAG_HEADER 0xab
#define FLAG_FOOTER 0xcd
#define FLAG_MODULE 0x55
#define FLAG_SLICE 0x88
#define FLAG_TRACK 0xee
#define FLAG_PIXEL_EDM 0x77
#define FLAG_STRIP_EDM 0x66

#define ERROR_OVERFLOW 1UL
#define ERROR_DROPPED 2UL
#define ERROR_FRAMING 4UL

#define HEADER_WORDS 3
#define FOOTER_WORDS 3
#define PIXEL_EDM_WORDS 10
#define STRIP_EDM_WORDS 9
#define LAST (1UL << 63)
#define LOWER_LAST (1UL << 31)
#define LAST_OF_SLICE (1UL << 2)
#define NONE 0xffffffffu

ulong ones(uint width) { return ~0UL >> (64 - width); }
long get(ulong word, uint lsb, uint width) { return word >> lsb & ones(width); }
long get_signed(ulong word, uint lsb, uint width) { return (long)(word << (64 - lsb - width)) >> (64 - width); }
long saturate(long value, uint width) { return clamp(value, -(1L << (width - 1)), (1L << (width - 1)) - 1); }
ulong put(long value, uint lsb, uint width) { return (ulong)clamp(value, 0L, (long)ones(width)) << lsb; }
ulong put_signed(long value, uint lsb, uint width) { return (saturate(value, width) & ones(width)) << lsb; }
uint flag(ulong word) { return word >> 56; }

// What follows a module's header.
typedef enum { PIXELS, PAIRS, HITS, SLICED_HITS } Payload;

// What the next word is.
typedef enum { RECORD, ITEM, SECOND_WORD, FINAL_SECOND_WORD, STOPPED } State;

// What the lanes tell each other.
typedef struct {
    ulong counts[MAX_LANES];
    uchar exits[MAX_LANES][STOPPED];
    uint footer;
} Team;

// An input event. This lane's records are those that start from `first` to before `stop`.
typedef struct {
    __global const ulong *words;
    bool sound;
    ulong errors;
    uint footer, first, stop;
} Input;

// Where this lane has got to, where the body ends, whether the event fits, and whether to write.
typedef struct {
    ulong at, end;
    bool fits, writes;
} Room;

// Where a lane's share of `count` things starts.
uint share(uint count, uint lane) { return (ulong)count * lane / LANES; }

// The sum of `mine` over the earlier lanes, and over all of them.
ulong2 sum_lanes(__local Team *team, ulong mine) {
    team->counts[LANE] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong2 sums = 0;
    for (uint lane = 0; lane < LANES; lane++) {
        if (lane == LANE) sums.x = sums.y;
        sums.y += team->counts[lane];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums;
}

ulong dropped_by_any(__local Team *team, bool dropped) {
    return sum_lanes(team, dropped).y != 0 ? ERROR_DROPPED : 0;
}

// Makes room for this lane's words after those of the earlier lanes, from `start` on.
Room reserve(__local Team *team, ulong start, ulong words, uint capacity) {
    ulong2 sums = sum_lanes(team, words);
    bool fits = start + sums.y + FOOTER_WORDS <= capacity;
    Room room = {start + sums.x, start + sums.y, fits, fits};
    return room;
}

// Whether a lane's module or record of this number is for this group.
bool is_turn(uint number) { return number % GROUPS == GROUP; }

void take_turn(Room *room, uint number) { room->writes = room->fits && is_turn(number); }

State next_state(Payload payload, State state, ulong word) {
    switch (state) {
    case RECORD:
        if (flag(word) == FLAG_MODULE) return ITEM;
        return payload == SLICED_HITS && flag(word) == FLAG_SLICE ? RECORD : STOPPED;
    case ITEM:
        if (payload >= HITS) return word & LAST ? FINAL_SECOND_WORD : SECOND_WORD;
        return word & (payload == PAIRS ? LAST | LOWER_LAST : LAST) ? RECORD : ITEM;
    case SECOND_WORD: return ITEM;
    case FINAL_SECOND_WORD: return RECORD;
    default: return STOPPED;
    }
}

// The word after the module whose header is at `at`, in a sound event.
uint module_end(__global const ulong *words, uint at, Payload payload) {
    State state = ITEM;
    for (at++; state != RECORD; at++) state = next_state(payload, state, words[at]);
    return at;
}

// An event whose body stops at `footer`. A broken one has no records for any lane.
Input checked(__global const ulong *words, uint length, uint footer, uint first, uint stop) {
    Input in = {words, false, 0, 0, 0, 0};
    if (footer >= HEADER_WORDS && length - footer >= FOOTER_WORDS && flag(words[0]) == FLAG_HEADER &&
        flag(words[footer]) == FLAG_FOOTER) {
        Input sound = {words, true, words[footer + 1], footer, first, min(stop, footer)};
        in = sound;
    }
    return in;
}

// Payload can look like any flag, so a lane cannot tell from its own words where modules start. It
// works out how it would leave its stretch from every state, and the lanes chain those answers.
Input open_modules(__local Team *team, __global const ulong *words, uint length, Payload payload) {
    if (GROUP >= GROUPS) length = 0;
    uint rest = sub_sat(length, (uint)HEADER_WORDS);
    uint from = HEADER_WORDS + share(rest, LANE), to = HEADER_WORDS + share(rest, LANE + 1);
    if (LANE == 0) team->footer = length;
    for (uint entry = 0; entry < STOPPED && LANE + 1 < LANES; entry++) {
        State state = entry;
        for (uint at = from; at < to && state != STOPPED; at++) state = next_state(payload, state, words[at]);
        team->exits[LANE][entry] = state;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    State state = RECORD;
    for (uint lane = 0; lane < LANE && state != STOPPED; lane++) state = team->exits[lane][state];
    uint first = to;
    for (uint at = from; at < to && state != STOPPED; at++) {
        if (state == RECORD) first = min(first, at);
        state = next_state(payload, state, words[at]);
        if (state == STOPPED) team->footer = at;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint footer = team->footer;
    barrier(CLK_LOCAL_MEM_FENCE);
    return checked(words, length, footer, first, to);
}

// An EDM event, whose records all have one flag and size.
Input open_records(__local Team *team, __global const ulong *words, uint length, uint record_flag, uint size) {
    if (GROUP >= GROUPS) length = 0;
    if (LANE == 0) team->footer = length;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint at = HEADER_WORDS + LANE * size;
    while (at < length && flag(words[at]) == record_flag) at += LANES * size;
    atomic_min(&team->footer, at);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint footer = team->footer;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint records = sub_sat(footer, (uint)HEADER_WORDS) / size;
    return checked(words, length, footer, HEADER_WORDS + size * share(records, LANE),
                   HEADER_WORDS + size * share(records, LANE + 1));
}

Input broken(Input in) { return checked(in.words, 0, 0, 0, 0); }

// Writes the header and the footer around what the lanes wrote.
void frame(__global ulong *out, Input in, Room room, ulong errors) {
    if (get_global_id(0) != 0) return;
    out[0] = in.sound ? in.words[0] : 0xab00000000010000UL;
    out[1] = in.sound ? in.words[1] : 0x0003b15000000000UL;
    out[2] = in.sound ? in.words[2] : 0;
    ulong footer = in.sound && room.fits ? room.end : HEADER_WORDS;
    out[footer] = (ulong)FLAG_FOOTER << 56;
    out[footer + 1] = in.sound ? in.errors | errors | (room.fits ? 0 : ERROR_OVERFLOW) : ERROR_FRAMING;
    out[footer + 2] = (footer + 2) << 32 | 0x02adbac5;
#ifdef WORD_COUNT_LESS_3
    out[footer + 2] -= 2UL << 32;
#endif
}
