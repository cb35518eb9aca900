// How many threads ran at once, and what follows from that: the metric "elapsed", and the most that
// more cores could gain. docs/reference/threads.md has the method.
#pragma once

#include "analysis/run/idleness.h"
#include "analysis/run/occupancy.h"
#include "base/range.h"

// A thread that only spins is in neither count.
struct concurrency {
    const struct profile *profile;
    metric_id cpu_metric;
    const struct idle_stack *stacks;
    struct occupancy running;
    struct occupancy ready;      // running, or waiting for a CPU
    struct occupancy elapsed_of; // accumulated: the elapsed time in each second of CPU time
    double work_ns;              // CPU time
    double busy_ns;              // elapsed time in which anything ran
};

// False unless the profile has samples of CPU time that say when they were taken.
bool concurrency_is_known(const struct profile *profile, metric_id *cpu_metric);
// `keeps_track` may be NULL for all. The concurrency must be known, and `stacks` must outlast it.
MUST_CHECK struct error *concurrency_measure(struct profile *profile,
                                             const struct idle_stack *stacks,
                                             const bool *keeps_track, struct concurrency **made);
void concurrency_destroy(struct concurrency *concurrency);
DEFINE_SCOPED_POINTER(struct concurrency, concurrency_destroy)

// A sample of CPU time, divided by the number of threads that ran during it.
int64_t concurrency_elapsed_ns(const struct concurrency *concurrency, const struct sample *sample);

// The elapsed time within `range`, by the number of threads.
struct histogram {
    VECTOR(double) ns; // up to the largest number that was met
    double total_ns;
};

static inline void histogram_deinit(struct histogram *histogram) {
    vector_deinit(&histogram->ns);
}
#define SCOPED_HISTOGRAM SCOPED(histogram_deinit) struct histogram

struct histogram concurrency_histogram(const struct concurrency *concurrency,
                                       const struct occupancy *occupancy, struct range range);

// Amdahl's law.
struct scaling {
    double elapsed_ns;
    double idle_ns;      // no thread wanted a CPU
    double serial_ns;    // one did
    double best_speedup; // if all the rest took no time; NAN if only a part of the run was sampled
};

struct scaling concurrency_scaling(const struct concurrency *concurrency, struct range range);
