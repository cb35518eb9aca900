// How a parallel job's time is spread over its ranks. docs/reference/clusters.md defines the
// figures.
#pragma once

#include "analysis/tables/devices.h"
#include "base/rank_list.h"

struct rank_time {
    int32_t rank;
    string_id host;
    double weights[ACTIVITY_COUNT];
    double total;
    double setup;             // of the communication, what MPI_Init and MPI_Finalize took
    double computing_squares; // Σw², whose root bounds the sampling error; 0 if that is unknown
};

// One function's charge (see struct node_activity) over all ranks. A rank without it counts as 0.
struct function_spread {
    function_id function;
    uint8_t activity;
    double min, mean, max;
    int32_t min_rank, max_rank;
};

struct ranks {
    VECTOR(struct rank_time) list;            // by rank; empty if no process has one
    VECTOR(struct function_spread) functions; // largest maximum first
    device_times devices;
    size_t host_count;
    size_t slowest;                  // in `list`: the rank that computes longest
    double mean_computing;           // a weight
    double longest_total;            // a weight: it stands for the length of the run
    double load_balance;             // mean over maximum computing time; NAN if none computes
    double communication_efficiency; // maximum computing time over the longest total
};

void ranks_deinit(struct ranks *ranks);
#define SCOPED_RANKS SCOPED(ranks_deinit) struct ranks

// Fills zeroed `ranks`.
MUST_CHECK struct error *ranks_measure(struct selection *selection, struct ranks *ranks);

// Adds what one rank is charged while computing to weights[function_id].
MUST_CHECK struct error *rank_read_computing(struct selection *selection, int32_t rank,
                                             double *weights);

// Ranks that compute about as long as each other.
struct rank_group {
    rank_list ranks;
    size_t host_count;
    struct rank_time mean; // with the host of its first rank
};

typedef VECTOR(struct rank_group) rank_groups;

// At most `max_count` groups, the slowest first.
void ranks_group(const struct ranks *ranks, size_t max_count, rank_groups *groups);
void rank_groups_deinit(rank_groups *groups);
