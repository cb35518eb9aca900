// One job on different numbers of ranks or threads: which functions keep it from scaling.
#pragma once

#include "analysis/select/selection.h"

struct scaled_run {
    double workers; // ranks times the busy threads of each
    double elapsed_seconds;
    double weight;
};

// A function as it was compiled, with what was inlined into it, and with the time of libc and the
// kernel below it. MPI's time is that of the call, and OpenMP's has a row of its own for each
// caller.
struct scaled_function {
    string_id name, module; // in `strings`
    double first, last;     // weights, over all workers
    uint64_t most_samples;  // in any run
    // Set by job_scaling_finish(). What it adds to the last run's length, beyond perfect scaling.
    double lost;
    double efficiency_pct;
};

// Zeroed but for `is_weak`, it is ready for runs.
struct job_scaling {
    bool is_weak;    // the job grows with its workers
    bool are_unlike; // the first and the last run share hardly a function, so none is listed
    VECTOR(struct scaled_run) runs;
    VECTOR(struct scaled_function) functions; // after job_scaling_finish(), the most lost first
    struct string_pool strings;
    struct id_map index;
};

void job_scaling_add(struct job_scaling *scaling, const struct selection *selection);
// An error unless the last run has more workers than the first.
MUST_CHECK struct error *job_scaling_finish(struct job_scaling *scaling);
void job_scaling_deinit(struct job_scaling *scaling);

// Both against the first run, by elapsed time.
double run_speedup(const struct job_scaling *scaling, const struct scaled_run *run);
double run_efficiency_pct(const struct job_scaling *scaling, const struct scaled_run *run);
