#include "findings/parallel_job.h"

#include <math.h>

static bool has_two_ranks(const struct profile *profile) {
    int32_t first = NO_RANK;
    vector_for_each (process, &profile->processes) {
        if (process->rank != NO_RANK && first != NO_RANK && process->rank != first)
            return true;
        first = process->rank != NO_RANK ? process->rank : first;
    }
    return false;
}

struct error *context_ranks(struct rule_context *context, const struct ranks **ranks) {
    struct selection *selection = context->selection;
    *ranks = NULL;
    // With only some stacks kept, what is left says nothing of the balance.
    if (!has_two_ranks(context->profile) || selection->keeps_stack || selection->filters->states ||
        !(selection_is_time(selection) || selection_unit(selection) == UNIT_SAMPLES))
        return NULL;
    if (!context->ranks) {
        context->ranks = NEW(struct ranks);
        TRY(ranks_measure(selection, context->ranks));
    }
    if (context->ranks->list.count > 1 && context->ranks->longest_total > 0)
        *ranks = context->ranks;
    return NULL;
}

struct amount claim_communication(struct rule_context *context, double weight) {
    const struct selection *selection = context->selection;
    SCOPED_FREE struct node_activity *activities = activities_of_nodes(selection);
    SCOPED_VECTOR(node_id) inside = {0};
    double available = 0;
    vector_for_each (leaf, &context->leaves) {
        if (activities[selection->view_of_node[*leaf]].activity != ACTIVITY_COMMUNICATION)
            continue;
        vector_push(&inside, *leaf);
        available += node_unclaimed(context, *leaf);
    }
    double fraction = available > 0 ? fmin(1, weight / available) : 0;
    struct amount claimed = {0};
    vector_for_each (leaf, &inside) {
        struct amount left = context->unclaimed[*leaf];
        struct amount part = {fraction * left.weight, fraction * left.weight_squares,
                              (uint64_t)(fraction * (double)left.samples + 0.5)};
        amount_add(&claimed, context_claim(context, *leaf, part));
    }
    return claimed;
}

struct finding *add_job_finding(struct rule_context *context, const struct ranks *ranks,
                                double lost) {
    struct finding *finding = context_add_finding(context, (struct amount){.weight = lost});
    double fraction = lost / (ranks->longest_total * (double)ranks->list.count);
    finding->share = (struct share){100 * fraction, NAN, NAN};
    finding->best_speedup = 1 / fmax(1 - fraction, 0);
    if (!filters_narrow(context->selection->filters))
        finding->saved_seconds = fraction * run_sampled_seconds(context->profile);
    return finding;
}

void finding_point_at_charge(struct finding *finding, const struct rule_context *context,
                             function_id function) {
    const struct selection *selection = context->selection;
    SCOPED_FREE struct node_activity *activities = activities_of_nodes(selection);
    node_id heaviest = ROOT_NODE;
    double most = 0;
    for (node_id node = 1; node < selection->profile_node_count; node++) {
        double weight = stack_self(selection, node).weight;
        if (weight > most && activities[selection->view_of_node[node]].function == function) {
            most = weight;
            heaviest = node;
        }
    }
    finding_point_at(finding, context, heaviest);
}
