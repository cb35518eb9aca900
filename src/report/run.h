// The run as a whole: how long it took, what it used, and how it ended.
#pragma once

#include "report/output.h"

// A paragraph in text; the object "run" in JSON.
// Whether it neither had a CPU nor wanted one, for most of its elapsed time.
bool run_mostly_waited(const struct profile *profile);
// The same of its worker threads, if it has several.
bool busy_threads_mostly_waited(const struct profile *profile);
void print_run(struct output *out, const struct selection *selection);
// The same as plain sentences; nothing for a profile that says none of it.
void text_append_run(struct text *text, const struct profile *profile);
