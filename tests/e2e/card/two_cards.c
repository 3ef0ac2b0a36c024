/* An OpenCL driver with two cards, of which the first cannot be opened. It answers only queries. */
#include <stddef.h>
#include <string.h>

enum { OUT_OF_HOST_MEMORY = -6 };
enum { PLATFORM_EXTENSIONS = 0x904, DEVICE_NAME = 0x102b, DRIVER_VERSION = 0x102d };
enum { COMPUTE_UNITS = 0x1002, PCIE_ADDRESS = 0x1120 };

/* The loader finds an object's functions through its first member. */
static void *functions[200];
static struct { void **functions; } platform = {functions}, cards[2] = {{functions}, {functions}};

static int answer(const void *bytes, size_t size, void *value, size_t *size_out) {
    if (value) memcpy(value, bytes, size);
    if (size_out) *size_out = size;
    return 0;
}

static int platform_info(void *it, unsigned query, size_t room, void *value, size_t *size) {
    const char *text = query == PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Xilinx";
    return answer(text, strlen(text) + 1, value, size);
}

static int device_ids(void *it, unsigned long type, unsigned room, void **ids, unsigned *count) {
    for (unsigned index = 0; ids && index < room && index < 2; index++) ids[index] = &cards[index];
    if (count) *count = 2;
    return 0;
}

static int device_info(void *it, unsigned query, size_t room, void *value, size_t *size) {
    const unsigned long one = 1;
    if (it == &cards[0]) return OUT_OF_HOST_MEMORY;
    if (query == DEVICE_NAME || query == DRIVER_VERSION || query == PCIE_ADDRESS)
        return answer("card", sizeof "card", value, size);
    return answer(&one, query == COMPUTE_UNITS ? 4 : 8, value, size);
}

static int platform_ids(unsigned room, void **ids, unsigned *count) {
    functions[1] = platform_info, functions[2] = device_ids, functions[3] = device_info;
    if (ids) ids[0] = &platform;
    if (count) *count = 1;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clGetPlatformInfo") == 0) return platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)platform_ids : NULL;
}
