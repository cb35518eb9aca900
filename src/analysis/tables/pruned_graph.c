#include "analysis/tables/pruned_graph.h"

#include "analysis/tables/call_graph.h"

#include <math.h>

#define NOT_DRAWN UINT32_MAX

void pruned_graph_deinit(struct pruned_graph *graph) {
    vector_deinit(&graph->nodes);
    vector_deinit(&graph->edges);
}

static double size_of(double weight) {
    return isnan(weight) ? 0 : fabs(weight);
}

static double size_of_row(const struct row *row) {
    return fmax(size_of(row->total.weight), size_of(row->self.weight));
}

// A function earns its place by the time that ends in it, or that branches or joins there. One that
// only hands its time on says little, unless the user wrote it.
static double *measure_interest(const struct selection *selection, const struct rows *rows,
                                const call_list *calls) {
    size_t count = selection->profile->functions.count;
    SCOPED_FREE double *heaviest_in = NEW_ARRAY(double, count);
    SCOPED_FREE double *heaviest_out = NEW_ARRAY(double, count);
    vector_for_each (call, calls) {
        if (!call->caller || call->caller == call->callee)
            continue;
        double size = size_of(call->amount.weight);
        heaviest_in[call->callee] = fmax(heaviest_in[call->callee], size);
        heaviest_out[call->caller] = fmax(heaviest_out[call->caller], size);
    }
    double *interest = NEW_ARRAY(double, count);
    vector_for_each (row, &rows->list) {
        double total = size_of_row(row);
        interest[row->function] = size_of(row->self.weight) +
                                  fmax(0, total - heaviest_out[row->function]) +
                                  fmax(0, total - heaviest_in[row->function]) / 2 +
                                  total * (row->layer == LAYER_USER ? 0.5 : 0.002);
    }
    return interest;
}

static int compare_interest(const void *left, const void *right, void *context) {
    const double *interest = context;
    function_id a = ((const struct row *)left)->function, b = ((const struct row *)right)->function;
    return interest[a] != interest[b] ? COMPARE(interest[b], interest[a]) : COMPARE(a, b);
}

static void choose_nodes(const struct selection *selection, struct graph_limits limits,
                         const call_list *calls, struct pruned_graph *graph) {
    SCOPED_ROWS rows = {0};
    rows_of_functions(selection, &rows);
    graph->function_count = rows.list.count;
    if (!rows.list.count)
        return;
    SCOPED_FREE double *interest = measure_interest(selection, &rows, calls);
    qsort_r(rows.list.items, rows.list.count, sizeof(struct row), compare_interest, interest);
    size_t most = limits.node_count ? MIN(limits.node_count, MOST_GRAPH_NODES) : MOST_GRAPH_NODES;
    double smallest = fabs(selection->total.weight) * limits.node_fraction;
    vector_for_each (row, &rows.list) {
        if (graph->nodes.count == most || size_of_row(row) < smallest)
            continue;
        vector_push(&graph->nodes, (struct graph_node){*row});
        graph->shown_self += isnan(row->self.weight) ? 0 : row->self.weight;
    }
}

struct edge_tally {
    uint32_t times_on_stack;
    double skipping, inlined; // of the edge's weight
};

struct joiner {
    const struct selection *selection;
    struct pruned_graph *graph;
    uint32_t *node_of_function;
    struct id_map edge_of_pair;
    VECTOR(struct edge_tally) tallies;
};

static void joiner_deinit(struct joiner *joiner) {
    free(joiner->node_of_function);
    id_map_deinit(&joiner->edge_of_pair);
    vector_deinit(&joiner->tallies);
}

static uint32_t edge_between(struct joiner *joiner, uint32_t caller, uint32_t callee) {
    uint32_t at = joiner->graph->edges.count;
    if (!id_map_get(&joiner->edge_of_pair, key_of_pair(caller, callee), &at)) {
        id_map_set(&joiner->edge_of_pair, key_of_pair(caller, callee), at);
        vector_push(&joiner->graph->edges,
                    (struct graph_edge){caller, callee, .calls = UNKNOWN_COUNT});
        vector_resize(&joiner->tallies, at + 1);
    }
    return at;
}

// Each drawn function on a stack is joined to the nearest drawn one above it.
static void join_by_stacks(struct joiner *joiner) {
    const struct selection *selection = joiner->selection;
    SCOPED_VECTOR(view_id) drawn = {0};
    for (struct view_walk walk = {0}; view_walk_next(selection, &walk);) {
        uint32_t callee = joiner->node_of_function[view_function_id(selection, walk.node)];
        if (callee == NOT_DRAWN)
            continue;
        drawn.count -= walk.is_leaving;
        view_id above = drawn.count ? *vector_last(&drawn) : VIEW_ROOT;
        if (!walk.is_leaving)
            vector_push(&drawn, walk.node);
        if (above == VIEW_ROOT)
            continue;
        uint32_t at = edge_between(
            joiner, joiner->node_of_function[view_function_id(selection, above)], callee);
        struct edge_tally *tally = &joiner->tallies.items[at];
        const struct view_node *node = &selection->nodes.items[walk.node];
        if (walk.is_leaving) {
            tally->times_on_stack--;
        } else if (tally->times_on_stack++ == 0) {
            double weight = view_total(selection, walk.node).weight;
            joiner->graph->edges.items[at].weight += weight;
            if (node->parent != above)
                tally->skipping += weight;
            else if (view_frame(selection, walk.node)->inline_depth)
                tally->inlined += weight;
        }
    }
    for (size_t at = 0; at < joiner->tallies.count; at++) {
        struct graph_edge *edge = &joiner->graph->edges.items[at];
        edge->skips_functions = 2 * fabs(joiner->tallies.items[at].skipping) > fabs(edge->weight);
        edge->is_inlined = 2 * fabs(joiner->tallies.items[at].inlined) > fabs(edge->weight);
    }
}

// Where a file states a call's own numbers, they take the place of the estimate.
static void take_stated_calls(struct joiner *joiner, const call_list *calls) {
    vector_for_each (call, calls) {
        uint32_t caller = joiner->node_of_function[call->caller];
        uint32_t callee = joiner->node_of_function[call->callee];
        if (caller == NOT_DRAWN || callee == NOT_DRAWN)
            continue;
        uint32_t at = edge_between(joiner, caller, callee);
        struct graph_edge *edge = &joiner->graph->edges.items[at];
        if (joiner->selection->is_estimated)
            *edge = (struct graph_edge){caller, callee, call->amount.weight, call->calls};
        else if (!edge->skips_functions)
            edge->calls = call->calls;
    }
}

static int compare_edges(const void *left, const void *right) {
    const struct graph_edge *a = left, *b = right;
    int order = COMPARE(size_of(b->weight), size_of(a->weight));
    return order ? order
                 : COMPARE(key_of_pair(a->caller, a->callee), key_of_pair(b->caller, b->callee));
}

static void drop_light_edges(struct pruned_graph *graph, double smallest) {
    vector_sort(&graph->edges, compare_edges);
    SCOPED_FREE uint32_t *caller_counts = NEW_ARRAY(uint32_t, graph->nodes.count);
    size_t kept = 0;
    vector_for_each (edge, &graph->edges) {
        bool is_loop = edge->caller == edge->callee;
        uint32_t *callers = &caller_counts[edge->callee];
        bool is_light = fabs(edge->weight) < smallest;
        if (is_loop ? is_light : *callers >= MOST_CALLERS_OF_A_NODE || (is_light && *callers))
            continue;
        *callers += !is_loop;
        graph->edges.items[kept++] = *edge;
    }
    graph->edges.count = kept;
}

static uint32_t heaviest_start(const struct pruned_graph *graph) {
    SCOPED_FREE double *called = NEW_ARRAY(double, graph->nodes.count);
    vector_for_each (edge, &graph->edges)
        called[edge->callee] += edge->caller == edge->callee ? 0 : size_of(edge->weight);
    uint32_t best = 0;
    double best_score = -INFINITY;
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        double score = size_of_row(&graph->nodes.items[id].row) - called[id] / 2;
        if (score > best_score) {
            best = id;
            best_score = score;
        }
    }
    return best;
}

// It ends at a function that spends more itself than in any one call.
static void mark_hot_path(struct pruned_graph *graph) {
    struct graph_node *nodes = graph->nodes.items;
    for (uint32_t at = heaviest_start(graph); at != NOT_DRAWN;) {
        uint32_t caller = at;
        nodes[caller].is_hot = true;
        at = NOT_DRAWN;
        vector_for_each (edge, &graph->edges) {
            if (edge->caller != caller || nodes[edge->callee].is_hot)
                continue;
            edge->is_hot = size_of(edge->weight) > size_of(nodes[caller].row.self.weight);
            at = edge->is_hot ? edge->callee : NOT_DRAWN;
            break;
        }
    }
}

void pruned_graph_build(const struct selection *selection, struct graph_limits limits,
                        struct pruned_graph *graph) {
    SCOPED_LIST(call_list) calls = {0};
    collect_calls(selection, &calls);
    choose_nodes(selection, limits, &calls, graph);
    if (!graph->nodes.count)
        return;
    size_t count = selection->profile->functions.count;
    SCOPED(joiner_deinit) struct joiner joiner = {selection, graph, NEW_ARRAY(uint32_t, count)};
    memset(joiner.node_of_function, 0xff, count * sizeof(uint32_t));
    for (uint32_t id = 0; id < graph->nodes.count; id++)
        joiner.node_of_function[graph->nodes.items[id].row.function] = id;
    join_by_stacks(&joiner);
    take_stated_calls(&joiner, &calls);
    drop_light_edges(graph, fabs(selection->total.weight) * limits.edge_fraction);
    mark_hot_path(graph);
}
