// Progress of slow work, on standard error. Nothing shows in the first second. On a terminal it is
// one line, rewritten and finally erased; elsewhere, a plain line every ten seconds.
#pragma once

#include "base/safe/common.h"

// Starts the one-second wait. Until then, and after progress_end(), progress_step() does nothing.
void progress_begin(void);
// `activity` is a string that lasts, such as "reading samples". Any thread may call this, often.
void progress_step(const char *activity, uint64_t done, uint64_t total);
void progress_end(void);
