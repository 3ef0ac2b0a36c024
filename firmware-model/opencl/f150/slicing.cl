
// F150 kernels F and G: slicing. A buffer stands in for the card's on-chip stream between them.

#define LAYERS 5

typedef struct {
    int id, eta_region, phi_region, pc, tlo, thi, max_score;
} Slice;

typedef struct {
    int slice_phi, slice_z, gap, slope, z0, curvature, d0, phi, z_window, u_window;
} Cuts;

long hit_layer(ulong hit) { return get(hit, 57, 6); }
long hit_rad(ulong hit) { return get(hit, 39, 18); }
long hit_phi(ulong hit) { return get_signed(hit, 23, 16); }
long hit_z(ulong hit) { return get_signed(hit, 3, 20); }

long wrap(long angle) { return angle > 25735 ? angle - 51472 : angle < -25736 ? angle + 51472 : angle; }

bool in_slice(ulong hit, Slice slice, Cuts cuts) {
    return hit_layer(hit) < LAYERS && abs(wrap(hit_phi(hit) - slice.pc)) <= cuts.slice_phi &&
           hit_z(hit) >= (slice.tlo * hit_rad(hit) >> 17) - cuts.slice_z &&
           hit_z(hit) <= (slice.thi * hit_rad(hit) >> 17) + cuts.slice_z;
}

void copy_hit(__global ulong *to, __global const ulong *from) {
    to[0] = from[0] & ~(LAST | LAST_OF_SLICE);
    to[1] = from[1];
}

// Counts the words of this lane's part of a slice, and writes them if the room fits.
void select_hits(Input in, Slice slice, Cuts cuts, __global ulong *out, Room *room) {
    for (uint at = in.first, end; at < in.stop; at = end) {
        end = module_end(in.words, at, HITS);
        uint found = 0;
        for (uint hit = at + 1; hit < end; hit += 2) {
            if (!in_slice(in.words[hit], slice, cuts)) continue;
            if (room->writes) copy_hit(out + room->at + 1 + 2 * found, in.words + hit);
            found++;
        }
        close_module(out, room, in.words[at], found);
        if (room->writes && found != 0 && room->at == room->end) out[room->at - 2] |= LAST_OF_SLICE;
    }
}

__kernel void configurableLengthWideLoader(__global const ulong *hits, __global ulong *stream, ulong length) {
    for (ulong at = get_global_id(0); at < length; at += get_global_size(0)) stream[at] = hits[at];
}

__kernel void dynamicLengthWideUnloader(__global const ulong *stream, __global ulong *out, uint length,
                                        __global const Slice *slices, uint slice_count, __global const Cuts *cuts,
                                        uint capacity) {
    __local Team team;
    Input in = open_modules(&team, stream, GROUP == 0 ? length : 0, HITS);
    Room room = {HEADER_WORDS, HEADER_WORDS, true, true};
    for (uint i = 0; i < slice_count; i++) {
        Room counted = {0};
        select_hits(in, slices[i], *cuts, out, &counted);
        ulong header = room.end;
        room = reserve(&team, header + 1, counted.at, capacity);
        if (room.fits && in.sound && LANE == 0) {
            out[header] = put(FLAG_SLICE, 56, 8) | put(slices[i].id, 45, 11) | put(slices[i].eta_region, 39, 6) |
                          put(slices[i].phi_region, 33, 6);
        }
        select_hits(in, slices[i], *cuts, out, &room);
    }
    // The footer of an event that overflows goes where other lanes may have written.
    barrier(CLK_GLOBAL_MEM_FENCE);
    frame(out, in, room, 0);
}
