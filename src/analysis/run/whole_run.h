// What the facts say about a run as a whole, whatever the filters keep. NAN where they do not say.
#pragma once

#include "profile/model/profile.h"

// User and system time as the kernel counted them.
double run_cpu_seconds(const struct profile *profile);
// The same for the threads that were followed, while they were sampled.
double run_threads_cpu_seconds(const struct profile *profile);
// The elapsed time, less pauses.
double run_sampled_seconds(const struct profile *profile);
// The cores that other programs kept busy, on average.
double run_other_cores(const struct profile *profile);
// The time that a second of computing took, with its wait for a core; 1 if unknown.
double run_stretch(const struct profile *profile);

struct run_size {
    size_t threads, processes, ranks;
};
struct run_size run_size_of(const struct profile *profile);
// The most busy threads that lived at once, and at least one for each rank.
size_t run_worker_count(const struct profile *profile);

bool run_failed(const struct profile *profile);
// Whether pauses or record's own filters left some of it out.
bool run_is_partly_sampled(const struct profile *profile);
// Whether waits were sampled too.
bool run_has_waits(const struct profile *profile);
// Whether it neither had a CPU nor wanted one, for most of its elapsed time.
bool run_mostly_waited(const struct profile *profile);
// The same of its worker threads, if it has several.
bool run_workers_mostly_waited(const struct profile *profile);

static inline bool track_is_main(const struct profile *profile, track_id id) {
    const struct track *track = &profile->tracks.items[id];
    return track->tid && track->tid == profile->processes.items[track->process].pid;
}

// Whether it is a parallel job, or one rank of it.
bool run_has_ranks(const struct profile *profile);
// Whether its threads waited long for cores that other programs, or other ranks, had.
bool run_was_held_up(const struct profile *profile);
