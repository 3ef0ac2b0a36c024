
// F150 kernel A: pixel clustering.

// Working memory for the input word at the same index.
typedef struct {
    uint slots[2]; // two places of its module's hash table
    uint parent;   // an earlier pixel of its cluster; itself for the earliest; NONE if left out
    uint next;     // the next pixel of its cluster
} Link;

long pixel_row(ulong pixel) { return get(pixel, 53, 10); }
long pixel_col(ulong pixel) { return get(pixel, 43, 10); }

// The slot that holds this place of a module with `count` pixels, or else the free one where it belongs.
__global uint *slot_of(__global const ulong *pixels, __global Link *links, uint count, int row, int col) {
    uint slot = mul_hi((uint)(row * 2053 + col) * 2654435761u, 2 * count);
    for (;; slot = slot + 1 == 2 * count ? 0 : slot + 1) {
        __global uint *held = &links[slot / 2].slots[slot % 2];
        if (*held == NONE || (pixel_row(pixels[*held]) == row && pixel_col(pixels[*held]) == col)) return held;
    }
}

uint earliest(__global Link *links, uint pixel) {
    while (links[pixel].parent != pixel) pixel = links[pixel].parent = links[links[pixel].parent].parent;
    return pixel;
}

// Links the pixels of one module into clusters, and counts those.
uint link_pixels(__global const ulong *pixels, __global Link *links, uint count, __global const Module *module,
                 bool *dropped) {
    for (uint i = 0; i < count; i++) links[i].slots[0] = links[i].slots[1] = links[i].parent = links[i].next = NONE;
    for (uint i = 0; i < count; i++) {
        long row = pixel_row(pixels[i]), col = pixel_col(pixels[i]);
        if (row >= module->nrow || col >= module->ncol) {
            *dropped = true;
            continue;
        }
        __global uint *slot = slot_of(pixels, links, count, row, col);
        if (*slot == NONE) *slot = links[i].parent = i;
    }
    for (uint i = 0; i < count; i++) {
        // Of the nine places around a pixel, the four after it: the others find it in their turn.
        for (int around = 5; around < 9 && links[i].parent != NONE; around++) {
            int row = pixel_row(pixels[i]) + around / 3 - 1, col = pixel_col(pixels[i]) + around % 3 - 1;
            uint neighbour = *slot_of(pixels, links, count, row, col);
            if (neighbour == NONE) continue;
            uint ours = earliest(links, i), theirs = earliest(links, neighbour);
            links[max(ours, theirs)].parent = min(ours, theirs);
        }
    }
    uint clusters = 0;
    for (uint i = count; i-- > 0;) {
        clusters += links[i].parent == i;
        if (links[i].parent < i) {
            uint first = earliest(links, i);
            links[i].next = links[first].next;
            links[first].next = i;
        }
    }
    return clusters;
}

// Sums and bounds are by row in x, and by column in y.
typedef struct {
    long size, tot;
    long2 sum, low, high;
    ulong listed[4];
} Cluster;

Cluster gather_cluster(ulong header, __global const ulong *pixels, __global const Link *links, uint first) {
    Cluster cluster = {0, 0, (long2)0, (long2)LONG_MAX, (long2)0, {0, 0, 0, 0}};
    for (uint i = first; i != NONE; i = links[i].next) {
        long2 at = (long2)(pixel_row(pixels[i]), pixel_col(pixels[i]));
        if (cluster.size < 4) cluster.listed[cluster.size] = channel(header, at.x, at.y);
        cluster.size++;
        cluster.tot += get(pixels[i], 39, 4);
        cluster.sum += at;
        cluster.low = min(cluster.low, at);
        cluster.high = max(cluster.high, at);
    }
    return cluster;
}

// A cluster's centroid in 1/256 channel, and its positions.
typedef struct {
    long row, col, lx, ly;
    Place place;
} Centre;

Centre locate_cluster(const Cluster *cluster, __global const Module *module) {
    Centre centre;
    centre.row = 256 * cluster->sum.x / cluster->size + 128;
    centre.col = 256 * cluster->sum.y / cluster->size + 128;
    centre.lx = local_position(centre.row, module->nrow, module->pu, PIXEL_LOCAL_BITS);
    centre.ly = local_position(centre.col, module->ncol, module->pv, PIXEL_LOCAL_BITS);
    centre.place = global_position(module, centre.lx, centre.ly, PIXEL_GLOBAL_BITS);
    return centre;
}

void write_pixel_record(__global ulong *record, ulong header, __global const Module *module, const Cluster *cluster,
                        const Centre *centre, long index, bool final) {
    long2 extent = cluster->high - cluster->low + 1;
    record[0] = put(FLAG_PIXEL_EDM, 56, 8) | put(modhash(header), 24, 32);
    for (uint i = 0; i < 4; i++) record[1 + i] = cluster->listed[i];
    record[5] = put_signed(centre->lx, 44, 20) | put_signed(centre->ly, 24, 20) | put(extent.x, 16, 8) |
                put(extent.y, 8, 8) | put(extent.y * module->pv >> 24, 0, 8);
    record[6] = put(covariance(module->pu), 44, 20) | put(covariance(module->pv), 24, 20);
    record[7] = put_signed(centre->place.x, 38, 26) | put_signed(centre->place.y, 12, 26);
    record[8] = channel(header, centre->row >> 8, centre->col >> 8);
    record[9] = put_signed(centre->place.z, 35, 29) | put(cluster->tot, 26, 9) | put(final, 25, 1) | put(index, 0, 25);
}

// Writes the hits and records of the module whose pixels these are.
void write_clusters(ulong header, __global const ulong *pixels, __global const Link *links, uint clusters,
                    __global const Module *module, __global ulong *hits, Room for_hits, __global ulong *edm,
                    Room for_edm) {
    for (uint i = 0, found = 0; found < clusters; i++) {
        if (links[i].parent != i) continue;
        Cluster cluster = gather_cluster(header, pixels, links, i);
        Centre centre = locate_cluster(&cluster, module);
        if (for_hits.writes) write_hit(hits + for_hits.at + 1 + 2 * found, module, modhash(header), centre.place);
        if (for_edm.writes) {
            write_pixel_record(edm + for_edm.at, header, module, &cluster, &centre,
                               (for_edm.at - HEADER_WORDS) / PIXEL_EDM_WORDS,
                               for_edm.at + PIXEL_EDM_WORDS == for_edm.end);
        }
        for_edm.at += PIXEL_EDM_WORDS;
        found++;
    }
}

__kernel void pixel_clustering_tool(__global const ulong *rdos, __global ulong *hits, __global ulong *edm, uint length,
                                    __global const Module *geometry, uint modules, uint hits_capacity,
                                    uint edm_capacity, __global Census *census, __global Link *links, uint steps) {
    __local Team team;
    Input in = open_modules(&team, rdos, length, PIXELS);
    for (uint at = in.first, number = 0, end; at < in.stop && steps & STEP_COUNT; at = end, number++) {
        end = module_end(rdos, at, PIXELS);
        if (!is_turn(number)) continue;
        uint hash = modhash(rdos[at]);
        bool known = in_table(geometry, modules, hash), dropped = !known;
        census[at].clusters = known ? link_pixels(rdos + at + 1, links + at + 1, end - at - 1, geometry + hash, &dropped) : 0;
        census[at].dropped = dropped;
    }
    if (!(steps & STEP_WRITE)) in = broken(in);

    ulong hit_words = 0, edm_words = 0;
    bool dropped = false;
    for (uint at = in.first; at < in.stop; at = module_end(rdos, at, PIXELS)) {
        hit_words += module_words(census[at].clusters);
        edm_words += PIXEL_EDM_WORDS * census[at].clusters;
        dropped |= census[at].dropped;
    }
    Room for_hits = reserve(&team, HEADER_WORDS, hit_words, hits_capacity);
    Room for_edm = reserve(&team, HEADER_WORDS, edm_words, edm_capacity);
    ulong errors = dropped_by_any(&team, dropped);

    for (uint at = in.first, number = 0; at < in.stop; at = module_end(rdos, at, PIXELS), number++) {
        uint clusters = census[at].clusters;
        take_turn(&for_hits, number);
        take_turn(&for_edm, number);
        if (is_turn(number) && clusters != 0) {
            write_clusters(rdos[at], rdos + at + 1, links + at + 1, clusters, geometry + modhash(rdos[at]), hits,
                           for_hits, edm, for_edm);
        }
        close_module(hits, &for_hits, rdos[at], clusters);
        for_edm.at += PIXEL_EDM_WORDS * clusters;
    }
    if (!(steps & STEP_WRITE)) return;
    frame(hits, in, for_hits, errors);
    frame(edm, in, for_edm, errors);
}
