// waitid() has no timeout, so a signal to the waiting thread stands in for one.
#pragma once

#include "base/safe/common.h"

#include <signal.h>
#include <time.h>

#define ALARM_SIGNAL SIGURG

struct alarm {
    timer_t timer;
    bool exists;
};

// Once, before any thread makes one.
void alarm_prepare(void);
// For the calling thread.
struct alarm alarm_create(void);
void alarm_deinit(struct alarm *alarm);
// It rings then, and again and again until it is cleared, in case the first came too early.
void alarm_set(const struct alarm *alarm, int64_t monotonic_ns);
void alarm_clear(const struct alarm *alarm);
// For the calling thread, on a full machine. It gets no more CPU time for it.
void ask_for_prompt_wakeups(void);
// ALARM_SIGNAL ends it early.
void alarm_sleep_until(int64_t monotonic_ns);
