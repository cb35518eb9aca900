// Fits the samples to the kernel's exact count of CPU time. Ticks say where kernel time went; the
// count says how much there was. Weights are scaled down to fit and never up, so time that was not
// seen is never put on a function: beyond sampling error, it is shown as [unsampled].
#include "ingest/steps.h"

#include "profile/model/samples.h"
#include "stream/properties.h"

#include <math.h>

// A thread with less CPU time is too noisy to fit by itself, and is pooled with all such.
#define OWN_FIT_NS 2e8

enum { SLICE_COUNT = 100 };

// For a thread with unsampled time: how much of each slice of its life has samples.
struct coverage {
    track_id track;
    double unsampled_ns;
    double covered_ns[SLICE_COUNT];
};

struct account {
    double cpu_ns;
    double perf_cpu_ns;
    double slack_ns; // by how much the count may lag the samples
    struct amount sampled[WEIGHT_CLASS_COUNT];
};

static bool is_pooled(const struct ingested_thread *thread) {
    return (double)thread->entry.cpu_ns < OWN_FIT_NS;
}

static void add_to_account(struct account *account, const struct ingested_stream *stream,
                           const struct ingested_thread *thread) {
    account->cpu_ns += (double)thread->entry.cpu_ns;
    account->perf_cpu_ns += (double)thread->entry.perf_cpu_ns;
    if (!thread->entry.has_ended && !stream->header.end_ns)
        account->slack_ns += (double)(thread->sampled.largest_weight_ns + stream->header.tick_ns);
    for (int kind = 0; kind < WEIGHT_CLASS_COUNT; kind++)
        amount_add(&account->sampled[kind], thread->sampled.by_class[kind]);
}

static struct account account_of(const struct ingested_stream *stream,
                                 const struct ingested_thread *thread) {
    struct account account = {0};
    add_to_account(&account, stream, thread);
    return account;
}

static struct account pooled_account(const struct ingest *ingest) {
    struct account account = {0};
    vector_for_each (stream, &ingest->streams) {
        account.cpu_ns += (double)stream->header.unlisted_cpu_ns;
        vector_for_each (thread, &stream->threads)
            if (is_pooled(thread))
                add_to_account(&account, stream, thread);
    }
    return account;
}

static double scale_to_fit(double sampled_ns, double room_ns) {
    return sampled_ns > 0 ? fmin(1, fmax(room_ns, 0) / sampled_ns) : 1;
}

// In the pool, a tick also stands for short processes that no tick fell on and nobody counted.
static void fit(const struct account *account, bool is_pool, double *scales) {
    double user_ns = account->sampled[WEIGHT_PERF_USER].weight;
    double perf_room_ns = account->perf_cpu_ns + account->slack_ns;
    bool uses_timer_alone = !is_pool && account->perf_cpu_ns == 0;
    scales[WEIGHT_PERF_USER] = is_pool ? 1 : scale_to_fit(user_ns, perf_room_ns);
    scales[WEIGHT_PERF_KERNEL] =
        scale_to_fit(account->sampled[WEIGHT_PERF_KERNEL].weight, perf_room_ns - user_ns);
    scales[WEIGHT_TIMER_ALONE] = uses_timer_alone
                                     ? scale_to_fit(account->sampled[WEIGHT_TIMER_ALONE].weight,
                                                    account->cpu_ns + account->slack_ns)
                                     : 1;
}

// What is left of the CPU time, if chance cannot explain it; else 0.
static double unsampled_ns(const struct account *account, bool is_pool, double tick_ns) {
    double scales[WEIGHT_CLASS_COUNT], left_ns = account->cpu_ns;
    fit(account, is_pool, scales);
    for (int kind = 0; kind < WEIGHT_CLASS_COUNT; kind++)
        left_ns -= account->sampled[kind].weight * scales[kind];
    // Ticks scatter as random events do, both those that came and those that should have.
    double variance = account->sampled[WEIGHT_PERF_KERNEL].weight_squares +
                      account->sampled[WEIGHT_TIMER_ALONE].weight_squares + left_ns * tick_ns;
    return left_ns > 0 && left_ns > 2 * sqrt(variance) ? left_ns : 0;
}

static double longest_tick_ns(const struct ingest *ingest) {
    int64_t tick_ns = ingest->run.header.tick_ns;
    vector_for_each (stream, &ingest->streams)
        tick_ns = MAX(tick_ns, stream->header.tick_ns);
    return (double)tick_ns;
}

void ingest_fit_weights(struct ingest *ingest) {
    struct account pool = pooled_account(ingest);
    double tick_ns = longest_tick_ns(ingest);
    vector_for_each (stream, &ingest->streams) {
        vector_for_each (thread, &stream->threads) {
            struct account own = account_of(stream, thread);
            fit(is_pooled(thread) ? &pool : &own, is_pooled(thread), thread->scales);
            double left_ns = is_pooled(thread) ? 0 : unsampled_ns(&own, false, tick_ns);
            if (left_ns == 0)
                continue;
            id_map_set(&ingest->coverage_of_track, thread->track, ingest->coverages.count);
            vector_push(&ingest->coverages, (struct coverage){thread->track, left_ns});
        }
    }
}

// It was spent at some time that no sample stands for, so it is shared among the gaps.
static void add_remainder(struct ingest *ingest, const struct coverage *coverage) {
    struct profile *profile = ingest->profile;
    track_id track = coverage->track;
    const struct track *life = &profile->tracks.items[track];
    struct sample sample = {.event = NO_EVENT,
                            .track = track,
                            .node = profile_marker_under(profile, ROOT_NODE, MARKER_UNSAMPLED),
                            .metric = ingest->cpu_metric,
                            .is_remainder = true};
    double slice_ns = (double)(life->end_ns - life->start_ns) / SLICE_COUNT;
    double gaps_ns[SLICE_COUNT], all_gaps_ns = 0, passed_gaps_ns = 0;
    for (int slice = 0; slice < SLICE_COUNT; slice++)
        all_gaps_ns += gaps_ns[slice] = fmax(slice_ns - coverage->covered_ns[slice], 1);
    int64_t added_ns = 0;
    for (int slice = 0; slice < SLICE_COUNT; slice++) {
        passed_gaps_ns += gaps_ns[slice];
        sample.time_ns = life->start_ns + (int64_t)((slice + 1) * slice_ns);
        sample.weight =
            (int64_t)(fmin(coverage->unsampled_ns, 1e18) * (passed_gaps_ns / all_gaps_ns)) -
            added_ns;
        added_ns += sample.weight;
        if (sample.weight > 0)
            profile_add_sample(profile, &sample);
    }
}

void ingest_cover(struct ingest *ingest, const struct sample *sample) {
    uint32_t index;
    if (!ingest->coverages.count || !id_map_get(&ingest->coverage_of_track, sample->track, &index))
        return;
    const struct track *life = &ingest->profile->tracks.items[sample->track];
    double slice_ns = fmax((double)(life->end_ns - life->start_ns) / SLICE_COUNT, 1);
    double end_ns = (double)(sample->time_ns - life->start_ns),
           start_ns = fmax(end_ns - (double)sample->weight, 0);
    for (int slice = (int)fmin(start_ns / slice_ns, SLICE_COUNT);
         slice < SLICE_COUNT && slice * slice_ns < end_ns; slice++)
        ingest->coverages.items[index].covered_ns[slice] +=
            fmin(end_ns, (slice + 1) * slice_ns) - fmax(start_ns, slice * slice_ns);
}

// Time in threads and processes that the agent never met, and before it started in each.
static double unmet_cpu_ns(const struct ingest *ingest) {
    const struct ingested_stream *run = &ingest->run;
    double left_ns = stream_number(run, PROPERTY_USER_NS) + stream_number(run, PROPERTY_SYSTEM_NS);
    bool is_partial = stream_property(run, PROPERTY_DURATION_NS) ||
                      stream_property(run, PROPERTY_IGNORES_CHILDREN) ||
                      (run->header.flags & STREAM_WAS_PAUSED);
    vector_for_each (stream, &ingest->streams) {
        is_partial |= (stream->header.flags & STREAM_WAS_PAUSED) != 0;
        left_ns -= (double)stream->header.unlisted_cpu_ns;
        vector_for_each (thread, &stream->threads)
            left_ns -= (double)thread->entry.cpu_ns;
    }
    return is_partial ? 0 : fmax(left_ns, 0);
}

static track_id add_track_of_no_thread(struct ingest *ingest) {
    struct profile *profile = ingest->profile;
    if (!profile->processes.count)
        profile_add_process(profile, (struct process){.rank = NO_RANK});
    int64_t end_ns = 0;
    vector_for_each (process, &profile->processes)
        end_ns = MAX(end_ns, process->end_ns);
    return profile_add_track(profile, (struct track){.tid = NO_THREAD,
                                                     .name = profile_intern(profile, "[others]"),
                                                     .end_ns = end_ns});
}

void ingest_add_unsampled(struct ingest *ingest) {
    vector_for_each (coverage, &ingest->coverages)
        add_remainder(ingest, coverage);
    struct account pool = pooled_account(ingest);
    pool.cpu_ns += unmet_cpu_ns(ingest);
    double left_ns = unsampled_ns(&pool, true, longest_tick_ns(ingest));
    if (left_ns > 0)
        add_remainder(ingest, &(struct coverage){add_track_of_no_thread(ingest), left_ns});
}
