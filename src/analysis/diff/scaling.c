#include "analysis/diff/scaling.h"

#include "analysis/run/whole_run.h"
#include "analysis/select/names.h"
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

// Whose row a node's time goes to.
struct row_owner {
    function_id function; // or 0
    function_id source;   // the same, or what was inlined into it
    bool is_openmp;       // the runtime's time below that function
};

static struct row_owner owner_of(const struct selection *selection, const struct frame *frame,
                                 struct row_owner above) {
    role_set roles = function_roles(selection->profile, frame->function);
    uint8_t layer = selection->layers[frame->function];
    bool is_in_mpi = function_roles(selection->profile, above.function) & ROLE_MPI_CALL;
    if (roles & ROLE_OPENMP)
        return (struct row_owner){above.source, above.source, true};
    if (frame->inline_depth && layer == LAYER_USER)
        above.source = frame->function;
    bool is_passed_on = frame->inline_depth || layer == LAYER_KERNEL ||
                        (is_in_mpi && layer != LAYER_USER) || (roles & ROLE_STITCH) ||
                        ((roles & (ROLE_SUPPORT | ROLE_COMMUNICATION)) && !(roles & ROLE_MPI_CALL));
    return is_passed_on ? above : (struct row_owner){frame->function, frame->function};
}

static void add_row(struct job_scaling *scaling, const struct profile *profile,
                    struct row_owner owner, struct amount amount, double repeats) {
    const char *name = name_of_function(profile, owner.function);
    SCOPED_FREE char *title = !owner.is_openmp ? string_copy(name)
                              : owner.function ? string_format("[OpenMP, under %s]", name)
                                               : string_copy("[OpenMP's idle threads]");
    struct scaled_function function = {
        string_pool_intern(&scaling->strings, title),
        string_pool_intern(
            &scaling->strings,
            function_module_name(profile, &profile->functions.items[owner.function]))};
    uint32_t at = scaling->functions.count;
    if (!id_map_get(&scaling->index, function.name, &at)) {
        id_map_set(&scaling->index, function.name, at);
        vector_push(&scaling->functions, function);
    }
    struct scaled_function *row = &scaling->functions.items[at];
    row->last += amount.weight / repeats;
    row->first += scaling->runs.count == 1 ? amount.weight / repeats : 0;
    row->most_samples = MAX(row->most_samples, amount.samples);
}

void job_scaling_add(struct job_scaling *scaling, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    double repeats = fmax(profile_fact_number(profile, FACT_RUN_COUNT), 1);
    vector_push(&scaling->runs,
                (struct scaled_run){(double)run_worker_count(profile),
                                    profile_fact_number(profile, FACT_ELAPSED_SECONDS) / repeats,
                                    selection->total.weight / repeats});
    SCOPED_FREE struct row_owner *owners = NEW_ARRAY(struct row_owner, selection->nodes.count);
    SCOPED_FREE struct amount *self = NEW_ARRAY(struct amount, 2 * profile->functions.count);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const struct view_node *node = &selection->nodes.items[id];
        owners[id] = owner_of(selection, &profile->frames.items[node->frame], owners[node->parent]);
        amount_add(&self[2 * owners[id].function + owners[id].is_openmp], view_self(selection, id));
    }
    vector_for_each (function, &scaling->functions)
        function->last = 0;
    for (size_t i = 1; i < 2 * profile->functions.count; i++)
        if (self[i].weight > 0)
            add_row(scaling, profile, (struct row_owner){i / 2, .is_openmp = i % 2}, self[i],
                    repeats);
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
    scaling->are_unlike = !(shared > LEAST_SHARED_FRACTION * first->weight);
    if (scaling->are_unlike)
        scaling->functions.count = 0;
    if (last->workers <= first->workers)
        return error_create("the runs go from %.0f to %.0f busy ranks or threads: name "
                            "the smallest run first, or use `auger diff`",
                            first->workers, last->workers);
    return NULL;
}
