// aarch64 cannot add a large number, or the length of its vectors, straight to a register. It puts
// that in another one before the loop, where it would pass for a stride that is set at run time.
#pragma once

#include "analysis/loops/routine.h"

// In loops with any time, rewrites the addition of such a register as that of its number.
void routine_fold_constants(struct routine *routine);
