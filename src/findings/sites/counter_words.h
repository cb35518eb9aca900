// What hardware counters say of a hot spot.
#pragma once

#include "findings/candidates.h"

// A sentence if counters show that the function with most of their time waits for memory; else
// NULL.
const char *describe_counters(struct rule_context *context, const struct candidates *candidates);
