#include "analysis/tables/trust.h"

#include "analysis/run/whole_run.h"
#include "analysis/tables/statistics.h"
#include "base/text.h"
#include "base/wildcards.h"
#include "profile/model/facts.h"
#include "profile/model/notes.h"
#include "profile/model/roles.h"

#include <math.h>
#include <signal.h>

// docs/reference/statistics.md has a table of these limits.

void trust_deinit(struct trust *trust) {
    vector_deinit(&trust->doubts);
}

static void add_doubt(struct trust *trust, enum doubt_kind kind, enum verdict verdict, double pct) {
    size_t at = trust->doubts.count;
    vector_resize(&trust->doubts, at + 1);
    for (; at > 0 && trust->doubts.items[at - 1].verdict < verdict; at--)
        trust->doubts.items[at] = trust->doubts.items[at - 1];
    bool names_module = kind == DOUBT_UNNAMED && verdict != VERDICT_YES;
    trust->doubts.items[at] =
        (struct doubt){kind, verdict, pct, names_module ? trust->unnamed_module : 0};
    trust->verdict = MAX(trust->verdict, verdict);
}

static enum verdict verdict_for(double value, double mostly_from, double no_from) {
    return value >= no_from ? VERDICT_NO : value >= mostly_from ? VERDICT_MOSTLY : VERDICT_YES;
}

static double unplaced_weight(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    double weight = 0;
    SCOPED_FREE bool *is_unplaced = NEW_ARRAY(bool, selection->profile_node_count);
    for (node_id id = 1; id < selection->profile_node_count; id++) {
        node_id parent = profile->nodes.items[id].parent;
        bool is_own = selection->layers[profile_node_frame(profile, id)->function] == LAYER_USER;
        is_unplaced[id] = parent == ROOT_NODE ? node_roles(profile, id) & ROLE_STITCH
                                              : is_unplaced[parent] && !is_own;
        weight += is_unplaced[id] ? stack_self(selection, id).weight : 0;
    }
    return weight;
}

static void measure_stacks(const struct selection *selection, struct trust *trust) {
    const struct profile *profile = selection->profile;
    double guessed = 0, unnamed = 0;
    SCOPED_FREE bool *is_guessed = NEW_ARRAY(bool, selection->profile_node_count);
    for (node_id id = 1; id < selection->profile_node_count; id++) {
        is_guessed[id] = is_guessed[profile->nodes.items[id].parent] ||
                         profile_node_frame(profile, id)->caller_guessed;
        guessed += is_guessed[id] ? stack_self(selection, id).weight : 0;
    }
    SCOPED_FREE double *unnamed_in = NEW_ARRAY(double, profile->modules.count);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const struct function *function = view_function(selection, id);
        if (function->flags & FUNCTION_UNNAMED ||
            (function->language == LANGUAGE_MARKER &&
             string_equals(selection_string(selection, function->name), MARKER_GENERATED)))
            unnamed_in[function->module] += view_self(selection, id).weight;
    }
    for (module_id id = 0; id < profile->modules.count; id++)
        unnamed += unnamed_in[id];
    for (module_id id = 1; id < profile->modules.count; id++)
        if (unnamed_in[id] > unnamed / 2)
            trust->unnamed_module = id;
    double per_weight = selection->total.weight > 0 ? 100 / selection->total.weight : NAN;
    trust->incomplete_pct = 100 - selection_complete_pct(selection);
    trust->guessed_pct = selection->is_estimated ? NAN : guessed * per_weight;
    trust->unplaced_pct =
        profile_is_recording(profile) ? unplaced_weight(selection) * per_weight : NAN;
    trust->unnamed_pct = unnamed * per_weight;
    trust->unsampled_pct = selection->sample_counts_known ? selection->unsampled * per_weight : NAN;
}

// While sampling is paused the run's count goes on, but the threads' own counts do not.
static double sampled_period_cpu_seconds(const struct profile *profile) {
    if (!run_is_partly_sampled(profile) && run_cpu_seconds(profile) > 0)
        return run_cpu_seconds(profile);
    return run_threads_cpu_seconds(profile);
}

static struct error *measure_run(const struct selection *selection, struct trust *trust) {
    struct profile *profile = selection->profile;
    double counted = sampled_period_cpu_seconds(profile), sampled_ns = NAN;
    metric_id cpu;
    if (counted > 0 && profile_find_metric(profile, METRIC_CPU, &cpu)) {
        SCOPED_FREE struct amount *amounts = NEW_ARRAY(struct amount, profile->nodes.count);
        TRY(profile_read_node_sums(profile, cpu, amounts));
        sampled_ns = 0;
        for (node_id id = 0; id < profile->nodes.count; id++)
            sampled_ns += amounts[id].samples ? amounts[id].weight : 0;
    }
    trust->accounted_pct = 100 * sampled_ns / NS_PER_SECOND / counted;
    trust->handler_pct = 100 * profile_fact_number(profile, FACT_HANDLER_SECONDS) / counted;
    trust->overhead_pct =
        trust->handler_pct +
        100 * fmax(profile_fact_number(profile, FACT_DELIVERY_SECONDS), 0) / counted;
    trust->queued_seconds = profile_fact_number(profile, FACT_QUEUED_SECONDS);
    trust->other_cores = run_other_cores(profile);
    return NULL;
}

static void doubt_sample_count(const struct selection *selection, struct trust *trust) {
    enum verdict verdict = verdict_for(trust->margin_points, 5, 15);
    if (selection_has_no_samples(selection))
        add_doubt(trust, DOUBT_NO_SAMPLES, VERDICT_NO, NAN);
    else if (isnan(trust->effective_samples))
        add_doubt(trust, DOUBT_UNKNOWN_COUNT, VERDICT_UNKNOWN, NAN);
    else if (verdict != VERDICT_YES)
        add_doubt(trust, DOUBT_FEW_SAMPLES, verdict, NAN);
}

static void doubt_stacks(const struct selection *selection, struct trust *trust) {
    if (trust->incomplete_pct >= 2)
        add_doubt(trust, DOUBT_INCOMPLETE, verdict_for(trust->incomplete_pct, 2, 50),
                  trust->incomplete_pct);
    if (trust->guessed_pct >= 2)
        add_doubt(trust, DOUBT_GUESSED, verdict_for(trust->guessed_pct, 50, INFINITY),
                  trust->guessed_pct);
    if (trust->unnamed_pct >= 5)
        add_doubt(trust, DOUBT_UNNAMED, verdict_for(trust->unnamed_pct, 20, INFINITY),
                  trust->unnamed_pct);
    if (trust->unsampled_pct >= 2)
        add_doubt(trust, DOUBT_UNSAMPLED, verdict_for(trust->unsampled_pct, 5, 50),
                  trust->unsampled_pct);
    if (trust->unplaced_pct >= 2)
        add_doubt(trust, DOUBT_UNPLACED, verdict_for(trust->unplaced_pct, 10, INFINITY),
                  trust->unplaced_pct);
    double unlisted = view_self(selection, VIEW_ROOT).weight / selection->total.weight;
    if (selection->is_estimated && unlisted >= 0.05)
        add_doubt(trust, DOUBT_UNLISTED, verdict_for(unlisted, 0.05, 0.5), 100 * (1 - unlisted));
}

static void doubt_accounts(const struct profile *profile, struct trust *trust) {
    // Every process runs a little before its first tick and after its last, and its first samples
    // cost the most.
    const double unavoidable_seconds = 0.03;
    double missing_pct = 100 - trust->accounted_pct - fmax(trust->unsampled_pct, 0);
    if (missing_pct >= 10 &&
        missing_pct / 100 * sampled_period_cpu_seconds(profile) > unavoidable_seconds)
        add_doubt(trust,
                  profile_has_note_with(profile, EFFECT_LOST_DATA) ? DOUBT_UNRECORDED
                                                                   : DOUBT_UNACCOUNTED,
                  verdict_for(missing_pct, 10, 50), missing_pct);
    // A signal costs the same wherever it falls, and so bends no share.
    if (trust->handler_pct >= 5 &&
        profile_fact_number(profile, FACT_HANDLER_SECONDS) > unavoidable_seconds)
        add_doubt(trust, DOUBT_OVERHEAD, verdict_for(trust->handler_pct, 5, 50),
                  trust->overhead_pct);
}

static void doubt_contention(const struct selection *selection, struct trust *trust) {
    const struct profile *profile = selection->profile;
    double stretch = run_stretch(profile);
    double preempted_pct = 100 * profile_fact_number(profile, FACT_PREEMPTED_SECONDS) /
                           selection_value(selection, selection->unfiltered_total);
    if (selection_has_waits(selection) && preempted_pct >= 10)
        add_doubt(trust, DOUBT_PREEMPTED, verdict_for(preempted_pct, 20, INFINITY), preempted_pct);
    if (!run_was_held_up(profile))
        return;
    bool holds_shares = selection_kind(selection) == METRIC_CPU || !selection_is_time(selection);
    if (run_has_ranks(profile))
        add_doubt(trust, DOUBT_BUSY_RANKS, verdict_for(stretch, 1, 3), 100 - 100 / stretch);
    else
        add_doubt(trust, DOUBT_BUSY_MACHINE, holds_shares ? VERDICT_YES : VERDICT_MOSTLY, NAN);
}

static void doubt_conditions(const struct selection *selection, struct trust *trust) {
    const struct profile *profile = selection->profile;
    bool is_cpu = selection_kind(selection) == METRIC_CPU;
    if (KIND(selection_kind(selection)) & KINDS_OF_COMPUTING)
        doubt_contention(selection, trust);
    double stolen_seconds = profile_fact_number(profile, FACT_MACHINE_STOLEN_SECONDS);
    double stolen_pct =
        100 * stolen_seconds / profile_fact_number(profile, FACT_MACHINE_BUSY_SECONDS);
    if (!is_cpu && stolen_pct >= 20 &&
        stolen_seconds >= 0.1 * profile_fact_number(profile, FACT_ELAPSED_SECONDS) + 0.05)
        add_doubt(trust, DOUBT_STOLEN_TIME, VERDICT_MOSTLY, stolen_pct);
    if (profile_clock(profile) == SAMPLED_BY_TIMER)
        add_doubt(trust, DOUBT_TIMER_CLOCK, VERDICT_YES, NAN);
}

// The shares may be exact, and yet not of what the user wanted to know.
static void doubt_subject(const struct selection *selection, struct trust *trust) {
    const struct profile *profile = selection->profile;
    double signal_number = profile_fact_number(profile, FACT_EXIT_SIGNAL);
    bool was_stopped = signal_number == SIGINT || signal_number == SIGTERM;
    if (run_failed(profile) && !was_stopped)
        add_doubt(trust, DOUBT_FAILED, VERDICT_MOSTLY, NAN);
    if (run_mostly_waited(profile) && selection_is_time(selection) &&
        !selection_has_waits(selection) && profile_is_recording(profile))
        add_doubt(trust, DOUBT_WAITED, VERDICT_MOSTLY, NAN);
}

static void doubt_other_profiler(const struct profile *profile, struct trust *trust) {
    enum origin origin = profile_origin(profile);
    bool counts_calls =
        profile->function_costs.count && profile->function_costs.items[0].calls != UNKNOWN_COUNT;
    if (counts_calls && (origin == ORIGIN_PSTATS || origin == ORIGIN_CPROFILE_TEXT))
        add_doubt(trust, DOUBT_TRACED, VERDICT_MOSTLY, NAN);
    if (origin_is_racket(origin))
        add_doubt(trust, DOUBT_MISPLACED, VERDICT_MOSTLY, NAN);
}

static void doubt_notes(const struct profile *profile, struct trust *trust) {
    if (profile_has_note_with(profile, EFFECT_PARTIAL_JOB))
        add_doubt(trust, DOUBT_PARTIAL_JOB, VERDICT_MOSTLY, NAN);
    if (profile_has_note_with(profile, EFFECT_LOST_DATA))
        add_doubt(trust, DOUBT_LOST_DATA, VERDICT_MOSTLY, NAN);
    if (profile_has_note_with(profile, EFFECT_NO_PYTHON))
        add_doubt(trust, DOUBT_NO_PYTHON, VERDICT_MOSTLY, NAN);
}

struct error *trust_assess(const struct selection *selection, double wanted_points,
                           struct trust *trust) {
    trust->effective_samples = effective_sample_count(selection);
    trust->margin_points = isnan(trust->effective_samples)
                               ? NAN
                               : share_margin(wilson_share(0.5, trust->effective_samples));
    trust->wanted_points = wanted_points;
    trust->wanted_run_factor = run_factor_for_margin(selection, wanted_points);
    trust->wanted_seconds =
        trust->wanted_run_factor * profile_fact_number(selection->profile, FACT_ELAPSED_SECONDS);
    measure_stacks(selection, trust);
    TRY(measure_run(selection, trust));
    doubt_sample_count(selection, trust);
    doubt_stacks(selection, trust);
    doubt_accounts(selection->profile, trust);
    doubt_conditions(selection, trust);
    doubt_subject(selection, trust);
    doubt_other_profiler(selection->profile, trust);
    doubt_notes(selection->profile, trust);
    return NULL;
}
