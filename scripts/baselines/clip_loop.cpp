// The least that a test bench of clip.v can do: `clip_loop CYCLES` streams random words
// through it with random stalls, and checks nothing.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "Vclip.h"

int main(int, char** arguments) {
    VerilatedContext context;
    context.threads(1);
    Vclip clip(&context);
    uint64_t random = 1, sum = 0;
    for (long cycle = 0, cycles = std::atol(arguments[1]); cycle < cycles; cycle++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        clip.rst_n = cycle > 0;
        clip.samples_tdata = random >> 32;
        clip.samples_tvalid = random >> 62 != 0;
        clip.clipped_tready = (random >> 60 & 3) != 0;
        clip.clk = 0;
        clip.eval();
        if (clip.clipped_tvalid && clip.clipped_tready) sum += clip.clipped_tdata;
        clip.clk = 1;
        clip.eval();
    }
    std::printf("%lu\n", sum);
}
