// Recording a process that is already running.
#pragma once

#include "record/recording.h"
#include "record/remote/proc.h"

// Until the process and its descendants end, the duration is over, or auger is told to stop by
// SIGINT, SIGTERM, SIGHUP or SIGQUIT. `options` has no command.
MUST_CHECK struct error *record_attached(const struct record_options *options, pid_t pid,
                                         bool says_so, struct recording *recording);

// One sample of each thread, running or not. It fails only if none of the processes can be read.
MUST_CHECK struct error *record_snapshot(const struct record_options *options, const pid_list *pids,
                                         struct recording *recording);
