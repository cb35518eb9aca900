// A perf event that signals one thread as it uses user time. Runs in the signal handler: no lock,
// no allocation, no exit.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// The descriptor is closed at once: the mapped page keeps the event alive until munmap or exec.
struct perf_event {
    void *page;     // NULL if there is no event
    int signal_tag; // the descriptor's number, which the signals still carry
};

// All signals must be blocked.
bool perf_event_start(struct perf_event *event, pid_t tid, int64_t period_ns);
void perf_event_stop(struct perf_event *event);
