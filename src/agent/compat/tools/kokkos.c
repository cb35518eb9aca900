// A Kokkos tool, found by KOKKOS_TOOLS_LIBS. Profile regions and kernels are regions, on the thread
// that launches them.
#include "agent/compat/tools/tools.h"

#define CALLBACK(name, ...)                                                                        \
    void kokkosp_##name(__VA_ARGS__);                                                              \
    EXPORTED void kokkosp_##name(__VA_ARGS__)

// Else Kokkos would wait for the device around every kernel, and so slow the program down.
CALLBACK(request_tool_settings, UNUSED uint32_t count, bool *requires_global_fencing) {
    *requires_global_fencing = false;
}

CALLBACK(push_profile_region, const char *name) {
    auger_region_begin(name);
}

CALLBACK(pop_profile_region, void) {
    auger_region_end();
}

#define KERNEL_CALLBACKS(kind)                                                                     \
    CALLBACK(begin_parallel_##kind, const char *name, UNUSED uint32_t device, uint64_t *id) {      \
        *id = 0;                                                                                   \
        auger_region_begin(name);                                                                  \
    }                                                                                              \
    CALLBACK(end_parallel_##kind, UNUSED uint64_t id) {                                            \
        auger_region_end();                                                                        \
    }

// clang-format off
KERNEL_CALLBACKS(for)
KERNEL_CALLBACKS(reduce)
KERNEL_CALLBACKS(scan)
// clang-format on
