#pragma once

#include "report/output/output.h"

// The time in reading and writing, by file. A `limit` of 0 shows all.
void print_files(struct output *out, const struct selection *selection, size_t limit);
