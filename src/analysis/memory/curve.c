#include "analysis/memory/curve.h"

#include "analysis/select/imports.h"
#include "profile/model/samples.h"

#include <math.h>

static bool *kept_processes(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *is_kept = NEW_ARRAY(bool, profile->processes.count);
    for (track_id track = 0; track < profile->tracks.count; track++)
        is_kept[profile->tracks.items[track].process] |= selection->keeps_track[track];
    return is_kept;
}

int64_t memory_curve_end_ns(const struct profile *profile) {
    int64_t end_ns = 1;
    vector_for_each (process, &profile->processes)
        end_ns = MAX(end_ns, process->end_ns);
    return end_ns;
}

struct curve_step {
    int64_t time_ns;
    double change_bytes;
};

static int compare_steps(const void *left, const void *right) {
    const struct curve_step *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->change_bytes, b->change_bytes);
}

bool memory_curve(const struct selection *selection, int64_t end_ns, size_t count, double *bytes) {
    const struct profile *profile = selection->profile;
    SCOPED_FREE bool *is_kept = kept_processes(selection);
    SCOPED_FREE struct gauge_reading *last =
        NEW_ARRAY(struct gauge_reading, profile->processes.count);
    SCOPED_VECTOR(struct curve_step) steps = {0};
    vector_for_each (reading, &profile->gauge_readings) {
        if (reading->gauge != GAUGE_PROPORTIONAL || !is_kept[reading->process])
            continue;
        vector_push(&steps, (struct curve_step){reading->time_ns,
                                                (double)reading->value -
                                                    (double)last[reading->process].value});
        last[reading->process] = *reading;
    }
    for (process_id id = 0; id < profile->processes.count; id++)
        if (last[id].value)
            vector_push(&steps, (struct curve_step){
                                    MAX(profile->processes.items[id].end_ns, last[id].time_ns + 1),
                                    -(double)last[id].value});
    vector_sort(&steps, compare_steps);
    double level = 0;
    for (size_t part = 0, next = 0; part < count; part++) {
        bytes[part] = level;
        for (; next < steps.count && (double)steps.items[next].time_ns <=
                                         (double)end_ns * (double)(part + 1) / (double)count;
             next++)
            bytes[part] = fmax(bytes[part], level += steps.items[next].change_bytes);
    }
    return steps.count > 0;
}

// Loading large libraries takes memory at an even pace too, and then stops.
static double growth_outside_imports(const struct profile *profile) {
    metric_id growth;
    if (!profile_find_metric(profile, METRIC_GROWTH, &growth))
        return INFINITY;
    SCOPED_FREE bool *is_machinery = NEW_ARRAY(bool, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++)
        is_machinery[id] = function_is_import_machinery(profile, &profile->functions.items[id]);
    SCOPED_FREE bool *is_in_import = NEW_ARRAY(bool, profile->nodes.count);
    double all = 0, sampled = 0, outside = 0;
    for (node_id id = ROOT_NODE + 1; id < profile->nodes.count; id++) {
        is_in_import[id] = is_in_import[profile->nodes.items[id].parent] ||
                           is_machinery[profile_node_frame(profile, id)->function];
        struct amount amount = amount_map_get(profile_node_sums(profile, growth), id);
        all += amount.weight;
        sampled += amount.samples ? amount.weight : 0;
        outside += amount.samples && !is_in_import[id] ? amount.weight : 0;
    }
    return sampled > 0 ? all * outside / sampled : all;
}

double memory_steady_rise(const struct selection *selection) {
    enum {
        PARTS = 10,
        HALF = PARTS / 2,
        LAST_WHOLE = PARTS - 2,
        SHORTEST_SECONDS = 2,
        SMALLEST_RISE_BYTES = 30 << 20
    };
    int64_t end_ns = memory_curve_end_ns(selection->profile);
    double bytes[PARTS];
    if (end_ns < SHORTEST_SECONDS * NS_PER_SECOND || !memory_curve(selection, end_ns, PARTS, bytes))
        return 0;
    // The last part may be taken up by freeing it all.
    double rise = bytes[LAST_WHOLE] - bytes[HALF - 2], step = rise / HALF;
    for (size_t part = HALF - 1; part <= LAST_WHOLE; part++)
        if (bytes[part] - bytes[part - 1] < step / 3)
            return 0;
    return rise >= fmax(SMALLEST_RISE_BYTES, 0.2 * bytes[LAST_WHOLE]) &&
                   growth_outside_imports(selection->profile) >= rise / 2
               ? step * PARTS * NS_PER_SECOND / (double)end_ns
               : 0;
}

static int compare_users(const void *left, const void *right) {
    const struct memory_user *a = left, *b = right;
    return COMPARE(b->bytes, a->bytes) ?: COMPARE(a->process, b->process);
}

void memory_list_users(const struct selection *selection, memory_users *users) {
    const struct profile *profile = selection->profile;
    SCOPED_FREE bool *is_kept = kept_processes(selection);
    SCOPED_FREE double *most = NEW_ARRAY(double, profile->processes.count);
    double resident = 0;
    vector_for_each (reading, &profile->gauge_readings) {
        // Each instant's readings begin with this gauge.
        resident = reading->gauge == GAUGE_ANONYMOUS ? 0 : resident;
        resident += reading->gauge <= GAUGE_SHARED ? (double)reading->value : 0;
        most[reading->process] = fmax(most[reading->process], resident);
    }
    for (process_id id = 0; id < profile->processes.count; id++)
        if (is_kept[id] && most[id] > 0)
            vector_push(users, (struct memory_user){id, most[id]});
    vector_sort(users, compare_users);
    SCOPED(id_map_deinit) struct id_map seen_ranks = {0};
    size_t count = 0;
    vector_for_each (user, users) {
        int32_t rank = profile->processes.items[user->process].rank;
        uint32_t ignored;
        if (rank == NO_RANK || !id_map_get(&seen_ranks, rank, &ignored))
            users->items[count++] = *user;
        id_map_set(&seen_ranks, rank, 0);
    }
    users->count = count;
}
