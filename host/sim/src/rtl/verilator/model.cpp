// The C interface of a Verilated model. All driving and checking is done by its caller, which keeps
// the ports' values in an array of 64-bit limbs. `ports.h` says where each port starts in it.
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "Vtop.h"
#include "ports.h"
#include "verilated_vcd_c.h"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

extern std::string lockstep_printed, lockstep_stop;
#if LOCKSTEP_TRACED
extern __attribute__((visibility("hidden"))) bool lockstep_trace_is_paused;
extern "C" void lockstep_trace_forget();
#else
static bool lockstep_trace_is_paused;
static void lockstep_trace_forget() {}
#endif

struct Model {
    VerilatedContext context;
    std::unique_ptr<Vtop> top;
    std::unique_ptr<VerilatedVcdC> waveform;
    // The low byte of each.
    std::vector<CData*> clocks;
};

template <class Port> static void put(Port& port, const uint64_t* limbs) { port = *limbs; }
template <class Port> static void get(Port& port, uint64_t* limbs) { *limbs = port; }
template <size_t Size> static void put(VlWide<Size>& port, const uint64_t* limbs) { memcpy(&port, limbs, sizeof port); }
template <size_t Size> static void get(VlWide<Size>& port, uint64_t* limbs) { memcpy(limbs, &port, sizeof port); }

static inline void eval(Model& model, uint64_t time) {
    model.context.time(time);
    model.top->eval();
    if (model.waveform) model.waveform->dump(time);
}

extern "C" {

// Registers start as zeros for 0, as ones for 1, and else as random bits from that seed.
// `clocks` has the first limb of each clock.
Model* lockstep_open(unsigned power_up, const uint32_t* clocks, size_t count) {
    Model* model = new Model;
    Verilated::threadContextp(&model->context);
    model->context.threads(1);
    model->context.randReset(power_up < 2 ? power_up : 2);
    model->context.randSeed(power_up + 1);
    model->context.traceEverOn(true);
    model->context.assertOn(false);
    model->top.reset(new Vtop(&model->context, ""));
    for (size_t clock = 0; clock < count; clock++) {
#define NOTE_CLOCK(member, limb) \
    if (clocks[clock] == limb) model->clocks.push_back(reinterpret_cast<CData*>(&model->top->member));
        FOR_INPUTS(NOTE_CLOCK)
    }
    return model;
}

// Lets the design react to `wires`, in which the clocks are low, and puts its outputs there. Unless
// `rise` is zero, the clocks then rise at that time.
//
// Gives null, or why the design stopped. That text lasts until the next call.
const char* lockstep_cycle(Model* model, uint64_t* __restrict wires, uint64_t start, uint64_t rise) {
    Vtop& top = *model->top;
    if (!lockstep_stop.empty()) lockstep_stop.clear();
    try {
#define PUT(member, limb) put(top.member, wires + limb);
        FOR_INPUTS(PUT)
        // Verilator makes these comparisons again before the clocks rise.
        lockstep_trace_is_paused = true;
        eval(*model, start);
#define GET(member, limb) get(top.member, wires + limb);
        FOR_OUTPUTS(GET)
        if (rise && lockstep_stop.empty()) {
            for (CData* clock : model->clocks) *clock = 1;
            lockstep_trace_is_paused = false;
            eval(*model, rise);
        }
    } catch (const std::runtime_error&) {
        if (model->waveform) model->waveform->dump(model->context.time());
    }
    return lockstep_stop.empty() ? nullptr : lockstep_stop.c_str();
}

// Ends the reset: assertions count from here on. False if the waveform cannot be written.
bool lockstep_arm(Model* model, const char* waveform) {
    // What was compared until now depends on what this process ran before, and so on the number of jobs.
    lockstep_trace_forget();
    lockstep_printed.clear();
    model->context.assertOn(true);
    if (!waveform) return true;
    model->waveform.reset(new VerilatedVcdC);
    model->top->trace(model->waveform.get(), 99);
    model->waveform->open(waveform);
    return model->waveform->isOpen();
}

// Writes out the waveform so far, and how often each line has run.
void lockstep_flush(Model* model, const char* coverage) {
    if (model->waveform) model->waveform->flush();
#if VM_COVERAGE
    if (coverage) model->context.coveragep()->write(coverage);
#endif
}

void lockstep_close(Model* model) { delete model; }
}
