// The native stacks that go into a file of gperftools' format. Runs in the signal handler: no lock,
// no allocation, no exit.
//
// That format knows one fixed period, so a stack is counted each time the samples' weights pass
// one.
#pragma once

#include "stream/format.h"

// Forgets all counts. False without memory.
bool stack_counts_begin(int64_t period_ns);
void stack_counts_add(const struct stream_sample *sample);

struct count_totals {
    uint64_t sample_count;
    uint64_t lost_count; // for want of room
    uint64_t size_bytes; // of the file's binary part
};

struct count_totals stack_counts_totals(void);
// The whole file, with the process's memory map and then `last_line`. Samples may still come in.
bool stack_counts_write(long fd, const char *last_line);
