// A selection is a profile seen through filters: the one thing that every report is made from.
//
// Its view is a call tree that holds only the stacks kept. Unless all frames are asked for, it is
// folded as profile/model/folding.h says.
//
// A parent's id is below its children's, so a loop over ids works downwards and a reversed loop
// upwards. Never recurse over a view: stacks may be 65,536 deep. Use a view_walk.
#pragma once

#include "analysis/run/concurrency.h"
#include "analysis/run/layers.h"
#include "analysis/select/filters.h"
#include "profile/model/folding.h"

typedef uint32_t view_id; // 0: the root, which stands for the empty stack
enum { VIEW_ROOT = 0 };
#define NOT_IN_VIEW UINT32_MAX

struct view_node {
    view_id parent;
    view_id first_child; // 0 if none; children come in no useful order
    view_id next_sibling;
    frame_id frame; // the profile's
};

struct selection {
    struct profile *profile;
    const struct filters *filters;
    metric_id metric;
    bool is_elapsed; // `metric` is CPU time, and each sample is weighed as concurrency.h says

    VECTOR(struct view_node) nodes;
    // By view_id. Read them through view_self(), view_self_waiting() and view_total().
    const struct amount_map *self; // the next, or stack_sums where the view is the profile's tree
    struct amount_map folded_self, self_waiting;
    VECTOR(struct amount) *totals; // added up when first asked for, since flat tables need none
    // The profile has no stacks, so the view is a guess from its edges. Each function's self is
    // right, but nothing else is: label what you draw from it. Tables use the file's own numbers.
    bool is_estimated;

    struct amount total;     // after filters: what percentages are of
    double unfiltered_total; // a weight
    double unsampled;        // of total.weight, what no sample stands for
    bool sample_counts_known;
    struct amount incomplete; // what hangs under MARKER_INCOMPLETE

    // By the profile's node_id, for work that needs the frames that the view hides.
    size_t profile_node_count;
    const struct amount_map *stack_sums; // after filters: the next, or the profile's own
    struct amount_map filtered_stack_sums;
    view_id *view_of_node; // or NOT_IN_VIEW

    uint8_t *layers; // enum layer, by function_id
    bool *keeps_track;
    bool *keeps_region;              // NULL keeps all
    bool *keeps_stack;               // by the profile's node_id; NULL keeps all
    const char *unmatched_ignore;    // an --ignore pattern that matched nothing, or NULL
    bool hides_frames;               // whether the view left any frame out
    struct idle_threads idle;        // whose waits for work are left out
    struct span_shares *spans;       // private
    struct concurrency *concurrency; // private
    struct idle_stack *idle_stacks;  // private
};

// The profile and the filters must outlast the selection; `filters` may be NULL. Filters that the
// data cannot answer, or that name nothing, are errors.
MUST_CHECK struct error *selection_create(struct profile *profile, const struct filters *filters,
                                          struct selection **selection);
void selection_destroy(struct selection *selection);
DEFINE_SCOPED_POINTER(struct selection, selection_destroy)
#define SCOPED_SELECTION SCOPED_POINTER(selection_destroy) struct selection

const char *selection_metric_name(const struct selection *selection);
const char *selection_unit_name(const struct selection *selection);
enum metric_kind selection_kind(const struct selection *selection);
enum unit selection_unit(const struct selection *selection);
// If so, weights are nanoseconds.
bool selection_is_time(const struct selection *selection);
// Whether the metric counts time off the CPU.
bool selection_has_waits(const struct selection *selection);
// A weight in the unit: seconds, not nanoseconds.
double selection_value(const struct selection *selection, double weight);
// The share of samples not under MARKER_INCOMPLETE; NAN if there are no stacks.
double selection_complete_pct(const struct selection *selection);

// By the profile's node_id; made on demand.
const struct idle_stack *selection_idle_stacks(struct selection *selection);
// Of all threads, whatever the filters keep; NULL if the profile cannot tell. It is made on demand,
// from every sample.
MUST_CHECK struct error *selection_concurrency(struct selection *selection,
                                               const struct concurrency **concurrency);

static inline bool selection_track_is_idle(const struct selection *selection, track_id track) {
    return selection->idle.is_idle && selection->idle.is_idle[track];
}

static inline const char *selection_string(const struct selection *selection, string_id id) {
    return profile_string(selection->profile, id);
}

static inline const struct frame *view_frame(const struct selection *selection, view_id node) {
    return &selection->profile->frames.items[selection->nodes.items[node].frame];
}

static inline function_id view_function_id(const struct selection *selection, view_id node) {
    return view_frame(selection, node)->function;
}

static inline const struct function *view_function(const struct selection *selection,
                                                   view_id node) {
    return &selection->profile->functions.items[view_function_id(selection, node)];
}

static inline enum layer view_layer(const struct selection *selection, view_id node) {
    return selection->layers[view_function_id(selection, node)];
}

static inline struct amount view_self(const struct selection *selection, view_id node) {
    return amount_map_get(selection->self, node);
}

// Of the self's weight, what was spent in any state but running.
static inline double view_self_waiting(const struct selection *selection, view_id node) {
    return amount_map_get(&selection->self_waiting, node).weight;
}

struct amount view_total(const struct selection *selection, view_id node);

// The self of one of the profile's nodes, after filters.
static inline struct amount stack_self(const struct selection *selection, node_id node) {
    return amount_map_get(selection->stack_sums, node);
}

// There may still be time that is known to have been used, as MARKER_UNSAMPLED.
static inline bool selection_has_no_samples(const struct selection *selection) {
    return amount_is_empty(selection->total) ||
           (selection->sample_counts_known && !selection->total.samples);
}

// Depth first over all but the root, meeting each node twice: on entering it and on leaving it.
//
//     for (struct view_walk walk = {0}; view_walk_next(selection, &walk);)
//         depth += walk.is_leaving ? -1 : 1;
struct view_walk {
    view_id node;
    bool is_leaving;
};

static inline bool view_walk_next(const struct selection *selection, struct view_walk *walk) {
    const struct view_node *node = &selection->nodes.items[walk->node];
    if (!walk->is_leaving && node->first_child)
        walk->node = node->first_child;
    else if (!walk->is_leaving)
        walk->is_leaving = true;
    else if (node->next_sibling)
        *walk = (struct view_walk){.node = node->next_sibling};
    else
        walk->node = node->parent;
    return walk->node != VIEW_ROOT;
}

// The finer levels, filtered. Nodes are the profile's: view_of_node leads to the view's.

// What one track spent, in pieces that add up to it: a node may come more than once.
MUST_CHECK struct error *selection_visit_sums(struct selection *selection, track_id track,
                                              track_sum_visitor *visit, void *context);
MUST_CHECK struct error *selection_visit_samples(struct selection *selection, track_id track,
                                                 sample_visitor *visit, void *context);
// The same for one track after another.
MUST_CHECK struct error *selection_visit_all_sums(struct selection *selection,
                                                  track_sum_visitor *visit, void *context);
MUST_CHECK struct error *selection_visit_all_samples(struct selection *selection,
                                                     sample_visitor *visit, void *context);
// The spans of one track, cut to --time. `index` is the span's in the profile, as `parent` is.
typedef void span_visitor(const struct span *span, uint32_t index, int64_t self_ns, void *context);
MUST_CHECK struct error *selection_visit_spans(struct selection *selection, track_id track,
                                               span_visitor *visit, void *context);
