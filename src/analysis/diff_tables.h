// The two tables of a comparison: of all functions, and of the user's with their libraries.
#pragma once

#include "analysis/diff.h"

// Zeroed, they are ready for runs.
struct diff_tables {
    struct diff functions, own_code;
};

void diff_tables_add(struct diff_tables *tables, enum side side, const struct selection *selection);
void diff_tables_finish(struct diff_tables *tables);
void diff_tables_deinit(struct diff_tables *tables);
