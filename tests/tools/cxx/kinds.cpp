// A function with each kind of parameter, and a copy of it with the fault that FAULT names.
#include "ap_int.h"

#define N 4

struct hit {
    ap_fixed<12, 4> energy;
    ap_uint<3> layer;
    int16_t position[2];
};
struct beat {
    ap_int<20> data;
    ap_uint<1> last;
};

template <int Fault>
int32_t body(const hit hits[N], uint8_t grid[2][3], ap_int<9> gain, int64_t &total, const int32_t *extra, int count,
             hls::stream<beat> &in, hls::stream<beat> &out, hit *best) {
    *best = hits[0];
    for (int i = 0; i < N; i++)
        if (hits[i].energy > best->energy) *best = hits[i];
    if (Fault == 1 && best->energy < 0) best->position[1]++;
    for (int i = 0; i < 6; i++) grid[i / 3][i % 3] += gain;
    for (int i = 0; i < count; i++) total += extra[i];
    beat next;
    do next = in.read(), out.write({next.data + gain, next.last});
    while (!next.last);
    return gain * 3;
}

#define FUNCTION(NAME, NUMBER)                                                                                  \
    int32_t NAME(const hit hits[N], uint8_t grid[2][3], ap_int<9> gain, int64_t &total, const int32_t *extra,   \
                 int count, hls::stream<beat> &in, hls::stream<beat> &out, hit *best) {                         \
        return body<NUMBER>(hits, grid, gain, total, extra, count, in, out, best);                              \
    }

FUNCTION(golden, 0)
FUNCTION(kinds, FAULT)
