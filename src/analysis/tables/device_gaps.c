#include "analysis/tables/device_gaps.h"

#include "profile/model/roles.h"

// A launch takes some microseconds, and a framework's operator around it some tens.
enum { LONGEST_SMALL_KERNEL_NS = 20 * NS_PER_US, LONGEST_LAUNCH_GAP_NS = 200 * NS_PER_US };

struct device_span {
    process_id process;
    struct span span;
};

// A gap's start or end, on the track of the host that it is put down to.
struct gap_edge {
    track_id track;
    int64_t time_ns;
    int64_t open_count; // at first +1 or -1; then the gaps that are open after it
    double gap_ns;      // of that track's gaps, up to here
};

// A call in which the runtime itself launches.
struct launch_call {
    int32_t rank;
    track_id track;
    int64_t time_ns, end_ns;
};

struct gap_search {
    struct selection *selection;
    struct device_gaps *gaps;
    const struct span *spans;
    size_t span_count;
    VECTOR(struct device_span) tasks;
    struct id_map launchers; // by rank and correlation
    VECTOR(struct launch_call) launch_calls;
    VECTOR(struct gap_edge) edges;
    double *launching_ns_of_node;
};

static void gap_search_deinit(struct gap_search *search) {
    vector_deinit(&search->tasks);
    id_map_deinit(&search->launchers);
    vector_deinit(&search->launch_calls);
    vector_deinit(&search->edges);
    free(search->launching_ns_of_node);
}

void device_gaps_deinit(struct device_gaps *gaps) {
    free(gaps->ns_of_host_node);
}

static bool has_sound_times(const struct span *span) {
    const int64_t largest_ns = INT64_MAX / 4;
    return span->start_ns >= 0 && span->start_ns < largest_ns && span->duration_ns >= 0 &&
           span->duration_ns < largest_ns;
}

static int32_t rank_of(const struct profile *profile, const struct span *span) {
    return profile->processes.items[profile->tracks.items[span->track].process].rank;
}

static uint64_t key_of_launch(const struct profile *profile, const struct span *span) {
    return hash_combine(hash_u64(rank_of(profile, span)), span->correlation);
}

static void add_task(const struct span *span, UNUSED uint32_t index, UNUSED int64_t self_ns,
                     void *context) {
    struct gap_search *search = context;
    const struct profile *profile = search->selection->profile;
    if (profile_node_function(profile, span->node)->language == LANGUAGE_DEVICE &&
        has_sound_times(span))
        vector_push(&search->tasks,
                    (struct device_span){profile->tracks.items[span->track].process, *span});
}

static int compare_tasks(const void *left, const void *right) {
    const struct device_span *a = left, *b = right;
    return COMPARE(a->process, b->process) ?: COMPARE(a->span.start_ns, b->span.start_ns);
}

static int compare_edges(const void *left, const void *right) {
    const struct gap_edge *a = left, *b = right;
    return COMPARE(a->track, b->track) ?: COMPARE(a->time_ns, b->time_ns);
}

static int compare_launch_calls(const void *left, const void *right) {
    const struct launch_call *a = left, *b = right;
    return COMPARE(a->rank, b->rank) ?: COMPARE(a->time_ns, b->time_ns);
}

// NULL if there is none.
static const struct launch_call *last_launch_before(const struct gap_search *search,
                                                    const struct span *task) {
    struct launch_call start = {rank_of(search->selection->profile, task),
                                .time_ns = task->start_ns};
    const struct launch_call *calls = search->launch_calls.items;
    size_t count =
        vector_count_leading(call, &search->launch_calls, compare_launch_calls(call, &start) <= 0);
    return count && calls[count - 1].rank == start.rank ? &calls[count - 1] : NULL;
}

// Returns where what is left of the gap begins.
static int64_t put_down_to(struct gap_search *search, track_id track, int64_t start_ns,
                           int64_t end_ns) {
    if (end_ns <= start_ns)
        return start_ns;
    search->gaps->untraced_ns += (double)(end_ns - start_ns);
    vector_push(&search->edges, (struct gap_edge){track, start_ns, 1});
    vector_push(&search->edges, (struct gap_edge){track, end_ns, -1});
    return end_ns;
}

static void add_gap(struct gap_search *search, int64_t start_ns, const struct span *next) {
    const struct profile *profile = search->selection->profile;
    struct device_gaps *gaps = search->gaps;
    int64_t gap_ns = next->start_ns - start_ns;
    if (gap_ns <= LONGEST_LAUNCH_GAP_NS &&
        next->duration_ns <= MIN(gap_ns, LONGEST_SMALL_KERNEL_NS) &&
        !(node_roles(profile, next->node) & (ROLE_IO | ROLE_COMMUNICATION))) {
        gaps->launching_ns += (double)gap_ns;
        gaps->small_kernel_count++;
        gaps->small_kernel_ns += (double)next->duration_ns;
        double *weights = search->launching_ns_of_node;
        if ((weights[next->node] += (double)gap_ns) > weights[gaps->small_kernel])
            gaps->small_kernel = next->node;
        return;
    }
    gaps->idle_ns += (double)gap_ns;
    gaps->longest_ns = MAX(gaps->longest_ns, (double)gap_ns);
    uint32_t index;
    if (next->correlation && id_map_get(&search->launchers, key_of_launch(profile, next), &index)) {
        const struct span *call = &search->spans[index];
        start_ns = put_down_to(search, call->track, start_ns,
                               MIN(call->start_ns + call->duration_ns, next->start_ns));
    }
    // PyTorch on Ascend only queues the task, and another thread launches it.
    const struct launch_call *launch = last_launch_before(search, next);
    if (launch)
        start_ns =
            put_down_to(search, launch->track, start_ns, MIN(launch->end_ns, next->start_ns));
    gaps->unexplained_ns += (double)(next->start_ns - start_ns);
}

static void find_gaps(struct gap_search *search) {
    vector_sort(&search->tasks, compare_tasks);
    int64_t busy_until_ns = 0;
    vector_for_each (task, &search->tasks) {
        if (task == search->tasks.items || task->process != task[-1].process)
            busy_until_ns = task->span.start_ns;
        if (task->span.start_ns > busy_until_ns)
            add_gap(search, busy_until_ns, &task->span);
        busy_until_ns = MAX(busy_until_ns, task->span.start_ns + task->span.duration_ns);
    }
    vector_sort(&search->edges, compare_edges);
    for (size_t i = 1; i < search->edges.count; i++) {
        struct gap_edge *edge = &search->edges.items[i], *last = edge - 1;
        if (edge->track != last->track)
            continue;
        edge->gap_ns =
            last->gap_ns + (double)last->open_count * (double)(edge->time_ns - last->time_ns);
        edge->open_count += last->open_count;
    }
}

static double gap_ns_until(const struct gap_search *search, track_id track, int64_t time_ns) {
    const struct gap_edge *edges = search->edges.items;
    struct gap_edge moment = {track, time_ns};
    size_t count = vector_count_leading(edge, &search->edges, compare_edges(edge, &moment) <= 0);
    const struct gap_edge *edge = count ? &edges[count - 1] : NULL;
    if (!edge || edge->track != track)
        return 0;
    return edge->gap_ns + (double)edge->open_count * (double)(time_ns - edge->time_ns);
}

// What a call overlaps is taken from the call around it.
static void charge_host_calls(struct gap_search *search) {
    double *weights = search->gaps->ns_of_host_node;
    for (const struct span *span = search->spans; span < search->spans + search->span_count;
         span++) {
        if (!has_sound_times(span))
            continue;
        double ns = gap_ns_until(search, span->track, span->start_ns + span->duration_ns) -
                    gap_ns_until(search, span->track, span->start_ns);
        weights[span->node] += ns;
        *(span->parent == NO_SPAN ? &search->gaps->untraced_ns
                                  : &weights[search->spans[span->parent].node]) -= ns;
    }
}

struct error *device_gaps_measure(struct selection *selection, struct device_gaps *gaps) {
    struct profile *profile = selection->profile;
    SCOPED(gap_search_deinit) struct gap_search search = {selection, gaps};
    gaps->ns_of_host_node = NEW_ARRAY(double, profile->nodes.count);
    search.launching_ns_of_node = NEW_ARRAY(double, profile->nodes.count);
    TRY(profile_read_spans(profile, &search.spans, &search.span_count));
    for (track_id track = 0; track < profile->tracks.count; track++)
        if (profile->tracks.items[track].kind == TRACK_DEVICE)
            TRY(selection_visit_spans(selection, track, add_task, &search));
    for (uint32_t i = 0; i < search.span_count; i++) {
        const struct span *span = &search.spans[i];
        if (profile->tracks.items[span->track].kind == TRACK_DEVICE || !has_sound_times(span))
            continue;
        if (span->correlation)
            id_map_set(&search.launchers, key_of_launch(profile, span), i);
        if (node_roles(profile, span->node) & ROLE_LAUNCHES_ON_DEVICE)
            vector_push(&search.launch_calls,
                        (struct launch_call){rank_of(profile, span), span->track, span->start_ns,
                                             span->start_ns + span->duration_ns});
    }
    vector_sort(&search.launch_calls, compare_launch_calls);
    find_gaps(&search);
    charge_host_calls(&search);
    return NULL;
}
