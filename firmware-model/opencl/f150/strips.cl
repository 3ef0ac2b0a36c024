
// F150 kernels B and C: strip clustering and strip local-to-global.

#define ROW_STRIPS 2048
#define LONGEST_CLUSTER 255
#define STRIP_LASTWORD (1UL << 34)

// The halves of the module that spans the words from `at` to before `end`.
uint count_halves(__global const ulong *words, uint at, uint end) {
    return 2 * (end - at - 1) - (words[end - 1] & LAST ? 1 : 0);
}

ulong half_of(__global const ulong *words, uint at, uint index) {
    return get(words[at + 1 + index / 2], index % 2 == 0 ? 32 : 0, 32);
}

// The fired strips of a module: a bit each, the second row after the first.
typedef struct {
    uint bits[2 * ROW_STRIPS / 32];
} Strips;

void expand(Strips *fired, __global const ulong *rdos, uint at, uint end, uint nrow, bool *dropped) {
    for (uint i = 0; i < 2 * ROW_STRIPS / 32; i++) fired->bits[i] = 0;
    for (uint i = 0, count = count_halves(rdos, at, end); i < count; i++) {
        ulong rdo = half_of(rdos, at, i);
        uint row = get(rdo, 26, 1), first = 128 * get(rdo, 27, 4) + get(rdo, 19, 7);
        for (uint after = 0; after < 4; after++) {
            if (after != 0 && get(rdo, 19 - after, 1) == 0) continue;
            uint bit = row * ROW_STRIPS + first + after;
            if (first + after >= nrow) *dropped = true;
            else fired->bits[bit / 32] |= 1u << bit % 32;
        }
    }
}

bool is_fired(const Strips *fired, uint bit) { return fired->bits[bit / 32] >> bit % 32 & 1; }

// The next cluster from `*bit` on as a STRIP_CLUSTER, or 0 if there is none.
ulong next_cluster(const Strips *fired, uint *bit) {
    while (*bit < 2 * ROW_STRIPS && !is_fired(fired, *bit)) {
        *bit = fired->bits[*bit / 32] >> *bit % 32 == 0 ? (*bit | 31) + 1 : *bit + 1;
    }
    if (*bit == 2 * ROW_STRIPS) return 0;
    uint first = *bit;
    do ++*bit;
    while (*bit % ROW_STRIPS != 0 && *bit - first < LONGEST_CLUSTER && is_fired(fired, *bit));
    return put(first / ROW_STRIPS, 30, 1) | put(*bit - first, 22, 8) | put(first % ROW_STRIPS, 10, 12);
}

long cluster_size(ulong cluster) { return get(cluster, 22, 8); }
long cluster_first(ulong cluster) { return get(cluster, 10, 12); }
long cluster_centroid(ulong cluster) { return 256 * cluster_first(cluster) + 128 * cluster_size(cluster); }

// Local y is always 0: the centroid is in the middle of the one column.
long cluster_x(ulong cluster, __global const Module *module) {
    return local_position(cluster_centroid(cluster), module->nrow, module->pu, STRIP_LOCAL_BITS);
}

void write_strip_record(__global ulong *edm, Room room, ulong header, __global const Module *module, ulong cluster) {
    __global ulong *record = edm + room.at;
    long row = get(cluster, 30, 1), size = cluster_size(cluster);
    record[0] = put(FLAG_STRIP_EDM, 56, 8) | put(modhash(header), 24, 32);
    for (uint i = 0; i < 4; i++) record[1 + i] = i < size ? channel(header, cluster_first(cluster) + i, row) : 0;
    record[5] = put_signed(cluster_x(cluster, module), 43, 21) | put(covariance(module->pu), 2, 20);
    record[6] = put(size, 4, 6);
    record[7] = channel(header, cluster_centroid(cluster) >> 8, row);
    record[8] = put((room.at - HEADER_WORDS) / STRIP_EDM_WORDS, 2, 32);
    if (room.at + STRIP_EDM_WORDS == room.end) record[8] |= STRIP_LASTWORD;
}

// The words of a module with this many clusters.
ulong paired_words(ulong clusters) { return clusters == 0 ? 0 : 1 + (clusters + 1) / 2; }

// Writes the clusters and records of a module in which some strip fired.
void write_strips(ulong header, const Strips *fired, __global const Module *module, __global ulong *clusters,
                  Room for_clusters, __global ulong *edm, Room for_edm) {
    uint found = 0;
    ulong cluster;
    for (uint bit = 0; (cluster = next_cluster(fired, &bit)) != 0; found++) {
        ulong pair = for_clusters.at + 1 + found / 2;
        if (for_clusters.fits) clusters[pair] = found % 2 == 0 ? cluster << 32 : clusters[pair] | cluster;
        if (for_edm.fits) write_strip_record(edm, for_edm, header, module, cluster);
        for_edm.at += STRIP_EDM_WORDS;
    }
    if (for_clusters.fits) {
        clusters[for_clusters.at] = header;
        clusters[for_clusters.at + paired_words(found) - 1] |= found % 2 == 1 ? LAST : LOWER_LAST;
    }
}

__kernel void processHits(__global const ulong *rdos, __global ulong *clusters, __global ulong *edm, uint length,
                          __global const Module *geometry, uint modules, uint clusters_capacity, uint edm_capacity,
                          __global Census *census, uint steps) {
    __local Team team;
    Input in = open_modules(&team, rdos, length, PAIRS);
    Strips fired;
    for (uint at = in.first, number = 0, end; at < in.stop && steps & STEP_COUNT; at = end, number++) {
        end = module_end(rdos, at, PAIRS);
        if (!is_turn(number)) continue;
        uint hash = modhash(rdos[at]), found = 0;
        bool dropped = false;
        // A module that is not in the table has no strips, so all that it names are dropped.
        expand(&fired, rdos, at, end, in_table(geometry, modules, hash) ? geometry[hash].nrow : 0, &dropped);
        for (uint bit = 0; next_cluster(&fired, &bit) != 0;) found++;
        census[at].clusters = found;
        census[at].dropped = dropped;
    }
    if (!(steps & STEP_WRITE)) in = broken(in);

    ulong cluster_words = 0, edm_words = 0;
    bool dropped = false;
    for (uint at = in.first; at < in.stop; at = module_end(rdos, at, PAIRS)) {
        cluster_words += paired_words(census[at].clusters);
        edm_words += STRIP_EDM_WORDS * census[at].clusters;
        dropped |= census[at].dropped;
    }
    Room for_clusters = reserve(&team, HEADER_WORDS, cluster_words, clusters_capacity);
    Room for_edm = reserve(&team, HEADER_WORDS, edm_words, edm_capacity);
    ulong errors = dropped_by_any(&team, dropped);

    for (uint at = in.first, number = 0, end; at < in.stop; at = end, number++) {
        end = module_end(rdos, at, PAIRS);
        if (is_turn(number) && census[at].clusters != 0) {
            __global const Module *module = geometry + modhash(rdos[at]);
            expand(&fired, rdos, at, end, module->nrow, &dropped);
            write_strips(rdos[at], &fired, module, clusters, for_clusters, edm, for_edm);
        }
        for_clusters.at += paired_words(census[at].clusters);
        for_edm.at += STRIP_EDM_WORDS * census[at].clusters;
    }
    if (!(steps & STEP_WRITE)) return;
    frame(clusters, in, for_clusters, errors);
    frame(edm, in, for_edm, errors);
}

// Counts the words of this lane's hits, and writes them if the room fits.
void place_clusters(Input in, __global const Module *geometry, uint modules, __global ulong *hits, Room *room,
                    bool *dropped) {
    for (uint at = in.first, number = 0, end; at < in.stop; at = end, number++) {
        end = module_end(in.words, at, PAIRS);
        take_turn(room, number);
        uint hash = modhash(in.words[at]), found = 0;
        for (uint i = 0, count = count_halves(in.words, at, end); i < count; i++) {
            ulong cluster = half_of(in.words, at, i);
            if (!in_table(geometry, modules, hash) || cluster_size(cluster) == 0 ||
                cluster_first(cluster) + cluster_size(cluster) > geometry[hash].nrow) {
                *dropped = true;
                continue;
            }
            if (room->writes) {
                Place place = global_position(geometry + hash, cluster_x(cluster, geometry + hash), 0, STRIP_GLOBAL_BITS);
                write_hit(hits + room->at + 1 + 2 * found, geometry + hash, hash, place);
            }
            found++;
        }
        close_module(hits, room, in.words[at], found);
    }
}

// The same for this lane's records.
void place_records(Input in, __global const Module *geometry, uint modules, __global ulong *edm, Room *room,
                   bool *dropped) {
    for (uint at = in.first; at < in.stop; at += STRIP_EDM_WORDS) {
        __global const ulong *from = in.words + at;
        ulong hash = get(from[0], 24, 32);
        if (!in_table(geometry, modules, hash)) {
            *dropped = true;
            continue;
        }
        take_turn(room, (at - in.first) / STRIP_EDM_WORDS);
        if (room->writes) {
            __global ulong *to = edm + room->at;
            Place place = global_position(geometry + hash, get_signed(from[5], 43, 21), get_signed(from[5], 22, 21),
                                          STRIP_GLOBAL_BITS);
            for (uint i = 0; i < STRIP_EDM_WORDS; i++) to[i] = from[i];
            to[6] = put_signed(place.x, 37, 27) | put_signed(place.y, 10, 27) | (from[6] & ones(10));
            to[8] = put_signed(place.z, 35, 29) | (from[8] & ones(34));
            if (room->at + STRIP_EDM_WORDS == room->end) to[8] |= STRIP_LASTWORD;
        }
        room->at += STRIP_EDM_WORDS;
    }
}

__kernel void l2g_strip_tool(__global const ulong *clusters, __global const ulong *local_edm, __global ulong *hits,
                             __global ulong *edm, uint clusters_length, uint edm_length,
                             __global const Module *geometry, uint modules, uint hits_capacity, uint edm_capacity) {
    __local Team team;
    Input in = open_modules(&team, clusters, clusters_length, PAIRS);
    Input records = open_records(&team, local_edm, edm_length, FLAG_STRIP_EDM, STRIP_EDM_WORDS);
    if (!in.sound || !records.sound) in = records = broken(in);

    Room for_hits = {0}, for_edm = {0};
    bool dropped = false;
    place_clusters(in, geometry, modules, hits, &for_hits, &dropped);
    place_records(records, geometry, modules, edm, &for_edm, &dropped);
    for_hits = reserve(&team, HEADER_WORDS, for_hits.at, hits_capacity);
    for_edm = reserve(&team, HEADER_WORDS, for_edm.at, edm_capacity);
    ulong errors = dropped_by_any(&team, dropped) | in.errors | records.errors;

    place_clusters(in, geometry, modules, hits, &for_hits, &dropped);
    place_records(records, geometry, modules, edm, &for_edm, &dropped);
    frame(hits, in, for_hits, errors);
    frame(edm, records, for_edm, errors);
}
