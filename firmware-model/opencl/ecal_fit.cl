// The parts of a pass of the amplitude fit: its equations, FNNLS and chi2.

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

// The normal equations h x = f.
typedef struct {
    float h[SAMPLES][SAMPLES], f[SAMPLES];
} Equations;

// The state of one call of FNNLS.
typedef struct {
    int iteration, last_place;
    float eps, last_w;
} Search;

// The Cholesky factor of the free pulses' equations, by slot, and f after forward substitution.
// The first `rows` rows are up to date.
typedef struct {
    float lower[TRIANGLE], target[SAMPLES];
    int rows;
} Factor;

#define FIRST_SOLUTION {{0}, 0x9876543210ul, 0}
#define FIRST_SEARCH {0, 0, 1e-11f, 0.0f}

static int pulse_in(const Solution *solution, int slot) {
    return (int)(solution->order >> 4 * slot) & 15;
}

static void swap_slots(Solution *solution, int a, int b) {
    ulong change = pulse_in(solution, a) ^ pulse_in(solution, b);
    solution->order ^= change << 4 * a ^ change << 4 * b;
}

// Replaces row i of a matrix by that row of its Cholesky factor, given the factor's earlier rows.
static void cholesky_row(float *lower, int i) {
    FOR (j, 0, i + 1) {
        float sum = 0.0f;
        FOR (k, 0, j) sum += lower[AT(i, k)] * lower[AT(j, k)];
        float rest = lower[AT(i, j)] - sum;
        lower[AT(i, j)] = j < i ? rest / lower[AT(j, j)] : sqrt(rest);
    }
}

// Forward substitution in place, for a vector that is zero before `start`.
static void forward(const float *lower, float *vector, int start) {
    FOR (i, start, SAMPLES) {
        float rest = vector[i];
        FOR (k, start, i) rest -= vector[k] * lower[AT(i, k)];
        vector[i] = rest / lower[AT(i, i)];
    }
}

static float sum_of_products(const float *a, const float *b, int start) {
    float sum = 0.0f;
    FOR (i, start, SAMPLES) sum += a[i] * b[i];
    return sum;
}

// The unconstrained heights z of the free pulses, by slot.
static void solve_free(const Equations *equations, const Solution *solution, Factor *factor,
                       float *z) {
    float *lower = factor->lower;
    FOR (i, factor->rows, solution->free) {
        int p = pulse_in(solution, i);
        FOR (j, 0, i + 1) lower[AT(i, j)] = equations->h[p][pulse_in(solution, j)];
        cholesky_row(lower, i);
        float sum = 0.0f;
        FOR (j, 0, i) sum += lower[AT(i, j)] * factor->target[j];
        factor->target[i] = (equations->f[p] - sum) / lower[AT(i, i)];
    }
    factor->rows = solution->free;
    FOR (from_end, SAMPLES - solution->free, SAMPLES) {
        int i = SAMPLES - 1 - from_end;
        float sum = 0.0f;
        FOR (j, i + 1, solution->free) sum += lower[AT(j, i)] * z[j];
        z[i] = (factor->target[i] - sum) / lower[AT(i, i)];
    }
}

// Takes z if it is all positive. If not, moves towards it until a pulse reaches zero and binds that
// one. Returns whether the free pulses must be solved again.
static bool step_towards(const float *z, Solution *solution, Factor *factor, uint rules) {
    float *x = solution->x;
    bool any_nan = false, all_positive = true;
    FOR (i, 0, solution->free) {
        any_nan |= isnan(z[i]);
        all_positive &= z[i] > 0.0f;
    }
    if (any_nan) return false;
    if (all_positive) {
        FOR (i, 0, solution->free) x[pulse_in(solution, i)] = z[i];
        return false;
    }

    float step = FLT_MAX;
    int slot = 0, pulse = 0;
    FOR (i, 0, solution->free) {
        if (z[i] > 0.0f) continue;
        int p = pulse_in(solution, i);
        float t = rules == CPU_RULES && x[p] == 0.0f ? 0.0f : x[p] / (x[p] - z[i]);
        if (t < step) step = t, slot = i, pulse = p;
    }
    FOR (i, 0, solution->free) {
        int p = pulse_in(solution, i);
        x[p] = x[p] + step * (z[i] - x[p]);
    }
    x[pulse] = 0.0f;
    swap_slots(solution, --solution->free, slot);
    factor->rows = slot;
    return solution->free > 0;
}

// Frees the bound pulse with the greatest gradient. Returns false if FNNLS ends instead.
static bool free_steepest(const Equations *equations, Solution *solution, Search *search) {
    float w[SAMPLES], best_w = -FLT_MAX;
    FOR (p, 0, SAMPLES) w[p] = equations->f[p] - sum_of_products(equations->h[p], solution->x, 0);
    int place = 0;
    FOR (slot, solution->free, SAMPLES) {
        float candidate = w[pulse_in(solution, slot)];
        if (candidate > best_w) best_w = candidate, place = slot - solution->free;
    }
    bool repeated = place == search->last_place && best_w == search->last_w;
    if (solution->free == SAMPLES || best_w < search->eps || repeated) return false;
    if (search->iteration >= MAX_ITERATIONS) return false;
    search->last_place = place, search->last_w = best_w;
    swap_slots(solution, solution->free, solution->free + place);
    solution->free++;
    return true;
}

// Non-negative least squares, one solution of the free pulses at a time. Returns false at its end.
static bool fnnls_step(const Equations *equations, Solution *solution, Search *search,
                       Factor *factor, uint rules) {
    if (solution->free > 0) {
        float z[SAMPLES] = {0};
        solve_free(equations, solution, factor, z);
        if (step_towards(z, solution, factor, rules)) return true;
        if (++search->iteration % 16 == 0) search->eps *= 2.0f;
    }
    return free_steepest(equations, solution, search);
}

// Sample i of pulse p is sample i - p + 2 of the template, so the pulse starts here.
static int pulse_start(int p) { return max(p - 2, 0); }

static float pulse_sample(__global const Calibration *calibration, int p, int i) {
    return i < pulse_start(p) ? 0.0f : calibration->pulse_template[i - p + 2];
}

// Factors the covariance for the heights x into `lower`, and forms the equations of a pass.
static void begin_pass(const float *y, const float *x, __global const float *noise,
                       __global const Calibration *calibration, float *lower,
                       Equations *equations) {
    FOR (i, 0, SAMPLES) {
        FOR (j, 0, i + 1) lower[AT(i, j)] = noise[i - j];
    }
    FOR (p, 0, SAMPLES) {
        float square = x[p] * x[p];
        FOR (i, pulse_start(p), SAMPLES) {
            FOR (j, pulse_start(p), i + 1) {
                lower[AT(i, j)] += square * calibration->pulse_covariance[i - p + 2][j - p + 2];
            }
        }
    }
    FOR (i, 0, SAMPLES) cholesky_row(lower, i);

    float a[SAMPLES][SAMPLES], b[SAMPLES];
    FOR (i, 0, SAMPLES) b[i] = y[i];
    forward(lower, b, 0);
    FOR (p, 0, SAMPLES) {
        FOR (i, 0, SAMPLES) a[p][i] = pulse_sample(calibration, p, i);
        forward(lower, a[p], pulse_start(p));
        FOR (q, 0, p + 1) {
            equations->h[p][q] = equations->h[q][p] = sum_of_products(a[p], a[q], pulse_start(p));
        }
        equations->f[p] = sum_of_products(a[p], b, 0);
    }
}

static float chi2_of(const float *y, const float *x, __global const Calibration *calibration,
                     const float *lower) {
    float residual[SAMPLES];
    FOR (i, 0, SAMPLES) {
        residual[i] = -y[i];
        FOR (p, 0, SAMPLES) residual[i] += x[p] * pulse_sample(calibration, p, i);
    }
    forward(lower, residual, 0);
    return sum_of_products(residual, residual, 0);
}

