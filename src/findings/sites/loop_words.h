// What a hot spot in compiled code says of its loops.
#pragma once

#include "findings/candidates.h"

struct loop_words {
    const char *evidence; // a sentence, or NULL unless most of the time is in loops of one kind
    bool is_narrow;       // they were built for an older processor
};

// Before the candidates' time is claimed.
struct loop_words describe_loops(struct rule_context *context, const struct candidates *candidates);
