// Finds the caller of code that has no unwind rules: hand-written assembly, or generated code. Runs
// in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "walk/native/unwind.h"

// Goes on from a walk that ended with UNWIND_NO_RULE. Unless the root is reached or the stack is
// full, no frame is added.
enum unwind_end guess_callers(const struct unwinder *stopped);
