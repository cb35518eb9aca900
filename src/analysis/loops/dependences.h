// What one round of an innermost loop needs from the round before.
#pragma once

#include "analysis/loops/routine.h"

typedef VECTOR(const struct instruction *) instruction_list;

// `body` is the loop's instructions, from its entry on.
void find_dependences(struct machine_loop *loop, const instruction_list *body);
