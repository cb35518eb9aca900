#include "ingest/samples/queueing.h"

#include "base/text.h"
#include "profile/model/facts.h"

enum {
    // The two clocks' samples of one wait are no further apart than this.
    LONGEST_LAG_NS = 50 * 1000 * 1000,
    MOST_SAMPLES_TO_SAME_REGION = 256,
};

struct timed_place {
    int64_t time_ns;
    node_id node;
    region_id region;
};

struct track_queueing {
    VECTOR(struct timed_place) work;
    VECTOR(struct sample) yields, held;
};

static struct track_queueing *track_of(struct queueing *queueing, const struct sample *sample) {
    vector_resize(&queueing->tracks, MAX(queueing->tracks.count, sample->track + 1));
    return &queueing->tracks.items[sample->track];
}

void queueing_note_work(struct queueing *queueing, const struct sample *sample) {
    struct track_queueing *track = track_of(queueing, sample);
    vector_push(&track->work, (struct timed_place){sample->time_ns, sample->node, sample->region});
}

void queueing_note_yield(struct queueing *queueing, const struct sample *sample) {
    struct track_queueing *track = track_of(queueing, sample);
    vector_push(&track->yields, *sample);
}

void queueing_hold(struct queueing *queueing, const struct sample *sample) {
    struct track_queueing *track = track_of(queueing, sample);
    vector_push(&track->held, *sample);
}

void queueing_deinit(struct queueing *queueing) {
    vector_for_each (track, &queueing->tracks) {
        vector_deinit(&track->work);
        vector_deinit(&track->yields);
        vector_deinit(&track->held);
    }
    vector_deinit(&queueing->tracks);
}

// The nearest in that region, if one is near at all. ROOT_NODE if the thread has no samples.
static node_id nearest_node(const struct track_queueing *track, int64_t time_ns, region_id region) {
    const struct timed_place *work = track->work.items;
    size_t count = track->work.count;
    size_t after = count_leading(place, work, count, place->time_ns < time_ns);
    node_id nearest = ROOT_NODE;
    for (size_t before = after, step = 0; step < MIN(count, MOST_SAMPLES_TO_SAME_REGION); step++) {
        bool goes_back = before && (after == count || time_ns - work[before - 1].time_ns <
                                                          work[after].time_ns - time_ns);
        const struct timed_place *place = &work[goes_back ? --before : after++];
        if (place->region == region)
            return place->node;
        nearest = nearest ?: place->node;
    }
    return nearest;
}

static void add_with_nearest_stack(struct profile *profile, const struct track_queueing *track,
                                   struct sample sample) {
    // The kernel counts the time when it is over, so it began at least that long before.
    sample.node = nearest_node(track, sample.time_ns - sample.weight, sample.region);
    const struct function *leaf = profile_node_function(profile, sample.node);
    if (string_equals(profile_string(profile, leaf->name), MARKER_KERNEL))
        sample.node = profile->nodes.items[sample.node].parent;
    sample.is_remainder = sample.node == ROOT_NODE;
    if (sample.is_remainder)
        sample.node = profile_marker_under(profile, ROOT_NODE, MARKER_UNSAMPLED);
    profile_add_sample(profile, &sample);
}

// The agent's stack ends with the caller, since libc's function has returned by then.
static frame_id frame_of_yield(struct profile *profile) {
    struct function yield = {.name = profile_intern(profile, "sched_yield"),
                             .language = LANGUAGE_NATIVE};
    for (frame_id id = 0; id < profile->frames.count; id++)
        if (profile_frame_function(profile, id)->name == yield.name)
            return id;
    return profile_intern_frame(
        profile, (struct frame){.function = profile_intern_function(profile, yield)});
}

// The kernel's count says how much, and the yields only where. Returns what they do not explain.
static int64_t add_track(struct profile *profile, struct track_queueing *track,
                         frame_id *yield_frame) {
    int64_t borrowed_ns = 0;
    size_t next = 0;
    vector_for_each (held, &track->held) {
        int64_t earliest_ns = held->time_ns - held->weight - LONGEST_LAG_NS;
        while (held->weight && next < track->yields.count &&
               track->yields.items[next].time_ns <= held->time_ns) {
            struct sample *yield = &track->yields.items[next], part = *yield;
            if (!yield->weight || yield->time_ns < earliest_ns) {
                next++;
                continue;
            }
            *yield_frame = *yield_frame ?: frame_of_yield(profile);
            part.node = profile_intern_node(profile, part.node, *yield_frame);
            part.weight = MIN(yield->weight, held->weight);
            yield->weight -= part.weight;
            held->weight -= part.weight;
            profile_add_sample(profile, &part);
        }
        if (held->weight)
            add_with_nearest_stack(profile, track, *held);
        borrowed_ns += held->weight;
    }
    return borrowed_ns;
}

void queueing_finish(struct queueing *queueing, struct profile *profile) {
    frame_id yield_frame = 0;
    int64_t borrowed_ns = 0;
    vector_for_each (track, &queueing->tracks)
        borrowed_ns += add_track(profile, track, &yield_frame);
    profile_set_fact_number(profile, FACT_PREEMPTED_SECONDS, (double)borrowed_ns / NS_PER_SECOND);
}
