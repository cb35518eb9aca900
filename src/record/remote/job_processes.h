// The processes of a scheduler's job, which its daemon starts and so no command is the parent of.
#pragma once

#include "record/remote/proc.h"

// Appends those of this user, on this host, that are ranks of the job. `job` is as the scheduler
// shows it: 4711, or 4711.2 for one of Slurm's steps.
void find_ranks_of_job(const char *job, pid_list *pids);
