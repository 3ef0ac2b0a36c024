// Answers the host's requests by calling the user's function; `instance.rs` is the other side.
//
// The first process only supervises. It forks a worker, whose static variables are thus at their
// initial values, and tells the host how that worker ended. Replies wait in memory that the two
// share, so that a call costs no system call and a crash loses no earlier reply.

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <vector>

#include "glue.h"

extern "C" {
void lockstep_call(lockstep_argument *arguments);
// Only in an instrumented build: `trace.cpp`.
__attribute__((weak)) size_t lockstep_trace_take(size_t position, size_t calls, const uint64_t **words);
// Only under the address sanitizer.
__attribute__((weak)) void __asan_poison_memory_region(const void *, size_t);
__attribute__((weak)) void __asan_unpoison_memory_region(const void *, size_t);
const char *__asan_default_options() { return "detect_leaks=0:handle_segv=0"; }
}

namespace {

const int SOCKET = 3;
const size_t PAGE = 1 << 16;
// No memory lies this near to a parameter's, so that an index out of bounds is caught.
const size_t GUARD = 64 << 20;
const long TICK_NANOSECONDS = 10000000;

enum Message : uint64_t { REPLY, ENDED };
enum Cause : uint64_t { STATUS, OUT_OF_BOUNDS, EMPTY_STREAM, INPUT_CHANGED, WALL_TIME, CPU_TIME };
enum Use : uint64_t { READ_ONLY, CHECKED_INPUT, WRITTEN };

struct Shared {
    // Odd during a call.
    volatile uint64_t progress;
    uint64_t wall_limit, cpu_limit;
    Cause cause;
    uint64_t argument;
    int64_t offset;
    size_t pending;
    unsigned char replies[1 << 18];
} *shared;

struct Part {
    const unsigned char *bytes;
    size_t size;
    uint64_t number(size_t index) const {
        uint64_t value;
        memcpy(&value, bytes + index * sizeof value, sizeof value);
        return value;
    }
};

// A parameter's memory, which ends where its guard begins.
struct Arena {
    unsigned char *start = nullptr;
    size_t capacity = 0;
};

std::vector<lockstep_argument> arguments;
std::vector<Arena> arenas;

void send(const void *bytes, size_t size) {
    for (ssize_t sent; size > 0; size -= sent, bytes = static_cast<const char *>(bytes) + sent)
        if ((sent = write(SOCKET, bytes, size)) < 0) _exit(1);
}

void flush() {
    send(shared->replies, shared->pending);
    shared->pending = 0;
}

void queue(const void *bytes, size_t size) {
    if (shared->pending + size > sizeof shared->replies) flush();
    if (size > sizeof shared->replies) return send(bytes, size);
    if (size > 0) memcpy(shared->replies + shared->pending, bytes, size);
    shared->pending += size;
}

void queue(const std::vector<Part> &parts) {
    uint64_t length = 0;
    for (const Part &part : parts) length += sizeof part.size + part.size;
    queue(&length, sizeof length);
    for (const Part &part : parts) queue(&part.size, sizeof part.size), queue(part.bytes, part.size);
}

template <class Value> Part part_of(const Value &value) {
    return {reinterpret_cast<const unsigned char *>(&value), sizeof value};
}

void receive(void *bytes, size_t size) {
    for (ssize_t taken; size > 0; size -= taken, bytes = static_cast<char *>(bytes) + taken)
        if ((taken = read(SOCKET, bytes, size)) <= 0) _exit(1);
}

std::vector<Part> receive(std::vector<unsigned char> &message) {
    uint64_t length;
    receive(&length, sizeof length);
    message.resize(length);
    receive(message.data(), length);
    std::vector<Part> parts;
    for (size_t at = 0; at < length; at += sizeof length + parts.back().size)
        parts.push_back({message.data() + at + sizeof length, Part{&message[at], 0}.number(0)});
    return parts;
}

[[noreturn]] void fail(Cause cause, size_t argument = ~0ul, int64_t offset = 0) {
    shared->cause = cause, shared->argument = argument, shared->offset = offset;
    _exit(1);
}

void on_bad_address(int, siginfo_t *info, void *) {
    const auto *address = static_cast<unsigned char *>(info->si_addr);
    for (size_t index = 0; index < arenas.size(); index++) {
        const Arena &arena = arenas[index];
        if (arena.start && address >= arena.start - GUARD && address < arena.start + arena.capacity + GUARD)
            fail(OUT_OF_BOUNDS, index, address - arguments[index].memory);
    }
    // The handler has been reset, so the access now ends the worker.
}

// AMD's streams only print a warning when they are read while empty, where the hardware would hang.
struct Console : std::streambuf {
    int overflow(int character) override { return putchar(character); }
    std::streamsize xsputn(const char *text, std::streamsize size) override {
        const char warning[] = "' is read while empty,";
        if (size == sizeof warning - 1 && !memcmp(text, warning, size)) putchar('\n'), fail(EMPTY_STREAM);
        return fwrite(text, 1, size, stdout);
    }
};

// A request has its limits and number of calls, and then four parts for each parameter: its use, the
// size and given bytes of each call, those bytes, and a pattern for the rest of its memory.
void perform(const std::vector<Part> &request) {
    shared->wall_limit = request[0].number(0), shared->cpu_limit = request[0].number(1);
    const size_t calls = request[0].number(2), count = request.size() / 4;
    arguments.resize(count), arenas.resize(count);
    std::vector<Part> given(count), reply;
    for (size_t call = 0; call < calls; call++) {
        for (size_t index = 0; index < count; index++) {
            const Part *parts = &request[1 + 4 * index], &sizes = parts[1], &pattern = parts[3];
            // A constant comes once, and stays where it is.
            if (call * 2 * sizeof(uint64_t) >= sizes.size) continue;
            lockstep_argument &argument = arguments[index];
            lockstep_resize(&argument, sizes.number(2 * call));
            argument.is_written = parts[0].number(0) == WRITTEN;
            given[index] = {call ? given[index].bytes + given[index].size : parts[2].bytes, sizes.number(2 * call + 1)};
            memcpy(argument.memory, given[index].bytes, given[index].size);
            unsigned char *rest = argument.memory + given[index].size;
            const size_t left = argument.bytes - given[index].size;
            memcpy(rest, pattern.bytes, std::min(left, pattern.size));
            for (size_t done = pattern.size; done < left; done *= 2) memcpy(rest + done, rest, std::min(done, left - done));
        }
        shared->progress = shared->progress + 1;
        lockstep_call(arguments.data());
        shared->progress = shared->progress + 1;

        const uint64_t *trace = nullptr;
        const size_t traced = lockstep_trace_take ? lockstep_trace_take(call, calls, &trace) : 0;
        const Message kind = REPLY;
        reply = {part_of(kind), {reinterpret_cast<const unsigned char *>(trace), traced * sizeof *trace}};
        for (size_t index = 0; index < count; index++) {
            const lockstep_argument &argument = arguments[index];
            const Part &before = given[index];
            if (request[1 + 4 * index].number(0) == CHECKED_INPUT && memcmp(before.bytes, argument.memory, before.size))
                fail(INPUT_CHANGED, index, std::mismatch(before.bytes, before.bytes + before.size, argument.memory).first - before.bytes);
            reply.push_back(argument.is_written ? Part{argument.memory, argument.bytes} : part_of(argument.unread));
        }
        queue(reply);
    }
    flush();
}

// An empty request asks for a new worker.
[[noreturn]] void work() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct sigaction action = {};
    action.sa_sigaction = on_bad_address, action.sa_flags = SA_SIGINFO | SA_RESETHAND;
    sigaction(SIGSEGV, &action, nullptr);
    for (std::vector<unsigned char> message;;) {
        const std::vector<Part> request = receive(message);
        if (request.empty()) _exit(0);
        perform(request);
    }
}

uint64_t milliseconds(clockid_t clock) {
    timespec now = {};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Waits for the worker to end, and ends it if one call takes too long.
int supervise(pid_t worker, const sigset_t &ended) {
    clockid_t cpu = CLOCK_MONOTONIC;
    clock_getcpuclockid(worker, &cpu);
    uint64_t watched = 0, wall_start = 0, cpu_start = 0;
    const timespec tick = {0, TICK_NANOSECONDS};
    int status;
    while (waitpid(worker, &status, WNOHANG) == 0) {
        if (sigtimedwait(&ended, nullptr, &tick) > 0) continue;
        const uint64_t progress = shared->progress, wall = milliseconds(CLOCK_MONOTONIC), used = milliseconds(cpu);
        if (progress != watched || progress % 2 == 0) watched = progress, wall_start = wall, cpu_start = used;
        const bool is_late = wall - wall_start > shared->wall_limit;
        if (is_late || (used > cpu_start && used - cpu_start > shared->cpu_limit))
            shared->cause = is_late ? WALL_TIME : CPU_TIME, kill(worker, SIGKILL);
    }
    return status;
}

} // namespace

void lockstep_resize(lockstep_argument *argument, unsigned long bytes) {
    Arena &arena = arenas[argument - arguments.data()];
    if (arena.start && __asan_unpoison_memory_region) __asan_unpoison_memory_region(arena.start, arena.capacity);
    if (!arena.start || bytes > arena.capacity) {
        if (arena.start) munmap(arena.start - GUARD, arena.capacity + 2 * GUARD);
        arena.capacity = (2 * bytes / PAGE + 1) * PAGE;
        void *mapped = mmap(nullptr, arena.capacity + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        arena.start = static_cast<unsigned char *>(mapped) + GUARD;
        if (mapped == MAP_FAILED || mprotect(arena.start, arena.capacity, PROT_READ | PROT_WRITE))
            perror("no memory for a parameter"), _exit(1);
    }
    argument->memory = arena.start + arena.capacity - bytes, argument->bytes = bytes;
    if (__asan_poison_memory_region) __asan_poison_memory_region(arena.start, arena.capacity - bytes);
}

int main() {
    shared = static_cast<Shared *>(mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    setvbuf(stdout, nullptr, _IOLBF, 0);
    std::cout.rdbuf(new Console);
    sigset_t ended;
    sigemptyset(&ended), sigaddset(&ended, SIGCHLD), sigprocmask(SIG_BLOCK, &ended, nullptr);
    // This tells the host that the static constructors have run.
    queue({}), flush();
    for (;;) {
        shared->progress = 0, shared->cause = STATUS, shared->argument = ~0ul;
        const pid_t worker = fork();
        if (worker == 0) work();
        if (worker < 0) return perror("cannot fork"), 1;
        const uint64_t status = supervise(worker, ended);
        const uint64_t ending[] = {shared->cause, status, shared->argument, static_cast<uint64_t>(shared->offset)};
        const Message kind = ENDED;
        queue({part_of(kind), part_of(ending)}), flush();
    }
}
