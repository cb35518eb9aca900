#include "agent/real.h"

#include <gnu/libc-version.h>

struct real_functions real_functions;

bool glibc_is_at_least(unsigned wanted_minor) {
    const char *version = gnu_get_libc_version();
    unsigned minor = 0;
    for (const char *digit = version + 2; *digit >= '0' && *digit <= '9'; digit++)
        minor = 10 * minor + (*digit - '0');
    return version[0] > '2' || minor >= wanted_minor;
}

void real_resolve_all(void) {
#define RESOLVE(name) real_functions.name = dlsym(RTLD_NEXT, #name);
    EACH_EARLY_FUNCTION(RESOLVE)
#undef RESOLVE
    // dlsym gives the old one before glibc 2.36, even where there is a new one.
    real_functions.pthread_kill_before_2_34 = dlvsym(RTLD_NEXT, "pthread_kill", "GLIBC_2.2.5");
    if (glibc_is_at_least(34))
        real_functions.pthread_kill = dlvsym(RTLD_NEXT, "pthread_kill", "GLIBC_2.34");
    // Last, since real() takes it as the sign that all are there.
    __atomic_store_n(&real_functions.clock_gettime, dlsym(RTLD_NEXT, "clock_gettime"),
                     __ATOMIC_RELEASE);
}
