// The tables of profile.db. docs/reference/database.md describes them, and how to change them.
#pragma once

#include "profile/store/tables.h"

enum { DATABASE_APPLICATION_ID = 0x41756772 }; // "Augr"

struct run_row {
    metric_id default_metric;
    int64_t start_realtime_ns;
    int64_t end_ns;
    bool has_stacks;
    bool has_untimed_sums;
    bool has_events;
};

struct node_sum_row {
    metric_id metric;
    node_id node;
    struct amount amount;
};

struct track_blocks_row {
    struct block_range sums;
    struct block_range samples;
    int64_t shift_ns;
};

// The parts of a profile that are not vectors in `struct profile`, as rows.
struct measurements {
    VECTOR(struct run_row) run; // one row
    VECTOR(struct node_sum_row) node_sums;
    VECTOR(struct track_blocks_row) track_blocks; // by track
};

void measurements_deinit(struct measurements *measurements);

// Each list ends with a table without a name, and a table follows those that it refers to.
extern const struct stored_table profile_tables[];     // held by struct profile
extern const struct stored_table measurement_tables[]; // held by struct measurements
extern const struct stored_table span_table;           // held by struct profile_data
