#include "findings/sites/counter_words.h"

#include "base/wildcards.h"
#include "profile/model/samples.h"

#include <math.h>

#define LEAST_FRACTION_IN_FUNCTION 0.6
// Divisions and mispredicted branches also lower the first, so both must hold.
#define MOST_INSTRUCTIONS_PER_CYCLE 0.7
#define LEAST_MISSES_PER_INSTRUCTION 0.01
enum { FEWEST_SAMPLES = 25 };

// NAN if the profile lacks the event, or has too few samples of it.
static double count_in(const struct rule_context *context, function_id function,
                       enum metric_kind kind, const char *const *names) {
    const struct profile *profile = context->profile;
    vector_for_each (metric, &profile->metrics) {
        if (metric->kind != kind || !name_matches(profile_string(profile, metric->name), names))
            continue;
        const struct amount_map *sums = profile_node_sums(profile, metric - profile->metrics.items);
        struct amount sum = {0};
        for (node_id node = 1; node < context->selection->profile_node_count; node++)
            if (node_function_id(context, node) == function)
                amount_add(&sum, amount_map_get(sums, node));
        return metric->sample_counts_known && sum.samples < FEWEST_SAMPLES ? NAN : sum.weight;
    }
    return NAN;
}

const char *describe_counters(struct rule_context *context, const struct candidates *candidates) {
    size_t count = context->profile->functions.count;
    SCOPED_FREE double *weights = NEW_ARRAY(double, count);
    vector_for_each (candidate, &candidates->list)
        weights[node_function_id(context, candidate->leaf)] +=
            node_unclaimed(context, candidate->leaf);
    function_id function = heaviest_index(weights, count);
    if (weights[function] <
        LEAST_FRACTION_IN_FUNCTION * candidates_amount(context, candidates).weight)
        return NULL;
    double instructions = count_in(context, function, METRIC_INSTRUCTIONS, NAMES("*"));
    double per_cycle = instructions / count_in(context, function, METRIC_CYCLES, NAMES("*"));
    double misses =
        count_in(context, function, METRIC_COUNTER, NAMES("cache-misses*", "LLC-load-misses*"));
    if (!(instructions > 0 && per_cycle < MOST_INSTRUCTIONS_PER_CYCLE &&
          misses >= LEAST_MISSES_PER_INSTRUCTION * instructions))
        return NULL;
    return context_format(context,
                          "It is limited by memory: counters show %.2f instructions a cycle, and "
                          "%.0f cache misses in 1,000 instructions.",
                          per_cycle, 1000 * misses / instructions);
}
