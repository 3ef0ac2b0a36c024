// The timing stage: the ratio method, the time correction and the flags.

#define PAIRS 45

#define FLAG_SATURATED 2u
#define FLAG_OUT_OF_TIME 4u
#define FLAG_GAIN6 16u
#define FLAG_GAIN1 32u

// The built-in exp and log differ between devices. The coefficients of these two are Florent de
// Dinechin's (ENS-Lyon), from CMSSW's approx_exp.h and approx_log.h.
static float approx_exp(float x) {
    float z = floor(x * 1.44269502f + 0.5f);
    float r = (x - z * 0.693145752f) - z * 1.42860677e-6f, s = r * r;
    float high = (0.333330333f + r * 0.0833328813f) + s * (0.0167381801f + r * 0.00278742611f);
    // Adding 1.5 * 2^23 moves the biased exponent of 2^(z - 1) into the low bits.
    float scale = as_float(as_uint(z + (12582912.0f + 126.0f)) << 23);
    return scale * (2.0f + r * ((2.0f + r) + s * high));
}

static float approx_log(float x) {
    int n = as_int(as_uint(x) - as_uint(0.75f)) >> 23;
    float r = as_float(as_uint(x) - ((uint)n << 23)) - 1.0f;
    float p = 0.208035022f + r * (-0.167850614f + r * 0.0802496374f);
    p = 1.0000031f + r * (-0.499974668f + r * (0.333041072f + r * (-0.250849128f + r * p)));
    return (float)n * 0.693147182f + r * p;
}

// Values v, errors e and weights w in counts at gain 12. A sample is usable if e > 0.
typedef struct {
    float v[SAMPLES], e[SAMPLES], w[SAMPLES];
    int presamples;
    float peak_error;
    float usable, squares, null_chi2;
    float alpha, beta;
} Pulse;

typedef struct {
    float peak, error;
} Time;

// A weighted mean.
typedef struct {
    float sum, weight;
} Mean;

static bool is_enabled(const Channel *channel, int i) {
    return channel->parameters->sample_mask >> (9 - i) & 1u;
}

static void time_init(const Channel *channel, Pulse *pulse) {
    __global const Calibration *calibration = channel->calibration;
    __global const float *mean = calibration->mean, *rms = calibration->rms;
    float to_gain6 = calibration->gain6_over_1, to_gain12 = calibration->gain12_over_6;

    float baseline = mean[0], first = (float)channel->adc[0], second = (float)channel->adc[1];
    if (is_enabled(channel, 0) && channel->gain[0] == GAIN12) {
        bool steady = fabs(second - first) < 3.0f * rms[0];
        pulse->presamples = is_enabled(channel, 1) && channel->gain[1] == GAIN12 && steady ? 2 : 1;
        baseline = pulse->presamples == 2 ? (first + second) * 0.5f : first;
    }

    float highest = -INFINITY;
    FOR (i, 0, SAMPLES) {
        float adc = (float)channel->adc[i], v = 0.0f, e = 0.0f;
        uint gain = is_enabled(channel, i) ? channel->gain[i] : SATURATED;
        if (gain == GAIN12) {
            v = adc - baseline, e = rms[0];
        } else if (gain == GAIN6) {
            v = (adc - mean[1]) * to_gain12, e = rms[1] * to_gain12;
        } else if (gain == GAIN1) {
            v = (adc - mean[2]) * to_gain6 * to_gain12, e = rms[2] * to_gain6 * to_gain12;
        }
        pulse->v[i] = v, pulse->e[i] = e;
        if (e > 0.0f && v > highest) highest = v, pulse->peak_error = e;
    }
    pulse->alpha = channel->parameters->alpha;
    pulse->beta = channel->parameters->beta;
}

static void fix_slew(const Channel *channel, Pulse *pulse) {
    FOR (i, 1, SAMPLES) {
        bool switches = channel->gain[i - 1] >= GAIN12 && channel->gain[i - 1] < channel->gain[i];
        if (channel->in_barrel && is_enabled(channel, i) && switches) pulse->e[i - 1] = 0.0f;
    }
}

static void null_hypothesis(Pulse *pulse) {
    float weights = 0.0f, values = 0.0f;
    FOR (i, 0, SAMPLES) {
        if (!(pulse->e[i] > 0.0f)) continue;
        float v = pulse->v[i], w = pulse->w[i] = 1.0f / (pulse->e[i] * pulse->e[i]);
        pulse->usable += 1.0f;
        weights += w;
        values += v * w;
        pulse->squares += (v * v) * w;
    }
    if (pulse->usable > 0.0f) {
        pulse->null_chi2 = (pulse->squares - (values * values) / weights) / pulse->usable;
    }
}

// The weighted products of the analytic pulse that peaks at t: with the samples, and with itself.
static void shape_sums(const Pulse *pulse, float t, float *af, float *ff) {
    float k = 1.0f / (pulse->alpha * pulse->beta);
    *af = *ff = 0.0f;
    FOR (i, 0, SAMPLES) {
        float h = ((float)i - t) * k;
        if (!(pulse->e[i] > 0.0f && 1.0f + h > 1e-6f)) continue;
        float shape = approx_exp(pulse->alpha * (approx_log(1.0f + h) - h));
        *af += pulse->v[i] * (shape * pulse->w[i]);
        *ff += shape * (shape * pulse->w[i]);
    }
}

static float ratio_error(const Pulse *pulse, int i, int j, float ratio, uint rules) {
    float qi = pulse->e[i] / pulse->v[i], qj = pulse->e[j] / pulse->v[j];
    float inverse = 1.0f / (pulse->v[j] * pulse->v[j]);
    float baseline = (pulse->e[j] * (pulse->v[i] - pulse->v[j])) * inverse;
    if (pulse->presamples == 2) {
        baseline = (baseline * baseline) * 0.5f;
    } else if (rules == CPU_RULES) {
        baseline = baseline * baseline;
    }
    return sqrt((ratio * ratio) * (qi * qi + qj * qj) + baseline + 0.083521f * inverse);
}

static void add_polynomial(__global const float *c, int i, float ratio, float error, Mean *mean) {
    float value = c[7], slope = 7.0f * c[7];
    for (int q = 6; q >= 0; q--) value = value * ratio + c[q];
    for (int q = 6; q >= 1; q--) slope = slope * ratio + (float)q * c[q];
    float variance = (error * slope) * (error * slope);
    if (variance > 0.0f) {
        mean->sum += ((float)i - value) / variance;
        mean->weight += 1.0f / variance;
    }
}

// When the analytic pulse peaks, if sample i over sample i + d is this ratio.
static float peak_at(const Pulse *pulse, int i, float d, float ratio) {
    float growth = approx_exp((d / pulse->beta - approx_log(ratio)) / pulse->alpha);
    return ((float)i + pulse->alpha * pulse->beta) - d / (growth - 1.0f);
}

static bool is_above_noise(const Pulse *pulse, int i) {
    return pulse->e[i] > 0.0f && pulse->v[i] > 1.0f;
}

static void make_ratio(const Pulse *pulse, __global const Parameters *parameters, uint rules,
                       Mean *polynomial, Mean *shape) {
    Time times[PAIRS];
    int count = 0;
    for (int i = 0; i < SAMPLES; i++) {
        for (int j = i + 1; j < SAMPLES; j++) {
            if (!is_above_noise(pulse, i) || !is_above_noise(pulse, j)) continue;
            float d = (float)(j - i), ratio = pulse->v[i] / pulse->v[j];
            float error = ratio_error(pulse, i, j, ratio, rules);
            float limit = approx_exp(d / pulse->beta) - 0.001f;
            if (!(error < 1.0f && ratio >= 0.001f && ratio < limit)) continue;

            if (j == i + 1 && ratio >= parameters->time_fit_lower &&
                ratio <= parameters->time_fit_upper) {
                add_polynomial(parameters->time_fit_poly, i, ratio, error, polynomial);
            }
            float t1 = peak_at(pulse, i, d, fmax(ratio - error, 0.001f));
            float t2 = peak_at(pulse, i, d, fmin(ratio + error, limit));
            Time time = {0.5f * (t1 + t2), 0.5f * fabs(t1 - t2)};
            if (time.peak > 0.0f && time.error > 0.0f) times[count++] = time;
        }
    }

    float chi2s[PAIRS], least = INFINITY;
    for (int n = 0; n < count; n++) {
        float af, ff;
        shape_sums(pulse, times[n].peak, &af, &ff);
        chi2s[n] = (ff > 0.0f ? pulse->squares - af * (af / ff) : pulse->squares) / pulse->usable;
        if (chi2s[n] > 0.0f && chi2s[n] < least) least = chi2s[n];
    }
    for (int n = 0; n < count; n++) {
        if (!(chi2s[n] > 0.0f && chi2s[n] - least < 1.0f)) continue;
        float weight = 1.0f / (times[n].error * times[n].error);
        shape->sum += times[n].peak * weight;
        shape->weight += weight;
    }
}

static Time time_of(Mean mean) {
    Time time = {mean.sum / mean.weight, 1.0f / sqrt(mean.weight)};
    return time;
}

static Time find_amplitude_and_chi2(const Pulse *pulse, Mean polynomial, Mean shape) {
    Time none = {5.0f, -999.0f};
    if (!(shape.weight > 0.0f)) return none;
    Time low = time_of(shape);
    float af, ff;
    shape_sums(pulse, low.peak, &af, &ff);
    if (!(ff > 0.0f)) return none;
    if ((pulse->squares - (af * af) / ff) / pulse->usable > pulse->null_chi2) return none;

    float z = (af / ff) / pulse->peak_error;
    if (!(polynomial.weight > 0.0f && z > 5.0f)) return low;
    Time high = time_of(polynomial);
    if (z > 10.0f) return high;
    Time blend = {(low.peak * (10.0f - z) + high.peak * (z - 5.0f)) / 5.0f,
                  (low.error * (10.0f - z) + high.error * (z - 5.0f)) / 5.0f};
    return blend;
}

static float time_bias(__global const Parameters *parameters, float amplitude) {
    __global const float *x = parameters->time_bias_amplitude, *y = parameters->time_bias_shift_ns;
    uint b = 0;
    while (b < parameters->time_bias_points && x[b] < amplitude) b++;
    if (b == 0u) return y[0];
    if (b == parameters->time_bias_points) return y[b - 1u];
    return (y[b] - y[b - 1u]) * ((amplitude - x[b - 1u]) / (x[b] - x[b - 1u])) + y[b - 1u];
}

static bool is_out_of_time(const Channel *channel, float amplitude, float peak) {
    __global const Parameters *parameters = channel->parameters;
    float rms = channel->calibration->rms[0], ct = parameters->time_constant_term_ns;
    if (!(amplitude > parameters->amplitude_threshold * rms)) return false;
    float ns = (peak - 5.0f) * 25.0f + channel->calibration->time_calib_ns;
    ns += parameters->time_offset_ns;
    float nt = (parameters->time_nconst_ns * rms) / amplitude;
    float resolution = sqrt(nt * nt + ct * ct);
    bool switched = amplitude > 3000.0f && channel->gains[GAIN12] != 0x3ffu;
    float plus = switched ? parameters->oot_g61_plus : parameters->oot_g12_plus;
    float minus = switched ? parameters->oot_g61_minus : parameters->oot_g12_minus;
    return ns > resolution * plus || ns < -(resolution * minus);
}

// Turns the position of the peak into jitter and its error.
static Time time_correction(__global const Parameters *parameters, float amplitude, Time time) {
    float ct = parameters->time_constant_term_ns * 0.04f;
    Time corrected = {(time.peak - 5.0f) + time_bias(parameters, amplitude) * 0.04f,
                      sqrt(time.error * time.error + ct * ct)};
    return corrected;
}

__kernel void ecal_timing(CHANNEL_PARAMETERS, __global const uint *rules,
                          __global const uint *timing, __global const float *amplitude,
                          __global float *jitter, __global float *jitter_error,
                          __global uint *flags, uint channels) {
    for (size_t position = get_global_id(0); position < channels; position += get_global_size(0)) {
        Channel channel = read_channel(CHANNEL_ARGUMENTS, position);
        uint bits = channel.gains[GAIN6] ? FLAG_GAIN6 : 0u;
        if (channel.gains[GAIN1]) bits |= FLAG_GAIN1;

        Time result = {0.0f, 0.0f};
        if (*rules == CPU_RULES && channel.gains[SATURATED]) {
            bits |= FLAG_SATURATED;
        } else if (*timing) {
            Pulse pulse = {0};
            Mean polynomial = {0}, shape = {0};
            time_init(&channel, &pulse);
            fix_slew(&channel, &pulse);
            null_hypothesis(&pulse);
            make_ratio(&pulse, channel.parameters, *rules, &polynomial, &shape);
            Time time = find_amplitude_and_chi2(&pulse, polynomial, shape);
            result = time_correction(channel.parameters, amplitude[position], time);
            if (is_out_of_time(&channel, amplitude[position], time.peak)) bits |= FLAG_OUT_OF_TIME;
        }
        jitter[position] = result.peak;
        jitter_error[position] = result.error;
        flags[position] = bits;
    }
}
