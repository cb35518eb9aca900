// A metric of memory, by the line that answers for it (requesters.h).
#pragma once

#include "analysis/memory/lives.h"

struct memory_line {
    frame_id frame; // of the line's frames, the one with most
    double frame_bytes;
    struct amount amount;
    struct block_lives lives;
    bool is_remainder; // one of the rows in brackets
    const char
        *holder; // MARKER_POOL or MARKER_STATIC if it is there, and so known by growth; else NULL
};

typedef VECTOR(struct memory_line) memory_lines;

// Largest first.
MUST_CHECK struct error *memory_lines_collect(struct selection *selection, memory_lines *lines);
// By their amounts.
void memory_lines_sort(memory_lines *lines);
// Adds up the lines of each function, largest first. The rows in brackets are left out.
void memory_lines_by_function(const struct profile *profile, const memory_lines *lines,
                              memory_lines *functions);
