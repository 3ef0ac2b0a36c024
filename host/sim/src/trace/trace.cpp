// What `-fsanitize-coverage=trace-pc,trace-cmp` calls. It turns a call's branches and comparisons into
// features, and reports those that it has not yet reported. `trace/mod.rs` reads the result.

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <type_traits>

#ifdef __x86_64__
#pragma GCC target("popcnt")
#endif

extern "C" size_t lockstep_trace_take(size_t position, size_t calls, const uint64_t **words);
// While this is set, comparisons of integers are not noted.
__attribute__((visibility("hidden"))) bool lockstep_trace_is_paused;

namespace {

// A site is a hash of a place in the code. It has 64 features of each kind.
const uint32_t SITES = 1 << 14;
enum Kind { DIFFERING_BITS, DISTANCE, TIMES_EQUAL, TIMES_TAKEN, KINDS };
const size_t MAX_FEATURES = 1 << 16, MAX_COMPARISONS = 256, MAX_BLOCK_BYTES = 64;
// A call that reaches nothing new still reports its comparisons if its position is a multiple of
// the first number, if it is the last, or if it made so many that a report costs little beside it.
const uint64_t WATCHED_EVERY = 4, COSTLY = 4096;
// Random inputs soon meet operands that are both below this.
const uint64_t SMALL = 4;

struct Operands {
    uint64_t left, right;
    bool operator==(const Operands &other) const { return left == other.left && right == other.right; }
};

// What one comparison in the code has seen in this call. The operands are unequal ones.
struct Compared {
    uint64_t differing_bits, distances, least_distance;
    Operands first, nearest, last;
    uint64_t times;
    uint32_t times_equal;
    uint16_t site, bytes;
};

// Forked processes share it, so a design that starts afresh does not report everything again.
auto *const reported = static_cast<uint64_t(*)[KINDS]>(
    mmap(nullptr, SITES * KINDS * sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

uint32_t times_taken[SITES], previous;
// The edges and comparisons of this call. `slots` has each site's place in `compared`, from 1.
uint16_t taken[SITES], slots[SITES];
Compared compared[1 + SITES];
size_t taken_count, compared_count;
uint64_t report[1 + MAX_FEATURES + 3 * MAX_COMPARISONS];

// The same in every process, wherever the code is loaded.
inline uint32_t site_of(const void *address) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(slots);
    return (offset * 0x9e3779b97f4a7c15) >> 50;
}

inline uint64_t bit(uint32_t index) { return uint64_t(1) << (index < 63 ? index : 63); }

// Small counts are told apart, and after them each doubling.
uint64_t count_feature(uint32_t count) { return bit(count < 8 ? count : 36 - __builtin_clz(count)); }

// A comparison that is the first of its site in this call, or has other operands than the last.
__attribute__((noinline)) void note(uint32_t site, uint64_t left, uint64_t right, int64_t difference, uint16_t bytes) {
    if (!slots[site]) compared[slots[site] = ++compared_count] = {0, 0, ~uint64_t(0), {}, {}, {}, 1, !difference, uint16_t(site), bytes};
    if (!difference) return;
    Compared &seen = compared[slots[site]];
    const uint64_t distance = difference < 0 ? -static_cast<uint64_t>(difference) : difference;
    seen.last = {left, right};
    if (!seen.distances) seen.first = {left, right};
    if (distance < seen.least_distance) seen.nearest = {left, right}, seen.least_distance = distance;
    seen.differing_bits |= bit(__builtin_popcountll(left ^ right));
    seen.distances |= bit(63 - __builtin_clzll(distance));
}

// Most comparisons of RTL are of flags, and only need counting. Which way a flag goes is hard to
// predict, so no branch here depends on that.
template <class Signed> __attribute__((always_inline)) inline void compare(uint32_t site, uint64_t left, uint64_t right) {
    const uint16_t slot = slots[site];
    Compared &seen = compared[slot];
    seen.times++, seen.times_equal += left == right;
    const uint64_t change = (left ^ seen.last.left) | (right ^ seen.last.right);
    if (!slot || std::min(left ^ right, change)) note(site, left, right, static_cast<Signed>(left - right), sizeof(Signed));
}

void report_new(uint64_t *&next, uint32_t site, Kind kind, uint64_t features) {
    uint64_t &known = reported[site][kind];
    for (features &= ~known; features && next < report + 1 + MAX_FEATURES; features &= features - 1) {
        known |= features & -features;
        *next++ = (site * KINDS + kind) * 64 + __builtin_ctzll(features);
    }
}

// In the order of their first use. If there may be too many, `start` says which are reported.
void report_operands(uint64_t *&next, uint64_t start) {
    const uint64_t *const end = next + 3 * MAX_COMPARISONS;
    if (3 * compared_count <= MAX_COMPARISONS) start = 0;
    for (size_t step = 0; step < compared_count; step++) {
        const Compared &seen = compared[1 + (start + step) % compared_count];
        const Operands *before = nullptr;
        for (const Operands *it : {&seen.last, &seen.nearest, &seen.first}) {
            if (next == end || (it->left | it->right) < SMALL || (before && *it == *before)) continue;
            *next++ = (seen.times_equal > 0) << 24 | seen.site << 8 | seen.bytes, *next++ = it->left, *next++ = it->right;
            before = it;
        }
    }
}

template <class Unsigned, class Real> uint64_t bits_of(Real real) {
    Unsigned bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

// Compares two blocks piece by piece, up to the first piece that differs.
template <class Unsigned> void compare_blocks(uint32_t site, const char *left, const char *right, size_t size) {
    for (size_t at = 0; at < size && at < MAX_BLOCK_BYTES; at += sizeof(Unsigned)) {
        const size_t start = std::min(at, size - sizeof(Unsigned));
        Unsigned ours, theirs;
        memcpy(&ours, left + start, sizeof ours), memcpy(&theirs, right + start, sizeof theirs);
        compare<typename std::make_signed<Unsigned>::type>((site + at) % SITES, ours, theirs);
        if (ours != theirs) return;
    }
}

} // namespace

#define HERE site_of(__builtin_return_address(0))
#define COMPARISONS(BYTES, BITS)                                                                  \
    void __sanitizer_cov_trace_cmp##BYTES(uint##BITS##_t left, uint##BITS##_t right) {            \
        if (!lockstep_trace_is_paused) compare<int##BITS##_t>(HERE, left, right);                 \
    }                                                                                             \
    void __sanitizer_cov_trace_const_cmp##BYTES(uint##BITS##_t left, uint##BITS##_t right) {      \
        if (!lockstep_trace_is_paused) compare<int##BITS##_t>(HERE, left, right);                 \
    }

extern "C" {

COMPARISONS(1, 8)
COMPARISONS(2, 16)
COMPARISONS(4, 32)
COMPARISONS(8, 64)

void __sanitizer_cov_trace_cmpf(float left, float right) {
    compare<int32_t>(HERE, bits_of<uint32_t>(left), bits_of<uint32_t>(right));
}

void __sanitizer_cov_trace_cmpd(double left, double right) {
    compare<int64_t>(HERE, bits_of<uint64_t>(left), bits_of<uint64_t>(right));
}

// `cases` holds their number, their width, and then their values.
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    const uint64_t MAX_CASES = 16, site = HERE, start = cases[0] > MAX_CASES ? value : 0;
    for (uint64_t step = 0; step < cases[0] && step < MAX_CASES; step++) {
        const uint64_t index = (start + step) % cases[0];
        compare<int64_t>((site + index + 1) % SITES, value, cases[2 + index]);
    }
}

// The linker's --wrap gives these two their meaning. RTL is linked without it, and calls neither.
__attribute__((weak)) int __real_memcmp(const char *left, const char *right, size_t size);
int __wrap_memcmp(const char *left, const char *right, size_t size) {
    (size < 4 ? compare_blocks<uint8_t> : compare_blocks<uint32_t>)(HERE, left, right, size);
    return __real_memcmp(left, right, size);
}

void __sanitizer_cov_trace_pc() {
    const uint32_t site = HERE, edge = site ^ previous;
    previous = site >> 1;
    if (!times_taken[edge]++) taken[taken_count++ % SITES] = edge;
}

// Drops the comparisons since the last call, as if they had not been made.
void lockstep_trace_forget() {
    for (; compared_count; compared_count--) slots[compared[compared_count].site] = 0;
}

// Ends the call at a position among so many, and gives the length of its report. That is twice the number
// of new features, plus one if the call is a sampled one, plus 2^24 for each comparison made; then the
// features; then three words for each comparison.
size_t lockstep_trace_take(size_t position, size_t calls, const uint64_t **words) {
    uint64_t *next = report + 1, hash = 0, comparisons_made = 0;
    for (size_t index = 0; index < taken_count && index < SITES; index++) {
        report_new(next, taken[index], TIMES_TAKEN, count_feature(times_taken[taken[index]]));
        times_taken[taken[index]] = 0;
    }
    for (size_t index = 1; index <= compared_count; index++) {
        const Compared &seen = compared[index];
        report_new(next, seen.site, DIFFERING_BITS, seen.differing_bits);
        report_new(next, seen.site, DISTANCE, seen.distances);
        report_new(next, seen.site, TIMES_EQUAL, count_feature(seen.times_equal));
        // Addresses differ from process to process, but the distance between two does not.
        hash = (hash + seen.last.left - seen.last.right) * 0x9e3779b97f4a7c15;
        comparisons_made += seen.times, slots[seen.site] = 0;
    }
    const bool is_sampled = position % WATCHED_EVERY == 0 || position + 1 == calls || comparisons_made > COSTLY;
    report[0] = 2 * (next - report - 1) + is_sampled, *words = report;
    if (report[0]) report_operands(next, hash >> 44), report[0] += comparisons_made << 24;
    taken_count = compared_count = previous = 0;
    return report[0] ? next - report : 0;
}
}
