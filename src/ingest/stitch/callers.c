#include "ingest/stitch/callers.h"

// How far from a worker's sample its caller may have been seen in the library. It covers the
// watcher's polls, and a thread's wait for its turn on a busy core.
#define REACH_NS (50 * NS_PER_MS)
// Two threads that were both seen this near were in the library at once.
#define SAME_TIME_NS (2 * NS_PER_MS)

struct body_sighting {
    function_id body;
    uint32_t sighting;
    uint32_t call;
};

struct caller {
    track_id track;
    VECTOR(struct sighting) sightings;     // by time
    VECTOR(struct body_sighting) in_teams; // by body, then time
};

struct caller_list {
    VECTOR(uint32_t) threads;
};

struct near_call {
    struct pool_call call;
    int64_t distance_ns;
};

void callers_deinit(struct callers *callers) {
    pools_deinit(&callers->pools);
    vector_for_each (thread, &callers->threads) {
        vector_deinit(&thread->sightings);
        vector_deinit(&thread->in_teams);
    }
    vector_for_each (list, &callers->lists)
        vector_deinit(&list->threads);
    vector_deinit(&callers->threads);
    vector_deinit(&callers->lists);
    vector_deinit(&callers->calls);
    id_map_deinit(&callers->thread_of_track);
    id_map_deinit(&callers->worker_of_track);
    id_map_deinit(&callers->list_of_pool);
    id_map_deinit(&callers->calls_of_stack);
    id_map_deinit(&callers->body_of_site);
    id_map_deinit(&callers->parent_of_site);
}

void callers_add(struct callers *callers, track_id track, struct sighting sighting) {
    const struct pool_stack *stacks = callers->pools.stacks;
    if (stacks[sighting.node].pool && !stacks[sighting.node].is_incomplete)
        id_map_set(&callers->worker_of_track, track, sighting.node);
    if (stacks[sighting.node].pool && !stacks[sighting.node].calls_pool)
        return;
    uint32_t index = callers->threads.count;
    if (!id_map_get(&callers->thread_of_track, track, &index)) {
        id_map_set(&callers->thread_of_track, track, index);
        vector_push(&callers->threads, (struct caller){track});
    }
    vector_push(&callers->threads.items[index].sightings, sighting);
}

// The index of the first.
static uint32_t calls_of(struct callers *callers, const struct sighting *sighting, pool_id pool) {
    bool is_blocked = sighting->blocked_ns > 0;
    uint64_t key = key_of_pair(pool, 2 * sighting->node + is_blocked);
    uint32_t first = callers->calls.count;
    if (!id_map_get(&callers->calls_of_stack, key, &first)) {
        id_map_set(&callers->calls_of_stack, key, first);
        pools_list_calls(&callers->pools, sighting->node, is_blocked, pool, &callers->calls);
        vector_push(&callers->calls, (struct pool_call){0});
    }
    return first;
}

static struct pool_call outermost_call(struct callers *callers, const struct sighting *sighting,
                                       pool_id pool) {
    if (!callers->pools.stacks[sighting->node].calls_pool)
        return (struct pool_call){0};
    uint32_t index = calls_of(callers, sighting, pool);
    while (callers->calls.items[index].site && callers->calls.items[index + 1].site)
        index++;
    return callers->calls.items[index];
}

static uint64_t pool_key(const struct callers *callers, track_id track, pool_id pool) {
    return key_of_pair(callers->pools.profile->tracks.items[track].process, pool);
}

static void list_thread(struct callers *callers, uint32_t thread, pool_id pool) {
    uint64_t key = pool_key(callers, callers->threads.items[thread].track, pool);
    uint32_t index = callers->lists.count;
    if (!id_map_get(&callers->list_of_pool, key, &index)) {
        id_map_set(&callers->list_of_pool, key, index);
        vector_push(&callers->lists, (struct caller_list){0});
    }
    vector_push(&callers->lists.items[index].threads, thread);
}

static void index_calls(struct callers *callers, uint32_t index, pool_id pool) {
    struct caller *thread = &callers->threads.items[index];
    bool calls_it = false;
    for (uint32_t i = 0; i < thread->sightings.count; i++) {
        const struct sighting *sighting = &thread->sightings.items[i];
        if (!callers->pools.stacks[sighting->node].calls_pool)
            continue;
        for (uint32_t at = calls_of(callers, sighting, pool); callers->calls.items[at].site; at++) {
            calls_it = true;
            if (pool_is_team(pool))
                vector_push(&thread->in_teams, (struct body_sighting){.sighting = i, .call = at});
        }
    }
    if (calls_it)
        list_thread(callers, index, pool);
}

static frame_id site_frame(const struct callers *callers, const struct pool_call *call) {
    return callers->pools.profile->nodes.items[call->site].frame;
}

// A caller that forks its team or waits for it shows no body, but it has run one from there.
static void complete_team_calls(struct callers *callers) {
    vector_for_each (call, &callers->calls) {
        if (call->body) {
            id_map_set(&callers->body_of_site, site_frame(callers, call), call->body);
            id_map_set(&callers->parent_of_site, call->site, call->parent);
        }
    }
    vector_for_each (call, &callers->calls) {
        if (call->site && !call->body) {
            id_map_get(&callers->body_of_site, site_frame(callers, call), &call->body);
            id_map_get(&callers->parent_of_site, call->site, &call->parent);
        }
    }
}

static int compare_sightings(const void *left, const void *right) {
    const struct sighting *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->node, b->node);
}

static int compare_body_sightings(const void *left, const void *right) {
    const struct body_sighting *a = left, *b = right;
    return COMPARE(a->body, b->body) ?: COMPARE(a->sighting, b->sighting) ?: COMPARE(a->call, b->call);
}

void callers_finish(struct callers *callers) {
    for (uint32_t index = 0; index < callers->threads.count; index++) {
        vector_sort(&callers->threads.items[index].sightings, compare_sightings);
        vector_for_each (pool, &callers->pools.with_workers)
            index_calls(callers, index, *pool);
    }
    complete_team_calls(callers);
    vector_for_each (thread, &callers->threads) {
        vector_for_each (seen, &thread->in_teams)
            seen->body = callers->calls.items[seen->call].body;
        vector_sort(&thread->in_teams, compare_body_sightings);
    }
}

static int64_t distance_ns(const struct sighting *sighting, int64_t time_ns) {
    return MAX(MAX(time_ns - sighting->time_ns, 0),
               sighting->time_ns - sighting->blocked_ns - time_ns);
}

// The first at or after that time; the count if there is none.
static uint32_t sighting_after(const struct caller *thread, int64_t time_ns) {
    return vector_count_leading(sighting, &thread->sightings, sighting->time_ns < time_ns);
}

static void keep_nearer(struct near_call *best, struct near_call other) {
    if (other.call.site && (!best->call.site || other.distance_ns < best->distance_ns))
        *best = other;
}

// However far away it is, a sighting in the same body has the right region, and stands for the
// callers of that region in their right proportion.
static struct near_call nearest_in_body(const struct callers *callers, const struct caller *thread,
                                        function_id body, int64_t time_ns) {
    struct body_sighting wanted = {body, sighting_after(thread, time_ns)};
    size_t low =
        vector_count_leading(seen, &thread->in_teams, compare_body_sightings(seen, &wanted) < 0);
    struct near_call best = {0};
    for (size_t i = low - (low > 0); i <= low && i < thread->in_teams.count; i++) {
        const struct body_sighting *seen = &thread->in_teams.items[i];
        if (seen->body == body)
            keep_nearer(&best, (struct near_call){
                                   callers->calls.items[seen->call],
                                   distance_ns(&thread->sightings.items[seen->sighting], time_ns)});
    }
    return best;
}

// A team that is known to run one body is not the caller of another.
static struct near_call candidate_at(struct callers *callers, const struct sighting *sighting,
                                     struct pool_stack worker, int64_t time_ns) {
    struct pool_call call = outermost_call(callers, sighting, worker.pool);
    if (worker.pool == POOL_OPENMP && worker.body && call.body && call.body != worker.body)
        call.site = 0;
    return (struct near_call){call, distance_ns(sighting, time_ns)};
}

// A call that was too short to be seen is stood in for by one like it, nearby.
static struct near_call nearest_wait(struct callers *callers, const struct caller *thread,
                                     struct pool_stack worker, int64_t time_ns) {
    struct near_call best = {0};
    const struct sighting *sightings = thread->sightings.items;
    for (uint32_t i = sighting_after(thread, time_ns - REACH_NS);
         i < thread->sightings.count && distance_ns(&sightings[i], time_ns) <= REACH_NS; i++)
        if (sightings[i].blocked_ns > 0)
            keep_nearer(&best, candidate_at(callers, &sightings[i], worker, time_ns));
    return best;
}

static struct near_call nearest_in_pool(struct callers *callers, const struct caller *thread,
                                        struct pool_stack worker, int64_t time_ns) {
    struct near_call before = {.distance_ns = INT64_MAX}, after = before;
    uint32_t next = sighting_after(thread, time_ns);
    if (next > 0)
        before = candidate_at(callers, &thread->sightings.items[next - 1], worker, time_ns);
    if (next < thread->sightings.count)
        after = candidate_at(callers, &thread->sightings.items[next], worker, time_ns);
    struct near_call nearer = before.distance_ns <= after.distance_ns ? before : after;
    bool stayed = before.call.site && after.call.site && before.call.line == after.call.line;
    if (nearer.call.site && (nearer.distance_ns <= REACH_NS || stayed))
        return nearer;
    // A worker that spins while its caller does something else works for nobody.
    if (pool_stack_is_idle(worker))
        return (struct near_call){0};
    struct near_call best = nearest_wait(callers, thread, worker, time_ns);
    if (before.distance_ns <= REACH_NS)
        keep_nearer(&best, before);
    if (after.distance_ns <= REACH_NS)
        keep_nearer(&best, after);
    return best;
}

static struct found_caller choose(struct callers *callers, struct worker_sample sample,
                                  struct pool_stack worker, bool by_body) {
    uint32_t list_index;
    if (!id_map_get(&callers->list_of_pool, pool_key(callers, sample.track, worker.pool),
                    &list_index))
        return (struct found_caller){0};
    struct near_call best = {0};
    track_id best_track = 0;
    bool is_ambiguous = false;
    vector_for_each (index, &callers->lists.items[list_index].threads) {
        const struct caller *thread = &callers->threads.items[*index];
        struct near_call found = by_body
                                     ? nearest_in_body(callers, thread, worker.body, sample.time_ns)
                                     : nearest_in_pool(callers, thread, worker, sample.time_ns);
        if (!found.call.site)
            continue;
        // Each thread that starts an OpenMP region makes a team of its own.
        if (worker.pool == POOL_OPENMP && found.distance_ns <= REACH_NS &&
            callers->pools.profile->tracks.items[thread->track].tid == sample.creator_tid)
            return (struct found_caller){thread->track, found.call.parent};
        is_ambiguous |= best.call.site && best.call.line != found.call.line &&
                        MAX(best.distance_ns, found.distance_ns) <= SAME_TIME_NS;
        if (!best.call.site || found.distance_ns < best.distance_ns) {
            best = found;
            best_track = thread->track;
        }
    }
    return (struct found_caller){best_track, is_ambiguous ? ROOT_NODE : best.call.parent};
}

bool callers_is_worker(const struct callers *callers, track_id track, node_id node) {
    uint32_t ignored;
    return node < callers->pools.node_count && callers->pools.stacks[node].pool &&
           id_map_get(&callers->worker_of_track, track, &ignored);
}

struct found_caller callers_find(struct callers *callers, struct worker_sample sample) {
    struct pool_stack worker = callers->pools.stacks[sample.node];
    struct found_caller found = {0};
    if (worker.body)
        found = choose(callers, sample, worker, true);
    if (found.parent)
        return found;
    node_id whole;
    if (worker.is_incomplete && id_map_get(&callers->worker_of_track, sample.track, &whole))
        worker = (struct pool_stack){callers->pools.stacks[whole].pool, .is_incomplete = true};
    return choose(callers, sample, worker, false);
}

bool callers_is_waiting_for_pool(struct callers *callers, node_id node) {
    struct sighting sighting = {.blocked_ns = 1, .node = node};
    vector_for_each (pool, &callers->pools.with_workers)
        if (!pool_is_team(*pool) && !pool_is_python(*pool) &&
            outermost_call(callers, &sighting, *pool).site)
            return true;
    return false;
}
