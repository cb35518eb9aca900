// Whether a change is more than chance. docs/reference/statistics.md has the tests.
#pragma once

#include "analysis/diff/sides.h"

// Of the old value; INFINITY for what is new.
double diff_change_pct(const struct diff_measure *measure);
// "unclear", "slower", "faster"
const char *change_key(enum change change);

// Sets the means, the margin and the verdict.
void diff_judge(const struct diff *diff, struct diff_measure *measure);
