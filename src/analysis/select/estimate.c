// A tree for a profile that knows only callers and callees. Each function's time is divided among
// its callees as the whole run divided it, which is a guess. Then each function's nodes are scaled
// to add up to its self in the file, so that at least those numbers are true.
#include "analysis/select/parts.h"

#include <math.h>

// A call is followed while it has this share of the run: at most its inverse in nodes per level.
#define SMALLEST_SHARE 1e-4
enum { MOST_NODES = 500000, DEEPEST = 200 };

struct estimated_function {
    double self, total;
    double called_cost;  // what its edges from other functions add up to
    double called_count; // the same in calls
    double placed_self;  // what its nodes add up to
    uint32_t first_edge, edge_count;
    function_id heaviest_caller;
    double heaviest_caller_cost;
    view_id heaviest_node; // or 0
    double heaviest_node_weight;
    uint32_t on_path_of; // the last node whose path was found to hold it
};

struct estimate {
    struct selection *selection;
    struct estimated_function *functions;
    VECTOR(struct edge) edges; // by caller, without direct recursion
    double smallest_weight;
};

static double known_or_zero(double value) {
    return isnan(value) ? 0 : value;
}

static int compare_callers(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->callee, b->callee);
}

static void read_edges(struct estimate *estimate) {
    vector_for_each (edge, &estimate->selection->profile->edges) {
        if (selection_counts_metric(estimate->selection, edge->metric) && edge->caller &&
            edge->callee && edge->caller != edge->callee) {
            vector_push(&estimate->edges, *edge);
            estimate->functions[edge->callee].called_count += MAX(edge->calls, 1);
        }
    }
    vector_sort(&estimate->edges, compare_callers);
    vector_for_each (edge, &estimate->edges) {
        struct estimated_function *caller = &estimate->functions[edge->caller];
        struct estimated_function *callee = &estimate->functions[edge->callee];
        if (caller->edge_count++ == 0)
            caller->first_edge = edge - estimate->edges.items;
        if (isnan(edge->cost))
            edge->cost = callee->total * MAX(edge->calls, 1) / callee->called_count;
        edge->cost = fmax(edge->cost, 0);
        callee->called_cost += edge->cost;
        if (edge->cost > callee->heaviest_caller_cost) {
            callee->heaviest_caller = edge->caller;
            callee->heaviest_caller_cost = edge->cost;
        }
    }
}

// Until the node is divided, its self is all its weight.
static view_id place(struct estimate *estimate, view_id parent, function_id id, double weight) {
    struct selection *selection = estimate->selection;
    frame_id frame = profile_intern_frame(selection->profile, (struct frame){.function = id});
    view_id node = selection_add_node(selection, parent, frame);
    amount_map_at(&selection->folded_self, node)->weight = weight;
    struct estimated_function *function = &estimate->functions[id];
    if (!function->heaviest_node || weight > function->heaviest_node_weight) {
        function->heaviest_node = node;
        function->heaviest_node_weight = weight;
    }
    return node;
}

static void divide(struct estimate *estimate, view_id node) {
    struct selection *selection = estimate->selection;
    struct estimated_function *functions = estimate->functions;
    struct estimated_function *function = &functions[view_function_id(selection, node)];
    size_t depth = 0;
    for (view_id at = node; at != VIEW_ROOT; at = selection->nodes.items[at].parent, depth++)
        functions[view_function_id(selection, at)].on_path_of = node;
    uint32_t end = function->first_edge + function->edge_count;
    double whole = fmax(function->self, 0);
    for (uint32_t i = function->first_edge; i < end; i++)
        if (functions[estimate->edges.items[i].callee].on_path_of != node)
            whole += estimate->edges.items[i].cost;
    double fraction = whole > 0 ? view_self(selection, node).weight / whole : 0;
    amount_map_at(&selection->folded_self, node)->weight = fmax(function->self, 0) * fraction;
    function->placed_self += view_self(selection, node).weight;
    for (uint32_t i = function->first_edge; i < end && depth < DEEPEST; i++) {
        const struct edge *edge = &estimate->edges.items[i];
        if (functions[edge->callee].on_path_of != node && selection->nodes.count < MOST_NODES &&
            edge->cost * fraction > estimate->smallest_weight)
            place(estimate, node, edge->callee, edge->cost * fraction);
    }
}

// For a function too small to have been reached: under its heaviest caller, and so on upwards.
static void place_leftover(struct estimate *estimate, function_id id) {
    struct estimated_function *functions = estimate->functions;
    SCOPED_VECTOR(function_id) chain = {0};
    for (; id && !functions[id].heaviest_node && functions[id].on_path_of != NOT_IN_VIEW;
         id = functions[id].heaviest_caller) {
        functions[id].on_path_of = NOT_IN_VIEW;
        vector_push(&chain, id);
    }
    for (view_id parent = functions[id].heaviest_node; chain.count; chain.count--)
        parent = place(estimate, parent, *vector_last(&chain), 0);
}

static void scale_to_file(struct estimate *estimate) {
    struct selection *selection = estimate->selection;
    for (view_id node = 1; node < selection->nodes.count; node++) {
        const struct estimated_function *function =
            &estimate->functions[view_function_id(selection, node)];
        if (function->placed_self > 0)
            amount_map_at(&selection->folded_self, node)->weight *=
                function->self / function->placed_self;
    }
    for (function_id id = 1; id < selection->profile->functions.count; id++) {
        const struct estimated_function *function = &estimate->functions[id];
        if (function->placed_self > 0 || function->self == 0)
            continue;
        place_leftover(estimate, id);
        amount_map_at(&selection->folded_self, function->heaviest_node)->weight = function->self;
    }
}

// Sets unfiltered_total. What a cut listing leaves out of its stated total stays at the root.
static void read_costs(struct estimate *estimate) {
    struct selection *selection = estimate->selection;
    double listed = 0, largest = 0;
    vector_for_each (cost, &selection->profile->function_costs) {
        if (!selection_counts_metric(selection, cost->metric))
            continue;
        struct estimated_function *function = &estimate->functions[cost->function];
        function->self += known_or_zero(cost->self);
        function->total += isnan(cost->total) ? known_or_zero(cost->self) : cost->total;
        listed += known_or_zero(cost->self);
        largest = fmax(largest, function->total);
    }
    double stated = estimate->functions[0].total;
    selection->unfiltered_total = stated > listed ? stated : listed != 0 ? listed : largest;
    amount_map_at(&selection->folded_self, VIEW_ROOT)->weight =
        selection->unfiltered_total - listed + estimate->functions[0].self;
}

void selection_estimate_view(struct selection *selection) {
    size_t count = selection->profile->functions.count;
    SCOPED_FREE struct estimated_function *functions = NEW_ARRAY(struct estimated_function, count);
    struct estimate estimate = {.selection = selection, .functions = functions};
    read_costs(&estimate);
    read_edges(&estimate);
    estimate.smallest_weight = fabs(selection->unfiltered_total) * SMALLEST_SHARE;
    for (function_id id = 1; id < count; id++) {
        double uncalled = functions[id].total - functions[id].called_cost;
        // A file's rounding leaves every function a little that no caller explains.
        if (uncalled > estimate.smallest_weight && uncalled > 0.05 * functions[id].total)
            place(&estimate, VIEW_ROOT, id, uncalled);
    }
    for (view_id node = 1; node < selection->nodes.count; node++)
        divide(&estimate, node);
    scale_to_file(&estimate);
    vector_deinit(&estimate.edges);
}
