#include "findings/tunable.h"

#include "base/wildcards.h"
#include "findings/sites/frames.h"
#include "profile/model/facts.h"
#include "profile/model/ownership.h"
#include "profile/model/roles.h"

// Of the run, and of the finding.
#define MIN_POINTED_PCT 10.0
#define MIN_POINTED_FRACTION 0.25
// Every program touches some memory as it starts, and a few samples show nothing.
#define MIN_TUNABLE_NS 4e7

typedef uint8_t tunable_set;
#define TUNABLE(kind) ((tunable_set)1 << (kind))
_Static_assert(TUNABLE_COUNT <= 8 * sizeof(tunable_set), "a bit for each");

// What may help, in the order in which a finding is asked.
static const char *const helpers[TUNABLE_COUNT] = {
    [TUNABLE_FRESH_MEMORY] = "a setting of malloc",
    [TUNABLE_ALLOCATOR] = "another allocator",
    [TUNABLE_REFERENCE_BLAS] = "an installed BLAS",
    [TUNABLE_OPENMP_WAITING] = "a setting of the threads",
    [TUNABLE_BLAS_WAITING] = "a setting of the threads",
    [TUNABLE_CROWDING] = "a setting of the threads",
};

// What holds for all that the function calls.
static tunable_set tunables_under(const struct profile *profile, function_id function) {
    role_set roles = function_roles(profile, function);
    return (roles & ROLE_ALLOCATOR && roles & ROLE_LIBC ? TUNABLE(TUNABLE_ALLOCATOR) : 0) |
           (roles & (ROLE_OPENMP | ROLE_PARALLEL_REGION) ? TUNABLE(TUNABLE_OPENMP_WORK) : 0) |
           (roles & ROLE_BLAS ? TUNABLE(TUNABLE_BLAS_WORK) : 0);
}

// A tuned library may go by the same name, but does its work in kernels below these functions.
static bool is_reference_blas(const struct rule_context *context, node_id node) {
    const struct function *function = profile_node_function(context->profile, node);
    return node_roles(context->profile, node) & ROLE_BLAS &&
           name_matches(path_base_name(function_module_path(context->profile, function)),
                        NAMES("libblas.so*", "librefblas*")) &&
           string_ends_with(node_name(context, node), "_");
}

static bool provides_memory(struct rule_context *context, node_id leaf) {
    const char *call = system_call_of(context, leaf);
    return call && *call &&
           (string_equals(call, PAGE_FAULT) ||
            node_roles(context->profile, system_caller(context, leaf)) & ROLE_CALL_MAPS_MEMORY);
}

static tunable_set tunables_of(struct rule_context *context, node_id leaf, tunable_set inherited,
                               enum spin spin) {
    if (spin == SPIN_OPENMP || spin == SPIN_BLAS)
        return TUNABLE(spin == SPIN_OPENMP ? TUNABLE_OPENMP_WAITING : TUNABLE_BLAS_WAITING);
    if (is_reference_blas(context, leaf))
        return TUNABLE(TUNABLE_REFERENCE_BLAS);
    if (provides_memory(context, leaf))
        return (inherited & ~TUNABLE(TUNABLE_ALLOCATOR)) | TUNABLE(TUNABLE_FRESH_MEMORY);
    return inherited;
}

struct tunable_weights {
    double of[TUNABLE_COUNT];
};

// `weights` has an item for the time of no finding, and then one for each finding.
static void weigh_stacks(struct rule_context *context, struct tunable_weights *weights) {
    const struct selection *selection = context->selection;
    SCOPED_FREE tunable_set *inherited = NEW_ARRAY(tunable_set, selection->profile_node_count);
    for (node_id node = 1; node < selection->profile_node_count; node++)
        inherited[node] = inherited[node_parent(context, node)] |
                          tunables_under(context->profile, node_function_id(context, node));
    vector_for_each (leaf, &context->leaves) {
        tunable_set set = tunables_of(context, *leaf, inherited[*leaf], context->idle[*leaf].spin);
        uint32_t claimant = context->claimants[*leaf];
        claimant = claimant <= context->findings->list.count ? claimant : 0;
        for (int kind = 0; kind < TUNABLE_COUNT; kind++)
            if (set & TUNABLE(kind))
                weights[claimant].of[kind] += stack_self(selection, *leaf).weight;
    }
}

static void point_to_trials(struct rule_context *context, struct finding *finding,
                            const struct tunable_weights *weights) {
    double least = MAX(MAX(MIN_POINTED_PCT / 100 * context->notable_of, MIN_TUNABLE_NS),
                       MIN_POINTED_FRACTION * finding->amount.weight);
    for (int kind = 0; kind < TUNABLE_COUNT; kind++) {
        if (!helpers[kind] || weights->of[kind] < least)
            continue;
        finding->advice =
            context_format(context, "%s%s`auger try -- COMMAND` measures whether %s helps.",
                           finding->advice, *finding->advice ? " " : "", helpers[kind]);
        return;
    }
}

void weigh_tunables(struct rule_context *context) {
    struct findings *findings = context->findings;
    if (!profile_is_recording(context->profile) || !selection_is_time(context->selection))
        return;
    SCOPED_FREE struct tunable_weights *weights =
        NEW_ARRAY(struct tunable_weights, findings->list.count + 1);
    weigh_stacks(context, weights);
    double *pct = findings->tunable_pct;
    for (int kind = 0; kind < TUNABLE_COUNT; kind++) {
        double weight = weights[0].of[kind];
        for (size_t i = 0; i < findings->list.count; i++)
            if (!string_equals(findings->list.items[i].rule, IMPORTS_RULE))
                weight += weights[i + 1].of[kind];
        pct[kind] = weight < MIN_TUNABLE_NS ? 0 : 100 * weight / context->selection->total.weight;
    }
    bool has_teams = pct[TUNABLE_OPENMP_WORK] + pct[TUNABLE_OPENMP_WAITING] +
                         pct[TUNABLE_BLAS_WORK] + pct[TUNABLE_BLAS_WAITING] >=
                     MIN_POINTED_PCT;
    vector_for_each (finding, &findings->list) {
        struct tunable_weights *own = &weights[finding - findings->list.items + 1];
        if (has_teams && string_equals(finding->rule, OVERSUBSCRIBED_RULE)) {
            own->of[TUNABLE_CROWDING] = finding->amount.weight;
            pct[TUNABLE_CROWDING] = finding->share.pct;
        }
        if (!string_equals(finding->rule, IMPORTS_RULE))
            point_to_trials(context, finding, own);
    }
}
