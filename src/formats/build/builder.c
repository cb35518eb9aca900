#include "formats/build/builder.h"

#include "profile/model/notes.h"

#include <math.h>

void track_finder_deinit(struct track_finder *finder) {
    id_map_deinit(&finder->processes);
    text_cache_deinit(&finder->tracks);
    string_pool_deinit(&finder->words);
}

process_id import_process(struct profile *profile, struct track_finder *finder, int64_t pid) {
    process_id process;
    if (!id_map_get(&finder->processes, pid, &process)) {
        process =
            profile_add_process(profile, (struct process){.pid = (int32_t)pid, .rank = NO_RANK});
        id_map_set(&finder->processes, pid, process);
    }
    return process;
}

track_id import_track(struct profile *profile, struct track_finder *finder, int64_t pid,
                      int64_t tid) {
    if (finder->last_track_plus_one && finder->last_pid == pid && finder->last_tid == tid)
        return finder->last_track_plus_one - 1;
    const int64_t key[] = {pid, tid};
    track_id track;
    if (!text_cache_get(&finder->tracks, slice_of_array(key), &track)) {
        process_id process = import_process(profile, finder, pid);
        track = profile_add_track(profile, (struct track){.process = process, .tid = tid});
        text_cache_set(&finder->tracks, slice_of_array(key), track);
    }
    finder->last_pid = pid;
    finder->last_tid = tid;
    finder->last_track_plus_one = track + 1;
    return track;
}

track_id import_only_track(struct profile *profile) {
    if (!profile->tracks.count) {
        process_id process = profile_add_process(profile, (struct process){.rank = NO_RANK});
        profile_add_track(profile, (struct track){.process = process});
    }
    return 0;
}

int64_t import_track_number(struct track_finder *finder, struct slice text) {
    enum { SAFE_DIGITS = 18 };
    int64_t number = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.start[i]) || i == SAFE_DIGITS)
            return -(int64_t)string_pool_intern_bytes(&finder->words, text.start, text.length);
        number = 10 * number + (text.start[i] - '0');
    }
    return number;
}

void import_track_name(struct profile *profile, track_id track, struct slice name) {
    if (name.length)
        profile->tracks.items[track].name = import_string(profile, name);
}

metric_id import_device_metric(struct profile *profile) {
    profile->default_metric = profile_intern_metric(profile, METRIC_DEVICE, false);
    return profile->default_metric;
}

double nanoseconds_in_unit(const char *unit) {
    static const struct {
        const char *names[3];
        double nanoseconds;
    } units[] = {
        {{"ns", "nanoseconds", "nanosecond"}, 1},
        {{"us", "microseconds", "\u00b5s"}, 1e3},
        {{"ms", "milliseconds", "millisecond"}, 1e6},
        {{"s", "seconds", "second"}, 1e9},
    };
    for (size_t i = 0; i < ARRAY_COUNT(units); i++)
        for (size_t j = 0; j < ARRAY_COUNT(units[i].names); j++)
            if (strcasecmp(unit, units[i].names[j]) == 0)
                return units[i].nanoseconds;
    return 0;
}

metric_id import_metric(struct profile *profile, const char *name, enum unit unit,
                        bool sample_counts_known) {
    metric_id metric;
    if (profile_find_named_metric(profile, name, &metric))
        return metric;
    return profile_add_metric(profile,
                              (struct metric){.name = profile_intern(profile, name),
                                              .unit_name = profile_intern(profile, unit_name(unit)),
                                              .sample_counts_known = sample_counts_known});
}

node_id import_leaf(struct profile *profile, node_id node) {
    if (node != ROOT_NODE)
        return node;
    return profile_marker_under(profile, ROOT_NODE, MARKER_NO_STACK);
}

void import_weight(struct profile *profile, track_id track, node_id node, metric_id metric,
                   double weight, uint64_t samples) {
    if (weight == 0)
        return;
    struct amount amount = {.weight = weight,
                            .weight_squares = samples ? weight * weight / (double)samples : 0,
                            .samples = samples};
    profile_add_sum(profile, &(struct track_sum){.track = track,
                                                 .node = import_leaf(profile, node),
                                                 .metric = metric,
                                                 .amount = amount});
}

void import_sample(struct profile *profile, track_id track, node_id node, metric_id metric,
                   int64_t time_ns, int64_t weight) {
    profile_add_sample(profile, &(struct sample){.time_ns = MAX(time_ns, 0),
                                                 .weight = weight,
                                                 .event = NO_EVENT,
                                                 .track = track,
                                                 .node = import_leaf(profile, node),
                                                 .metric = metric});
}

void import_calls(struct profile *profile, frame_id frame, metric_id metric, int64_t calls) {
    struct function_cost cost = {.function = profile->frames.items[frame].function,
                                 .metric = metric,
                                 .calls = calls,
                                 .self = NAN,
                                 .total = NAN};
    profile_add_function_cost(profile, cost);
}

void import_note_cut(struct profile *profile, const struct source *source) {
    if (source->is_cut)
        profile_add_note(profile, NOTE_CUT_FILE,
                         "%s is cut short, so only its first part was read: copy it again",
                         source->name);
}
