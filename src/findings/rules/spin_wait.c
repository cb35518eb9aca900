// Threads of OpenMP or a BLAS that wait by spinning, which counts as CPU time.
#include "analysis/threads/parallel_regions.h"
#include "findings/candidates.h"
#include "profile/model/facts.h"
#include "profile/model/roles.h"

#include <math.h>

#define MIN_SPIN_PCT 10.0
// OpenBLAS's threads spin for a moment when it loads, in every program.
#define MIN_SPIN_SECONDS 0.25
#define MIN_OPENMP_SPIN_SECONDS 0.05
// Of the runtime's time in a region. An uneven one is all waiting; a small one is forked as often.
#define MIN_FORKING_FRACTION 0.1
#define MIN_IMBALANCE_PCT 30.0

static const char OPENMP[] = "OpenMP", BLAS[] = "BLAS", LOCK[] = "a spin lock";

// Whether the node is the body of a parallel region: the user's code, called by the runtime.
static bool is_parallel_region(const struct rule_context *context, node_id node) {
    return node_roles(context->profile, node_parent(context, node)) &
           (ROLE_OPENMP | ROLE_POOL_LOOP);
}

// The outermost frame that starts a team, or 0.
static node_id team_start(const struct rule_context *context, node_id node) {
    node_id start = 0;
    for (; node; node = node_parent(context, node))
        start = node_roles(context->profile, node) & ROLE_STARTS_TEAM ? node : start;
    return start;
}

// Idle workers have none of the user's frames, so the line with most parallel work stands in.
static void point_at_parallel_work(struct rule_context *context, const struct idle_stack *stacks,
                                   struct finding *finding) {
    enum { MOST_CALLERS = 64 };
    SCOPED_FREE double *weights = NEW_ARRAY(double, context->lines.count);
    vector_for_each (leaf, &context->leaves) {
        if (stacks[*leaf].spin)
            continue;
        node_id own = context->stacks[*leaf].own;
        for (int i = 0; own && !is_parallel_region(context, own); i++)
            own = i < MOST_CALLERS ? node_own_caller(context, own) : 0;
        weights[node_own_line(context, own ?: team_start(context, *leaf))] +=
            node_unclaimed(context, *leaf);
    }
    node_id work = heaviest_line(context, weights);
    if (work)
        finding_point_at(finding, context, work);
}

static double overhead_ns(const struct parallel_region *region) {
    return region->ns[PHASE_FORKING] + region->ns[PHASE_WAITING];
}

// The region that costs the runtime most, if it is too small to share among threads; else NULL.
static const struct parallel_region *find_small_region(const struct parallel_regions *regions) {
    const struct parallel_region *worst = regions->list.items;
    vector_for_each (region, &regions->list)
        worst = overhead_ns(region) > overhead_ns(worst) ? region : worst;
    if (!worst || overhead_ns(worst) < MAX(worst->ns[PHASE_WORKING], regions->idle_ns / 2))
        return NULL;
    // On a busy machine, waiting for a thread that has no core looks like forking.
    if (worst->imbalance_pct >= MIN_IMBALANCE_PCT)
        return NULL;
    // Even if one thread did all the work, the others would not wait that long.
    bool is_small =
        worst->ns[PHASE_FORKING] >= MIN_FORKING_FRACTION * overhead_ns(worst) ||
        overhead_ns(worst) > 2 * (double)MAX(worst->thread_count, 2) * worst->ns[PHASE_WORKING];
    return is_small ? worst : NULL;
}

static void describe_small_regions(struct rule_context *context, struct finding *finding,
                                   const struct parallel_region *region) {
    finding->rule = "small-parallel-regions";
    finding->title = "Waking threads for parallel regions that are too small";
    finding->evidence =
        "The threads sleep between regions, and waking them takes longer than their work.";
    finding->advice = "make the outer loop the parallel one, or run small regions on one thread "
                      "with an if() clause. Compare with OMP_NUM_THREADS=1.";
    if (!region)
        return;
    finding->title = "Starting and ending parallel regions that are too small";
    finding->evidence = context_format(
        context,
        "Under %.0f %% of the threads' time in %s is its work; `auger threads` lists the regions.",
        floor(100 * region->ns[PHASE_WORKING] / parallel_region_total_ns(region)) + 1,
        name_of_function(context->profile, region->function));
    const struct function *function = &context->profile->functions.items[region->function];
    if (context->selection->layers[region->function] != LAYER_USER) {
        finding->advice = "give each call more to do, or compare with OMP_NUM_THREADS=1.";
    } else if (function->line &&
               (function_roles(context->profile, region->function) & ROLE_PARALLEL_REGION)) {
        finding->function = region->function;
        finding->file = function->file;
        finding->line = function->line;
    }
}

static struct error *evaluate(struct rule_context *context) {
    static const char *const kinds[] = {
        [SPIN_OPENMP] = OPENMP, [SPIN_BLAS] = BLAS, [SPIN_LOCK] = LOCK, [SPIN_YIELD] = NULL};
    const struct idle_stack *stacks = context->idle;
    SCOPED_CANDIDATES candidates = {0};
    vector_for_each (leaf, &context->leaves)
        if (kinds[stacks[*leaf].spin])
            candidates_add(context, &candidates, *leaf, *leaf, kinds[stacks[*leaf].spin]);
    double weight = candidates_amount(context, &candidates).weight, in_openmp = 0;
    vector_for_each (each, &candidates.list)
        in_openmp +=
            stacks[each->leaf].spin == SPIN_OPENMP ? node_unclaimed(context, each->leaf) : 0;
    if (selection_is_time(context->selection) &&
        selection_value(context->selection, weight) < MIN_SPIN_SECONDS &&
        selection_value(context->selection, in_openmp) < MIN_OPENMP_SPIN_SECONDS)
        return NULL;
    struct finding *finding = emit_finding(context, &candidates, MIN_SPIN_PCT);
    if (!finding)
        return NULL;
    const char *kind = candidates.details.items[0].detail;
    SCOPED(parallel_regions_deinit) struct parallel_regions regions = {0};
    if (kind == OPENMP)
        TRY(parallel_regions_measure(context->selection, &regions));
    const struct parallel_region *small = find_small_region(&regions);
    // Threads that sleep between regions do not spin: the runtime's time goes to waking them.
    if (small ||
        (kind == OPENMP && profile_has_setting(context->profile, "OMP_WAIT_POLICY=passive"))) {
        if (!finding->file)
            point_at_parallel_work(context, stacks, finding);
        describe_small_regions(context, finding, small);
        return NULL;
    }
    if (kind != LOCK)
        point_at_parallel_work(context, stacks, finding);
    finding->gain = GAIN_CPU_ONLY;
    finding->title = context_format(context, "Threads spinning while they wait (%s)", kind);
    finding->evidence = "These threads have nothing to do, and keep a core busy so as to start "
                        "again sooner. It looks like work, but computes nothing.";
    finding->advice =
        kind == OPENMP ? "use fewer threads (OMP_NUM_THREADS), share the work more evenly, or let "
                         "idle threads sleep with OMP_WAIT_POLICY=passive."
        : kind == BLAS ? "set OPENBLAS_NUM_THREADS=1 and compare: small matrices gain nothing from "
                         "threads."
                       : "hold the lock for less time, or use a mutex, which lets a thread sleep.";
    return NULL;
}

const struct rule spin_wait_rule = {.name = "spin-wait", .evaluate = evaluate};
