// Of the ways through a loop that branches, the one with most time. A compiler may repeat a
// counter's step on several, so their instructions must not be read as one sequence.
#pragma once

#include "analysis/loops/routine.h"

// Of an innermost loop whose steps have their times. False, with nothing listed, if every way goes
// through a computed jump.
bool list_busiest_round(const struct routine *routine, const struct machine_loop *loop,
                        instruction_list *round);
