// Runs one command again and again, each time with the same input.
#pragma once

#include "analysis/trials/trials.h"
#include "record/launch/signal_relay.h"
#include "record/recording.h"

struct runner {
    char *const *command;
    char *folder;      // for what is not kept
    char *input;       // the file that stands for standard input; NULL if that is a file itself
    off_t input_start; // then, where it stood
    int ending_signal; // that asked auger to end, or 0
    struct inherited_signals inherited; // from signals_take(), which must precede runner_time()
};

MUST_CHECK struct error *runner_init(struct runner *runner, char *const *command);
void runner_deinit(struct runner *runner);

// The first run. All that the command prints goes to standard error.
MUST_CHECK struct error *runner_record(struct runner *runner, struct recording *recording);
// One run, unprofiled and unseen. It adds to the trial's runs, or sets its `failure` or
// `overran_seconds`, or else the runner's `ending_signal`.
MUST_CHECK struct error *runner_time(struct runner *runner, struct trial *trial, size_t round,
                                     double limit_seconds);

// "exited with status 3", "was killed by SIGSEGV". The caller frees it.
char *describe_ending(int wait_status);
