// The amplitude stage: prep 1d, prep 2d and minimisation.

#define MAX_PASSES 50
#define MAX_ITERATIONS 500

// The lower triangle of a 10 x 10 matrix, row by row.
#define TRIANGLE 55
#define AT(i, j) ((i) * ((i) + 1) / 2 + (j))

// The state of a fit. The pulse in slot s is nibble s of `order`, and the first `free` are free.
typedef struct {
    float x[SAMPLES];
    ulong order;
    int free;
} Solution;

static int pulse_in(const Solution *solution, int slot) {
    return (int)(solution->order >> 4 * slot) & 15;
}

static void swap_slots(Solution *solution, int a, int b) {
    ulong change = pulse_in(solution, a) ^ pulse_in(solution, b);
    solution->order ^= change << 4 * a ^ change << 4 * b;
}

// Replaces row i of a matrix by that row of its Cholesky factor, given the factor's earlier rows.
static void cholesky_row(float *lower, int i) {
    UNROLLED for (int j = 0; j <= i; j++) {
        float sum = 0.0f;
        UNROLLED for (int k = 0; k < j; k++) sum += lower[AT(i, k)] * lower[AT(j, k)];
        float rest = lower[AT(i, j)] - sum;
        lower[AT(i, j)] = j < i ? rest / lower[AT(j, j)] : sqrt(rest);
    }
}

// Forward substitution in place, for a vector that is zero before `start`.
static void forward(const float *lower, float *vector, int start) {
    UNROLLED for (int i = start; i < SAMPLES; i++) {
        float rest = vector[i];
        UNROLLED for (int k = start; k < i; k++) rest -= vector[k] * lower[AT(i, k)];
        vector[i] = rest / lower[AT(i, i)];
    }
}

static float sum_of_products(const float *a, const float *b, int start) {
    float sum = 0.0f;
    UNROLLED for (int i = start; i < SAMPLES; i++) sum += a[i] * b[i];
    return sum;
}

// The Cholesky factor of the free pulses' equations, and the target after forward substitution.
typedef struct {
    float lower[TRIANGLE], target[SAMPLES];
    int rows;
} Factor;

// The unconstrained heights z of the free pulses, by slot.
static void solve_free(float h[][SAMPLES], const float *f, const Solution *solution, Factor *factor,
                       float *z) {
    float *lower = factor->lower;
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
        if (i < factor->rows || i >= solution->free) continue;
        int p = pulse_in(solution, i);
        UNROLLED for (int j = 0; j <= i; j++) lower[AT(i, j)] = h[p][pulse_in(solution, j)];
        cholesky_row(lower, i);
        float sum = 0.0f;
        UNROLLED for (int j = 0; j < i; j++) sum += lower[AT(i, j)] * factor->target[j];
        factor->target[i] = (f[p] - sum) / lower[AT(i, i)];
    }
    factor->rows = solution->free;
    UNROLLED for (int i = SAMPLES - 1; i >= 0; i--) {
        if (i >= solution->free) continue;
        float sum = 0.0f;
        UNROLLED for (int j = i + 1; j < SAMPLES; j++) {
            if (j < solution->free) sum += lower[AT(j, i)] * z[j];
        }
        z[i] = (factor->target[i] - sum) / lower[AT(i, i)];
    }
}

// Takes z if it is all positive. If not, moves towards it until a pulse reaches zero and binds that
// one. Returns whether the free pulses must be solved again.
static bool step_towards(const float *z, Solution *solution, Factor *factor, uint rules) {
    float *x = solution->x;
    bool any_nan = false, all_positive = true;
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
        if (i >= solution->free) continue;
        any_nan |= isnan(z[i]);
        all_positive &= z[i] > 0.0f;
    }
    if (any_nan) return false;
    if (all_positive) {
        UNROLLED for (int i = 0; i < SAMPLES; i++) {
            if (i < solution->free) x[pulse_in(solution, i)] = z[i];
        }
        return false;
    }

    float step = FLT_MAX;
    int slot = 0, pulse = 0;
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
        if (i >= solution->free || z[i] > 0.0f) continue;
        int p = pulse_in(solution, i);
        float t = rules == CPU_RULES && x[p] == 0.0f ? 0.0f : x[p] / (x[p] - z[i]);
        if (t < step) step = t, slot = i, pulse = p;
    }
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
        int p = pulse_in(solution, i);
        if (i < solution->free) x[p] = x[p] + step * (z[i] - x[p]);
    }
    x[pulse] = 0.0f;
    swap_slots(solution, --solution->free, slot);
    factor->rows = slot;
    return solution->free > 0;
}

// Non-negative least squares for the normal equations h x = f.
static void fnnls(float h[][SAMPLES], const float *f, Solution *solution, uint rules) {
    Factor factor = {0};
    float eps = 1e-11f, last_w = 0.0f;
    int last_place = 0;
    for (int iteration = 0;;) {
        if (iteration > 0 || solution->free == 0) {
            if (solution->free == SAMPLES) return;
            float w[SAMPLES];
            UNROLLED for (int p = 0; p < SAMPLES; p++) {
                w[p] = f[p] - sum_of_products(h[p], solution->x, 0);
            }
            float best_w = -FLT_MAX;
            int place = 0;
            for (int slot = solution->free; slot < SAMPLES; slot++) {
                float candidate = w[pulse_in(solution, slot)];
                if (candidate > best_w) best_w = candidate, place = slot - solution->free;
            }
            bool repeated = place == last_place && best_w == last_w;
            if (best_w < eps || repeated || iteration >= MAX_ITERATIONS) return;
            last_place = place, last_w = best_w;
            swap_slots(solution, solution->free, solution->free + place);
            solution->free++;
        }
        float z[SAMPLES] = {0};
        do {
            solve_free(h, f, solution, &factor, z);
        } while (step_towards(z, solution, &factor, rules));
        if (++iteration % 16 == 0) eps *= 2.0f;
    }
}

// Sample i of pulse p is sample i - p + 2 of the template, so the pulse starts here.
static int pulse_start(int p) { return p < 2 ? 0 : p - 2; }

// One pass of the fit: updates the solution, and returns chi2.
static float fit_pass(const float *y, __global const float *noise,
                      __global const Calibration *calibration, Solution *solution, uint rules) {
    float lower[TRIANGLE];
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
        UNROLLED for (int j = 0; j <= i; j++) lower[AT(i, j)] = noise[i - j];
    }
    UNROLLED for (int p = 0; p < SAMPLES; p++) {
        float x = solution->x[p];
        if (x == 0.0f) continue;
        UNROLLED for (int i = pulse_start(p); i < SAMPLES; i++) {
            UNROLLED for (int j = pulse_start(p); j <= i; j++) {
                lower[AT(i, j)] += (x * x) * calibration->pulse_covariance[i - p + 2][j - p + 2];
            }
        }
    }
    UNROLLED for (int i = 0; i < SAMPLES; i++) cholesky_row(lower, i);

    float a[SAMPLES][SAMPLES], b[SAMPLES], h[SAMPLES][SAMPLES], f[SAMPLES];
    UNROLLED for (int i = 0; i < SAMPLES; i++) b[i] = y[i];
    forward(lower, b, 0);
    UNROLLED for (int p = 0; p < SAMPLES; p++) {
        UNROLLED for (int i = 0; i < SAMPLES; i++) {
            a[p][i] = i < pulse_start(p) ? 0.0f : calibration->pulse_template[i - p + 2];
        }
        forward(lower, a[p], pulse_start(p));
        UNROLLED for (int q = 0; q <= p; q++) {
            h[p][q] = h[q][p] = sum_of_products(a[p], a[q], pulse_start(p));
        }
        f[p] = sum_of_products(a[p], b, 0);
    }
    fnnls(h, f, solution, rules);

    float residual[SAMPLES];
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
        residual[i] = -y[i];
        UNROLLED for (int p = 0; p < SAMPLES; p++) {
            float shape = i < pulse_start(p) ? 0.0f : calibration->pulse_template[i - p + 2];
            residual[i] += solution->x[p] * shape;
        }
    }
    forward(lower, residual, 0);
    return sum_of_products(residual, residual, 0);
}

static int range_of(uint gain) { return gain == SATURATED ? 2 : (int)gain - 1; }

// The samples less their pedestals, in counts at gain 12. Returns whether the gain switched.
static bool prep_1d(const Channel *channel, float *y) {
    __global const Calibration *calibration = channel->calibration;
    float to_gain6 = calibration->gain6_over_1, to_gain12 = calibration->gain12_over_6;
    UNROLLED for (int i = 0; i < SAMPLES; i++) {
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

#define AMPLITUDE_PARAMETERS                                                                       \
    CHANNEL_PARAMETERS, __global const uint *rules, __global float *amplitude,                     \
        __global float *amplitude_error, __global float *pedestal, __global float *chi2,           \
        __global float *oot
#define AMPLITUDE_ARGUMENTS CHANNEL_ARGUMENTS, rules, amplitude, amplitude_error, pedestal, chi2, oot

// Writes one channel's outputs after at most `passes` passes. Returns whether they are final.
static bool reconstruct(AMPLITUDE_PARAMETERS, size_t position, int passes) {
    Channel channel = read_channel(CHANNEL_ARGUMENTS, position);
    __global const Calibration *calibration = channel.calibration;
    float y[SAMPLES];
    bool switched = prep_1d(&channel, y), settled = true;
    uint saturated = channel.gains[SATURATED];

    Solution solution = {{0}, 0x9876543210ul, 0};
    float height = 0.0f, fit_chi2 = 0.0f, mean = calibration->mean[range_of(channel.gain[IN_TIME])];
    if (*rules == CPU_RULES && saturated) {
        height = (saturated & 63u) == 1u << IN_TIME ? 49140.0f : y[IN_TIME];
        mean = 0.0f;
    } else if (switched && channel.parameters->gain_switch_use_max_sample) {
        height = y[IN_TIME] / calibration->pulse_template[2];
    } else if (calibration->rms[0] != 0.0f) {
        __global const float *noise = prep_2d(&channel, switched);
        settled = false;
        for (int pass = 0; pass < passes && !settled; pass++) {
            float previous = fit_chi2;
            fit_chi2 = fit_pass(y, noise, calibration, &solution, *rules);
            settled = fabs(fit_chi2 - previous) < 0.001f;
        }
        height = solution.x[IN_TIME];
        if (*rules == CPU_RULES) solution.x[IN_TIME] = 0.0f;
    }

    amplitude[position] = height;
    amplitude_error[position] = 0.0f;
    pedestal[position] = mean;
    chi2[position] = fit_chi2;
    UNROLLED for (int p = 0; p < SAMPLES; p++) oot[SAMPLES * position + p] = solution.x[p];
    return settled;
}

__kernel void ecal_amplitude(AMPLITUDE_PARAMETERS, uint channels) {
    for (size_t position = get_global_id(0); position < channels; position += get_global_size(0)) {
        reconstruct(AMPLITUDE_ARGUMENTS, position, MAX_PASSES);
    }
}

// A GPU runs work-items in step, so one fit of 50 passes would hold up dozens of short ones. There
// the stage is three kernels: the first empties a list, the second gives every fit a few passes and
// lists those that need more, and the third fits these again in full. Word 0 counts the list.

#define QUICK_PASSES 5

__kernel void ecal_amplitude_start(__global uint *slow) { slow[0] = 0; }

__kernel void ecal_amplitude_quick(AMPLITUDE_PARAMETERS, uint channels, __global uint *slow) {
    uint position = get_global_id(0);
    if (position < channels && !reconstruct(AMPLITUDE_ARGUMENTS, position, QUICK_PASSES)) {
        slow[1u + atomic_inc(slow)] = position;
    }
}

__kernel void ecal_amplitude_slow(AMPLITUDE_PARAMETERS, uint channels, __global uint *slow) {
    uint entry = get_global_id(0);
    if (entry < min(slow[0], channels)) reconstruct(AMPLITUDE_ARGUMENTS, slow[1u + entry], MAX_PASSES);
}

