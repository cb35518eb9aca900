// The steps of making a selection. Only this folder includes this.
#pragma once

#include "analysis/select/selection.h"

// match.c: checks the filters against the profile, and sets `metric` and `keeps_*`.
MUST_CHECK struct error *selection_match_filters(struct selection *selection);

// data.c: sets stack_sums and unfiltered_total. `waiting` is by profile node.
MUST_CHECK struct error *selection_gather(struct selection *selection, struct amount_map *waiting);
void span_shares_destroy(struct span_shares *shares);

// estimate.c: for a profile without stacks, makes the view's nodes and their `self`.
void selection_estimate_view(struct selection *selection);

static inline view_id selection_add_node(struct selection *selection, view_id parent,
                                         frame_id frame) {
    vector_push(&selection->nodes, (struct view_node){.parent = parent, .frame = frame});
    return selection->nodes.count - 1;
}

static inline bool selection_counts_metric(const struct selection *selection, metric_id stored) {
    return selection->profile->metrics.items[selection->metric].parts >> stored & 1;
}
