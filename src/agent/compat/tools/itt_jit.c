// The collector behind Intel's JIT profiling API, found by INTEL_JIT_PROFILER64.
#include "agent/compat/tools/tools.h"

enum { SAMPLING_IS_ON = 1 };
enum { METHOD_LOAD = 13, METHOD_UPDATE = 15, UPDATE_V2 = 17, LOAD_V2 = 21, LOAD_V3 = 22 };

// How the record of each of those events begins.
struct method {
    unsigned id;
    const char *name;
    void *start;
    unsigned size_bytes;
};

unsigned Initialize(void);
EXPORTED unsigned Initialize(void) {
    return agent_tools() ? SAMPLING_IS_ON : 0;
}

unsigned NotifyEvent(unsigned event, void *data);
EXPORTED unsigned NotifyEvent(unsigned event, void *data) {
    const struct method *method = data;
    bool places_code = event == METHOD_LOAD || event == METHOD_UPDATE || event == UPDATE_V2 ||
                       event == LOAD_V2 || event == LOAD_V3;
    if (places_code && method && method->name && agent_tools())
        agent_tools()->name_code((uintptr_t)method->start, method->size_bytes, method->name);
    return 1;
}
