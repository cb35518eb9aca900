#include "analysis/diff_tables.h"

void diff_tables_add(struct diff_tables *tables, enum side side,
                     const struct selection *selection) {
    tables->own_code.is_of_own_code = true;
    diff_add_run(&tables->functions, side, selection);
    diff_add_run(&tables->own_code, side, selection);
}

void diff_tables_finish(struct diff_tables *tables) {
    diff_finish(&tables->functions);
    diff_finish(&tables->own_code);
}

void diff_tables_deinit(struct diff_tables *tables) {
    diff_deinit(&tables->functions);
    diff_deinit(&tables->own_code);
}
