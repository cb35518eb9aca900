// What a command printed, and whether a setting changes that.
#pragma once

#include "base/text.h"
#include "base/vector.h"

struct printed {
    struct text text; // of a long output, its first and its last lines
    uint64_t hash;    // of all of it
};

typedef VECTOR(struct printed) printed_list;

// Fills zeroed `printed` from the start of a file.
void printed_read(int fd, struct printed *printed);
void printed_list_deinit(printed_list *runs);

struct output_change {
    bool differs;
    size_t line_count;    // that differ; 0 if none can be named
    char *before, *after; // the first of those; either may be NULL
};

// A line that varies among the plain runs, as a timing does, is not compared.
struct output_change output_change_of(const printed_list *plain, const printed_list *changed);
void output_change_deinit(struct output_change *change);
