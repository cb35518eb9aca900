// A function's frame, as its prologue makes it.
#pragma once

#include "base/safe/program_memory.h"

struct frame_shape {
    uint64_t locals_bytes;
    bool is_aligned;  // so it has a few words more
    bool is_variable; // or its prologue is elsewhere, as for a function's cold part
};

// Of a function that has a frame pointer: what lies between that and sp, besides saved registers.
struct frame_shape frame_shape_of(struct memory *memory, struct address_range function);
