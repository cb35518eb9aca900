// The report of `auger stacks`: a profile that has one sample for each thread.
#pragma once

#include "report/output/output.h"

// In text a job of ranks is shown by rank, unless `shows_all`.
MUST_CHECK struct error *print_thread_stacks(struct output *out, struct selection *selection,
                                             bool shows_all);
