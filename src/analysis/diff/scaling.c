#include "analysis/diff/scaling.h"

#include "analysis/run/whole_run.h"
#include "analysis/select/names.h"
#include "analysis/tables/rows.h"
#include "profile/model/facts.h"
#include "profile/model/roles.h"

#include <math.h>

#define LEAST_SHARED_FRACTION 0.2

void job_scaling_deinit(struct job_scaling *scaling) {
    vector_deinit(&scaling->runs);
    vector_deinit(&scaling->functions);
    string_pool_deinit(&scaling->strings);
    id_map_deinit(&scaling->index);
}

static uint32_t group_of(const struct selection *selection, const struct frame *frame) {
    role_set roles = function_roles(selection->profile, frame->function);
    bool is_passed_on = frame->inline_depth || selection->layers[frame->function] == LAYER_KERNEL ||
                        ((roles & (ROLE_SUPPORT | ROLE_COMMUNICATION)) && !(roles & ROLE_MPI_CALL));
    return is_passed_on ? NO_GROUP : frame->function;
}

void job_scaling_add(struct job_scaling *scaling, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    double repeats = fmax(profile_fact_number(profile, FACT_RUN_COUNT), 1);
    vector_push(&scaling->runs,
                (struct scaled_run){(double)run_worker_count(profile),
                                    profile_fact_number(profile, FACT_ELAPSED_SECONDS) / repeats,
                                    selection->total.weight / repeats});
    SCOPED_FREE uint32_t *groups = NEW_ARRAY(uint32_t, profile->frames.count);
    SCOPED_FREE struct amount *self = NEW_ARRAY(struct amount, profile->functions.count);
    SCOPED_FREE struct amount *total = NEW_ARRAY(struct amount, profile->functions.count);
    for (frame_id id = 0; id < profile->frames.count; id++)
        groups[id] = group_of(selection, &profile->frames.items[id]);
    sum_by_group(selection, groups, profile->functions.count, self, total);
    vector_for_each (function, &scaling->functions)
        function->last = 0;
    for (function_id id = 1; id < profile->functions.count; id++) {
        if (!(self[id].weight > 0))
            continue;
        struct scaled_function function = {
            string_pool_intern(&scaling->strings, name_of_function(profile, id)),
            string_pool_intern(&scaling->strings,
                               function_module_name(profile, &profile->functions.items[id]))};
        uint32_t at = scaling->functions.count;
        if (!id_map_get(&scaling->index, function.name, &at)) {
            id_map_set(&scaling->index, function.name, at);
            vector_push(&scaling->functions, function);
        }
        scaling->functions.items[at].last += self[id].weight / repeats;
        scaling->functions.items[at].first +=
            scaling->runs.count == 1 ? self[id].weight / repeats : 0;
    }
}

// By how much the work of all workers together should grow.
static double growth_of(const struct job_scaling *scaling, const struct scaled_run *run) {
    return scaling->is_weak ? run->workers / scaling->runs.items->workers : 1;
}

double run_speedup(const struct job_scaling *scaling, const struct scaled_run *run) {
    return growth_of(scaling, run) * scaling->runs.items->elapsed_seconds / run->elapsed_seconds;
}

double run_efficiency_pct(const struct job_scaling *scaling, const struct scaled_run *run) {
    return 100 * run_speedup(scaling, run) * scaling->runs.items->workers / run->workers;
}

static int compare_losses(const void *left, const void *right) {
    const struct scaled_function *a = left, *b = right;
    return COMPARE(b->lost, a->lost) ?: COMPARE(a->name, b->name);
}

struct error *job_scaling_finish(struct job_scaling *scaling) {
    const struct scaled_run *first = scaling->runs.items, *last = vector_last(&scaling->runs);
    double shared = 0;
    size_t kept = 0;
    vector_for_each (function, &scaling->functions) {
        double ideal = growth_of(scaling, last) * function->first;
        function->lost = (function->last - ideal) / last->workers;
        function->efficiency_pct = function->last > 0 ? 100 * ideal / function->last : NAN;
        shared += function->last > 0 ? function->first : 0;
        if (function->first > 0 || function->last > 0)
            scaling->functions.items[kept++] = *function;
    }
    scaling->functions.count = kept;
    vector_sort(&scaling->functions, compare_losses);
    if (!(shared > LEAST_SHARED_FRACTION * first->weight))
        return error_create("the first and the last run have hardly a function in common: name "
                            "runs of one program");
    if (last->workers <= first->workers)
        return error_create("the last run has %.0f busy ranks or threads, and the first %.0f: name "
                            "the smallest run first, or use `auger diff`",
                            last->workers, first->workers);
    return NULL;
}
