// What one round of an innermost loop needs from the round before.
#pragma once

#include "analysis/loops/routine.h"

// `body` is the instructions of one round.
void find_dependences(struct machine_loop *loop, const instruction_list *body);
