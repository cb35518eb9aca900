// Choosing how finely the digest tells tracks and times apart, so that its records fit the limit.
#include "analysis/digest/digest.h"

#include "base/progress.h"

#include <math.h>

// Below this many records, times are kept to the nanosecond.
enum { FEW_RECORDS = 20000, MOST_BINS = 5000, FEWEST_USEFUL_BINS = 50 };

// How tracks are joined. Each level past JOIN_RANK doubles the ranks or processes in a lane.
enum { JOIN_NONE, JOIN_NAMESAKES, JOIN_RANK };

static void add_sum(const struct track_sum *sum, void *context) {
    struct amount *amount = context;
    amount->weight += fabs(sum->amount.weight);
    amount->samples += sum->amount.samples;
}

static int compare_tracks(const void *left, const void *right, void *context) {
    const struct profile *profile = context;
    track_id first = *(const track_id *)left, second = *(const track_id *)right;
    const struct track *a = &profile->tracks.items[first], *b = &profile->tracks.items[second];
    int order = COMPARE(profile->processes.items[a->process].rank,
                        profile->processes.items[b->process].rank);
    order = order ? order : COMPARE(a->kind, b->kind);
    return order ? order : COMPARE(key_of_pair(a->process, first), key_of_pair(b->process, second));
}

static struct error *list_tracks(struct digest *digest, uint64_t *sample_count) {
    for (track_id track = 0; track < digest->profile->tracks.count; track++) {
        struct amount amount = {0};
        for (size_t i = 0; i < digest->part_count; i++)
            TRY(selection_visit_sums(digest->parts[i].selection, track, add_sum, &amount));
        if (!amount_is_empty(amount))
            vector_push(&digest->tracks, track);
        *sample_count += amount.samples;
    }
    if (digest->tracks.count)
        qsort_r(digest->tracks.items, digest->tracks.count, sizeof(track_id), compare_tracks,
                digest->profile);
    return NULL;
}

// Lanes come in the order of their first tracks. A device never shares a lane with a thread.
static void join_tracks(struct digest *digest, unsigned level) {
    const struct profile *profile = digest->profile;
    SCOPED(id_map_deinit) struct id_map owners = {0};
    SCOPED(id_map_deinit) struct id_map lanes = {0};
    size_t count = digest->tracks.count;
    if (count)
        qsort_r(digest->tracks.items, count, sizeof(track_id), compare_tracks, digest->profile);
    SCOPED_FREE uint32_t *lane_of = NEW_ARRAY(uint32_t, count);
    digest->lanes.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct track *track = &profile->tracks.items[digest->tracks.items[i]];
        int32_t rank = profile->processes.items[track->process].rank;
        uint64_t owner =
            id_map_number(&owners, key_of_pair(rank, rank == NO_RANK ? track->process : 0));
        uint64_t key = level == JOIN_NONE        ? i
                       : level == JOIN_NAMESAKES ? key_of_pair(track->name, track->process)
                                                 : owner >> (level - JOIN_RANK);
        lane_of[i] = id_map_number(&lanes, key << 1 | (track->kind == TRACK_DEVICE));
        vector_resize(&digest->lanes, lanes.count);
        digest->lanes.items[lane_of[i]].track_count++;
    }
    SCOPED_FREE track_id *by_lane = NEW_ARRAY(track_id, count);
    size_t end = 0;
    vector_for_each (lane, &digest->lanes)
        lane->first_track = end += lane->track_count;
    for (size_t i = count; i-- > 0;)
        by_lane[--digest->lanes.items[lane_of[i]].first_track] = digest->tracks.items[i];
    for (size_t i = 0; i < count; i++)
        digest->tracks.items[i] = by_lane[i];
}

// Joins until there are at most `most` lanes, or only one of each kind.
static void join_down_to(struct digest *digest, size_t most, unsigned *level) {
    while (digest->lanes.count > MAX(most, 2))
        join_tracks(digest, ++*level);
}

// Round, so that a range on the page is one that can be typed after --time.
static int64_t round_step_ns(double least_ns) {
    for (int64_t power = 1;; power *= 10)
        for (int64_t digit = 1; digit <= 5; digit = digit == 2 ? 5 : digit + 1)
            if (digit * power >= least_ns || power > INT64_MAX / 100)
                return digit * power;
}

// Gives up once the limit is passed. `excess` is then about how many times too many records there
// are, and else at most 1.
static struct error *try_reading(struct digest *digest, double *excess) {
    digest->records.count = 0;
    size_t done = 0;
    while (done < digest->lanes.count && digest->records.count <= digest->limits.record_count) {
        progress_step("reading the samples", done, digest->lanes.count);
        TRY(digest_read_lane(digest, &digest->lanes.items[done++]));
    }
    *excess = (double)digest->records.count / digest->limits.record_count * digest->lanes.count /
              MAX(done, 1);
    return NULL;
}

struct error *digest_fill_lanes(struct digest *digest) {
    uint64_t sample_count = 0;
    unsigned level = JOIN_NONE;
    TRY(list_tracks(digest, &sample_count));
    join_tracks(digest, level);
    join_down_to(digest, digest->limits.lane_count, &level);
    bool has_times = profile_has_times(digest->profile);
    double end_ns = has_times ? profile_end_ns(digest->profile) : 0, excess = INFINITY;
    if (has_times && sample_count <= digest->limits.record_count) {
        const struct span *spans;
        size_t span_count;
        TRY(profile_read_spans(digest->profile, &spans, &span_count));
        bool is_exact = span_count || sample_count <= FEW_RECORDS;
        digest->step_ns = is_exact ? 1 : round_step_ns(end_ns / 2e6);
        TRY(try_reading(digest, &excess));
    }
    // Time gives way first, while a timeline still shows something; then lanes; then all of time.
    for (double bins = MOST_BINS; excess > 1;) {
        digest->is_binned = has_times;
        digest->step_ns = has_times && bins >= 2 ? round_step_ns(end_ns / bins) : 0;
        TRY(try_reading(digest, &excess));
        if (excess <= 1 || (!digest->step_ns && digest->lanes.count <= 2))
            break;
        if (digest->step_ns && bins > FEWEST_USEFUL_BINS)
            bins = fmax(FEWEST_USEFUL_BINS, bins / fmax(excess, 4));
        else if (digest->lanes.count > 2)
            join_down_to(digest, digest->lanes.count / fmax(excess, 2), &level);
        else
            bins /= 5;
    }
    return NULL;
}
