"""Both ECAL stages, following docs/ecal-specification.md section by section, with its symbols."""

from functools import reduce
from itertools import combinations, count
from operator import add, sub
from types import SimpleNamespace

import numpy as np
import ports

F = np.float32
FLT_MAX = np.finfo(F).max
TEN = range(10)
np.seterr(all="ignore")

[CPU_RULES], [TIMING] = ports.numbers("rules.hex"), ports.numbers("timing.hex")
CALIBRATION_INDEX = ports.numbers("calibration_index.hex")
CALIBRATIONS = np.array(ports.numbers("calibrations.hex"), np.uint32).view(F).reshape(-1, 195)
PARAMETERS = np.array(ports.numbers("parameters.hex"), np.uint32).view(F).reshape(2, 279)

# The last iy of each group of rows, with their first and last ix.
QUARTER = [(3, 41, 50), (5, 36, 50), (8, 26, 50), (13, 21, 50), (15, 16, 50), (20, 14, 50)]
QUARTER += [(25, 9, 50), (35, 6, 50), (39, 4, 50), (40, 4, 45), (41, 1, 43), (42, 1, 42)]
QUARTER += [(43, 1, 41), (45, 1, 40), (50, 1, 39)]


def is_in_endcap(ix, iy):
    first, last = next(row[1:] for row in QUARTER if min(iy, 101 - iy) <= row[0])
    return first <= min(ix, 101 - ix) <= last


PLACES = [ix << 7 | iy for iy in range(1, 101) for ix in range(1, 101) if is_in_endcap(ix, iy)]


def bits(x):
    return int(F(x).view(np.uint32))


def real(b):
    return np.uint32(b % 2**32).view(F)


def total(terms):
    return reduce(add, terms, F(0))


def dot(a, b):
    return total(x * y for x, y in zip(a, b, strict=False))


def channel(crystal, samples):
    in_barrel = crystal >> 25 & 7 == 1
    if in_barrel:
        ieta_abs = crystal >> 9 & 127
        index = 360 * (84 + ieta_abs if crystal >> 16 & 1 else 85 - ieta_abs) + crystal % 512 - 1
    else:
        index = 61200 + 7324 * (crystal >> 14 & 1) + PLACES.index(crystal % 2**14)
    words = CALIBRATIONS[CALIBRATION_INDEX[index]]
    gain_id = [sample >> 12 & 3 for sample in samples]
    return SimpleNamespace(
        in_barrel=in_barrel,
        adc=[F(sample % 4096) for sample in samples],
        gain_id=gain_id,
        range=[(2, 0, 1, 2)[gain] for gain in gain_id],
        mean=words[0:3],
        rms=words[3:6],
        gain12_over_6=words[6],
        gain6_over_1=words[7],
        time_calib_ns=words[8],
        template=words[9:21],
        covariance=words[21:165].reshape(12, 12),
        noise=words[165:].reshape(3, 10),
        parameters=PARAMETERS[0 if in_barrel else 1],
    )


def amplitude_stage(c):
    """amplitude, pedestal, chi2 and oot."""
    factor = [F(1), c.gain12_over_6, c.gain6_over_1 * c.gain12_over_6]
    y = [(adc - c.mean[r]) * factor[r] for adc, r in zip(c.adc, c.range, strict=True)]
    saturated_run = any(c.gain_id[start : start + 5] == [0] * 5 for start in (3, 4, 5))
    switched = 2 in c.gain_id or 3 in c.gain_id or saturated_run
    pedestal = c.mean[c.range[5]]
    if CPU_RULES and 0 in c.gain_id:
        return 49140 if c.gain_id.index(0) == 5 else y[5], 0, 0, [0] * 10
    if switched and bits(c.parameters[0]):
        return y[5] / c.template[2], pedestal, 0, [0] * 10
    if c.rms[0] == 0:
        return 0, pedestal, 0, [0] * 10
    x, chi2 = passes(c, y, c.noise[c.range[5] if switched else 0])
    return x[5], pedestal, chi2, [0 if CPU_RULES and p == 5 else x[p] for p in TEN]


def cholesky(matrix):
    lower = []
    for i, given in enumerate(matrix):
        row = []
        for j in range(i):
            row.append((given[j] - dot(row, lower[j])) / lower[j][j])
        lower.append([*row, np.sqrt(given[i] - dot(row, row))])
    return lower


def forward(lower, v):
    w = []
    for i in TEN:
        w.append(reduce(sub, (w[k] * lower[i][k] for k in range(i)), v[i]) / lower[i][i])
    return w


def passes(c, y, noise):
    pulses = [[c.template[i - p + 2] if i - p + 2 >= 0 else F(0) for i in TEN] for p in TEN]
    fit, chi2 = SimpleNamespace(x=[F(0)] * 10, order=list(TEN), free=0), F(0)
    x = fit.x

    def covariance(i, j):
        present = (p for p in range(min(j + 2, 9) + 1) if x[p] != 0)
        terms = (x[p] * x[p] * c.covariance[i - p + 2][j - p + 2] for p in present)
        return reduce(add, terms, noise[i - j])

    for _ in range(50):
        lower = cholesky([[covariance(i, j) for j in range(i + 1)] for i in TEN])
        a, b = [forward(lower, pulse) for pulse in pulses], forward(lower, y)
        fnnls([[dot(p, q) for q in a] for p in a], [dot(p, b) for p in a], fit)
        s = forward(lower, [reduce(add, (x[p] * pulses[p][i] for p in TEN), -y[i]) for i in TEN])
        previous, chi2 = chi2, dot(s, s)
        if abs(chi2 - previous) < F(0.001):
            break
    return x, chi2


def fnnls(h, f, fit):
    tolerance, last, order = F(1e-11), (0, 0), fit.order
    for iteration in count():
        if iteration > 0 and iteration % 16 == 0:
            tolerance *= 2
        if iteration > 0 or fit.free == 0:
            best = (0, -FLT_MAX)
            for number, p in enumerate(order[fit.free :]):
                if (gradient := f[p] - dot(h[p], fit.x)) > best[1]:
                    best = (number, gradient)
            if fit.free == 10 or best[1] < tolerance or best == last or iteration == 500:
                return
            last, other = best, fit.free + best[0]
            order[fit.free], order[other] = order[other], order[fit.free]
            fit.free += 1
        settle(h, f, fit)


def settle(h, f, fit):
    x, order = fit.x, fit.order
    while free := order[: fit.free]:
        k, t, z = cholesky([[h[p][q] for q in free] for p in free]), [], []
        for i, p in enumerate(free):
            t.append((f[p] - dot(k[i], t)) / k[i][i])
        for i in reversed(range(fit.free)):
            z.insert(0, (t[i] - dot((row[i] for row in k[i + 1 :]), z)) / k[i][i])
        if np.isnan(z).any():
            return
        if min(z) > 0:
            for i, p in enumerate(free):
                x[p] = z[i]
            return
        step, slot, pulse = FLT_MAX, 0, 0
        for i, p in enumerate(free):
            reach = F(0) if CPU_RULES and x[p] == 0 else x[p] / (x[p] - z[i])
            if z[i] <= 0 and reach < step:
                step, slot, pulse = reach, i, p
        for i, p in enumerate(free):
            x[p] = x[p] + step * (z[i] - x[p])
        x[pulse] = F(0)
        fit.free -= 1
        order[fit.free], order[slot] = order[slot], order[fit.free]


def exp(x):
    z = np.floor(x * 1.44269502 + 0.5)
    r = (x - z * 0.693145752) - z * 1.42860677e-6
    high = (0.333330333 + r * 0.0833328813) + r * r * (0.0167381801 + r * 0.00278742611)
    return real(bits(z + 12583038) << 23) * (2 + r * ((2 + r) + r * r * high))


def log(x):
    n = (bits(x) - bits(0.75)) >> 23
    r, p = real(bits(x) - (n << 23)) - 1, F(0.0802496374)
    for c in (-0.167850614, 0.208035022, -0.250849128, 0.333041072, -0.499974668, 1.0000031):
        p = c + r * p
    return F(n) * 0.693147182 + r * p


class Pulse:
    """A channel's values and errors, and the analytic pulse against them."""

    def __init__(self, c):
        self.alpha, self.beta = c.parameters[2:4]
        enabled = [bits(c.parameters[1]) >> 9 - i & 1 for i in TEN]
        quiet = [enabled[i] and c.gain_id[i] == 1 for i in (0, 1)]
        self.two_presamples = all(quiet) and abs(c.adc[1] - c.adc[0]) < 3 * c.rms[0]
        baseline = c.adc[0] if quiet[0] else c.mean[0]
        baseline = (c.adc[0] + c.adc[1]) * 0.5 if self.two_presamples else baseline
        factors = [[], [c.gain12_over_6], [c.gain6_over_1, c.gain12_over_6]]
        v, e = self.v, self.e = [F(0)] * 10, [F(0)] * 10
        for i in (i for i in TEN if enabled[i] and c.gain_id[i] != 0):
            r = c.range[i]
            v[i] = reduce(np.multiply, factors[r], c.adc[i] - (c.mean[r] if r else baseline))
            e[i] = reduce(np.multiply, factors[r], c.rms[r])
        self.peak_error = e[max((i for i in TEN if e[i] > 0), key=v.__getitem__, default=0)]
        for i in range(1, 10):
            if c.in_barrel and enabled[i] and 1 <= c.gain_id[i - 1] < c.gain_id[i]:
                e[i - 1] = F(0)
        w = self.w = {i: 1 / (e[i] * e[i]) for i in TEN if e[i] > 0}
        self.n, self.squares = F(len(w)), total(v[i] * v[i] * w[i] for i in w)
        values = total(v[i] * w[i] for i in w)
        self.null = (self.squares - values * values / total(w.values())) / self.n

    def af_and_ff(self, t):
        h = {i: (i - t) * (1 / (self.alpha * self.beta)) for i in self.w}
        g = {i: exp(self.alpha * (log(1 + h[i]) - h[i])) for i in h if 1 + h[i] > F(1e-6)}
        weighted = [g[i] * self.w[i] for i in g]
        return dot((self.v[i] for i in g), weighted), dot(g.values(), weighted)

    def kept_pairs(self):
        v, e = self.v, self.e
        for i, j in combinations((i for i in self.w if v[i] > 1), 2):
            ratio, inverse, d = v[i] / v[j], 1 / (v[j] * v[j]), F(j - i)
            limit, b = exp(d / self.beta) - 0.001, e[j] * (v[i] - v[j]) * inverse
            b = b * b * 0.5 if self.two_presamples else b * b if CPU_RULES else b
            relative = total(np.square(e[k] / v[k]) for k in (i, j))
            error = np.sqrt(ratio * ratio * relative + b + 0.083521 * inverse)
            if error < 1 and F(0.001) <= ratio < limit:
                yield i, d, ratio, error, limit

    def at(self, i, d, r):
        return (i + self.alpha * self.beta) - d / (exp((d / self.beta - log(r)) / self.alpha) - 1)


def means(pulse, parameters):
    """The sum and weight of the polynomial mean, and of the shape mean."""
    c, (lower, upper) = parameters[4:12], parameters[12:14]
    polynomial, shape, candidates = np.zeros(2, F), np.zeros(2, F), []
    for i, d, ratio, error, limit in pulse.kept_pairs():
        value, slope = c[7], 7 * c[7]
        for q in range(6, -1, -1):
            value, slope = value * ratio + c[q], slope * ratio + q * c[q] if q else slope
        variance = np.square(error * slope)
        if d == 1 and lower <= ratio <= upper and variance > 0:
            polynomial += [(i - value) / variance, 1 / variance]
        t1 = pulse.at(i, d, max(ratio - error, F(0.001)))
        t2 = pulse.at(i, d, min(ratio + error, limit))
        t, dt = 0.5 * (t1 + t2), 0.5 * abs(t1 - t2)
        af, ff = pulse.af_and_ff(t)
        misfit = (pulse.squares - af * (af / ff) if ff > 0 else pulse.squares) / pulse.n
        if t > 0 and dt > 0 and misfit > 0:
            candidates.append((misfit, t, 1 / (dt * dt)))
    for misfit, t, weight in candidates:
        if misfit - min(candidates)[0] < 1:
            shape += [t * weight, weight]
    return polynomial, shape


def the_time(pulse, polynomial, shape):
    q, s = (np.array([mean[0] / mean[1], 1 / np.sqrt(mean[1])]) for mean in (polynomial, shape))
    af, ff = pulse.af_and_ff(s[0])
    if not (shape[1] > 0 and ff > 0) or (pulse.squares - af * af / ff) / pulse.n > pulse.null:
        return F(5), F(-999)
    z = af / ff / pulse.peak_error
    if not (polynomial[1] > 0 and z > 5):
        return s
    return q if z > 10 else (s * (10 - z) + q * (z - 5)) / 5


def timing_stage(c, amplitude):
    """jitter, jitter_error and flags."""
    saturated = CPU_RULES and 0 in c.gain_id
    flags = (3 in c.gain_id) << 5 | (2 in c.gain_id) << 4 | saturated << 1
    if saturated or not TIMING:
        return 0, 0, flags
    pulse, points = Pulse(c), bits(c.parameters[22])
    t, dt = the_time(pulse, *means(pulse, c.parameters))
    x, y = c.parameters[23:][:points], c.parameters[151:][:points]
    k = next((k for k in range(points) if not x[k] < amplitude), points)
    if k in (0, points):
        bias = y[max(k - 1, 0)]
    else:
        bias = (y[k] - y[k - 1]) * ((amplitude - x[k - 1]) / (x[k] - x[k - 1])) + y[k - 1]
    constant_term, nconst, offset, threshold = c.parameters[14:18]
    ns = (t - 5) * 25 + c.time_calib_ns + offset
    resolution = np.sqrt(np.square(nconst * c.rms[0] / amplitude) + np.square(constant_term))
    switched = amplitude > 3000 and c.gain_id != [1] * 10
    plus, minus = c.parameters[20:22] if switched else c.parameters[18:20]
    if amplitude > threshold * c.rms[0] and (ns > resolution * plus or ns < -(resolution * minus)):
        flags |= 1 << 2
    return (t - 5) + bias * 0.04, np.sqrt(dt * dt + np.square(constant_term * 0.04)), flags


def outputs(crystal, samples):
    c = channel(crystal, samples)
    amplitude, pedestal, chi2, oot = amplitude_stage(c)
    jitter, jitter_error, flags = timing_stage(c, F(amplitude))
    reals = {"amplitude": [amplitude], "amplitude_error": [0], "pedestal": [pedestal]}
    reals |= {"chi2": [chi2], "oot": oot, "jitter": [jitter], "jitter_error": [jitter_error]}
    return {port: list(map(bits, values)) for port, values in reals.items()} | {"flags": [flags]}


events = [
    [outputs(crystal, samples[10 * n : 10 * n + 10]) for n, crystal in enumerate(ids)]
    for ids, samples in zip(ports.events("ids"), ports.events("samples"), strict=True)
]
for port in "amplitude amplitude_error pedestal chi2 oot jitter jitter_error flags".split():
    ports.write(port, 32, ([word for one in event for word in one[port]] for event in events))
