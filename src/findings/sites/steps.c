#include "findings/sites/steps.h"

#include "analysis/tables/expressions.h"
#include "base/wildcards.h"
#include "findings/sites/evidence.h"
#include "findings/sites/frames.h"

// With more elements, an operation's work outweighs the cost of starting it.
enum { MOST_ELEMENTS = 1000 };
// A site with less has too few samples to show its operands, and hardly matters.
#define TINY_PCT 1.0
#define COSTLY_BUILTIN_PCT 20.0
// Running bytecode for this much of its time shows that a site has no long work to do.
#define MIN_BYTECODE_FRACTION 0.1
enum { MIN_SAMPLES_TO_SPREAD = 30, FEWEST_OVERHEAD_FUNCTIONS = 7 };

static bool runs_bytecode(const struct rule_context *context, const struct site *site) {
    double all = 0, in_bytecode = 0;
    vector_for_each (stack, &site->stacks) {
        node_id node = stack->leaf;
        while (profile_node_frame(context->profile, node)->inline_depth)
            node = node_parent(context, node);
        double weight = stack_self(context->selection, stack->leaf).weight;
        all += weight;
        in_bytecode += context->stacks[node].python == stack->own &&
                               (node == stack->own ||
                                function_runs_bytecode(context, node_function_id(context, node)))
                           ? weight
                           : 0;
    }
    return context->has_interpreter_frames && in_bytecode >= MIN_BYTECODE_FRACTION * all;
}

// Overhead is spread over many functions, where real work gathers in a few loops.
static bool has_busy_loop(const struct rule_context *context, const struct site *site) {
    SCOPED_FREE double *weights = NEW_ARRAY(double, context->profile->functions.count);
    double all = 0, squares = 0;
    vector_for_each (stack, &site->stacks) {
        function_id function = node_function_id(context, stack->leaf);
        double weight = stack_self(context->selection, stack->leaf).weight;
        all += weight;
        if (!(context->traits[function] & (TRAIT_PYTHON | TRAIT_INTERPRETER)))
            weights[function] += weight;
    }
    for (size_t id = 0; id < context->profile->functions.count; id++)
        squares += weights[id] * weights[id];
    return site->amount.samples >= MIN_SAMPLES_TO_SPREAD &&
           squares * FEWEST_OVERHEAD_FUNCTIONS > all * all;
}

// Taking one item, or a view of an array, costs the same however large the container is.
static bool reads_container(struct rule_context *context, struct site *site,
                            const struct operand *container) {
    enum operation operation = site->expression->operation;
    const char *type = profile_string(context->profile, container->type),
               *text = site_evidence(context, site)->expression;
    if (operation != OPERATION_GET_ITEM && operation != OPERATION_SET_ITEM)
        return true;
    bool may_slice = !text || strchr(text, ':') || strstr(text, "...");
    return may_slice && !(operation == OPERATION_GET_ITEM && string_equals(type, "numpy.ndarray"));
}

static bool has_small_operands(struct rule_context *context, struct site *site) {
    const struct operand *operands = profile_operands(context->profile, site->expression);
    bool has_sizes = false;
    for (size_t i = 0; i < site->expression->operand_count; i++) {
        const char *type = profile_string(context->profile, operands[i].type);
        if (operands[i].length > MOST_ELEMENTS &&
            (i > 0 || reads_container(context, site, &operands[i])))
            return false;
        has_sizes |= string_starts_with(type, "numpy.") || string_equals(type, "float");
    }
    // A call may make much from little, as zeros(n) does, and an int may have a million digits.
    return has_sizes || site->expression->operation == OPERATION_GET_ITEM ||
           site->expression->operation == OPERATION_SET_ITEM;
}

// Such as str() of a float: however small its operands, it has work of its own to do.
static bool is_costly_builtin(struct rule_context *context, struct site *site) {
    if (100 * site->amount.weight < COSTLY_BUILTIN_PCT * context->notable_of)
        return false;
    const char *call = site_evidence(context, site)->call;
    return call && name_matches(call, NAMES("round", "str", "repr", "format", "print"));
}

// These take no longer for a large operand than for a small one.
static bool is_quick_builtin(struct rule_context *context, struct site *site) {
    const char *call = site_evidence(context, site)->call;
    return call && !(context->traits[site->called] & TRAIT_PYTHON) &&
           name_matches(call, NAMES("zip", "enumerate", "range", "reversed", "len", "isinstance"));
}

bool site_is_step(struct rule_context *context, struct site *site) {
    if (!site->node || site->has_callbacks)
        return false;
    if (!(context->traits[site->function] & TRAIT_PYTHON))
        return !site->called;
    if (100 * site->amount.weight < TINY_PCT * context->notable_of || runs_bytecode(context, site))
        return true;
    if (!site->expression)
        return false;
    // What a call of the user's own function leaves on its line is setting up and clearing away.
    const struct operand *callee = expression_callee(context->profile, site->expression);
    if (callee && !site->called &&
        string_equals(profile_string(context->profile, callee->type), "function"))
        return true;
    if (is_costly_builtin(context, site))
        return false;
    if (is_quick_builtin(context, site))
        return true;
    bool calls_python = context->traits[site->called] & TRAIT_PYTHON;
    switch (site->expression->operation) {
    case OPERATION_CALL:
    case OPERATION_BINARY:
    case OPERATION_IN_PLACE:
    case OPERATION_UNARY:
    case OPERATION_COMPARE:
    case OPERATION_GET_ITEM:
    case OPERATION_SET_ITEM:
        return has_small_operands(context, site) && !has_busy_loop(context, site) &&
               (!calls_python ||
                strstr(profile_string(context->profile,
                                      context->profile->functions.items[site->called].file),
                       "/numpy/"));
    case OPERATION_CONTAINS:
    case OPERATION_DELETE_ITEM:
    case OPERATION_IMPORT:
    case OPERATION_FORMAT:
        return false;
    default:
        return !calls_python;
    }
}
