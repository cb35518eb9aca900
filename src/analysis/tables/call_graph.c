#include "analysis/tables/call_graph.h"

#include "analysis/tables/rows.h"

#include <math.h>

struct call_tally {
    uint32_t times_on_stack;
    double heaviest;
};

static void calls_from_view(const struct selection *selection, struct id_map *index,
                            call_list *calls) {
    SCOPED_VECTOR(struct call_tally) tallies = {0};
    for (struct view_walk walk = {0}; view_walk_next(selection, &walk);) {
        const struct view_node *node = &selection->nodes.items[walk.node];
        function_id caller = view_function_id(selection, node->parent);
        function_id callee = view_function_id(selection, walk.node);
        uint32_t at = calls->count;
        if (!id_map_get(index, key_of_pair(caller, callee), &at)) {
            id_map_set(index, key_of_pair(caller, callee), at);
            vector_push(calls, (struct call){caller, callee, .calls = UNKNOWN_COUNT});
            vector_resize(&tallies, calls->count);
        }
        struct call_tally *tally = &tallies.items[at];
        struct call *call = &calls->items[at];
        if (walk.is_leaving) {
            tally->times_on_stack--;
        } else if (tally->times_on_stack++ == 0) {
            struct amount total = view_total(selection, walk.node);
            amount_add(&call->amount, total);
            if (total.weight > tally->heaviest) {
                tally->heaviest = total.weight;
                call->site = selection->nodes.items[node->parent].frame;
            }
        }
    }
}

static int compare_calls(const void *left, const void *right) {
    const struct call *a = left, *b = right;
    int order = COMPARE(fmax(b->amount.weight, -1), fmax(a->amount.weight, -1));
    return order ? order
                 : COMPARE(key_of_pair(a->caller, a->callee), key_of_pair(b->caller, b->callee));
}

void collect_calls(const struct selection *selection, call_list *calls) {
    const struct profile *profile = selection->profile;
    SCOPED(id_map_deinit) struct id_map index = {0};
    if (!selection->is_estimated)
        calls_from_view(selection, &index, calls);
    vector_for_each (edge, &profile->edges) {
        uint32_t at;
        if (!(profile->metrics.items[selection->metric].parts >> edge->metric & 1))
            continue;
        if (selection->is_estimated)
            vector_push(calls, (struct call){edge->caller, edge->callee,
                                             amount_of_cost(selection, edge->cost), edge->calls});
        else if (!filters_narrow(selection->filters) &&
                 id_map_get(&index, key_of_pair(edge->caller, edge->callee), &at))
            calls->items[at].calls = edge->calls;
    }
    vector_sort(calls, compare_calls);
}
