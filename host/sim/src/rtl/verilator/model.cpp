// The C interface of a Verilated model. All driving and checking is done by its caller.
#include <memory>
#include <stdexcept>
#include <string>

#include "Vtop.h"
#include "verilated_vcd_c.h"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

extern std::string lockstep_printed, lockstep_stop;

struct Model {
    VerilatedContext context;
    std::unique_ptr<Vtop> top;
    std::unique_ptr<VerilatedVcdC> waveform;
};

extern "C" {

// Registers start as zeros for 0, as ones for 1, and else as random bits from that seed.
Model* lockstep_open(unsigned power_up, void** ports) {
    Model* model = new Model;
    Verilated::threadContextp(&model->context);
    model->context.threads(1);
    model->context.randReset(power_up < 2 ? power_up : 2);
    model->context.randSeed(power_up + 1);
    model->context.traceEverOn(true);
    model->context.assertOn(false);
    model->top.reset(new Vtop(&model->context, ""));
#define PORT(member) *ports++ = &model->top->member;
#include "ports.h"
    return model;
}

// Null, or why the design stopped. That text lasts until the next call.
const char* lockstep_eval(Model* model, unsigned long long time) {
    lockstep_stop.clear();
    model->context.time(time);
    try {
        model->top->eval();
    } catch (const std::runtime_error&) {
    }
    if (model->waveform) model->waveform->dump(static_cast<uint64_t>(time));
    return lockstep_stop.empty() ? nullptr : lockstep_stop.c_str();
}

// Ends the reset: assertions count from here on. False if the waveform cannot be written.
bool lockstep_arm(Model* model, const char* waveform) {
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
