// Opening a profile so that it can be set beside another, for `diff` and --base.
#pragma once

#include "cli/reading.h"

// Opens `path` with the command's filters, which need not match anything in it. Unless they name a
// metric it is measured as `like` is, if it can be; another unit is an error. `reading` starts
// zeroed.
MUST_CHECK struct error *reading_open_like(const struct invocation *call, const char *path,
                                           const struct reading *like, struct reading *reading);
