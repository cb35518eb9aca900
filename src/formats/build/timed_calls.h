// Calls that a trace gives by their start and end, in any order. Their times tell how they nest.
#pragma once

#include "formats/build/builder.h"
#include "formats/build/call_sorter.h"

// Adds each as a span that starts `origin_ns` earlier, and counts the calls.
MUST_CHECK struct error *import_timed_calls(struct profile *profile, struct call_sorter *calls,
                                            metric_id metric, int64_t origin_ns);
