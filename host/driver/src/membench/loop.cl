// The kernels of the memory benchmark. Compiled with no options, each is one work-item: the form
// for an FPGA. The parallel forms share out the same loop by two macros:
//   LANES  the work-items in a group, which take neighbouring elements
//   SPAN   the least elements that a group takes

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#ifdef SPAN
#define GROUP_ELEMENTS(width) ((SPAN + LANES * width - 1) / (LANES * width) * (LANES * width))
#define BEGIN(width) (get_group_id(0) * (ulong)GROUP_ELEMENTS(width))
#define END(count, width) min(BEGIN(width) + GROUP_ELEMENTS(width), count)
#define LANE get_local_id(0)
#else
#define LANES 1
#define BEGIN(width) 0
#define END(count, width) (count)
#define LANE 0
#endif

// A CPU's compiler would vectorise across the steps of an unrolled loop, with slow gathers.
#if defined(SPAN) && LANES == 1
#define UNROLLED _Pragma("clang loop vectorize(disable)")
#else
#define UNROLLED
#endif
#define ROLLED

// Runs `body` for each i below `count`, `width` at a time while that many are left.
#define FOR_EACH(count, width, kind, body)                          \
    const ulong end = END(count, width);                            \
    ulong step = BEGIN(width);                                      \
    kind                                                            \
    for (; step + LANES * width <= end; step += LANES * width) {    \
        _Pragma("unroll") for (uint j = 0; j < width; j++) {        \
            const ulong i = step + j * LANES + LANE;                \
            body                                                    \
        }                                                           \
    }                                                               \
    for (ulong i = step + LANE; i < end; i += LANES) {              \
        body                                                        \
    }
