#pragma once

#include "analysis/trials/trials.h"
#include "report/output/output.h"

// What `auger try` found, and the line to paste.
void print_trials(struct output *out, const struct trials *trials);
