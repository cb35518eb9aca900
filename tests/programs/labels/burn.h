// Uses a known amount of the calling thread's CPU time, nearly all of it outside the kernel.
#pragma once

#include <time.h>

#define KEEP __attribute__((noipa, unused)) static

static inline double cpu_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

// Returns the milliseconds that it really took.
KEEP double burn(double ms) {
    double start = cpu_ms();
    while (cpu_ms() < start + ms)
        for (volatile int i = 0; i < 200000; i++)
            continue;
    return cpu_ms() - start;
}

// A function of that name which shows in the stack.
#define DEFINE_BURNER(name)                                                                        \
    KEEP double name(double ms) {                                                                  \
        return burn(ms) + 1e-9;                                                                    \
    }
