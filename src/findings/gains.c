#include "findings/gains.h"

#include "findings/threading.h"

#include <math.h>

// With more time than this for each elapsed second, threads overlapped.
#define MOST_SERIAL_LOAD 1.3

static bool lacks_gain(const struct finding *finding) {
    return finding->gain == GAIN_TIME && isnan(finding->best_speedup);
}

struct elapsed_parts {
    const struct rule_context *context;
    const struct concurrency *concurrency;
    double *ns; // by a finding's index plus 1
};

static void add_elapsed_part(const struct sample *sample, void *data) {
    struct elapsed_parts *parts = data;
    uint32_t claimant = parts->context->claimants[sample->node];
    if (!claimant || sample->state != STATE_RUNNING)
        return;
    bool is_divided = parts->context->selection->is_elapsed;
    parts->ns[claimant] +=
        (double)(is_divided ? sample->weight : concurrency_elapsed_ns(parts->concurrency, sample));
}

// A second of CPU time beside three other busy threads is a quarter of a second of the run.
static struct error *share_out_elapsed_time(struct rule_context *context,
                                            const struct concurrency *concurrency) {
    struct findings *findings = context->findings;
    SCOPED_FREE double *ns = NEW_ARRAY(double, findings->list.count + 1);
    TRY(selection_visit_all_samples(context->selection, add_elapsed_part,
                                    &(struct elapsed_parts){context, concurrency, ns}));
    struct scaling scaling = concurrency_scaling(concurrency, (struct range){0});
    double stretch = fmax((scaling.elapsed_ns - scaling.idle_ns) / concurrency->busy_ns, 1);
    for (size_t i = 0; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        if (lacks_gain(finding) && ns[i + 1] > 0)
            finding->saved_seconds =
                (1 - finding->kept_fraction) * stretch * ns[i + 1] / NS_PER_SECOND;
    }
    return NULL;
}

// Without knowing what ran beside it, time saved is elapsed time only if one thing ran at a time.
static void estimate_if_serial(const struct rule_context *context, struct finding *finding) {
    const struct selection *selection = context->selection;
    double elapsed = selection_is_time(selection) ? run_sampled_seconds(context->profile) : NAN;
    double stretch = run_stretch(context->profile);
    double part =
        (1 - finding->kept_fraction) * stretch * selection_value(selection, finding->amount.weight);
    double whole = selection_value(selection, selection->unfiltered_total) *
                   (selection_has_waits(selection) ? 1 : stretch);
    if (elapsed > 0 ? whole > MOST_SERIAL_LOAD * elapsed : context->profile->tracks.count > 1)
        return;
    double fraction = fmin(1, part / fmax(whole, elapsed));
    finding->best_speedup = 1 / (1 - fraction);
    if (selection_is_time(selection))
        finding->saved_seconds = elapsed > 0 ? fraction * elapsed : part;
}

struct error *estimate_gains(struct rule_context *context) {
    if (KIND(selection_kind(context->selection)) & KINDS_OF_MEMORY)
        return NULL;
    bool has_work = false;
    vector_for_each (finding, &context->findings->list)
        has_work |= lacks_gain(finding) && isnan(finding->saved_seconds);
    double elapsed = run_sampled_seconds(context->profile);
    const struct concurrency *concurrency = NULL;
    bool may_overlap = selection_has_waits(context->selection) ? context->profile->tracks.count > 1
                                                               : context_may_be_parallel(context);
    if (has_work && elapsed > 0 && may_overlap)
        TRY(context_concurrency(context, &concurrency));
    if (concurrency && concurrency->busy_ns > 0)
        TRY(share_out_elapsed_time(context, concurrency));
    vector_for_each (finding, &context->findings->list) {
        if (!lacks_gain(finding))
            continue;
        if (isnan(finding->saved_seconds)) {
            estimate_if_serial(context, finding);
        } else if (elapsed > 0) {
            finding->saved_seconds = fmin(finding->saved_seconds, elapsed);
            finding->best_speedup = elapsed / (elapsed - finding->saved_seconds);
        }
    }
    return NULL;
}
