// The amplitude stage: prep 1d, prep 2d and minimisation.

#define MAX_PASSES 50

static int range_of(uint gain) { return gain == SATURATED ? 2 : (int)gain - 1; }

// The samples less their pedestals, in counts at gain 12. Returns whether the gain switched.
static bool prep_1d(const Channel *channel, float *y) {
    __global const Calibration *calibration = channel->calibration;
    float to_gain6 = calibration->gain6_over_1, to_gain12 = calibration->gain12_over_6;
    FOR (i, 0, SAMPLES) {
        int range = range_of(channel->gain[i]);
        float factor = range == 0 ? 1.0f : range == 1 ? to_gain12 : to_gain6 * to_gain12;
        y[i] = ((float)channel->adc[i] - calibration->mean[range]) * factor;
    }
    bool switched = channel->gains[GAIN6] || channel->gains[GAIN1];
    for (int start = 3; start <= 5; start++) {
        switched |= (channel->gains[SATURATED] >> start & 31u) == 31u;
    }
    return switched;
}

static __global const float *prep_2d(const Channel *channel, bool switched) {
    return channel->calibration->noise[switched ? range_of(channel->gain[IN_TIME]) : 0];
}

// Prepares a channel. Returns its noise if it is to be fitted; if not, 0, and sets `height`.
static __global const float *prepare(const Channel *channel, uint rules, float *y, float *height,
                                     __global float *pedestal) {
    __global const Calibration *calibration = channel->calibration;
    bool switched = prep_1d(channel, y);
    uint saturated = rules == CPU_RULES ? channel->gains[SATURATED] : 0u;
    *pedestal = saturated ? 0.0f : calibration->mean[range_of(channel->gain[IN_TIME])];
    *height = 0.0f;
    if (saturated) {
        *height = (saturated & 63u) == 1u << IN_TIME ? 49140.0f : y[IN_TIME];
    } else if (switched && channel->parameters->gain_switch_use_max_sample) {
        *height = y[IN_TIME] / calibration->pulse_template[2];
    } else if (calibration->rms[0] != 0.0f) {
        return prep_2d(channel, switched);
    }
    return 0;
}

static bool is_last_pass(int pass, float chi2, float previous) {
    return fabs(chi2 - previous) < 0.001f || pass == MAX_PASSES;
}

#define FIT_PARAMETERS                                                                             \
    __global const uint *rules, __global float *amplitude, __global float *amplitude_error,        \
        __global float *pedestal, __global float *chi2, __global float *oot
#define FIT_ARGUMENTS rules, amplitude, amplitude_error, pedestal, chi2, oot

static void write_fit(FIT_PARAMETERS, size_t position, float height, float fit_chi2,
                      const float *x) {
    amplitude[position] = height;
    amplitude_error[position] = 0.0f;
    chi2[position] = fit_chi2;
    FOR (p, 0, SAMPLES) {
        oot[SAMPLES * position + p] = p == IN_TIME && *rules == CPU_RULES ? 0.0f : x[p];
    }
}

__kernel void ecal_amplitude(CHANNEL_PARAMETERS, FIT_PARAMETERS, uint channels) {
    for (size_t position = get_global_id(0); position < channels; position += get_global_size(0)) {
        Channel channel = read_channel(CHANNEL_ARGUMENTS, position);
        float y[SAMPLES], lower[TRIANGLE], height, fit_chi2 = 0.0f;
        __global const float *noise = prepare(&channel, *rules, y, &height, pedestal + position);
        Solution solution = FIRST_SOLUTION;
        bool fitting = noise != 0;
        for (int pass = 1; fitting; pass++) {
            Equations equations;
            Search search = FIRST_SEARCH;
            Factor factor = {0};
            begin_pass(y, solution.x, noise, channel.calibration, lower, &equations);
            while (fnnls_step(&equations, &solution, &search, &factor, *rules)) continue;
            float previous = fit_chi2;
            fit_chi2 = chi2_of(y, solution.x, channel.calibration, lower);
            height = solution.x[IN_TIME];
            fitting = !is_last_pass(pass, fit_chi2, previous);
        }
        write_fit(FIT_ARGUMENTS, position, height, fit_chi2, solution.x);
    }
}

// The same on a GPU, which runs work-items in step while fits differ a hundredfold in length. The
// loops over channels, passes and steps of FNNLS become one, so that no work-item waits for
// another's fit: when its own ends, it takes the next channel from `counter`.
//
// The written-out loops are larger than the instruction cache. The barriers keep a whole group in
// one part of them, which saves far more than the waiting costs.

#define STEPS_PER_TURN 6

__kernel void ecal_amplitude_reset(__global uint *counter) { *counter = 0; }

__kernel void ecal_amplitude_gpu(CHANNEL_PARAMETERS, FIT_PARAMETERS, uint channels,
                                 __global uint *counter) {
    __local uint last_busy_turn;
    if (get_local_id(0) == 0) last_busy_turn = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    __global const Calibration *calibration = 0;
    __global const float *noise = 0;
    float y[SAMPLES], lower[TRIANGLE], height = 0.0f, fit_chi2 = 0.0f;
    Equations equations;
    Solution solution;
    Search search;
    uint position = 0;
    int pass = 0;
    bool busy = true, fitting = false, searching = false;
    for (uint turn = 1;; turn++) {
        if (busy && !fitting) busy = (position = atomic_inc(counter)) < channels;
        if (busy && !fitting) {
            Channel channel = read_channel(CHANNEL_ARGUMENTS, position);
            calibration = channel.calibration;
            noise = prepare(&channel, *rules, y, &height, pedestal + position);
            solution = (Solution)FIRST_SOLUTION;
            fitting = noise != 0, fit_chi2 = 0.0f, pass = 0;
        }
        if (busy) last_busy_turn = turn;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (last_busy_turn != turn) return;

        if (fitting && !searching) {
            begin_pass(y, solution.x, noise, calibration, lower, &equations);
            search = (Search)FIRST_SEARCH;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        Factor factor = {0};
        searching = fitting;
#pragma unroll 1
        for (int step = 0; step < STEPS_PER_TURN; step++) {
            if (searching) searching = fnnls_step(&equations, &solution, &search, &factor, *rules);
            barrier(CLK_LOCAL_MEM_FENCE);
        }

        if (fitting && !searching) {
            float previous = fit_chi2;
            fit_chi2 = chi2_of(y, solution.x, calibration, lower);
            height = solution.x[IN_TIME];
            fitting = !is_last_pass(++pass, fit_chi2, previous);
        }
        if (busy && !fitting) write_fit(FIT_ARGUMENTS, position, height, fit_chi2, solution.x);
    }
}

