// Gives the trials their runs in rounds, so that a change in the machine's state meets them all.
#pragma once

#include "cli/trials/runner.h"

struct round_limits {
    size_t most_rounds;
    int64_t deadline_ns;  // no round is begun that would end later
    double first_seconds; // that the recorded run took
};

// Ends the trials for which there is no time, the least promising first. Returns how many are left.
size_t rounds_fit_budget(struct trials *trials, struct round_limits limits);
// Runs and judges them.
MUST_CHECK struct error *rounds_run(struct runner *runner, struct trials *trials,
                                    struct round_limits limits);
