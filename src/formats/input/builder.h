// What every reader does to fill a profile: tracks, metrics and weights.
#pragma once

#include "formats/input/names.h"
#include "formats/input/text_cache.h"
#include "profile/facts.h"
#include "profile/samples.h"

// Finds or adds processes and threads by their numbers. A zeroed finder is ready.
struct track_finder {
    struct id_map processes;
    struct text_cache tracks;
    struct string_pool words;
};

void track_finder_deinit(struct track_finder *finder);
process_id import_process(struct profile *profile, struct track_finder *finder, int64_t pid);
track_id import_track(struct profile *profile, struct track_finder *finder, int64_t pid,
                      int64_t tid);
// A pid or tid that may be a word: each word gets a negative number of its own.
int64_t import_track_number(struct track_finder *finder, struct slice text);
void import_track_name(struct profile *profile, track_id track, struct slice name);

// Finds or adds a metric. There must be room for it.
metric_id import_metric(struct profile *profile, const char *name, const char *unit,
                        bool sample_counts_known);
// The nanoseconds in a unit such as "ms" or "microseconds"; 0 if it is no unit of time.
double nanoseconds_in_unit(const char *unit);

// Adds `weight`, made of `samples` equal ones (0 if unknown), to a stack of running code.
void import_weight(struct profile *profile, track_id track, node_id node, metric_id metric,
                   double weight, uint64_t samples);
// One sample of running code, with its time.
void import_sample(struct profile *profile, track_id track, node_id node, metric_id metric,
                   int64_t time_ns, int64_t weight);
// The node itself, or [no stack] for the root.
node_id import_leaf(struct profile *profile, node_id node);

// For formats without stacks, after the last function's cost. The whole is `stated_total` if the
// file has one (else NAN), even where its rows hold less; no function's total may pass the whole.
// Returns the sum of the rows.
double import_finish_costs(struct profile *profile, metric_id metric, double stated_total);

// Says that the file holds a further report from that line on, which is not read.
void import_note_second_report(struct profile *profile, const char *name, uint64_t line);

// Rounds, and clamps so that sums and differences of a few results cannot overflow.
int64_t clamp_to_int64(double value);
