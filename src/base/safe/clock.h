// Clocks in nanoseconds. Safe in a signal handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/common.h"

#include <time.h>

static inline int64_t timespec_to_ns(struct timespec time) {
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline struct timespec timespec_from_ns(int64_t ns) {
    return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

// 0 if the clock cannot be read, as when its thread has ended.
static inline int64_t clock_ns(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return timespec_to_ns(time);
}

static inline int64_t monotonic_ns(void) {
    return clock_ns(CLOCK_MONOTONIC);
}
