// What a rule sees, and how it reports. A rule is one file in rules/ and one line in findings.c:
//
//     static struct error *evaluate(struct rule_context *context) {
//         SCOPED_MARKS sleeping = mark_stacks(context, patterns, BELOW_OWN_CODE);
//         SCOPED_CANDIDATES candidates = {0};
//         candidates_add_marked(context, &candidates, sleeping);
//         struct finding *finding = emit_finding(context, &candidates, MIN_FINDING_PCT);
//         if (finding) { finding->title = ...; finding->evidence = ...; finding->advice = ...; }
//         return NULL;
//     }
//     const struct rule sleep_rule = {.name = "sleep", .evaluate = evaluate};
//
// A rule that does not go by stacks calls context_add_finding() itself. Nodes here are the
// profile's, with all frames; 0 stands for none.
#pragma once

#include "analysis/loops/hot_code.h"
#include "analysis/run/whole_run.h"
#include "analysis/select/names.h"
#include "analysis/select/source_text.h"
#include "base/text.h"
#include "findings/findings.h"

#define MIN_FINDING_PCT 3.0

struct rule_context;

struct rule {
    const char *name;
    struct error *(*evaluate)(struct rule_context *context); // a profile with stacks; may be NULL
    struct error *(*evaluate_table)(struct rule_context *context); // one without; may be NULL
    metric_kinds metrics; // those that it is asked about; 0 stands for KINDS_OF_COMPUTING
};

// What rules ask most about a stack. A node here is one on it, the stack's own included.
struct stack_summary {
    node_id own;          // the innermost frame of the user's code
    node_id called;       // the first of a library's below `own`
    node_id python;       // the innermost Python frame
    node_id blamed_frame; // the innermost frame that is not TRAIT_SUPPORT
    uint32_t own_line;    // the index of `own` in the context's lines
};

enum trait {
    TRAIT_PYTHON = 1 << 0,
    TRAIT_INTERPRETER = 1 << 1,
    // Works on behalf of its caller: the interpreter, the kernel, libc, the C++ library, a PLT
    // stub.
    TRAIT_SUPPORT = 1 << 2,
    TRAIT_UNNAMED = 1 << 3,
    TRAIT_WRAPPER = 1 << 4, // a decorator's: the function that it calls is the one that was meant
};

// A line of the user's code; in code without line numbers, a function.
struct own_line {
    function_id function;
    string_id file;
    uint32_t line;
    node_id node; // the heaviest stack that ends on it
};

// `import numpy as np` gives the alias "np" the name "numpy".
struct python_import {
    string_id file;
    const char *alias, *name;
};

struct rule_context {
    struct selection *selection;
    const struct profile *profile;
    struct findings *findings;
    const struct catalogue *catalogue;
    const struct rule *rule; // that is being asked

    uint8_t *traits;          // enum trait, by function_id
    const char **short_names; // by function_id; a Python function's lacks its class
    bool *is_explained;       // by function_id, without stacks: a finding has its time
    // Without the interpreter's own frames, a stack cannot show whether bytecode was running.
    bool has_interpreter_frames;

    // The rest is empty for a profile without stacks.
    function_id *function_of_node; // rules walk the tree often, and this saves them two look-ups
    struct stack_summary *stacks;  // by node
    const struct idle_stack *idle; // by node
    struct amount *unclaimed;      // by node: running time that no finding has taken yet
    uint32_t *claimants;           // by node: the finding that took all of it, as an index plus 1
    VECTOR(node_id) leaves;        // the nodes that had any running time
    VECTOR(struct own_line) lines; // the first stands for none

    double notable_of; // the weight that the thresholds of rules are shares of

    // Made when first asked for.
    struct ranks *ranks;
    struct hot_code *code;
    struct source_text sources;
    VECTOR(struct python_import) imports;
    const char **plain_names; // by function_id
};

MUST_CHECK struct error *rule_context_init(struct rule_context *context,
                                           struct selection *selection, struct findings *findings);
void rule_context_deinit(struct rule_context *context);

// Whether an amount is at least that share of `notable_of`, and more than a few stray samples.
bool context_is_notable(const struct rule_context *context, struct amount amount, double min_pct);
// Without stacks: whether the findings so far leave that much of the total.
bool context_has_room_for(const struct rule_context *context, struct amount amount);
// A table made with strip_dirs() gives a library's files no folder, as if they were the user's.
bool function_is_surely_own(const struct rule_context *context, function_id function);
// A finding of the current rule, with its share, no place and empty texts. The pointer lasts until
// the next is added. Its source line and gain are filled in later, where the rule sets none.
struct finding *context_add_finding(struct rule_context *context, struct amount amount);
// Withdraws the last finding. Its time stays claimed, so that it does not come back as a hot spot.
void context_drop_finding(struct rule_context *context);
// Points the finding at the user's innermost line on that stack.
void finding_point_at(struct finding *finding, const struct rule_context *context, node_id node);
// Sorts them, and keeps a copy.
void finding_set_places(struct finding *finding, struct rule_context *context, place_list *places);
// A string that lasts as long as the findings.
const char *context_format(struct rule_context *context, const char *format, ...) PRINTF_LIKE(2);
// Takes up to `amount` from a node's unclaimed time, and returns what it got.
struct amount context_claim(struct rule_context *context, node_id node, struct amount amount);

static inline function_id node_function_id(const struct rule_context *context, node_id node) {
    return context->function_of_node[node];
}

static inline node_id node_parent(const struct rule_context *context, node_id node) {
    return context->profile->nodes.items[node].parent;
}

static inline const char *node_name(const struct rule_context *context, node_id node) {
    return context->short_names[node_function_id(context, node)];
}

static inline bool node_has_trait(const struct rule_context *context, node_id node,
                                  enum trait trait) {
    return context->traits[node_function_id(context, node)] & trait;
}

static inline enum layer node_layer(const struct rule_context *context, node_id node) {
    return context->selection->layers[node_function_id(context, node)];
}

// The user's innermost frame above the node.
static inline node_id node_own_caller(const struct rule_context *context, node_id node) {
    return context->stacks[node_parent(context, node)].own;
}

// The index in `lines` of the user's innermost line on the stack, or 0.
static inline uint32_t node_own_line(const struct rule_context *context, node_id node) {
    return context->stacks[node].own_line;
}

static inline double node_unclaimed(const struct rule_context *context, node_id node) {
    return context->unclaimed[node].weight;
}
