// The CMS ECAL multifit in OpenCL C 1.2. It shares no code with the Rust model, and gives the same
// bits if it is built with -cl-fp32-correctly-rounded-divide-sqrt and no option that relaxes maths.
//
// The work-items of ecal_amplitude and ecal_timing share the channels, so one alone does them all.
// `rules` and `timing` are buffers of one word.

#pragma OPENCL FP_CONTRACT OFF

// A loop over some of the ten samples, pulses or slots. A GPU keeps an array in registers only if
// every index is known when compiling, so there all ten turns are written out.
#ifdef __NV_CL_C_VERSION
#define FOR(i, from, to) _Pragma("unroll") for (int i = 0; i < 10; i++) if (i >= (from) && i < (to))
#else
#define FOR(i, from, to) for (int i = (from); i < (to); i++)
#endif

#define SAMPLES 10
#define IN_TIME 5
#define CPU_RULES 1u

#define BARREL_CRYSTALS 61200u
#define ENDCAP_CRYSTALS 7324u

#define SATURATED 0u
#define GAIN12 1u
#define GAIN6 2u
#define GAIN1 3u

// Arrays of three are for gains 12, 6 and 1.
typedef struct {
    float mean[3], rms[3];
    float gain12_over_6, gain6_over_1, time_calib_ns;
    float pulse_template[12], pulse_covariance[12][12];
    float noise[3][SAMPLES];
} Calibration;

// One for the barrel, then one for the endcaps.
typedef struct {
    uint gain_switch_use_max_sample, sample_mask;
    float alpha, beta, time_fit_poly[8], time_fit_lower, time_fit_upper;
    float time_constant_term_ns, time_nconst_ns, time_offset_ns, amplitude_threshold;
    float oot_g12_plus, oot_g12_minus, oot_g61_plus, oot_g61_minus;
    uint time_bias_points;
    float time_bias_amplitude[128], time_bias_shift_ns[128];
} Parameters;

typedef struct {
    uint id;
    bool in_barrel;
    uint adc[SAMPLES], gain[SAMPLES];
    // Bit i of gains[g] is set if sample i has gain id g.
    uint gains[4];
    __global const Calibration *calibration;
    __global const Parameters *parameters;
} Channel;

// The rows of an endcap from its edge to its middle: the crystals in earlier rows, and the first
// and last column of the row's left half.
__constant ushort ROW_START[51] = {
    0, 20, 40, 60, 90, 120, 170, 220, 270, 330, 390, 450, 510, 570, 640, 710, 784, 858, 932, 1006,
    1080, 1164, 1248, 1332, 1416, 1500, 1590, 1680, 1770, 1860, 1950, 2040, 2130, 2220, 2310, 2400,
    2494, 2588, 2682, 2776, 2860, 2946, 3030, 3112, 3192, 3272, 3350, 3428, 3506, 3584, 3662,
};
__constant uchar ROW_FIRST[50] = {
    41, 41, 41, 36, 36, 26, 26, 26, 21, 21, 21, 21, 21, 16, 16, 14, 14, 14, 14, 14, 9, 9, 9, 9, 9,
    6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 4, 4, 4, 4, 4, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
};
__constant uchar ROW_LAST[50] = {
    50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50,
    50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 45, 43, 42, 41, 40, 40, 39, 39, 39,
    39, 39,
};

static uint barrel_index(uint id) {
    uint ieta = id >> 9 & 0x7fu, iphi = id & 0x1ffu;
    uint ring = id & 0x10000u ? 84u + ieta : 85u - ieta;
    return 360u * ring + iphi - 1u;
}

static uint endcap_index(uint id) {
    uint ix = id >> 7 & 0x7fu, iy = id & 0x7fu;
    uint row = min(min(iy, 101u - iy) - 1u, 49u);
    uint start = iy <= 50u ? ROW_START[row] : ENDCAP_CRYSTALS - ROW_START[row + 1u];
    uint first = ROW_FIRST[row], last = ROW_LAST[row];
    uint place = ix <= 50u ? ix - first : (last + 1u - first) + (ix - (101u - last));
    return (id & 0x4000u ? ENDCAP_CRYSTALS : 0u) + start + place;
}

#define CHANNEL_PARAMETERS                                                                         \
    __global const uint *ids, __global const ushort *samples,                                      \
        __global const Parameters *parameters, __global const Calibration *calibrations,           \
        __global const uint *calibration_index
#define CHANNEL_ARGUMENTS ids, samples, parameters, calibrations, calibration_index

// The host refuses an id that names no crystal. Even so, none leads outside a table.
static Channel read_channel(CHANNEL_PARAMETERS, size_t position) {
    Channel channel = {0};
    channel.id = ids[position];
    channel.in_barrel = (channel.id >> 25 & 7u) == 1u;
    uint crystal =
        channel.in_barrel ? barrel_index(channel.id) : BARREL_CRYSTALS + endcap_index(channel.id);
    crystal = min(crystal, BARREL_CRYSTALS + 2u * ENDCAP_CRYSTALS - 1u);
    channel.calibration = calibrations + calibration_index[crystal];
    channel.parameters = parameters + (channel.in_barrel ? 0 : 1);
    FOR (i, 0, SAMPLES) {
        uint word = samples[SAMPLES * position + i];
        channel.adc[i] = word & 0xfffu;
        channel.gain[i] = word >> 12 & 3u;
        FOR (g, 0, 4) channel.gains[g] |= (uint)(channel.gain[i] == (uint)g) << i;
    }
    return channel;
}

