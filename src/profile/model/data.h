// How a profile keeps its measurements. Only src/profile includes this; others use samples.h.
#pragma once

#include "profile/model/blocks.h"
#include "profile/model/records.h"

struct track_data {
    struct series samples;
    // Until the track is finished, the sums as they were added; then each key once, by node.
    struct series sums;
    struct sample_coder sample_coder;
    struct sum_coder sum_coder;
    int64_t shift_ns; // added to the times in the blocks, so that a merge need not rewrite them
    bool samples_are_in_sums; // as in a track copied from another profile
    bool is_finished;
};

// Where an opened profile finds the levels that are read only when asked for.
struct data_source {
    const char *name;
    // Replaces the text with a block's compressed bytes.
    struct error *(*read_block)(struct data_source *source, int64_t id, struct text *compressed);
    struct error *(*read_spans)(struct data_source *source, struct profile *profile);
    void (*destroy)(struct data_source *source);
};

struct tally_entry {
    struct amount amount;
    uint32_t next_plus_one;
    uint8_t metric;
    uint8_t state;
};

// Adds up one track's sums. Those of one node form a list.
struct tally {
    VECTOR(struct tally_entry) entries;
    VECTOR(uint32_t) first_plus_one; // by node
    VECTOR(node_id) nodes;           // those with an entry
};

struct profile_data {
    VECTOR(struct track_data) tracks;
    struct amount_map node_sums[MAX_METRICS];
    VECTOR(struct span) spans;
    // Those before `spans`, until someone reads them: a table of a long trace needs none.
    struct series packed_spans;
    size_t packed_span_count;
    struct block_store store;
    struct tally tally;
    struct data_source *source; // or NULL
    bool spans_are_unread;
    bool has_untimed_sums;
    bool has_events;
    int64_t end_ns;
};

void profile_data_destroy(struct profile_data *data);

// Each keeps one thing and touches no other level.
void data_keep_sum(struct profile_data *data, const struct track_sum *sum);
void data_keep_span(struct profile_data *data, const struct span *span);

size_t series_block_count(const struct series *series);
MUST_CHECK struct error *data_read_block(struct profile_data *data, const struct series *series,
                                         size_t index, struct text *compressed);

// The one wording of every kind of damage.
MUST_CHECK struct error *error_damaged(const char *name, const char *what);
