// OpenMP's regions: the work in each, how evenly its threads shared it, and what the runtime took.
#pragma once

#include "analysis/select/selection.h"

// What a stack in OpenMP is doing.
enum region_phase {
    PHASE_OUTSIDE,
    PHASE_WORKING,
    PHASE_FORKING, // starting the team, and handing out its work
    PHASE_WAITING, // for the others, or for a lock
    PHASE_IDLE,    // a worker between regions
    PHASE_COUNT
};

struct parallel_region {
    function_id function;
    double ns[PHASE_COUNT];
    uint64_t work_samples;
    size_t thread_count; // the most in one process
    // The part of the team's time that the others had nothing to do while the busiest worked. NAN
    // with few samples, or if several threads of a process start teams of their own.
    double imbalance_pct;
};

struct parallel_regions {
    VECTOR(struct parallel_region) list; // the most time first
    double idle_ns;                      // CPU time of workers between regions
};

// `regions` starts zeroed.
MUST_CHECK struct error *parallel_regions_measure(struct selection *selection,
                                                  struct parallel_regions *regions);
void parallel_regions_deinit(struct parallel_regions *regions);

static inline double parallel_region_total_ns(const struct parallel_region *region) {
    return region->ns[PHASE_WORKING] + region->ns[PHASE_FORKING] + region->ns[PHASE_WAITING];
}
