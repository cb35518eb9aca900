#include "agent/real.h"

struct real_functions real_functions;

void real_resolve_all(void) {
#define RESOLVE(name) real_functions.name = dlsym(RTLD_NEXT, #name);
    EACH_EARLY_FUNCTION(RESOLVE)
#undef RESOLVE
    // Last, since real() takes it as the sign that all are there.
    __atomic_store_n(&real_functions.clock_gettime, dlsym(RTLD_NEXT, "clock_gettime"),
                     __ATOMIC_RELEASE);
}
