// Shares each rise of a process's resident memory among the samples of CPU time taken meanwhile.
// Pages are given in the kernel, so where there are samples of kernel time, they take it all.
#include "ingest/memory/parts.h"

#include "profile/model/roles.h"

#include <math.h>

void growth_find_rises(struct process_memory *process) {
    for (size_t i = 1; i < process->points.count; i++) {
        const struct memory_point *before = &process->points.items[i - 1], *after = before + 1;
        double bytes = resident_sum(after->resident) - resident_sum(before->resident);
        if (bytes > 0)
            vector_push(&process->rises,
                        (struct memory_rise){MIN(before->time_ns, after->time_ns - 1),
                                             after->time_ns, bytes});
    }
}

// A sample stands for the CPU time since its thread's last one, which took longer if the thread had
// to share its core. A tick is only one instant of that, so it also reaches a little ahead.
static struct range reach_of(const struct sample *sample, int64_t previous_ns) {
    enum { MOST_SLOWDOWN = 30 };
    int64_t length_ns = MAX(
        sample->weight, MIN(sample->time_ns - previous_ns, MOST_SLOWDOWN * (double)sample->weight));
    return (struct range){.first = sample->time_ns - length_ns, .end = sample->time_ns + NS_PER_MS};
}

static struct memory_rise *first_rise_ending_after(const struct process_memory *process,
                                                   int64_t time_ns) {
    size_t low = vector_count_leading(rise, &process->rises, rise->end_ns <= time_ns);
    return process->rises.items + low;
}

#define FOR_EACH_RISE_IN(rise, process, reach)                                                     \
    for (struct memory_rise *rise = first_rise_ending_after(process, (reach).first);               \
         rise < (process)->rises.items + (process)->rises.count && rise->start_ns < (reach).end;   \
         rise++)

// The part of the sample's CPU time that fell in the rise.
static double overlap_ns(const struct memory_rise *rise, const struct growth_candidate *candidate) {
    struct range reach = candidate->reach;
    return (double)candidate->sample.weight *
           (double)(MIN(rise->end_ns, reach.end) - MAX(rise->start_ns, reach.first)) /
           (double)(reach.end - reach.first);
}

static bool brings_no_pages(const char *function) {
    static const char *const parts[] = {"munmap", "brk",    "write", "send",  "futex",
                                        "poll",   "select", "yield", "sleep", "open",
                                        "close",  "stat",   "fork"};
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        if (strstr(function, parts[i]))
            return true;
    return false;
}

void growth_see_sample(struct profile *profile, struct process_memory *process,
                       const struct stream_sample *raw, const struct sample *sample) {
    if (!process->rises.count)
        return;
    size_t thread = sample->track - process->stream->threads.items[0].track;
    vector_resize(&process->last_sample_ns, process->stream->threads.count);
    struct growth_candidate candidate = {*sample,
                                         reach_of(sample, process->last_sample_ns.items[thread])};
    process->last_sample_ns.items[thread] = sample->time_ns;
    node_id caller = profile->nodes.items[sample->node].parent;
    if ((raw->flags & SAMPLE_IN_KERNEL) && caller != ROOT_NODE) {
        candidate.sample.node = caller;
        candidate.may_be_fault =
            !(function_roles(profile, profile_node_frame(profile, caller)->function) & ROLE_LIBC) ||
            !brings_no_pages(profile_string(profile, profile_node_function(profile, caller)->name));
        if (!candidate.may_be_fault)
            return;
    }
    bool overlaps = false;
    FOR_EACH_RISE_IN(rise, process, candidate.reach) {
        rise->covered_ns[false] += overlap_ns(rise, &candidate);
        rise->covered_ns[true] += candidate.may_be_fault * overlap_ns(rise, &candidate);
        overlaps = true;
    }
    if (overlaps)
        vector_push(&process->candidates, candidate);
}

static int compare_times(const void *a, const void *b) {
    return COMPARE(((const struct sample *)a)->time_ns, ((const struct sample *)b)->time_ns);
}

void growth_add_samples(struct ingest *ingest, struct process_memory *process) {
    struct profile *profile = ingest->profile;
    vector_for_each (candidate, &process->candidates) {
        struct sample sample = candidate->sample;
        double bytes = 0;
        FOR_EACH_RISE_IN(rise, process, candidate->reach)
        if (candidate->may_be_fault || rise->covered_ns[true] == 0)
            bytes += rise->bytes * overlap_ns(rise, candidate) /
                     rise->covered_ns[candidate->may_be_fault];
        sample.weight = (int64_t)fmin(bytes, 1e18);
        sample.request_bytes = 0;
        if (sample.weight > 0)
            vector_push(&process->growth, sample);
    }
    vector_sort(&process->growth, compare_times);
    vector_for_each (sample, &process->growth)
        add_bytes(profile, *sample, METRIC_GROWTH, (double)sample->weight);
    // What rose during a pause was left out on purpose.
    if ((process->stream->header.flags | ingest->run.header.flags) & STREAM_WAS_PAUSED)
        return;
    vector_for_each (rise, &process->rises)
        if (rise->covered_ns[false] == 0)
            add_bytes(profile, remainder_of(profile, process, MARKER_UNSAMPLED, rise->end_ns),
                      METRIC_GROWTH, rise->bytes);
}
