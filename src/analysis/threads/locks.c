#include "analysis/threads/locks.h"

#include "analysis/select/blame.h"
// Two samples of one waiter that lie closer than this belong to one wait.
enum { LONGEST_GAP_NS = 50 * 1000 * 1000 };

// The question what a holder was doing at some moment.
struct query {
    track_id holder;
    uint32_t lock;
    int64_t time_ns;
    double waited_ns;
};

struct moment {
    int64_t time_ns, weight_ns;
    node_id node;
    uint8_t state;
};

struct lock_scan {
    struct selection *selection;
    lock_list *locks;
    const struct idle_stack *stacks;
    uint64_t *own_lines; // by node: a hash of the user's lines on the stack
    struct id_map track_of_tid, sole_waiter, lock_of_key, site_of_key, seen_threads, weight_of_node;
    VECTOR(double) node_weights;
    VECTOR(struct query) queries;
    VECTOR(struct moment) moments;
    uint64_t time_metrics;
    struct sample previous;
};

enum { SEVERAL_THREADS = UINT32_MAX - 1 };

static void scan_deinit(struct lock_scan *scan) {
    free(scan->own_lines);
    id_map_deinit(&scan->track_of_tid);
    id_map_deinit(&scan->sole_waiter);
    id_map_deinit(&scan->lock_of_key);
    id_map_deinit(&scan->site_of_key);
    id_map_deinit(&scan->seen_threads);
    id_map_deinit(&scan->weight_of_node);
    vector_deinit(&scan->node_weights);
    vector_deinit(&scan->queries);
    vector_deinit(&scan->moments);
}

// A stack without the user's code stands for itself.
static uint64_t *hash_own_lines(const struct lock_scan *scan) {
    const struct profile *profile = scan->selection->profile;
    uint64_t *hashes = NEW_ARRAY(uint64_t, profile->nodes.count);
    for (node_id node = 1; node < profile->nodes.count; node++) {
        const struct frame *frame = profile_node_frame(profile, node);
        node_id parent = profile->nodes.items[node].parent;
        bool counts = scan->selection->layers[frame->function] == LAYER_USER ||
                      !scan->stacks[node].has_own_code;
        hashes[node] = counts
                           ? hash_combine(hashes[parent], key_of_pair(frame->function, frame->line))
                           : hashes[parent];
    }
    return hashes;
}

static process_id process_of(const struct lock_scan *scan, track_id track) {
    return scan->selection->profile->tracks.items[track].process;
}

static bool is_contended(const struct lock_scan *scan, const struct sample *sample) {
    return sample->state == STATE_LOCK && !scan->stacks[sample->node].is_in_queue;
}

static uint64_t address_key(const struct lock_scan *scan, const struct sample *sample) {
    return hash_combine(process_of(scan, sample->track), sample->lock);
}

static void note_waiter(const struct sample *sample, void *context) {
    struct lock_scan *scan = context;
    uint32_t waiter = sample->track;
    if (!is_contended(scan, sample) || !sample->lock)
        return;
    id_map_get(&scan->sole_waiter, address_key(scan, sample), &waiter);
    id_map_set(&scan->sole_waiter, address_key(scan, sample),
               waiter != sample->track || sample->lock_holder ? SEVERAL_THREADS : waiter);
}

// Some locks, such as Python's from 3.13, give each waiter an address of its own to sleep on. Those
// are told apart by the line that waits.
static uint32_t lock_of(struct lock_scan *scan, const struct sample *sample) {
    uint32_t waiter = 0, index = scan->locks->count;
    process_id process = process_of(scan, sample->track);
    id_map_get(&scan->sole_waiter, address_key(scan, sample), &waiter);
    uint64_t key = waiter == SEVERAL_THREADS ? address_key(scan, sample)
                                             : hash_combine(process, scan->own_lines[sample->node]);
    if (!id_map_get(&scan->lock_of_key, key, &index)) {
        id_map_set(&scan->lock_of_key, key, index);
        vector_push(scan->locks, (struct lock){.process = process, .address = sample->lock});
    }
    if (scan->locks->items[index].address != sample->lock)
        scan->locks->items[index].address = 0;
    return index;
}

static void add_thread(struct lock_scan *scan, uint32_t lock, track_id track) {
    uint32_t ignored;
    if (id_map_get(&scan->seen_threads, key_of_pair(lock, track), &ignored))
        return;
    id_map_set(&scan->seen_threads, key_of_pair(lock, track), 0);
    vector_push(&scan->locks->items[lock].threads, track);
}

static double *weight_of_node(struct lock_scan *scan, uint64_t site_key, node_id node) {
    uint32_t index = scan->node_weights.count;
    if (!id_map_get(&scan->weight_of_node, hash_combine(site_key, node), &index)) {
        id_map_set(&scan->weight_of_node, hash_combine(site_key, node), index);
        vector_push(&scan->node_weights, 0);
    }
    return &scan->node_weights.items[index];
}

static void add_to_site(struct lock_scan *scan, uint32_t lock, bool of_holder,
                        struct lock_site part) {
    lock_sites *sites =
        of_holder ? &scan->locks->items[lock].holders : &scan->locks->items[lock].waiters;
    uint64_t key =
        hash_combine(scan->own_lines[part.node], key_of_pair(lock, 2 * part.state + of_holder));
    uint32_t index = sites->count;
    if (!id_map_get(&scan->site_of_key, key, &index)) {
        id_map_set(&scan->site_of_key, key, index);
        vector_push(sites, (struct lock_site){part.node, part.state});
    }
    struct lock_site *site = &sites->items[index];
    site->waited_ns += part.waited_ns;
    double weight = *weight_of_node(scan, key, part.node) += part.waited_ns;
    if (weight > *weight_of_node(scan, key, site->node))
        site->node = part.node;
}

static void add_waking(struct lock_scan *scan, const struct sample *sample) {
    uint32_t index = lock_of(scan, &scan->previous);
    amount_add(&scan->locks->items[index].waited, sample_amount(sample));
    scan->locks->items[index].waking_ns += (double)sample->weight;
    add_to_site(scan, index, false,
                (struct lock_site){sample->node, STATE_LOCK, (double)sample->weight});
}

static void add_wait(const struct sample *sample, void *context) {
    struct lock_scan *scan = context;
    struct sample previous = scan->previous;
    if (sample->state == STATE_RUNNABLE && previous.state == STATE_LOCK &&
        previous.track == sample->track && previous.node == sample->node)
        add_waking(scan, sample);
    if (!is_contended(scan, sample))
        return;
    scan->previous = *sample;
    uint32_t index = lock_of(scan, sample), holder;
    struct lock *lock = &scan->locks->items[index];
    amount_add(&lock->waited, sample_amount(sample));
    add_thread(scan, index, sample->track);
    lock->waiter_count = lock->threads.count;
    add_to_site(scan, index, false,
                (struct lock_site){sample->node, STATE_LOCK, (double)sample->weight});
    if (!sample->lock_holder ||
        !id_map_get(&scan->track_of_tid, key_of_pair(lock->process, sample->lock_holder), &holder))
        return;
    // The last piece of a wait is written once it is over, and by then the holder has moved on.
    bool goes_on = previous.track == sample->track && previous.lock == sample->lock &&
                   previous.lock_holder == sample->lock_holder &&
                   sample->time_ns - previous.time_ns < LONGEST_GAP_NS;
    vector_push(&scan->queries,
                (struct query){holder, index, goes_on ? previous.time_ns : sample->time_ns,
                               (double)sample->weight});
}

static void add_moment(const struct sample *sample, void *context) {
    struct lock_scan *scan = context;
    if (scan->time_metrics >> sample->metric & 1 && !sample->is_remainder)
        vector_push(&scan->moments,
                    (struct moment){sample->time_ns, sample->weight, sample->node, sample->state});
}

static int compare_moments(const void *left, const void *right) {
    const struct moment *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->state, b->state);
}

static int compare_queries(const void *left, const void *right) {
    const struct query *a = left, *b = right;
    return COMPARE(a->holder, b->holder) ?: COMPARE(a->time_ns, b->time_ns);
}

// Of the holder's samples on either side, the one whose stretch of time lies nearest.
static void answer(struct lock_scan *scan, const struct query *query, size_t after) {
    const struct moment *moments = scan->moments.items;
    size_t best = MIN(after, scan->moments.count - 1);
    if (after > 0 && best == after &&
        query->time_ns - moments[after - 1].time_ns <
            MAX(moments[after].time_ns - moments[after].weight_ns - query->time_ns,
                MIN(moments[after].time_ns - query->time_ns, NS_PER_MS / 2)))
        best--;
    add_thread(scan, query->lock, query->holder);
    add_to_site(scan, query->lock, true,
                (struct lock_site){moments[best].node, moments[best].state, query->waited_ns});
}

// The holder is read without the filters: they choose the waits, not the causes.
static struct error *answer_queries(struct lock_scan *scan) {
    vector_sort(&scan->queries, compare_queries);
    size_t after = 0;
    vector_for_each (query, &scan->queries) {
        if (query == scan->queries.items || query->holder != query[-1].holder) {
            scan->moments.count = after = 0;
            TRY(profile_visit_samples(scan->selection->profile, query->holder, add_moment, scan));
            vector_sort(&scan->moments, compare_moments);
        }
        while (after < scan->moments.count && scan->moments.items[after].time_ns < query->time_ns)
            after++;
        if (scan->moments.count)
            answer(scan, query, after);
    }
    return NULL;
}

static int compare_sites(const void *left, const void *right) {
    const struct lock_site *a = left, *b = right;
    return COMPARE(b->waited_ns, a->waited_ns) ?: COMPARE(a->node, b->node);
}

static void finish_sites(const struct selection *selection, lock_sites *sites) {
    vector_sort(sites, compare_sites);
    vector_for_each (site, sites)
        site->blamed_node = blamed_node(selection, site->node);
}

static int compare_locks(const void *left, const void *right) {
    const struct lock *a = left, *b = right;
    return COMPARE(b->waited.weight, a->waited.weight) ?: COMPARE(a->address, b->address);
}

struct error *locks_measure(struct selection *selection, lock_list *locks) {
    const struct profile *profile = selection->profile;
    metric_id wall;
    if (!profile_find_metric(profile, METRIC_WALL, &wall))
        return NULL;
    SCOPED(scan_deinit)
    struct lock_scan scan = {selection, locks, selection_idle_stacks(selection),
                             .time_metrics = profile->metrics.items[wall].parts};
    scan.own_lines = hash_own_lines(&scan);
    for (track_id track = 0; track < profile->tracks.count; track++) {
        const struct track *about = &profile->tracks.items[track];
        id_map_set(&scan.track_of_tid, key_of_pair(about->process, (uint32_t)about->tid), track);
        TRY(selection_visit_samples(selection, track, note_waiter, &scan));
    }
    TRY(selection_visit_all_samples(selection, add_wait, &scan));
    TRY(answer_queries(&scan));
    vector_for_each (lock, locks) {
        finish_sites(selection, &lock->waiters);
        finish_sites(selection, &lock->holders);
    }
    vector_sort(locks, compare_locks);
    return NULL;
}

void locks_deinit(lock_list *locks) {
    vector_for_each (lock, locks) {
        vector_deinit(&lock->threads);
        vector_deinit(&lock->waiters);
        vector_deinit(&lock->holders);
    }
    vector_deinit(locks);
}
