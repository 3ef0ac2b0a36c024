
// F150 kernels B and C in the dialect of ATLAS's own processHits. Each runs as a single task, and takes the
// same arguments as the kernel that it replaces.

#undef processHits
#undef l2g_strip_tool

// An RDO overwrites five strips, so a row needs room past the highest that it can name.
#define ROW_ROOM (ROW_STRIPS + 8)

// An output that counts on past its capacity.
typedef struct {
    __global ulong *words;
    uint length, capacity;
} Sink;

void push(Sink *sink, ulong word) {
    if (sink->length < sink->capacity) sink->words[sink->length] = word;
    sink->length++;
}

// The real kernel has no check of its capacity. This one leaves an empty event with the overflow flag.
void check_capacity(Sink sink) {
    if (sink.length <= sink.capacity) return;
    ulong empty[6] = {0xab00000000010000UL, 0x0003b15000000000UL, 0, (ulong)FLAG_FOOTER << 56, ERROR_OVERFLOW, 0x502adbac5UL};
    for (uint word = 0; word < 6; word++) sink.words[word] = empty[word];
}

// The strips of a row. Those outside `lowest` to `reach` are off.
typedef struct {
    uchar on[ROW_ROOM];
    uint lowest, reach;
} Row;

void overwrite(Row *rows, uint rdo) {
    if (rdo == 0) return;
    Row *row = rows + (rdo >> 26 & 1);
    uint strip = (rdo >> 27 & 15) * 128 + (rdo >> 19 & 127), window = 16 | (rdo >> 16 & 7) << 1;
    row->lowest = min(row->lowest, strip);
    for (uint step = 0; step < 5; step++) {
        row->on[strip + step] = window >> (4 - step) & 1;
        if (row->on[strip + step]) row->reach = max(row->reach, strip + step);
    }
}

// Writes a row's clusters and records, and leaves it empty.
void flush_row(Row *row, uint number, ulong module, bool ends_event, Sink *clusters, Sink *edm) {
    ulong waiting = 0;
    bool is_waiting = false;
    for (uint strip = row->lowest; strip <= row->reach; strip++) {
        ulong start = strip;
        while (row->on[strip]) row->on[strip++] = 0;
        if (strip == start) continue;
        ulong width = strip - start, ends_row = strip >= row->reach;
        ulong cluster = ends_row << 31 | number << 30 | width % 256 << 22 | start << 10;
        if (is_waiting || ends_row) push(clusters, cluster << 32 | (is_waiting ? waiting : 0));
        is_waiting = !is_waiting;
        waiting = cluster;

        ulong id = (module >> 24) << 32 | start << 17;
        ulong record[STRIP_EDM_WORDS] = {(ulong)FLAG_STRIP_EDM << 56 | (ulong)modhash(module) << 24, id, 0, 0, 0, 0,
                                         width % 64 << 4, id, ends_row && ends_event ? STRIP_LASTWORD : 0};
        for (uint word = 0; word < STRIP_EDM_WORDS; word++) push(edm, record[word]);
    }
    row->lowest = ROW_ROOM;
    row->reach = 0;
}

__kernel void processHits(__global const ulong *rdos, __global ulong *cluster_words, __global ulong *edm_words,
                          uint length, __global const Module *geometry, uint modules, uint clusters_capacity,
                          uint edm_capacity, __global Census *census, uint steps) {
    Sink clusters = {cluster_words, 0, clusters_capacity}, edm = {edm_words, 0, edm_capacity};
    Row rows[2] = {{{0}, ROW_ROOM, 0}, {{0}, ROW_ROOM, 0}};
    for (uint at = 0; at < length;) {
        if (flag(rdos[at]) == FLAG_HEADER || flag(rdos[at]) == FLAG_FOOTER) {
            for (uint end = min(at + 3, length); at < end; at++) push(&clusters, rdos[at]), push(&edm, rdos[at]);
            continue;
        }
        ulong module = rdos[at++];
        push(&clusters, module);
        bool closed = false;
        for (; at < length && !closed; at++) {
            overwrite(rows, rdos[at] >> 32);
            overwrite(rows, rdos[at]);
            closed = rdos[at] & (LAST | LOWER_LAST);
        }
        bool ends_event = at < length && flag(rdos[at]) == FLAG_FOOTER;
        for (uint row = 0; row < 2 && closed; row++) flush_row(rows + row, row, module, ends_event, &clusters, &edm);
    }
    check_capacity(clusters);
    check_capacity(edm);
}

// The word after the pairs of the module at `at`. Nothing marks a module's end, so a word is taken as a pair if
// it can be one.
uint pairs_end(__global const ulong *words, uint length, uint at) {
    uint unused_from = 0;
    for (at++; at < length; at++) {
        ulong word = words[at];
        if (flag(word) == FLAG_FOOTER &&
            (length - at <= FOOTER_WORDS || (flag(words[at + 1]) != FLAG_MODULE && flag(words[at + 1]) != FLAG_FOOTER))) {
            break;
        }
        uint later = word >> 32, earlier = word, row = later >> 30 & 1;
        bool alone = earlier == 0, ends_row = later >> 31;
        uint from = cluster_first(alone ? later : earlier), to = cluster_first(later);
        bool paired = alone ? later != 0 && (ends_row || row == 0) : earlier >> 30 == row && from < to;
        if (!paired || (later | earlier) & 1023 || to >= ROW_STRIPS || row * ROW_STRIPS + from < unused_from) break;
        unused_from = row * ROW_STRIPS + (ends_row ? ROW_STRIPS : to + 1);
    }
    return at;
}

// Counts the words of the hits, and writes them if the room fits.
void place_rows(Input in, uint length, __global const Module *geometry, uint modules, __global ulong *hits, Room *room,
                bool *dropped) {
    for (uint at = in.first, end; at < in.stop; at = end) {
        end = pairs_end(in.words, length, at);
        uint hash = modhash(in.words[at]), placed = 0;
        if (!in_table(geometry, modules, hash)) {
            *dropped = true;
            continue;
        }
        __global const Module *sensor = geometry + hash;
        for (uint index = 2 * at + 2; index < 2 * end; index++) {
            uint cluster = in.words[index / 2] >> 32 * (index % 2);
            if (cluster == 0) continue;
            if (cluster_size(cluster) == 0 || sensor->nrow < cluster_first(cluster) + cluster_size(cluster)) {
                *dropped = true;
                continue;
            }
            Place place = global_position(sensor, cluster_x(cluster, sensor), 0, STRIP_GLOBAL_BITS);
            if (room->writes) write_hit(hits + room->at + 1 + 2 * placed, sensor, hash, place);
            placed++;
        }
        close_module(hits, room, in.words[at], placed);
    }
}

__kernel void l2g_strip_tool(__global const ulong *clusters, __global const ulong *local_edm, __global ulong *hits,
                             __global ulong *edm, uint clusters_length, uint edm_length,
                             __global const Module *geometry, uint modules, uint hits_capacity, uint edm_capacity) {
    __local Team team;
    uint footer = HEADER_WORDS;
    while (footer < clusters_length && flag(clusters[footer]) == FLAG_MODULE) footer = pairs_end(clusters, clusters_length, footer);
    Input rows = checked(clusters, clusters_length, min(footer, clusters_length), HEADER_WORDS, footer);
    Input records = open_records(&team, local_edm, edm_length, FLAG_STRIP_EDM, STRIP_EDM_WORDS);
    if (!rows.sound || !records.sound) rows = records = broken(rows);

    Room for_hits = {0}, for_edm = {0};
    bool dropped = false;
    place_rows(rows, clusters_length, geometry, modules, hits, &for_hits, &dropped);
    place_records(records, geometry, modules, edm, &for_edm, &dropped);
    for_hits = reserve(&team, HEADER_WORDS, for_hits.at, hits_capacity);
    for_edm = reserve(&team, HEADER_WORDS, for_edm.at, edm_capacity);

    place_rows(rows, clusters_length, geometry, modules, hits, &for_hits, &dropped);
    place_records(records, geometry, modules, edm, &for_edm, &dropped);
    ulong errors = (dropped ? ERROR_DROPPED : 0) | rows.errors | records.errors;
    frame(hits, rows, for_hits, errors);
    frame(edm, records, for_edm, errors);
}
