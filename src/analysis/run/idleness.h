// Threads that have nothing to do: those that spin, and those that sleep until work arrives.
#pragma once

#include "analysis/run/whole_run.h"
#include "profile/model/samples.h"

enum spin { SPIN_NONE, SPIN_OPENMP, SPIN_BLAS, SPIN_LOCK, SPIN_YIELD };

struct idle_stack {
    uint8_t spin;          // enum spin
    bool is_in_queue;      // in the loop in which one of Python's pools or queues fetches work
    bool is_joining;       // waiting for a thread to end
    bool is_communicating; // in a library such as MPI
    bool has_own_code;     // anywhere on the stack
};

// One for each node_id; the caller frees it. `layers` is by function_id.
struct idle_stack *idle_stacks_of(const struct profile *profile, const uint8_t *layers);

enum work_wait {
    WORK_WAIT_NO,
    WORK_WAIT_MAYBE, // on a condition in the user's code, which could be for anything
    WORK_WAIT_SURE,
};

// Whether a thread that is blocked like this is a worker waiting to be given work.
enum work_wait work_wait_of(const struct profile *profile, const struct idle_stack *stacks,
                            track_id track, node_id node, uint8_t state);

// Pool threads that waited for work nearly all their lives.
struct idle_threads {
    size_t count;
    double waited_ns;
    bool *is_idle; // by track; NULL if there is none
};

// `idle` starts zeroed. Only the tracks with keeps_track[track] are looked at.
MUST_CHECK struct error *idle_threads_find(struct profile *profile, const struct idle_stack *stacks,
                                           const bool *keeps_track, struct idle_threads *idle);
void idle_threads_deinit(struct idle_threads *idle);
