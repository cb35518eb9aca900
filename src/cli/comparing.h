// Opening a profile so that it can be set beside another, for `diff` and --base.
#pragma once

#include "analysis/diff.h"
#include "cli/reading.h"

// Opens `path` with the command's filters, which need not match anything in it. Unless they name a
// metric it is measured as `like` is, if it can be; another unit is an error. `reading` starts
// zeroed, and may be `like` itself.
MUST_CHECK struct error *reading_open_like(const struct invocation *call, const char *path,
                                           const struct reading *like, struct reading *reading);

// The two tables of a comparison. Zeroed, they are ready for runs.
struct diff_tables {
    struct diff functions, own_code;
};

void diff_tables_add(struct diff_tables *tables, enum side side, const struct selection *selection);
// Adds each run of `path`, measured like `first`. If `first` is still zeroed, the first run is left
// open in it.
MUST_CHECK struct error *diff_tables_add_runs(struct diff_tables *tables, enum side side,
                                              const struct invocation *call, const char *path,
                                              struct reading *first);
void diff_tables_finish(struct diff_tables *tables);
void diff_tables_deinit(struct diff_tables *tables);
