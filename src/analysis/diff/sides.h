// The sums of two sides, each of one run or several.
#pragma once

#include "analysis/select/selection.h"

enum side { SIDE_OLD, SIDE_NEW };
enum change { CHANGE_UNCLEAR, CHANGE_SLOWER, CHANGE_FASTER };

// One quantity over the runs of one side.
struct run_sums {
    struct amount amount; // of all runs together
    double run_squares;   // Σ (a run's weight)²
};

struct diff_measure {
    struct run_sums sums[2]; // by enum side
    // Set by diff_finish().
    double mean[2]; // weight per run
    double margin;  // of the change in the mean, at 95 %; NAN if unknown
    enum change verdict;
};

// Strings are in the diff's pool, and are the new side's where it has the function.
struct diff_row {
    string_id name, signature, module, file;
    string_id place; // as much of the file's path as stays the same in another checkout
    uint32_t line;
    uint8_t layer;
    bool is_unnamed;
    bool is_step; // in some run
    struct diff_measure self;
};

enum diff_subject {
    DIFF_FUNCTIONS,
    DIFF_OWN_CODE, // the user's functions, each with the library code that it calls
    DIFF_STEPS,    // those of analysis/tables/steps.h, with all that they call
};

// Zeroed, it is ready for runs.
struct diff {
    enum diff_subject subject;
    struct string_pool strings;
    VECTOR(struct diff_row) rows; // after diff_finish(), the largest change first
    struct diff_measure total;
    struct diff_measure elapsed; // in nanoseconds; NAN with filters, or if a run does not say
    size_t run_count[2];
    bool lacks_sample_counts; // in some run
    bool counts_waits;
    bool has_ranks;
    size_t rank_counts[2], worker_counts[2];
    bool was_held_up[2]; // some run of that side, by a busy machine
    double t_limit;      // at 95 %, for these numbers of runs

    struct id_table index;
    struct id_map module_builds; // by module name: a hash of the build, or 0 if there are several
};

static inline bool diff_has_repeats(const struct diff *diff) {
    return diff->run_count[SIDE_OLD] + diff->run_count[SIDE_NEW] > 2;
}

static inline double diff_change(const struct diff_measure *measure) {
    return measure->mean[SIDE_NEW] - measure->mean[SIDE_OLD];
}
