
// F150 kernels H and I: inside-out track finding, with a buffer for the stream between them.

// 65536 sinh(j/32), rounded.
__constant int SINH[129] = {
    0, 2048, 4099, 6153, 8213, 10282, 12360, 14451, 16555, 18676, 20815, 22974, 25156, 27362, 29595, 31857, 34151,
    36477, 38839, 41239, 43679, 46162, 48690, 51266, 53891, 56570, 59303, 62095, 64947, 67862, 70844, 73895, 77018,
    80216, 83493, 86851, 90294, 93826, 97448, 101167, 104983, 108903, 112929, 117065, 121315, 125684, 130175, 134794,
    139544, 144431, 149459, 154633, 159957, 165438, 171081, 176890, 182873, 189034, 195379, 201915, 208649, 215586,
    222734, 230100, 237690, 245512, 253574, 261884, 270450, 279279, 288382, 297766, 307440, 317416, 327701, 338306,
    349241, 360518, 372147, 384139, 396506, 409261, 422415, 435982, 449975, 464407, 479292, 494646, 510483, 526818,
    543668, 561049, 578978, 597472, 616550, 636230, 656531, 677474, 699078, 721365, 744357, 768075, 792543, 817786,
    843827, 870693, 898408, 927002, 956500, 986933, 1018329, 1050720, 1084138, 1118614, 1154182, 1190878, 1228737,
    1267796, 1308093, 1349667, 1392560, 1436813, 1482469, 1529573, 1578171, 1628310, 1680039, 1733409, 1788472};

// For each pass its inner, middle and outer seed layer, and then the other two.
__constant uchar PASSES[3][LAYERS] = {{0, 2, 4, 1, 3}, {1, 3, 4, 0, 2}, {0, 2, 3, 1, 4}};

// A hit of a layer. The layer has as many bins in z as hits, so each entry also heads one bin's list.
typedef struct {
    int r, z, u;
    uint word;        // where it is in the input
    uint bin_first;   // the first hit of the bin with this entry's index
    uint next_in_bin;
    uint partners[3]; // in each pass, bit n is set if it has a track whose outer hit is n modulo 32
} Point;

// A layer of one slice.
typedef struct {
    uint start, count, next_slice;
    int r_low, r_high, z_low, bin_width;
} Layer;

typedef struct {
    __global const ulong *words;
    __global Point *points;
    __global const Layer *layers;
    ulong header;
    Slice slice;
    Cuts cuts;
} Search;

// A line in (r, z) and a parabola in (r, u) through the inner seed hit.
typedef struct {
    long ra, za, ua, rb, t, s1, k;
} Fit;

long fit_z(const Fit *fit, long r) { return fit->za + ((r - fit->ra) * fit->t >> 17); }
long fit_u(const Fit *fit, long r) { return fit->ua + ((r - fit->ra) * (fit->s1 + (fit->k * (r - fit->rb) >> 16)) >> 20); }
long fit_phi(const Fit *fit) { return (fit->s1 - (fit->k * (fit->ra + fit->rb) >> 16)) >> 11; }

long fit_eta(const Fit *fit) {
    long size = abs(fit->t), j = 127;
    while (SINH[j] > size) j--;
    long eta = min(32767L, 256 * j + 256 * (size - SINH[j]) / (SINH[j + 1] - SINH[j]));
    return fit->t < 0 ? -eta : eta;
}

long misfit(const Fit *fit, __global const Point *hit) {
    long across = hit->u - fit_u(fit, hit->r), along = 32 * (hit->z - fit_z(fit, hit->r));
    return across * across + along * along;
}

// Files one layer's hits of the slice whose header is at `at`, from the point `start` on.
Layer index_layer(const Search *search, uint number, uint start, uint at) {
    Layer layer = {start, 0, 0, INT_MAX, 0, INT_MAX, 1};
    __global Point *points = search->points + start;
    int z_high = INT_MIN;
    for (uint end = ++at; flag(search->words[at]) == FLAG_MODULE; at = end) {
        end = module_end(search->words, at, HITS);
        for (uint word = at + 1; word < end; word += 2) {
            ulong hit = search->words[word];
            if (hit_layer(hit) != number) continue;
            long u = hit_rad(hit) * wrap(hit_phi(hit) - search->slice.pc) >> 9;
            Point point = {hit_rad(hit), hit_z(hit), u, word, NONE, NONE, {0, 0, 0}};
            points[layer.count++] = point;
            layer.r_low = min(layer.r_low, point.r);
            layer.r_high = max(layer.r_high, point.r);
            layer.z_low = min(layer.z_low, point.z);
            z_high = max(z_high, point.z);
        }
    }
    layer.next_slice = at;
    if (layer.count != 0) layer.bin_width = (z_high - layer.z_low) / layer.count + 1;
    for (uint i = 0; i < layer.count; i++) {
        uint bin = (points[i].z - layer.z_low) / layer.bin_width;
        points[i].next_in_bin = points[bin].bin_first;
        points[bin].bin_first = start + i;
    }
    return layer;
}

// Goes through a layer's hits that lie within the z window of a line, in no order.
typedef struct {
    uint hit, bin, bins_end;
} Cursor;

Cursor open_cursor(const Search *search, const Fit *fit, uint number) {
    Layer layer = search->layers[number];
    Cursor cursor = {NONE, 0, 0};
    if (layer.count == 0) return cursor;
    long inner = fit_z(fit, layer.r_low) - layer.z_low, outer = fit_z(fit, layer.r_high) - layer.z_low;
    long top = layer.count * layer.bin_width - 1;
    cursor.bin = layer.start + (uint)clamp(min(inner, outer) - search->cuts.z_window, 0L, top) / layer.bin_width;
    cursor.bins_end = layer.start + (uint)clamp(max(inner, outer) + search->cuts.z_window, 0L, top) / layer.bin_width + 1;
    return cursor;
}

bool advance(const Search *search, const Fit *fit, Cursor *cursor) {
    __global const Point *points = search->points;
    do {
        if (cursor->hit != NONE) cursor->hit = points[cursor->hit].next_in_bin;
        while (cursor->hit == NONE && cursor->bin < cursor->bins_end) cursor->hit = points[cursor->bin++].bin_first;
        if (cursor->hit == NONE) return false;
    } while (abs(points[cursor->hit].z - fit_z(fit, points[cursor->hit].r)) > search->cuts.z_window);
    return true;
}

bool fit_line(const Search *search, Fit *fit, long rc, long zc) {
    if (rc - fit->ra < 2 * search->cuts.gap) return false;
    fit->t = (zc - fit->za) * (1 << 17) / (rc - fit->ra);
    return fit->t >= (long)search->slice.tlo - search->cuts.slope &&
           fit->t <= (long)search->slice.thi + search->cuts.slope && abs(fit_z(fit, 0)) <= search->cuts.z0;
}

bool fit_parabola(const Search *search, Fit *fit, uint middle, uint outer) {
    long rb = search->points[middle].r, ub = search->points[middle].u;
    long rc = search->points[outer].r, uc = search->points[outer].u;
    if (rb - fit->ra < search->cuts.gap || rc - rb < search->cuts.gap) return false;
    fit->rb = rb;
    fit->s1 = (ub - fit->ua) * (1 << 20) / (rb - fit->ra);
    fit->k = ((uc - ub) * (1 << 20) / (rc - rb) - fit->s1) * (1 << 16) / (rc - fit->ra);
    return abs(fit->k) <= search->cuts.curvature && abs(fit_u(fit, 0)) <= search->cuts.d0 &&
           abs(fit_phi(fit)) <= search->cuts.phi;
}

// The earliest hit from `from` on that makes a seed with this pair, which `fit` then describes.
uint next_middle(const Search *search, Fit *fit, uint layer, uint outer, uint from) {
    Fit trial = *fit;
    uint best = NONE;
    for (Cursor cursor = open_cursor(search, fit, layer); advance(search, fit, &cursor);) {
        if (cursor.hit >= from && cursor.hit < best && fit_parabola(search, &trial, cursor.hit, outer)) {
            best = cursor.hit;
            *fit = trial;
        }
    }
    return best;
}

uint nearest_hit(const Search *search, const Fit *fit, uint layer) {
    uint best = NONE;
    long least = LONG_MAX;
    for (Cursor cursor = open_cursor(search, fit, layer); advance(search, fit, &cursor);) {
        __global const Point *hit = search->points + cursor.hit;
        if (abs(hit->u - fit_u(fit, hit->r)) > search->cuts.u_window) continue;
        long q = misfit(fit, hit);
        if (q < least || (q == least && cursor.hit < best)) {
            least = q;
            best = cursor.hit;
        }
    }
    return best;
}

// Gives the words of the track with these hits, if it is kept, and writes them if the room fits.
uint emit_track(const Search *search, const Fit *fit, uint pass, const uint *hits, __global ulong *out, Room room) {
    long count = 0, layers = 0, sum = 0;
    for (uint layer = 0; layer < LAYERS; layer++) {
        if (hits[layer] == NONE) continue;
        count++;
        layers |= 2 << layer;
        sum += misfit(fit, search->points + hits[layer]);
    }
    long score = min(sum >> 13, 65535L);
    bool wanted = pass == 0 ? count >= 4 : pass == 1 ? count == 4 : hits[1] != NONE && hits[4] == NONE;
    if (!wanted || score > search->slice.max_score) return 0;
    if (room.writes) {
        __global ulong *track = out + room.at;
        *track++ = put(FLAG_TRACK, 56, 8) | put(get(search->header, 39, 6), 46, 6) |
                   put(get(search->header, 33, 6), 40, 6) | layers;
        *track++ = put(score, 48, 16) | put_signed(fit_u(fit, 0), 32, 16) | put_signed(fit_z(fit, 0) >> 2, 16, 16);
        *track++ = put_signed(-fit->k * 32768 / 1287599, 48, 16) |
                   put_signed(wrap(search->slice.pc + fit_phi(fit)), 32, 16) | put_signed(fit_eta(fit), 16, 16);
        for (uint layer = 0; layer < LAYERS; layer++) {
            if (hits[layer] == NONE) continue;
            copy_hit(track, search->words + search->points[hits[layer]].word);
            track += 2;
        }
        track[-2] |= LAST;
    }
    return 3 + 2 * count;
}

// Goes through one inner hit's tracks with the outer hits that `partners` marks, and gives the marks
// of those that have any. Once past `limit`, it gives only one more track for each mark.
uint follow(const Search *search, uint pass, uint inner, uint partners, __global ulong *out, Room *room, ulong limit) {
    __constant const uchar *layer = PASSES[pass];
    __global const Point *seed = search->points + inner;
    Fit fit = {seed->r, seed->z, seed->u, 0, 0, 0, 0};
    Layer outers = search->layers[layer[2]];
    uint found = 0;
    for (uint outer = outers.start; outer < outers.start + outers.count && partners != 0; outer++) {
        uint mark = 1u << outer % 32;
        if (!(partners & mark) || !fit_line(search, &fit, search->points[outer].r, search->points[outer].z)) continue;
        for (uint middle = 0; partners & mark && (middle = next_middle(search, &fit, layer[1], outer, middle)) != NONE;
             middle++) {
            uint hits[LAYERS];
            hits[layer[0]] = inner;
            hits[layer[1]] = middle;
            hits[layer[2]] = outer;
            for (uint other = 3; other < LAYERS; other++) hits[layer[other]] = nearest_hit(search, &fit, layer[other]);
            uint words = emit_track(search, &fit, pass, hits, out, *room);
            room->at += words;
            if (words != 0) found |= mark;
            if (words != 0 && room->at > limit) partners &= ~mark;
        }
    }
    return found;
}

// Aims the search at the slice whose header is at `at`, and says whether that is in the list.
bool open_slice(Search *search, uint at, __global const Layer *layers, __global const Slice *slices, uint count) {
    uint entry = 0;
    search->header = search->words[at];
    while (entry < count && slices[entry].id != get(search->header, 45, 11)) entry++;
    search->slice = slices[entry < count ? entry : 0];
    search->layers = layers + LAYERS * at;
    return entry < count;
}

// Nearly all the work is in pairs that give no track. Here the groups share it, by outer hit.
void mark_partners(const Search *search) {
    uint ours = 0;
    for (uint mark = GROUP; mark < 32; mark += GROUPS) ours |= 1u << mark;
    for (uint pass = 0; pass < 3; pass++) {
        Layer inners = search->layers[PASSES[pass][0]];
        for (uint inner = inners.start + LANE; inner < inners.start + inners.count; inner += LANES) {
            Room unused = {0};
            uint found = follow(search, pass, inner, ours, 0, &unused, 0);
            if (found != 0) atomic_or(&search->points[inner].partners[pass], found);
        }
    }
}

// Counts the words of this lane's tracks in a pass, and writes them if the room says so.
void follow_partners(const Search *search, uint pass, __global ulong *out, Room *room, uint capacity) {
    Layer inners = search->layers[PASSES[pass][0]];
    uint stop = inners.start + share(inners.count, LANE + 1);
    for (uint inner = inners.start + share(inners.count, LANE); inner < stop && room->at <= capacity; inner++) {
        follow(search, pass, inner, search->points[inner].partners[pass], out, room, capacity);
    }
}

__kernel void mem_read(__global const ulong *slices, __global ulong *stream, uint length) {
    for (uint at = get_global_id(0); at < length; at += get_global_size(0)) stream[at] = slices[at];
}

// For each layer, `layers` has an entry for every input word, and `points` one for every two.
__kernel void mem_write(__global ulong *tracks, __global const ulong *stream, uint length,
                        __global const Slice *slices, uint slice_count, __global const Cuts *cuts, uint capacity,
                        __global Layer *layers, __global Point *points, uint steps) {
    __local Team team;
    Input in = open_modules(&team, stream, GROUP == 0 || steps == STEP_COUNT ? length : 0, SLICED_HITS);
    if (in.sound && flag(stream[HEADER_WORDS]) == FLAG_MODULE) in = broken(in);
    Search search = {stream, points, layers, 0, slices[0], *cuts};

    for (uint layer = LANE; layer < LAYERS && steps & STEP_INDEX; layer += LANES) {
        for (uint at = HEADER_WORDS; at < in.footer; at = layers[LAYERS * at + layer].next_slice) {
            open_slice(&search, at, layers, slices, slice_count);
            layers[LAYERS * at + layer] = index_layer(&search, layer, layer * (length / 2) + at / 2, at);
        }
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint at = HEADER_WORDS; at < in.footer && steps & STEP_COUNT; at = layers[LAYERS * at].next_slice) {
        if (open_slice(&search, at, layers, slices, slice_count)) mark_partners(&search);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (!(steps & STEP_WRITE)) in = broken(in);

    Room room = {HEADER_WORDS, HEADER_WORDS, true, true};
    ulong errors = 0;
    for (uint at = HEADER_WORDS; at < in.footer; at = layers[LAYERS * at].next_slice) {
        if (!open_slice(&search, at, layers, slices, slice_count)) errors = ERROR_DROPPED;
        for (uint pass = 0; pass < 3; pass++) {
            Room counted = {0};
            if (room.fits) follow_partners(&search, pass, tracks, &counted, capacity);
            room = reserve(&team, room.end, counted.at, capacity);
            if (room.fits) follow_partners(&search, pass, tracks, &room, capacity);
        }
    }
    // The footer of an event that overflows goes where other lanes may have written.
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (steps & STEP_WRITE) frame(tracks, in, room, errors);
}
