// Two sides, each of one run or several: which functions got slower or faster, and is that sure?
#pragma once

#include "analysis/diff/verdict.h"

void diff_add_run(struct diff *diff, enum side side, const struct selection *selection);
// Matches the functions of the two sides, and judges each.
void diff_finish(struct diff *diff);
void diff_deinit(struct diff *diff);
