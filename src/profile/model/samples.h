// A profile's measurements: sums per node, sums per track, samples, and spans.
//
// Each level is enough for some questions. An unfiltered report needs only the sums per node;
// --thread, --process and --rank need the sums per track; only --time, --region and --events need
// the samples. A profile opened from a database reads the finer levels when first asked.
#pragma once

#include "profile/model/profile.h"

// The numbers are stored in profile.db: add to them, never renumber.
enum sample_trait {
    TRAIT_BLOCK = 1 << 8, // it stands for blocks of `request_bytes`, and its time is their birth
    TRAIT_SHORT_LIVED = 1 << 9, // such a block was soon freed
    TRAIT_REFUSED = 1 << 10,    // it was asked for in vain, and the sample weighs nothing
};

struct sample {
    int64_t time_ns;
    int64_t weight;       // nanoseconds if the metric is time
    int64_t event;        // or NO_EVENT
    uint64_t lock;        // with STATE_LOCK: its address in the process, or 0
    uint32_t lock_holder; // the tid that held it then, or 0 if unknown
    uint32_t traits;
    uint64_t request_bytes; // what its system call was asked to read or write, or 0
    track_id track;
    node_id node;
    metric_id metric; // a stored one
    region_id region;
    uint8_t state; // enum thread_state
    bool holds_gil;
    // Time that is known but was not sampled, such as [unsampled]: it adds to amount.weight alone.
    bool is_remainder;
};

// What one track spent with one stack on top.
struct track_sum {
    track_id track;
    node_id node;
    metric_id metric;
    uint8_t state;
    struct amount amount;
};

static inline struct amount sample_amount(const struct sample *sample) {
    double weight = (double)sample->weight;
    if (sample->is_remainder)
        return (struct amount){.weight = weight};
    // A block that was sure to be sampled is known to about a page.
    double unsure = sample->traits & TRAIT_BLOCK
                        ? MAX(weight - (double)sample->request_bytes, MIN(weight, 4096))
                        : weight;
    return (struct amount){.weight = weight, .weight_squares = weight * unsure, .samples = 1};
}

// Keeps the sample, compressed, and adds it to the sums. Tracks may come interleaved.
void profile_add_sample(struct profile *profile, const struct sample *sample);
// For data without times. It adds to the sums alone.
void profile_add_sum(struct profile *profile, const struct track_sum *sum);
// Keeps the span, and returns its index. Every span needs the second call too, which adds `self_ns`
// to its node's sums.
uint32_t profile_add_span(struct profile *profile, const struct span *span);
void profile_add_span_self(struct profile *profile, const struct span *span, int64_t self_ns);
// Optional: says that a track gets nothing more, which frees its buffers.
void profile_finish_track(struct profile *profile, track_id track);
// Optional: past `budget_bytes`, compressed blocks go to a temporary file in `folder`.
void profile_limit_memory(struct profile *profile, size_t budget_bytes, const char *folder);
// Call once after the last addition, before anything below.
void profile_finish(struct profile *profile);

// Whether every weight in the sums is also in a sample or span, so that --time can be answered.
bool profile_has_times(const struct profile *profile);
bool profile_has_events(const struct profile *profile);
// The end of the last sample or span.
int64_t profile_end_ns(const struct profile *profile);

// Adds each node's own amount of `metric` (all its parts) to amounts[node].
MUST_CHECK struct error *profile_read_node_sums(struct profile *profile, metric_id metric,
                                                struct amount *amounts);
// The same for a metric that has no parts, without a copy.
const struct amount_map *profile_node_sums(const struct profile *profile, metric_id metric);

// Visits one track's sums, of every stored metric, each (node, metric, state) once.
typedef void track_sum_visitor(const struct track_sum *sum, void *context);
MUST_CHECK struct error *profile_visit_track_sums(struct profile *profile, track_id track,
                                                  track_sum_visitor *visit, void *context);

// Visits one track's samples, of every stored metric, in the order in which they were added.
typedef void sample_visitor(const struct sample *sample, void *context);
MUST_CHECK struct error *profile_visit_samples(struct profile *profile, track_id track,
                                               sample_visitor *visit, void *context);

// The array lasts as long as the profile.
MUST_CHECK struct error *profile_read_spans(struct profile *profile, const struct span **spans,
                                            size_t *count);

// Checks now what an opened profile would check when its finer levels are first read.
MUST_CHECK struct error *profile_verify(struct profile *profile);
