// Uses a known amount of the calling thread's CPU time, nearly all of it outside the kernel.
#pragma once

#include <time.h>

#define KEEP __attribute__((noipa, unused)) static

static inline double clock_ms(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

// Returns the milliseconds that it really took. It seldom reads the CPU clock: on a busy machine
// that ends the thread's turn between two ticks.
KEEP double burn(double ms) {
    double start = clock_ms(CLOCK_THREAD_CPUTIME_ID), used = 0;
    while (used < ms) {
        for (double end = clock_ms(CLOCK_MONOTONIC) + ms - used; clock_ms(CLOCK_MONOTONIC) < end;)
            for (volatile int i = 0; i < 20000; i++)
                continue;
        used = clock_ms(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    return used;
}

// A function of that name which shows in the stack.
#define DEFINE_BURNER(name)                                                                        \
    KEEP double name(double ms) {                                                                  \
        return burn(ms) + 1e-9;                                                                    \
    }
