// A routine's instructions as text.
#pragma once

#include "analysis/loops/routine.h"
#include "base/text.h"

// Starts zeroed, but for `routine`.
struct notation {
    const struct routine *routine;
    bool has_asked_objdump;
    struct text listing; // objdump's
    size_t listing_offset;
    size_t unknown_count; // of the instructions that were given as their bytes
};

// For steps in their order.
void notation_append(struct notation *notation, const struct routine_step *step, struct text *text);
void notation_deinit(struct notation *notation);
