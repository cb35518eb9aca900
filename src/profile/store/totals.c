#include "profile/store/totals.h"

#include "profile/model/folding.h"
#include "profile/model/samples.h"

#include <math.h>

#define NO_GROUP UINT32_MAX

// Puts nodes into groups: by function, by line, or by caller and callee.
struct node_groups {
    struct id_map by_key;
    VECTOR(uint64_t) keys;     // by group
    VECTOR(uint32_t) of_node;  // or NO_GROUP
    VECTOR(bool) is_outermost; // by node: no caller of it is in the same group
};

static void grouping_deinit(struct node_groups *grouping) {
    id_map_deinit(&grouping->by_key);
    vector_deinit(&grouping->keys);
    vector_deinit(&grouping->of_node);
    vector_deinit(&grouping->is_outermost);
}

static void grouping_add(struct node_groups *grouping, bool belongs, uint64_t key) {
    uint32_t group = NO_GROUP;
    if (belongs && !id_map_get(&grouping->by_key, key, &group)) {
        group = grouping->keys.count;
        id_map_set(&grouping->by_key, key, group);
        vector_push(&grouping->keys, key);
    }
    vector_push(&grouping->of_node, group);
}

// The folded call tree.
struct tree {
    VECTOR(struct node) folded;
    size_t count;
    const struct node *nodes;
    node_id *shown_as; // by the profile's node_id
    node_id *preorder;
    struct node_groups functions, lines, calls;
};

static void tree_deinit(struct tree *tree) {
    vector_deinit(&tree->folded);
    free(tree->shown_as);
    free(tree->preorder);
    grouping_deinit(&tree->functions);
    grouping_deinit(&tree->lines);
    grouping_deinit(&tree->calls);
}

static node_id add_folded_node(void *context, node_id parent, frame_id frame) {
    struct tree *tree = context;
    vector_push(&tree->folded, (struct node){parent, frame});
    return tree->folded.count - 1;
}

static void fold_stacks(struct profile *profile, struct tree *tree) {
    SCOPED(folding_deinit)
    struct folding folding = {.profile = profile,
                              .interpreter = folding_interpreter_frame(profile),
                              .add_node = add_folded_node,
                              .tree = tree};
    SCOPED_FREE struct fold_position *positions =
        NEW_ARRAY(struct fold_position, profile->nodes.count);
    tree->shown_as = NEW_ARRAY(node_id, profile->nodes.count);
    positions[ROOT_NODE] = FOLD_ROOT;
    add_folded_node(tree, ROOT_NODE, 0);
    for (node_id id = 1; id < profile->nodes.count; id++) {
        struct node node = profile->nodes.items[id];
        positions[id] = folding_descend(&folding, positions[node.parent], node.frame);
        tree->shown_as[id] = folding_settle(&folding, positions[id]);
    }
    tree->nodes = tree->folded.items;
    tree->count = tree->folded.count;
}

static void order_depth_first(struct tree *tree) {
    SCOPED_FREE uint32_t *descendants = NEW_ARRAY(uint32_t, tree->count);
    SCOPED_FREE uint32_t *last_place = NEW_ARRAY(uint32_t, tree->count);
    for (node_id node = tree->count - 1; node > 0; node--)
        descendants[tree->nodes[node].parent] += descendants[node] + 1;
    tree->preorder = NEW_ARRAY(node_id, tree->count);
    for (node_id node = 1; node < tree->count; node++) {
        node_id parent = tree->nodes[node].parent;
        last_place[node] = last_place[parent] + 1;
        tree->preorder[last_place[node]] = node;
        last_place[parent] += descendants[node] + 1;
    }
}

static void mark_outermost(const struct tree *tree, struct node_groups *grouping) {
    SCOPED_FREE uint32_t *on_stack = NEW_ARRAY(uint32_t, grouping->keys.count);
    const uint32_t *group_of = grouping->of_node.items;
    vector_resize(&grouping->is_outermost, tree->count);
    for (size_t place = 1; place < tree->count; place++) {
        node_id node = tree->preorder[place];
        for (node_id left = tree->preorder[place - 1]; left != tree->nodes[node].parent;
             left = tree->nodes[left].parent)
            if (group_of[left] != NO_GROUP)
                on_stack[group_of[left]]--;
        if (group_of[node] != NO_GROUP)
            grouping->is_outermost.items[node] = on_stack[group_of[node]]++ == 0;
    }
}

static void tree_init(struct tree *tree, struct profile *profile) {
    *tree = (struct tree){0};
    fold_stacks(profile, tree);
    order_depth_first(tree);
    id_map_reserve(&tree->functions.by_key, profile->functions.count);
    id_map_reserve(&tree->lines.by_key, profile->frames.count);
    id_map_reserve(&tree->calls.by_key, profile->frames.count);
    for (node_id node = 0; node < tree->count; node++) {
        const struct frame *frame = &profile->frames.items[tree->nodes[node].frame];
        node_id caller = tree->nodes[node].parent;
        function_id calling = profile->frames.items[tree->nodes[caller].frame].function;
        grouping_add(&tree->functions, node != ROOT_NODE, frame->function);
        grouping_add(&tree->lines, frame->line != 0, key_of_pair(frame->file, frame->line));
        grouping_add(&tree->calls, caller != ROOT_NODE, key_of_pair(calling, frame->function));
    }
    mark_outermost(tree, &tree->functions);
    mark_outermost(tree, &tree->lines);
    mark_outermost(tree, &tree->calls);
}

struct cost {
    double self, total;
};

static struct cost *costs_by_group(const struct node_groups *grouping, const struct cost *by_node) {
    struct cost *costs = NEW_ARRAY(struct cost, grouping->keys.count);
    for (size_t node = 0; node < grouping->of_node.count; node++) {
        uint32_t group = grouping->of_node.items[node];
        if (group == NO_GROUP)
            continue;
        costs[group].self += by_node[node].self;
        costs[group].total += grouping->is_outermost.items[node] ? by_node[node].total : 0;
    }
    return costs;
}

static void add_function_totals(const struct profile *profile, const struct node_groups *functions,
                                const struct cost *by_node, metric_id metric,
                                struct totals *totals) {
    SCOPED_FREE struct cost *costs = costs_by_group(functions, by_node);
    SCOPED_FREE int64_t *calls = NEW_ARRAY(int64_t, functions->keys.count);
    for (size_t i = 0; i < functions->keys.count; i++)
        calls[i] = UNKNOWN_COUNT;
    uint32_t group;
    vector_for_each (cost, &profile->function_costs)
        if (id_map_get(&functions->by_key, cost->function, &group))
            calls[group] = MAX(calls[group], cost->calls);
    for (size_t i = 0; i < functions->keys.count; i++)
        if (costs[i].total != 0 || costs[i].self != 0)
            vector_push(&totals->function_totals,
                        (struct function_total){metric, functions->keys.items[i], costs[i].self,
                                                costs[i].total, calls[i]});
}

static void add_line_and_call_totals(const struct tree *tree, const struct cost *by_node,
                                     metric_id metric, struct totals *totals) {
    SCOPED_FREE struct cost *lines = costs_by_group(&tree->lines, by_node);
    for (size_t i = 0; i < tree->lines.keys.count; i++) {
        uint64_t key = tree->lines.keys.items[i];
        if (lines[i].total != 0)
            vector_push(&totals->line_totals, (struct line_total){metric, key >> 32, (uint32_t)key,
                                                                  lines[i].self, lines[i].total});
    }
    SCOPED_FREE struct cost *calls = costs_by_group(&tree->calls, by_node);
    for (size_t i = 0; i < tree->calls.keys.count; i++) {
        uint64_t key = tree->calls.keys.items[i];
        if (calls[i].total != 0)
            vector_push(&totals->call_totals, (struct call_total){metric, key >> 32, (uint32_t)key,
                                                                  calls[i].total, UNKNOWN_COUNT});
    }
}

static void add_totals_from_stacks(const struct profile *profile, const struct tree *tree,
                                   metric_id metric, struct totals *totals) {
    SCOPED_FREE struct cost *by_node = NEW_ARRAY(struct cost, tree->count);
    struct amount whole = {0};
    for (metric_id part = 0; part < profile->metrics.count; part++) {
        const struct amount_map *sums = profile_node_sums(profile, part);
        if (!(profile->metrics.items[metric].parts >> part & 1))
            continue;
        for (node_id node = 0; node < sums->index_plus_one.count; node++) {
            if (!sums->index_plus_one.items[node])
                continue;
            amount_add(&whole, amount_map_get(sums, node));
            by_node[tree->shown_as[node]].self += amount_map_get(sums, node).weight;
        }
    }
    for (node_id node = tree->count - 1; node > 0; node--) {
        by_node[node].total += by_node[node].self;
        by_node[tree->nodes[node].parent].total += by_node[node].total;
    }
    vector_push(&totals->metric_totals, (struct metric_total){whole.weight, whole.samples});
    add_function_totals(profile, &tree->functions, by_node, metric, totals);
    add_line_and_call_totals(tree, by_node, metric, totals);
}

static void add_totals_from_edges(const struct profile *profile, struct totals *totals) {
    vector_resize(&totals->metric_totals, profile->metrics.count);
    vector_for_each (cost, &profile->function_costs) {
        totals->metric_totals.items[cost->metric].total += isnan(cost->self) ? 0 : cost->self;
        vector_push(&totals->function_totals,
                    (struct function_total){cost->metric, cost->function, cost->self, cost->total,
                                            cost->calls});
    }
    vector_for_each (edge, &profile->edges)
        vector_push(
            &totals->call_totals,
            (struct call_total){edge->metric, edge->caller, edge->callee, edge->cost, edge->calls});
}

static void add_to_metric(const struct track_sum *sum, void *by_metric) {
    amount_add((struct amount *)by_metric + sum->metric, sum->amount);
}

static struct error *add_track_totals(struct profile *profile, track_id track,
                                      struct totals *totals) {
    struct amount stored[MAX_METRICS] = {0};
    TRY(profile_visit_track_sums(profile, track, add_to_metric, stored));
    for (metric_id metric = 0; metric < profile->metrics.count; metric++) {
        struct amount sum = {0};
        for (metric_id part = 0; part < profile->metrics.count; part++)
            if (profile->metrics.items[metric].parts >> part & 1)
                amount_add(&sum, stored[part]);
        if (sum.weight != 0 || metric == profile->default_metric)
            vector_push(&totals->track_totals,
                        (struct track_total){metric, track, sum.weight, sum.samples});
    }
    return NULL;
}

struct error *totals_compute(struct profile *profile, struct totals *totals) {
    if (!profile->has_stacks) {
        add_totals_from_edges(profile, totals);
        return NULL;
    }
    SCOPED(tree_deinit) struct tree tree;
    tree_init(&tree, profile);
    for (metric_id metric = 0; metric < profile->metrics.count; metric++)
        add_totals_from_stacks(profile, &tree, metric, totals);
    for (track_id track = 0; track < profile->tracks.count; track++)
        TRY(add_track_totals(profile, track, totals));
    return NULL;
}

void totals_deinit(struct totals *totals) {
    vector_deinit(&totals->metric_totals);
    vector_deinit(&totals->function_totals);
    vector_deinit(&totals->line_totals);
    vector_deinit(&totals->call_totals);
    vector_deinit(&totals->track_totals);
}
