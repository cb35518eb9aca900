#include "findings/sites/sites.h"

#include "analysis/tables/rows.h"

#define MIN_CALLING_PCT 1.0

// Stripped code goes by the nearest caller in its binary that has a name.
static node_id named_frame_for(const struct rule_context *context, node_id node) {
    enum { MOST_FRAMES = 64 };
    module_id module = profile_node_function(context->profile, node)->module;
    node_id at = node;
    for (int i = 0; i < MOST_FRAMES; i++, at = node_parent(context, at)) {
        const struct function *function = profile_node_function(context->profile, at);
        if (function->module != module || function->flags & FUNCTION_STARTUP)
            break;
        if (!(function->flags & FUNCTION_UNNAMED))
            return at;
    }
    return node;
}

// The library function that the user's frame calls on this stack, if it has a name.
static function_id called_on(const struct rule_context *context, node_id leaf) {
    const struct stack_summary *stack = &context->stacks[leaf];
    if (!stack->own) // an installed program: what does the work stands in
        return node_function_id(context, node_layer(context, stack->blamed_frame) == LAYER_OTHER
                                             ? leaf
                                             : named_frame_for(context, stack->blamed_frame));
    const struct function *called = profile_node_function(context->profile, stack->called);
    return called->language == LANGUAGE_MARKER ? 0 : node_function_id(context, stack->called);
}

// Two frames have one key if they are one place, whatever their addresses.
static uint64_t key_of_place(const struct rule_context *context, node_id own) {
    expression_id expression = profile_node_frame(context->profile, own)->expression;
    return expression ? key_of_pair(UINT32_MAX, expression)
                      : key_of_pair(node_own_line(context, own), 0);
}

// What a line of Python calls in native code is often the interpreter's doing, as malloc is.
static uint64_t key_of_site(const struct rule_context *context, node_id own, function_id called) {
    bool tells_apart =
        !profile_node_frame(context->profile, own)->expression &&
        (!node_has_trait(context, own, TRAIT_PYTHON) || context->traits[called] & TRAIT_PYTHON);
    return key_of_place(context, own) | (tells_apart ? called : 0);
}

// On a stack that runs on through the user's code, what the site itself calls.
static function_id called_from(const struct rule_context *context, struct site_stack stack) {
    while (context->stacks[stack.leaf].own > stack.own)
        stack.leaf = node_parent(context, context->stacks[stack.leaf].own);
    return called_on(context, stack.leaf);
}

// `by_function` is zero before and after. A few hundred stacks are enough to tell.
static function_id chief_callee(const struct rule_context *context, const struct site *site,
                                double *by_function) {
    enum { MOST_STACKS = 256 };
    function_id seen[MOST_STACKS], chief = 0;
    size_t count = 0;
    for (size_t i = 0; i < site->stacks.count; i += 1 + site->stacks.count / MOST_STACKS) {
        function_id called = seen[count++] = called_from(context, site->stacks.items[i]);
        by_function[called] += node_unclaimed(context, site->stacks.items[i].leaf);
        chief = by_function[called] > by_function[chief] ? called : chief;
    }
    while (count--)
        by_function[seen[count]] = 0;
    return chief;
}

static void describe(const struct rule_context *context, struct site *site, double *by_function) {
    double heaviest = 0;
    vector_for_each (stack, &site->stacks) {
        struct amount amount = context->unclaimed[stack->leaf];
        amount_add(&site->amount, amount);
        if (amount.weight > heaviest) {
            heaviest = amount.weight;
            site->node = stack->own;
        }
    }
    const struct frame *frame = profile_node_frame(context->profile, site->node);
    site->function = frame->function;
    site->file = frame->file;
    site->line = frame->line;
    site->expression =
        frame->expression ? &context->profile->expressions.items[frame->expression] : NULL;
    site->calls = UNKNOWN_COUNT;
    site->called = chief_callee(context, site, by_function);
}

static void divide_stacks(const struct rule_context *context, struct sites *sites) {
    SCOPED(id_map_deinit) struct id_map index = {0};
    vector_for_each (leaf, &context->leaves) {
        if (node_unclaimed(context, *leaf) <= 0)
            continue;
        node_id own = context->stacks[*leaf].own;
        uint64_t key = key_of_site(context, own, called_on(context, *leaf));
        uint32_t at = sites->list.count;
        if (!id_map_get(&index, key, &at)) {
            id_map_set(&index, key, at);
            vector_push(&sites->list, (struct site){0});
        }
        vector_push(&sites->list.items[at].stacks, (struct site_stack){*leaf, own});
    }
}

// The leaves in an order in which those below each node stand together.
struct subtrees {
    node_id *leaves;
    uint32_t *first, *count; // by node
    double *weight;
};

static void subtrees_deinit(struct subtrees *subtrees) {
    free(subtrees->leaves);
    free(subtrees->first);
    free(subtrees->count);
    free(subtrees->weight);
}

static struct subtrees subtrees_of(const struct rule_context *context) {
    size_t count = context->selection->profile_node_count;
    struct subtrees tree = {NEW_ARRAY(node_id, count), NEW_ARRAY(uint32_t, count),
                            NEW_ARRAY(uint32_t, count), NEW_ARRAY(double, count)};
    for (node_id node = count; node-- > 1;) {
        tree.count[node] += node_unclaimed(context, node) > 0;
        tree.weight[node] += node_unclaimed(context, node);
        tree.count[node_parent(context, node)] += tree.count[node];
        tree.weight[node_parent(context, node)] += tree.weight[node];
    }
    SCOPED_FREE uint32_t *next = NEW_ARRAY(uint32_t, count);
    for (node_id node = 1; node < count; node++) {
        next[node] = tree.first[node] = next[node_parent(context, node)];
        next[node_parent(context, node)] += tree.count[node];
        if (node_unclaimed(context, node) > 0)
            tree.leaves[next[node]++] = node;
    }
    return tree;
}

struct own_frame {
    uint64_t place;
    uint32_t first_leaf;
    node_id node;
};

static int compare_own_frames(const void *left, const void *right) {
    const struct own_frame *a = left, *b = right;
    return COMPARE(a->place, b->place) ?: COMPARE(a->first_leaf, b->first_leaf) ?: COMPARE(a->node, b->node);
}

static void gather_calling(const struct rule_context *context, struct sites *sites) {
    SCOPED(subtrees_deinit) struct subtrees tree = subtrees_of(context);
    SCOPED_VECTOR(struct own_frame) frames = {0};
    for (node_id node = 1; node < context->selection->profile_node_count; node++)
        if (context->stacks[node].own == node && tree.count[node])
            vector_push(&frames,
                        (struct own_frame){key_of_place(context, node), tree.first[node], node});
    vector_sort(&frames, compare_own_frames);
    SCOPED_VECTOR(node_id) outermost = {0};
    double weight = 0;
    vector_for_each (frame, &frames) {
        node_id last = outermost.count ? *vector_last(&outermost) : 0;
        if (!last || frame->first_leaf >= tree.first[last] + tree.count[last]) {
            vector_push(&outermost, frame->node);
            weight += tree.weight[frame->node];
        }
        if (frame != vector_last(&frames) && frame[1].place == frame->place)
            continue;
        if (100 * weight >= MIN_CALLING_PCT * context->notable_of) {
            struct site site = {.has_callbacks = true};
            vector_for_each (own, &outermost)
                for (uint32_t i = 0; i < tree.count[*own]; i++)
                    vector_push(&site.stacks,
                                (struct site_stack){tree.leaves[tree.first[*own] + i], *own});
            vector_push(&sites->calling, site);
        }
        outermost.count = 0;
        weight = 0;
    }
}

static void add_row(const struct rule_context *context, struct sites *sites, function_id caller,
                    function_id called, double weight, int64_t calls) {
    const struct function *function = &context->profile->functions.items[caller];
    if (weight > 0)
        vector_push(&sites->list,
                    (struct site){.amount = amount_of_cost(context->selection, weight),
                                  .function = caller,
                                  .called = called,
                                  .file = function->file,
                                  .line = function->line,
                                  .calls = calls});
}

// Without stacks, a site is one of the user's functions with a library function that it calls.
static void divide_table(const struct rule_context *context, struct sites *sites) {
    metric_id metric = context->selection->metric;
    vector_for_each (edge, &context->profile->edges)
        if (edge->metric == metric && function_is_surely_own(context, edge->caller) &&
            context->selection->layers[edge->callee] != LAYER_USER)
            add_row(context, sites, edge->caller, edge->callee, edge->cost, edge->calls);
    sites->may_overlap = !sites->list.count;
    vector_for_each (cost, &context->profile->function_costs)
        if (sites->may_overlap && cost->metric == metric && cost->function &&
            !function_is_surely_own(context, cost->function))
            add_row(context, sites, 0, cost->function, cost->total >= 0 ? cost->total : cost->self,
                    cost->calls);
}

static int compare_sites(const void *left, const void *right) {
    const struct site *a = left, *b = right;
    int lightest_first = COMPARE(a->amount.weight, b->amount.weight);
    return (a->has_callbacks ? lightest_first : -lightest_first) ?: COMPARE(b->node, a->node) ?: COMPARE(a->called, b->called);
}

void sites_divide(const struct rule_context *context, struct sites *sites) {
    if (context->selection->is_estimated) {
        divide_table(context, sites);
    } else {
        divide_stacks(context, sites);
        SCOPED_FREE double *by_function = NEW_ARRAY(double, context->profile->functions.count);
        vector_for_each (site, &sites->list)
            describe(context, site, by_function);
    }
    vector_sort(&sites->list, compare_sites);
}

void sites_add_calling(const struct rule_context *context, struct sites *sites) {
    if (context->selection->is_estimated)
        return;
    gather_calling(context, sites);
    SCOPED_FREE double *by_function = NEW_ARRAY(double, context->profile->functions.count);
    vector_for_each (site, &sites->calling)
        describe(context, site, by_function);
    vector_sort(&sites->calling, compare_sites);
}

void sites_deinit(struct sites *sites) {
    vector_for_each (site, &sites->list)
        vector_deinit(&site->stacks);
    vector_for_each (site, &sites->calling)
        vector_deinit(&site->stacks);
    vector_deinit(&sites->list);
    vector_deinit(&sites->calling);
}

struct amount site_unclaimed(const struct rule_context *context, const struct site *site) {
    struct amount amount =
        site->stacks.count || site->is_claimed ? (struct amount){0} : site->amount;
    vector_for_each (stack, &site->stacks)
        amount_add(&amount, context->unclaimed[stack->leaf]);
    return amount;
}

void finding_point_at_site(struct finding *finding, const struct site *site) {
    finding->function = site->function;
    finding->file = site->file;
    finding->line = site->line;
    finding->expression = site->expression;
}
