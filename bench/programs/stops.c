// For bench/outside.py: watches the clock, and keeps each gap in which the thread was stopped. A
// thread that never sleeps gives up its CPU of its own accord only for a tracer.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum { MAX_STOPS = 1 << 16, SHORTEST_GAP_NS = 2000, WATCH_NS = 2000000 };

static int64_t stops_ns[MAX_STOPS];
static int stop_count;

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static long voluntary_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

void watch_clock(void);
void watch_clock(void) {
    long switches = voluntary_switches();
    for (int64_t last_ns = now_ns(), end_ns = last_ns + WATCH_NS, at_ns; last_ns < end_ns;
         last_ns = at_ns) {
        at_ns = now_ns();
        if (at_ns - last_ns < SHORTEST_GAP_NS)
            continue;
        long switches_now = voluntary_switches();
        if (switches_now > switches && stop_count < MAX_STOPS)
            stops_ns[stop_count++] = at_ns - last_ns;
        switches = switches_now;
    }
}

void print_stops(void);
void print_stops(void) {
    for (int i = 0; i < stop_count; i++)
        printf("%ld\n", (long)stops_ns[i]);
    fflush(stdout);
}
