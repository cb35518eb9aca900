// CPU time in the kernel, by cause. The frame above it tells why: a system call, or a page fault.
#include "analysis/run/whole_run.h"
#include "findings/candidates.h"
#include "findings/sites/evidence.h"
#include "findings/sites/frames.h"
#include "findings/sites/transfers.h"
#include "profile/model/facts.h"
#include "profile/model/roles.h"

#define MIN_KERNEL_PCT 15.0
#define MIN_WHOLE_FRACTION 0.35
// What it may cost to touch memory for the first time, on a slow virtual machine.
#define MOST_FIRST_TOUCH_SECONDS_PER_BYTE 5e-9
#define MOST_GROWTH_OVER_PEAK 1.3

static const struct kernel_cause {
    const char *name;
    role_set calls;
    const char *advice, *python_advice; // the second only where it differs
} causes[] = {
    {"providing fresh memory", ROLE_CALL_MAPS_MEMORY,
     "allocate large arrays once, before the loop, and use them again: the kernel must clear each "
     "new page.",
     "reuse large arrays in place of making new ones (a += b, or out=): the kernel must clear each "
     "new page."},
    {"reading and writing", ROLE_CALL_TRANSFERS,
     "read and write in larger pieces, through a buffer; do not flush after each line, and read a "
     "file only once."},
    {"opening and looking up files", ROLE_CALL_FINDS_FILE,
     "open or look up each file only once, and keep data in a few large files, not many small."},
    {"starting processes and threads", ROLE_CALL_STARTS_PROCESS,
     "start workers once and give them many tasks, in place of one for each task."},
    {"switching between threads", ROLE_CALL_SWITCHES_THREAD,
     "hand work between threads in larger batches, and wait for an event in place of polling."},
};

// NULL outside the kernel, and where the cause has no remedy or cannot be told.
static const struct kernel_cause *cause_of(struct rule_context *context, node_id leaf) {
    const char *call = system_call_of(context, leaf);
    if (!call || !*call)
        return NULL;
    role_set roles = string_equals(call, PAGE_FAULT)
                         ? ROLE_CALL_MAPS_MEMORY
                         : node_roles(context->profile, system_caller(context, leaf));
    for (size_t i = 0; i < ARRAY_COUNT(causes); i++)
        if (roles & causes[i].calls)
            return &causes[i];
    return NULL;
}

// Not what a library's Python allocates for its own ends, nor on a line that works in place
// already.
static bool may_reuse_memory(struct rule_context *context, struct site *site) {
    const struct site_evidence *evidence = site_evidence(context, site);
    if (!site->expression || !evidence->statement)
        return !(context->traits[site->called] & TRAIT_PYTHON);
    return !(context->traits[site->called] & TRAIT_PYTHON) &&
           site->expression->operation != OPERATION_IN_PLACE &&
           site->expression->operation != OPERATION_SET_ITEM &&
           !strstr(evidence->expression, "out=") &&
           !string_equals(evidence->expression, evidence->statement);
}

// What is done once cannot be done less often, and an installed program cannot be changed.
static void add_site(struct rule_context *context, struct site *site,
                     const struct kernel_cause *cause, struct candidates *candidates) {
    double weight = 0;
    vector_for_each (stack, &site->stacks)
        weight +=
            cause_of(context, stack->leaf) == cause ? node_unclaimed(context, stack->leaf) : 0;
    if (!site->function || weight <= 0 || site_evidence(context, site)->is_repeated == ANSWER_NO)
        return;
    if (cause->calls == ROLE_CALL_MAPS_MEMORY && !may_reuse_memory(context, site))
        return;
    // The work around a system call goes with it. The work on fresh memory would remain.
    bool is_whole =
        cause->calls != ROLE_CALL_MAPS_MEMORY && weight >= MIN_WHOLE_FRACTION * site->amount.weight;
    vector_for_each (stack, &site->stacks)
        if (is_whole || cause_of(context, stack->leaf) == cause)
            candidates_add(context, candidates, stack->leaf, stack->own, "");
}

// A compiled loop that fills new arrays is repeated, but their allocation need not be. Memory
// that is given back and taken again shows as growth or, if that is too quick to be seen, as time.
static bool may_be_first_touch(struct rule_context *context, const struct candidates *candidates) {
    double compiled = 0, whole = candidates_amount(context, candidates).weight;
    vector_for_each (candidate, &candidates->list)
        if (!node_has_trait(context, context->stacks[candidate->leaf].own, TRAIT_PYTHON))
            compiled += node_unclaimed(context, candidate->leaf);
    double bytes = profile_fact_number(context->profile, FACT_PEAK_MEMORY_BYTES) *
                   (double)MAX(run_size_of(context->profile).ranks, 1);
    double grown_bytes = 0;
    metric_id growth;
    if (profile_find_metric(context->profile, METRIC_GROWTH, &growth))
        for (node_id node = 0; node < context->selection->profile_node_count; node++)
            grown_bytes += amount_map_get(profile_node_sums(context->profile, growth), node).weight;
    return compiled > whole / 2 && grown_bytes > 0 && grown_bytes < MOST_GROWTH_OVER_PEAK * bytes &&
           selection_is_time(context->selection) &&
           selection_value(context->selection, whole) < MOST_FIRST_TOUCH_SECONDS_PER_BYTE * bytes;
}

static void emit_cause(struct rule_context *context, struct sites *sites,
                       const struct kernel_cause *cause) {
    SCOPED_CANDIDATES candidates = {0};
    vector_for_each (site, &sites->list)
        add_site(context, site, cause, &candidates);
    if (cause->calls == ROLE_CALL_MAPS_MEMORY && may_be_first_touch(context, &candidates))
        return;
    struct finding *finding = emit_finding(context, &candidates, MIN_KERNEL_PCT);
    if (!finding)
        return;
    finding->title = context_format(context, "The operating system at work: %s", cause->name);
    finding->evidence =
        context_format(context, "These lines keep the kernel busy %s.", cause->name);
    finding->advice =
        (context->traits[finding->function] & TRAIT_PYTHON ? cause->python_advice : NULL)
            ?: cause->advice;
    if (cause->calls != ROLE_CALL_TRANSFERS)
        return;
    struct transfer_row chief = transfers_of_finding(context, finding);
    if (chief.is_sync)
        finding->advice = SYNC_ADVICE;
    else if (chief.request_bytes >= LARGE_REQUEST_BYTES)
        finding->advice =
            "the requests are large already, so move less data: read a file only once, "
            "and only the parts needed; write less often.";
}

static struct error *evaluate(struct rule_context *context) {
    struct amount in_kernel = {0};
    vector_for_each (leaf, &context->leaves)
        if (node_layer(context, *leaf) == LAYER_KERNEL)
            amount_add(&in_kernel, context->unclaimed[*leaf]);
    if (!context_is_notable(context, in_kernel, MIN_KERNEL_PCT))
        return NULL;
    SCOPED_SITES sites = {0};
    sites_divide(context, &sites);
    for (size_t i = 0; i < ARRAY_COUNT(causes); i++)
        emit_cause(context, &sites, &causes[i]);
    return NULL;
}

const struct rule kernel_time_rule = {.name = "kernel-time", .evaluate = evaluate};
