
// F150: from a place on a sensor to a place in the detector.

// An entry of a geometry table. One with no rows is a gap.
typedef struct {
    uint modid, lyr, ring, nrow, ncol, pu, pv;
    int centre[3], u[3], v[3];
} Module;

// The bits of the EDM's local, and global x and y, fields. Global z has 29 for both detectors.
#define PIXEL_LOCAL_BITS 20
#define PIXEL_GLOBAL_BITS 26
#define STRIP_LOCAL_BITS 21
#define STRIP_GLOBAL_BITS 27

typedef struct {
    long x, y, z;
} Place;

uint modhash(ulong header) { return get(header, 8, 16); }

bool in_table(__global const Module *table, uint modules, ulong hash) {
    return hash < modules && table[hash].nrow != 0;
}

ulong channel(ulong header, long first, long second) {
    return ((ulong)get(header, 24, 32) << 32) + first * 65536 + second;
}

long covariance(long pitch) { return (pitch * pitch >> 29) / 12; }

long local_position(long centroid, long channels, long pitch, uint bits) {
    return saturate((centroid - 128 * channels) * pitch >> 19, bits);
}

long global_coordinate(__global const Module *module, uint axis, long lx, long ly) {
    return module->centre[axis] + ((lx * module->u[axis] + ly * module->v[axis]) >> 27);
}

Place global_position(__global const Module *module, long lx, long ly, uint bits) {
    Place place = {saturate(global_coordinate(module, 0, lx, ly), bits),
                   saturate(global_coordinate(module, 1, lx, ly), bits),
                   saturate(global_coordinate(module, 2, lx, ly), 29)};
    return place;
}

// The float is only a first guess, so how the device rounds it does not matter.
long floor_sqrt(long square) {
    long root = sqrt((float)square);
    while (root * root > square) root--;
    while ((root + 1) * (root + 1) <= square) root++;
    return root;
}

__constant int ARCTANGENTS[10] = {210828714, 124459457, 65760959, 33381290, 16755422,
                                  8385879,   4193963,   2097109,  1048571,  524287};

long azimuth(long x, long y) {
    long turned = 0;
    x *= 256;
    y *= 256;
    if (x < 0) {
        turned = y >= 0 ? 843314857 : -843314857;
        x = -x;
        y = -y;
    }
    for (uint step = 0; step < 20; step++) {
        long sense = y > 0 ? 1 : -1, old_x = x;
        x += sense * (y >> step);
        y -= sense * (old_x >> step);
        turned += sense * (step < 10 ? ARCTANGENTS[step] : 1 << (28 - step));
    }
    return turned / 32768;
}

void write_hit(__global ulong *hit, __global const Module *module, uint hash, Place place) {
    long rad = floor_sqrt(place.x * place.x + place.y * place.y) >> 8;
    hit[0] = put(module->lyr, 57, 6) | put(rad, 39, 18) | put_signed(azimuth(place.x, place.y), 23, 16) |
             put_signed(place.z / 512, 3, 20);
    hit[1] = put(hash, 45, 19) | put(module->ring, 20, 6);
}

// The words of a module with this many hits.
ulong module_words(ulong hits) { return hits == 0 ? 0 : 1 + 2 * hits; }

// Puts the header before a module's hits and `last` on the final one. With no hits there is no module.
void close_module(__global ulong *out, Room *room, ulong header, ulong hits) {
    if (room->writes && hits != 0) {
        out[room->at] = header;
        out[room->at + 2 * hits - 1] |= LAST;
    }
    room->at += module_words(hits);
}

// What counting found in a module, kept at the index of its header.
typedef struct {
    uint clusters, dropped;
} Census;
