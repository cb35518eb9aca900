// What can be asked of a selection, also while it is being made.
#include "analysis/select/selection.h"

#include <math.h>

const struct idle_stack *selection_idle_stacks(struct selection *selection) {
    if (!selection->idle_stacks)
        selection->idle_stacks = idle_stacks_of(selection->profile, selection->layers);
    return selection->idle_stacks;
}

struct error *selection_concurrency(struct selection *selection,
                                    const struct concurrency **concurrency) {
    metric_id cpu;
    if (!selection->concurrency && concurrency_is_known(selection->profile, &cpu))
        TRY(concurrency_measure(selection->profile, selection_idle_stacks(selection), NULL,
                                &selection->concurrency));
    *concurrency = selection->concurrency;
    return NULL;
}

const char *selection_metric_name(const struct selection *selection) {
    if (selection->is_elapsed)
        return metric_kind_name(METRIC_ELAPSED);
    return selection_string(selection, selection->profile->metrics.items[selection->metric].name);
}

const char *selection_unit_name(const struct selection *selection) {
    return selection_string(selection,
                            selection->profile->metrics.items[selection->metric].unit_name);
}

enum metric_kind selection_kind(const struct selection *selection) {
    return selection->is_elapsed ? METRIC_ELAPSED
                                 : selection->profile->metrics.items[selection->metric].kind;
}

enum unit selection_unit(const struct selection *selection) {
    return selection->profile->metrics.items[selection->metric].unit;
}

bool selection_is_time(const struct selection *selection) {
    return selection_unit(selection) == UNIT_SECONDS;
}

bool selection_has_waits(const struct selection *selection) {
    metric_id wait;
    return profile_find_metric(selection->profile, METRIC_WAIT, &wait) &&
           selection->profile->metrics.items[selection->metric].parts >> wait & 1;
}

double selection_value(const struct selection *selection, double weight) {
    return selection_is_time(selection) ? weight / NS_PER_SECOND : weight;
}

double selection_complete_pct(const struct selection *selection) {
    if (selection->is_estimated || amount_is_empty(selection->total))
        return NAN;
    if (selection->sample_counts_known && selection->total.samples)
        return 100 - 100.0 * selection->incomplete.samples / selection->total.samples;
    return 100 - 100 * selection->incomplete.weight / selection->total.weight;
}
