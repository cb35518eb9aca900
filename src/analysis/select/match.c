// Matching a selection's filters to the names in its profile.
#include "analysis/select/parts.h"

#include "analysis/select/names.h"
#include "base/text.h"

#include <fnmatch.h>
#include <inttypes.h>

// The first few distinct names, for "choose one of ...".
struct name_list {
    struct string_pool seen;
    struct text text;
};

static void name_list_deinit(struct name_list *list) {
    string_pool_deinit(&list->seen);
    text_deinit(&list->text);
}
#define SCOPED_NAME_LIST SCOPED(name_list_deinit) struct name_list

static void name_list_add(struct name_list *list, const char *name) {
    enum { MOST_NAMES = 8 };
    size_t before = string_pool_count(&list->seen);
    string_id id = string_pool_intern(&list->seen, name);
    if (id < before || id > MOST_NAMES + 1)
        return;
    text_printf(&list->text, "%s%.60s", id > 1 ? ", " : "", id > MOST_NAMES ? "..." : name);
}

static struct error *choose_metric(struct selection *selection) {
    const struct profile *profile = selection->profile;
    const char *wanted = selection->filters->metric;
    selection->metric = profile->default_metric;
    if (selection->filters->is_about_host &&
        profile->metrics.items[selection->metric].kind == METRIC_DEVICE &&
        !profile_find_metric(profile, METRIC_HOST, &selection->metric))
        profile_find_metric(profile, METRIC_WALL, &selection->metric);
    if (!wanted || profile_find_named_metric(profile, wanted, &selection->metric))
        return NULL;
    metric_id cpu;
    enum metric_kind kind = metric_kind_named(wanted);
    bool has_elapsed = concurrency_is_known(profile, &cpu);
    if (kind == METRIC_ELAPSED && !has_elapsed)
        return error_create("this profile does not say when each thread used a CPU, so it has no "
                            "elapsed time: leave out --metric, or use `auger record`");
    if (kind == METRIC_ELAPSED) {
        selection->metric = cpu;
        selection->is_elapsed = true;
        return NULL;
    }
    SCOPED_TEXT names = {0};
    vector_for_each (metric, &profile->metrics)
        text_printf(&names, "%s%s", names.length ? ", " : "",
                    profile_string(profile, metric->name));
    if (has_elapsed)
        text_printf(&names, ", %s", metric_kind_name(METRIC_ELAPSED));
    bool wants_waits = kind == METRIC_WALL || kind == METRIC_WAIT;
    return error_create("this profile has no metric '%s': choose from %s%s", wanted,
                        text_string(&names), wants_waits ? ", or record with --wall" : "");
}

static struct error *check_answerable(const struct profile *profile,
                                      const struct filters *filters) {
    if (!profile->has_stacks && filters_narrow(filters))
        return error_create("this profile has callers and callees but no stacks, so it cannot be "
                            "filtered: leave the filters out, or try `auger callers NAME`");
    if (filters->time_ns.is_set && !profile_has_times(profile))
        return error_create("this profile does not say when things happened: leave out --time");
    if (filters->events.is_set && !profile_has_events(profile))
        return error_create("this profile has no event numbers: leave out --events, or mark them "
                            "with auger_event_begin() and record again");
    if (filters->regions.count && profile->regions.count <= 1)
        return error_create("this profile has no regions: leave out --region, or mark them with "
                            "auger_region_begin() and record again");
    if (filters->time_ns.is_set && filters->time_ns.first > profile_end_ns(profile) &&
        !filters->allows_no_match)
        return error_create("--time starts after the last sample, at %.3f s: give an earlier time",
                            (double)profile_end_ns(profile) / NS_PER_SECOND);
    return NULL;
}

static bool word_names(const char *word, const char *name, int64_t id) {
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, id);
    return string_equals(word, number) || string_equals(word, name) || fnmatch(word, name, 0) == 0;
}

static bool is_thread(const struct profile *profile, const struct track *track, const char *word) {
    bool is_main = track_is_main(profile, track - profile->tracks.items);
    return word_names(word, profile_string(profile, track->name), track->tid) ||
           (is_main && string_equals(word, "main"));
}

static bool is_process(const struct profile *profile, const struct track *track, const char *word) {
    const struct process *process = &profile->processes.items[track->process];
    return word_names(word, profile_string(profile, process->name), process->pid);
}

static struct error *no_such_track(const struct profile *profile, bool of_threads,
                                   const char *word) {
    const char *kind = of_threads ? "thread" : "process";
    SCOPED_NAME_LIST names = {0};
    vector_for_each (track, &profile->tracks) {
        const struct process *process = &profile->processes.items[track->process];
        const char *name = profile_string(profile, of_threads ? track->name : process->name);
        int64_t id = of_threads ? track->tid : process->pid;
        SCOPED_FREE char *number = string_format("%" PRId64, id);
        name_list_add(&names, *name || !id ? name : number);
    }
    if (!names.text.length)
        return error_create("this profile names no %s: leave out --%s", kind, kind);
    return error_create("no %s is called '%s': choose from %s (`auger top --by %s` lists them)",
                        kind, word, text_string(&names.text), kind);
}

static struct error *match_tracks(struct selection *selection, bool of_threads) {
    const struct profile *profile = selection->profile;
    const word_list *words =
        of_threads ? &selection->filters->threads : &selection->filters->processes;
    SCOPED_FREE bool *is_named = NEW_ARRAY(bool, profile->tracks.count);
    vector_for_each (word, words) {
        bool is_found = selection->filters->allows_no_match;
        for (track_id id = 0; id < profile->tracks.count; id++)
            if ((of_threads ? is_thread : is_process)(profile, &profile->tracks.items[id], *word))
                is_named[id] = is_found = true;
        if (!is_found)
            return no_such_track(profile, of_threads, *word);
    }
    for (track_id id = 0; words->count && id < profile->tracks.count; id++)
        selection->keeps_track[id] &= is_named[id];
    return NULL;
}

static struct error *match_ranks(struct selection *selection) {
    const struct profile *profile = selection->profile;
    SCOPED_FREE bool *is_named = NEW_ARRAY(bool, profile->processes.count);
    int32_t lowest = INT32_MAX, highest = NO_RANK;
    vector_for_each (range, &selection->filters->ranks) {
        bool is_found = false;
        for (process_id id = 0; id < profile->processes.count; id++) {
            int32_t rank = profile->processes.items[id].rank;
            lowest = rank == NO_RANK ? lowest : MIN(lowest, rank);
            highest = MAX(highest, rank);
            if (rank >= range->first && rank <= range->last)
                is_named[id] = is_found = true;
        }
        if (highest == NO_RANK)
            return error_create("this profile has no ranks: leave out --rank");
        if (!is_found && !selection->filters->allows_no_match)
            return error_create("this profile has no rank %d: its lowest is %d and its highest %d",
                                range->first, lowest, highest);
    }
    for (track_id id = 0; selection->filters->ranks.count && id < profile->tracks.count; id++)
        selection->keeps_track[id] &= is_named[profile->tracks.items[id].process];
    return NULL;
}

static struct error *match_regions(struct selection *selection) {
    const struct profile *profile = selection->profile;
    bool *keeps = selection->keeps_region = NEW_ARRAY(bool, profile->regions.count);
    vector_for_each (word, &selection->filters->regions) {
        SCOPED_NAME_LIST names = {0};
        bool is_found = selection->filters->allows_no_match;
        for (region_id id = 1; id < profile->regions.count; id++) {
            const struct region *region = &profile->regions.items[id];
            name_list_add(&names, profile_string(profile, region->name));
            if (string_equals(profile_string(profile, region->name), *word))
                keeps[id] = is_found = true;
            keeps[id] |= keeps[region->parent];
        }
        if (!is_found)
            return error_create("no region is called '%s': choose from %s", *word,
                                text_string(&names.text));
    }
    return NULL;
}

static struct error *match_stacks(struct selection *selection) {
    const struct profile *profile = selection->profile;
    const struct filters *filters = selection->filters;
    SCOPED_FREE bool *is_focus = NEW_ARRAY(bool, profile->functions.count);
    SCOPED_FREE bool *is_ignored = NEW_ARRAY(bool, profile->functions.count);
    size_t match_count;
    vector_for_each (pattern, &filters->focus) {
        TRY(match_functions(profile, *pattern, is_focus, &match_count));
        if (match_count == 0 && !filters->allows_no_match)
            return error_no_such_function(profile, *pattern);
    }
    vector_for_each (pattern, &filters->ignore) {
        TRY(match_functions(profile, *pattern, is_ignored, &match_count));
        if (match_count == 0)
            selection->unmatched_ignore = *pattern;
    }
    bool *keeps = selection->keeps_stack = NEW_ARRAY(bool, profile->nodes.count);
    SCOPED_FREE bool *is_dropped = NEW_ARRAY(bool, profile->nodes.count);
    keeps[ROOT_NODE] = filters->focus.count == 0;
    for (node_id id = 1; id < profile->nodes.count; id++) {
        node_id parent = profile->nodes.items[id].parent;
        function_id function = profile_node_frame(profile, id)->function;
        is_dropped[id] = is_dropped[parent] || is_ignored[function];
        keeps[id] = !is_dropped[id] && (keeps[parent] || is_focus[function]);
    }
    return NULL;
}

struct error *selection_match_filters(struct selection *selection) {
    const struct profile *profile = selection->profile;
    const struct filters *filters = selection->filters;
    TRY(choose_metric(selection));
    TRY(check_answerable(profile, filters));
    selection->keeps_track = NEW_ARRAY(bool, profile->tracks.count);
    for (track_id id = 0; id < profile->tracks.count; id++)
        selection->keeps_track[id] = true;
    TRY(match_tracks(selection, true));
    TRY(match_tracks(selection, false));
    TRY(match_ranks(selection));
    if (filters->regions.count)
        TRY(match_regions(selection));
    if (filters->omits_idle_threads && !filters->threads.count && !filters->focus.count &&
        selection_has_waits(selection))
        TRY(idle_threads_find(selection->profile, selection_idle_stacks(selection),
                              selection->keeps_track, &selection->idle));
    return filters->focus.count || filters->ignore.count ? match_stacks(selection) : NULL;
}
