// Verilator's runtime, changed so that a design neither prints nor ends the process.
#include <cstdarg>
#include <cstdio>
#include <stdexcept>
#include <string>

// The last message that the design printed, and why it stopped, if it did.
std::string lockstep_printed, lockstep_stop;

static void keep(const char* format, ...) {
    char text[512];
    va_list values;
    va_start(values, format);
    std::vsnprintf(text, sizeof text, format, values);
    va_end(values);
    lockstep_printed = text;
    std::fputs(text, stdout);
}

#define VL_PRINTF keep
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_WARN
#include "runtime_files.h"

static void stop(const char* file, int line, const std::string& why) {
    if (!lockstep_stop.empty()) return;
    lockstep_stop = why;
    if (line) lockstep_stop += std::string(" at ") + file + ":" + std::to_string(line);
}

void vl_finish(const char* file, int line, const char*) { stop(file, line, "$finish"); }

// An assertion, $error and $fatal print their message and then stop.
void vl_stop(const char* file, int line, const char*) {
    const size_t start = lockstep_printed.find("Assertion failed");
    const size_t end = lockstep_printed.find('\n', start);
    stop(file, line, start == std::string::npos ? "$stop" : lockstep_printed.substr(start, end - start));
}

// The model cannot go on, as when its logic never settles.
void vl_fatal(const char* file, int line, const char*, const char* message) {
    stop(file, line, message);
    throw std::runtime_error(message);
}

// Verilator would carry on with an empty memory.
void vl_warn(const char* file, int, const char*, const char* message) {
    if (std::string(message) == "$readmem file not found") {
        stop(file, 0, std::string("cannot find the memory image ") + file);
    }
}
