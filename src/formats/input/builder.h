// What every reader does to fill a profile: functions from names as files spell them, tracks,
// metrics and weights.
#pragma once

#include "formats/input/scan.h"
#include "profile/samples.h"

#define MARKER_NO_STACK "[no stack]" // a sample that the file gives no frames for

// A function as a file describes it. Only `name` is needed.
struct function_text {
    struct slice name; // the whole name: parameters are taken off here, and markers recognised
    struct slice file;
    struct slice module;
    uint64_t line;
    uint8_t language; // if unknown, the file or module may tell
};

function_id import_function(struct profile *profile, struct function_text text);
frame_id import_frame(struct profile *profile, struct function_text text, uint64_t executing_line);
// A frame that is one string: `f (file.py:LINE)`, `file.py:f:LINE`, `module`f`, `f_[k]` or `f`.
frame_id import_frame_label(struct profile *profile, struct slice label);

static inline string_id import_string(struct profile *profile, struct slice text) {
    return string_pool_intern_bytes(&profile->strings, text.start, text.length);
}

// Remembers what each distinct piece of text turned out to be.
struct text_cache {
    struct arena arena;
    VECTOR(struct cached_text {
        struct slice text;
        uint32_t value;
    })
    entries;
    struct id_table index;
};

void text_cache_deinit(struct text_cache *cache);
bool text_cache_get(const struct text_cache *cache, struct slice text, uint32_t *value);
void text_cache_set(struct text_cache *cache, struct slice text, uint32_t value);

// Finds or adds processes and threads by their numbers.
struct track_finder {
    struct id_map processes;
    struct text_cache tracks;
};

void track_finder_deinit(struct track_finder *finder);
process_id import_process(struct profile *profile, struct track_finder *finder, int64_t pid);
track_id import_track(struct profile *profile, struct track_finder *finder, int64_t pid,
                      int64_t tid);

// Finds or adds a metric. There must be room for it.
metric_id import_metric(struct profile *profile, const char *name, const char *unit,
                        bool sample_counts_known);

// Adds `weight`, made of `samples` equal ones (0 if unknown), to a stack of running code.
void import_weight(struct profile *profile, track_id track, node_id node, metric_id metric,
                   double weight, uint64_t samples);
// The node itself, or [no stack] for the root.
node_id import_leaf(struct profile *profile, node_id node);

// Rounds, and clamps so that sums and differences of a few results cannot overflow.
int64_t clamp_to_int64(double value);
