// What the steps of this folder share. Times are the profile's, and sizes are bytes.
#pragma once

#include "base/range.h"
#include "ingest/memory/memory.h"

struct resident_parts {
    double anonymous, file, shared;
};

static inline double resident_sum(struct resident_parts parts) {
    return parts.anonymous + parts.file + parts.shared;
}

struct memory_point {
    int64_t time_ns;
    struct resident_parts resident;
    struct resident_parts share; // less what falls to other processes that map the same pages
    double swapped;
    bool is_snapshot;
};

// From one point to the next.
struct memory_rise {
    int64_t start_ns, end_ns;
    double bytes;
    double covered_ns[2]; // by samples of any kind, and by those of likely page faults
};

struct growth_candidate {
    struct sample sample; // of CPU time
    struct range reach;
    bool may_be_fault;
};

struct touch {
    int64_t time_ns;
    double bytes;
};

struct held_block {
    struct sample sample; // its stack and labels; its time is its birth, and its weight as drawn
    int64_t freed_ns;     // or INT64_MAX
    enum allocator allocator;
    VECTOR(struct touch) touches;
};

struct allocation_record {
    struct sample sample;
    uint64_t block;
    enum allocator allocator;
};

struct process_memory {
    const struct ingested_stream *stream;
    const struct process_memory *forked_from; // or NULL
    int64_t start_ns, end_ns;
    VECTOR(struct memory_point) points;
    double high_water;
    VECTOR(struct memory_rise) rises;
    VECTOR(struct growth_candidate) candidates;
    VECTOR(int64_t) last_sample_ns; // of each thread
    VECTOR(struct sample) growth;   // in the order of time
    VECTOR(struct allocation_record) allocations;
    struct id_map allocation_of_site;
    VECTOR(struct held_block) blocks;
};

struct ingest_memory {
    VECTOR(struct process_memory) processes; // as the streams
    bool has_allocations;
};

// When the whole job used most.
struct peak_moment {
    int64_t time_ns;
    double bytes;
    const struct process_memory *sole_process; // if it alone makes the peak; else NULL
};

// curves.c
void curves_read(struct ingest *ingest);
// When Python began to tear its objects down; else later than any time.
int64_t curve_work_end_ns(const struct process_memory *process);
struct peak_moment curves_find_peak(const struct ingest_memory *memory);
// The last at or before the time; NULL if there is none.
const struct memory_point *curve_point_at(const struct process_memory *process, int64_t time_ns);
void curves_store(struct ingest *ingest, struct peak_moment peak);

// growth.c
void growth_find_rises(struct process_memory *process);
void growth_see_sample(struct profile *profile, struct process_memory *process,
                       const struct stream_sample *raw, const struct sample *sample);
void growth_add_samples(struct ingest *ingest, struct process_memory *process);

// blocks.c
void blocks_replay(struct profile *profile, struct process_memory *process);
// An allocator's own mapping, whose use is known only by its pages.
bool is_pool(const struct profile *profile, const struct sample *sample, enum allocator allocator);

// peak.c
// Returns the total.
double peak_add_samples(struct ingest *ingest, struct peak_moment peak);

// A sample for what no stack explains. The process must have a thread.
static inline struct sample remainder_of(struct profile *profile,
                                         const struct process_memory *process, const char *marker,
                                         int64_t time_ns) {
    return (struct sample){.time_ns = time_ns,
                           .event = NO_EVENT,
                           .track = process->stream->threads.items[0].track,
                           .node = profile_marker_under(profile, ROOT_NODE, marker),
                           .is_remainder = true};
}

// Unless it rounds to nothing.
static inline void add_bytes(struct profile *profile, struct sample sample, enum metric_kind kind,
                             double bytes) {
    sample.metric = profile_intern_metric(profile, kind, true);
    sample.weight = (int64_t)MIN(MAX(bytes + 0.5, 0), 1e18);
    if (sample.weight > 0)
        profile_add_sample(profile, &sample);
}
