// What mpirun, srun or torchrun tells a process about its place in a job.
#pragma once

#include "base/safe/common.h"

struct launch {
    const char *launcher; // NULL if there is none
    int32_t rank;
    int32_t rank_count; // 0 if unknown
    char job[96];       // the same in every rank, and fit for a file's name; "" if unknown
};

// NULL if the variable is not set.
typedef const char *variable_reader(const char *name, void *context);

struct launch launch_from_variables(variable_reader *read, void *context);
// Whether they are those of a scheduler's job, such as 4711, or of its step, such as 4711.2.
bool variables_are_of_job(variable_reader *read, void *context, const char *job);
// From the environment, and from what only a live process can find out.
struct launch launch_of_this_process(void);
// Whether torchrun or Slurm has started the job again, after a failure or a preemption.
bool launch_is_restart(void);

enum program_kind {
    PROGRAM_OTHER,
    PROGRAM_WRAPPER,  // such as a shell: it only waits, if it has started a rank
    PROGRAM_LAUNCHER, // or its daemon, which may have a rank of an outer launcher's
};

enum program_kind program_kind_of(const char *file_name);
