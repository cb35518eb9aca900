// A profile reduced to a bounded size, but still fit for filtering: what the page of `auger view`
// holds. Below the limits it gives the same numbers as the profile itself. Past them it loses
// detail in ways that keep each function's self exact, and says which.
#pragma once

#include "analysis/select/selection.h"

#define MARKER_OMITTED "[omitted callers]"

struct digest_limits {
    size_t node_count, lane_count, record_count;
};

#define DIGEST_LIMITS ((struct digest_limits){400000, 1024, 1250000})

// One stored metric, with all frames.
struct digest_part {
    struct filters filters;
    struct selection *selection;
    uint32_t *node_of_view;
};

// One track, or several that were joined.
struct lane {
    size_t first_track, track_count; // in `tracks`
    size_t record_count;
};

#define NO_RECORD UINT32_MAX

// A sample or a span, or the sum of those in one bin.
struct digest_record {
    int64_t time;         // in steps of step_ns, rounded down
    int64_t length;       // in steps, of a whole span; 0 for samples
    int64_t event;        // or NO_EVENT
    struct amount amount; // a span's self
    uint32_t node;
    region_id region;
    uint32_t span; // its index in the profile, or NO_SPAN
    uint32_t parent,
        launcher; // the records of a span's caller and of a task's launch, or NO_RECORD
    uint8_t metric, state;
    bool is_idle; // an idle pool thread's wait for work, which rankings leave out
};

// Frames that differ only by address are one frame here. A parent's id is below its children's.
typedef VECTOR(struct node) node_list;

struct digest {
    struct profile *profile;
    struct digest_limits limits;
    size_t part_count;
    struct digest_part parts[MAX_METRICS];

    node_list nodes;
    VECTOR(uint8_t) activities; // enum activity, by node
    node_list folded_nodes;     // empty if the default view hides nothing
    uint32_t *folded_of_node;
    double omitted_pct; // callers of branches under this share became MARKER_OMITTED; or 0

    struct idle_threads idle;
    struct idle_stack *idle_stacks; // by node_id, if any thread is idle
    VECTOR(track_id) tracks;        // those with any weight, by rank and process
    VECTOR(struct lane) lanes;
    VECTOR(struct digest_record) records; // by lane, then by time
    int64_t step_ns;                      // 0 if the records have no times
    bool is_binned; // the records of one step were added up, and lost their events
};

// Fills a zeroed digest, which must not be moved, with what passes the selection's filters: in
// every metric, with all frames, and with idle threads.
MUST_CHECK struct error *digest_build(const struct selection *selection,
                                      struct digest_limits limits, struct digest *digest);
void digest_deinit(struct digest *digest);

// The parts that a metric adds up, a bit for each metric_id.
uint64_t digest_metric_parts(const struct digest *digest, metric_id metric);

// Private: the steps of digest_build().
void digest_grow_trees(struct digest *digest);
MUST_CHECK struct error *digest_fill_lanes(struct digest *digest);
// Appends the lane's records at the digest's step.
MUST_CHECK struct error *digest_read_lane(struct digest *digest, struct lane *lane);
MUST_CHECK struct error *digest_link_spans(struct digest *digest);
