#include "analysis/run/concurrency.h"

#include "base/progress.h"
#include "profile/model/facts.h"

#include <math.h>

// The longest that a thread is taken to have waited for a core, where waits were not recorded.
#define LONGEST_TURN_NS 5e7

struct stretch {
    double end_ns, length_ns;
    bool is_running; // else it waits for a CPU
};

struct track_stretches {
    const struct concurrency *concurrency;
    VECTOR(struct stretch) list;
};

bool concurrency_is_known(const struct profile *profile, metric_id *cpu_metric) {
    return profile_find_metric(profile, METRIC_CPU, cpu_metric) && profile->has_stacks &&
           profile_has_times(profile);
}

static void add_stretch(const struct sample *sample, void *context) {
    struct track_stretches *stretches = context;
    const struct concurrency *concurrency = stretches->concurrency;
    bool is_running = sample->metric == concurrency->cpu_metric;
    bool has_time = !is_running || !sample->is_remainder;
    if ((is_running || sample->state == STATE_RUNNABLE) && has_time && sample->weight > 0 &&
        !concurrency->stacks[sample->node].spin)
        vector_push(&stretches->list,
                    (struct stretch){(double)sample->time_ns, (double)sample->weight, is_running});
}

static int compare_latest_first(const void *left, const void *right) {
    const struct stretch *a = left, *b = right;
    return COMPARE(b->end_ns, a->end_ns);
}

// Samples nearly always come in the order of their times.
static void put_latest_first(struct track_stretches *stretches) {
    struct stretch *items = stretches->list.items;
    size_t count = stretches->list.count;
    for (size_t i = 0; i < count / 2; i++) {
        struct stretch early = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = early;
    }
    for (size_t i = 1; i < count; i++)
        if (items[i].end_ns > items[i - 1].end_ns) {
            vector_sort(&stretches->list, compare_latest_first);
            return;
        }
}

// Each sample stands for the time before it. Where two would overlap the earlier one gives way, so
// that one thread never counts as two. Gaps up to `bridged_ns` are filled.
static void lay_out(const struct track_stretches *stretches, bool takes_waiting, double bridged_ns,
                    struct occupancy *occupancy) {
    double free_until_ns = INFINITY;
    vector_for_each (stretch, &stretches->list) {
        if (!stretch->is_running && !takes_waiting)
            continue;
        double end_ns = fmin(stretch->end_ns, free_until_ns),
               start_ns = end_ns - stretch->length_ns;
        occupancy_add(occupancy, start_ns,
                      free_until_ns - end_ns <= bridged_ns ? free_until_ns : end_ns);
        free_until_ns = start_ns;
    }
}

// Threads that take turns on what other programs leave of the machine are not serial code.
static bool hides_turns(const struct profile *profile) {
    return !run_has_waits(profile) && run_stretch(profile) > 1.1 &&
           (run_other_cores(profile) > 0.25 || profile_fact_number(profile, FACT_CPU_COUNT) == 1);
}

static void share_out_time(struct concurrency *concurrency) {
    const struct occupancy *running = &concurrency->running;
    for (size_t slice = 0; slice < running->slice_count; slice++) {
        double level = running->levels[slice];
        concurrency->elapsed_of.levels[slice] = 1 / fmax(level, 1);
        concurrency->work_ns += level * running->slice_ns;
        concurrency->busy_ns += fmin(level, 1) * running->slice_ns;
    }
    occupancy_accumulate(&concurrency->elapsed_of);
}

struct error *concurrency_measure(struct profile *profile, const struct idle_stack *stacks,
                                  const bool *keeps_track, struct concurrency **made) {
    int64_t end_ns = profile_end_ns(profile);
    SCOPED_POINTER(concurrency_destroy) struct concurrency *concurrency = NEW(struct concurrency);
    *concurrency = (struct concurrency){.profile = profile,
                                        .stacks = stacks,
                                        .running = occupancy_create(end_ns),
                                        .ready = occupancy_create(end_ns),
                                        .elapsed_of = occupancy_create(end_ns)};
    concurrency_is_known(profile, &concurrency->cpu_metric);
    double bridged_ns = hides_turns(profile) ? LONGEST_TURN_NS : 0;
    for (track_id track = 0; track < profile->tracks.count; track++) {
        progress_step("counting the threads that ran at once", track, profile->tracks.count);
        struct track_stretches stretches = {concurrency};
        struct error *error = !keeps_track || keeps_track[track]
                                  ? profile_visit_samples(profile, track, add_stretch, &stretches)
                                  : NULL;
        put_latest_first(&stretches);
        lay_out(&stretches, false, 0, &concurrency->running);
        lay_out(&stretches, true, bridged_ns, &concurrency->ready);
        vector_deinit(&stretches.list);
        TRY(error);
    }
    occupancy_finish(&concurrency->running);
    occupancy_finish(&concurrency->ready);
    share_out_time(concurrency);
    *made = TAKE(concurrency);
    return NULL;
}

void concurrency_destroy(struct concurrency *concurrency) {
    if (!concurrency)
        return;
    occupancy_deinit(&concurrency->running);
    occupancy_deinit(&concurrency->ready);
    occupancy_deinit(&concurrency->elapsed_of);
    free(concurrency);
}

int64_t concurrency_elapsed_ns(const struct concurrency *concurrency, const struct sample *sample) {
    double weight = (double)sample->weight;
    if (concurrency->stacks[sample->node].spin)
        return 0;
    // Nobody knows when this time was spent.
    if (sample->is_remainder && concurrency->work_ns > 0)
        return llround(weight * concurrency->busy_ns / concurrency->work_ns);
    return llround(weight * occupancy_mean(&concurrency->elapsed_of, sample));
}

// The time before the first sample and after the last counts; pauses, and the gaps between merged
// runs, do not.
static double length_of_run_ns(const struct profile *profile, struct range range) {
    double elapsed_ns = run_sampled_seconds(profile) * NS_PER_SECOND;
    double end_ns = (double)profile_end_ns(profile);
    if (!range.is_set)
        return elapsed_ns > 0 ? elapsed_ns : end_ns;
    return fmin((double)range.end, fmax(end_ns, elapsed_ns)) - fmax((double)range.first, 0);
}

struct histogram concurrency_histogram(const struct concurrency *concurrency,
                                       const struct occupancy *occupancy, struct range range) {
    struct histogram histogram = {0};
    vector_resize(&histogram.ns, 2);
    for (size_t slice = 0; slice < occupancy->slice_count; slice++) {
        double level = occupancy->levels[slice];
        if (level <= 0 || !range_holds(range, llround(((double)slice + 0.5) * occupancy->slice_ns)))
            continue;
        size_t above = (size_t)ceil(level);
        vector_resize(&histogram.ns, MAX(histogram.ns.count, above + 1));
        histogram.ns.items[above - 1] += ((double)above - level) * occupancy->slice_ns;
        histogram.ns.items[above] += (level + 1 - (double)above) * occupancy->slice_ns;
    }
    for (size_t count = 1; count < histogram.ns.count; count++)
        histogram.total_ns += histogram.ns.items[count];
    histogram.ns.items[0] =
        fmax(length_of_run_ns(concurrency->profile, range) - histogram.total_ns, 0);
    histogram.total_ns += histogram.ns.items[0];
    return histogram;
}

struct scaling concurrency_scaling(const struct concurrency *concurrency, struct range range) {
    SCOPED_HISTOGRAM ready = concurrency_histogram(concurrency, &concurrency->ready, range);
    struct scaling scaling = {ready.total_ns, ready.ns.items[0], ready.ns.items[1], NAN};
    if (!profile_fact_text(concurrency->profile, FACT_RECORDED_FILTER))
        scaling.best_speedup = scaling.elapsed_ns / (scaling.idle_ns + scaling.serial_ns);
    return scaling;
}
