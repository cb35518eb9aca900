// Where the threads that hand out work stood, over time; and from that, the caller of a worker's
// sample. docs/reference/threads.md has the method.
#pragma once

#include "ingest/stitch/pools.h"

// A thread had that stack at `time_ns`. If it was blocked, it had had it for `blocked_ns`.
struct sighting {
    int64_t time_ns;
    int64_t blocked_ns;
    node_id node;
};

struct callers {
    struct pools pools;
    VECTOR(struct caller) threads;
    struct id_map thread_of_track;
    struct id_map worker_of_track; // one of its stacks that shows its pool
    struct id_map list_of_pool;    // by process and pool
    VECTOR(struct caller_list) lists;
    struct id_map calls_of_stack; // by pool, node and whether it is blocked: an index in `calls`
    pool_calls calls;             // each stack's end with one without a site
    struct id_map body_of_site;   // by the site's frame
    struct id_map parent_of_site; // by its node: the frame that called the body there
};

// Once `pools` is found: all sightings, each thread's in any order; then callers_finish().
void callers_add(struct callers *callers, track_id track, struct sighting sighting);
void callers_finish(struct callers *callers);
void callers_deinit(struct callers *callers);

struct worker_sample {
    track_id track;
    int32_t creator_tid;
    int64_t time_ns;
    node_id node;
};

struct found_caller {
    track_id track;
    node_id parent; // one of that thread's own stacks; the root if it cannot be told
};

bool callers_is_worker(const struct callers *callers, track_id track, node_id node);
// For a stack that is a worker's.
struct found_caller callers_find(struct callers *callers, struct worker_sample sample);
// Whether a thread that is blocked like this waits for a pool that has workers.
bool callers_is_waiting_for_pool(struct callers *callers, node_id node);
