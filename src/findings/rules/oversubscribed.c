// More busy threads than cores. The kernel counts how long threads were ready but had no core.
#include "findings/threading.h"
#include "profile/model/facts.h"

#include <math.h>

// Threads running or ready to, on average, for each core.
#define MIN_CROWDING 1.75
// A program that got less of its cores than this may have been crowded out by others.
#define MIN_CORE_USE 0.3
#define MIN_CROWDING_WHEN_SHARED 4.0

// The most threads alive at once, of those with at least a fifth of an even share of the time.
static int most_busy_threads(const struct profile *profile, double cpu_seconds) {
    SCOPED_VECTOR(track_id) busy = {0};
    double least_ns = cpu_seconds * NS_PER_SECOND / profile->tracks.count / 5;
    vector_for_each (track, &profile->tracks)
        if (track->kind == TRACK_THREAD && track->cpu_ns >= least_ns)
            vector_push(&busy, track - profile->tracks.items);
    return (int)most_alive_at_once(profile, busy.items, busy.count);
}

static node_id busiest_line(const struct rule_context *context) {
    SCOPED_FREE double *weights = weigh_lines(context);
    return heaviest_line(context, weights);
}

static struct error *evaluate(struct rule_context *context) {
    const struct profile *profile = context->profile;
    double cores = profile_fact_number(profile, FACT_CPU_COUNT);
    double queued = profile_fact_number(profile, FACT_QUEUED_SECONDS);
    double cpu = run_cpu_seconds(profile);
    double quota = profile_fact_number(profile, FACT_CPU_QUOTA);
    double core_seconds = fmin(cores, quota) * profile_fact_number(profile, FACT_ELAPSED_SECONDS);
    double least = cpu >= MIN_CORE_USE * core_seconds ? MIN_CROWDING : MIN_CROWDING_WHEN_SHARED;
    // The facts are of one whole run.
    if (filters_narrow(context->selection->filters) ||
        profile_fact_number(profile, FACT_MERGED_COUNT) > 1 ||
        !(cpu + queued >= least * core_seconds))
        return NULL;
    int threads = most_busy_threads(profile, cpu);
    if (threads <= cores || !context_is_notable(context, context->selection->total, 0))
        return NULL;
    struct finding *finding =
        context_add_finding(context, (struct amount){.weight = queued * NS_PER_SECOND});
    finding_point_at(finding, context, busiest_line(context));
    finding->share = (struct share){100 * queued / (cpu + queued), NAN, NAN};
    finding->overlaps = true;
    finding->gain = GAIN_UNKNOWN;
    finding->relation = "busiest at";
    finding->title = context_format(context, "Waiting for a core: %d busy threads share %s%.4g",
                                    threads, quota > 0 ? "a quota of " : "", fmin(cores, quota));
    finding->evidence =
        "This is the share of the threads' time in which they were ready to run but "
        "had no core. Taking turns adds no speed, and costs switches and memory.";
    finding->advice = context_format(
        context,
        "keep processes times threads to %.0f, or ask for more cores. In a pool of processes, set "
        "OMP_NUM_THREADS=1 so that each does not start threads of its own.",
        cores);
    return NULL;
}

const struct rule oversubscribed_rule = {.name = OVERSUBSCRIBED_RULE, .evaluate = evaluate};
