#include "findings/memory_story.h"

#include "analysis/memory/requesters.h"
#include "profile/model/facts.h"

#include <math.h>
#include <signal.h>

#define LARGE_PEAK_BYTES 1e9
#define LARGE_PART_OF_LIMIT 0.5
#define NEAR_PART_OF_LIMIT 0.85
// Smaller lines are not listed beside the peak's.
#define SMALLEST_BYTES 5e6
#define SMALLEST_PART 0.05

static void view_deinit(struct memory_view *view) {
    selection_destroy(view->selection);
    vector_deinit(&view->lines);
}

void memory_story_deinit(struct memory_story *story) {
    findings_deinit(&story->findings);
    view_deinit(&story->held);
    view_deinit(&story->untouched);
    view_deinit(&story->short_lived);
    vector_deinit(&story->growing);
    vector_deinit(&story->users);
}

static bool has_metric(const struct profile *profile, enum metric_kind kind) {
    metric_id ignored;
    return profile_find_metric(profile, kind, &ignored);
}

static enum metric_kind kind_of_held(const struct profile *profile) {
    static const enum metric_kind kinds[] = {METRIC_PEAK, METRIC_LEAKED, METRIC_GROWTH};
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        if (has_metric(profile, kinds[i]))
            return kinds[i];
    return METRIC_OTHER;
}

bool profile_has_memory(const struct profile *profile) {
    return kind_of_held(profile) != METRIC_OTHER;
}

static struct error *view_open(const struct selection *selection, enum metric_kind kind,
                               struct memory_view *view) {
    metric_id metric;
    if (!profile_find_metric(selection->profile, kind, &metric))
        return NULL;
    view->filters = *selection->filters;
    view->filters.metric =
        selection_string(selection, selection->profile->metrics.items[metric].name);
    view->filters.omits_idle_threads = false;
    TRY(selection_create(selection->profile, &view->filters, &view->selection));
    return memory_lines_collect(view->selection, &view->lines);
}

static bool has_failed(const struct profile *profile) {
    int signal_number = (int)fmax(profile_fact_number(profile, FACT_EXIT_SIGNAL), 0);
    // A kill of the whole group takes `record` too.
    return profile_fact_number(profile, FACT_EXIT_STATUS) > 0 ||
           (signal_number && signal_number != SIGINT) || profile_ending(profile) == ENDING_UNKNOWN;
}

// Ranks have limits of their own, or share one in ways that the profile does not know.
static double part_of_limit(const struct profile *profile) {
    bool is_merged = profile_fact_number(profile, FACT_MERGED_COUNT) > 1;
    return profile_fact_number(profile, is_merged ? FACT_PEAK_MEMORY_BYTES : FACT_JOB_PEAK_BYTES) /
           profile_fact_number(profile, FACT_MEMORY_LIMIT_BYTES);
}

static enum memory_ending find_ending(const struct profile *profile, bool was_refused) {
    bool has_kills = profile_fact_number(profile, FACT_MEMORY_KILLS) > 0;
    if (has_kills && profile_fact_number(profile, FACT_EXIT_SIGNAL) == SIGKILL)
        return MEMORY_ENDING_KILLED;
    // Ranks that ended in different ways leave no ending.
    if (has_kills && (has_failed(profile) || profile_ending(profile) == ENDING_NONE))
        return MEMORY_ENDING_CHILD_KILLED;
    if (!has_failed(profile))
        return MEMORY_ENDING_NONE;
    if (was_refused)
        return MEMORY_ENDING_REFUSED;
    if (part_of_limit(profile) >= NEAR_PART_OF_LIMIT)
        return MEMORY_ENDING_NEAR_LIMIT;
    return profile_fact_number(profile, FACT_ADDRESS_LIMIT_BYTES) > 0
               ? MEMORY_ENDING_NEAR_ADDRESS_LIMIT
               : MEMORY_ENDING_NONE;
}

bool memory_matters(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    double runs = fmax(profile_fact_number(profile, FACT_MERGED_COUNT), 1);
    return profile_is_recording(profile) && profile_has_memory(profile) &&
           !filters_narrow(selection->filters) &&
           (has_metric(profile, METRIC_PEAK) || find_ending(profile, false) != MEMORY_ENDING_NONE ||
            profile_fact_number(profile, FACT_JOB_PEAK_BYTES) / runs >= LARGE_PEAK_BYTES ||
            part_of_limit(profile) >= LARGE_PART_OF_LIMIT || memory_steady_rise(selection) > 0);
}

static void keep_last_refusal(const struct sample *sample, void *context) {
    struct sample *last = context;
    if ((sample->traits & TRAIT_REFUSED) && sample->time_ns >= last->time_ns)
        *last = *sample;
}

struct error *memory_story_begin(const struct selection *selection, struct memory_story *story) {
    const struct profile *profile = selection->profile;
    TRY(view_open(selection, kind_of_held(profile), &story->held));
    TRY(view_open(selection, METRIC_UNTOUCHED, &story->untouched));
    memory_list_users(selection, &story->users);
    story->peak_bytes = profile_fact_number(profile, FACT_JOB_PEAK_BYTES);
    story->peak_seconds = profile_fact_number(profile, FACT_PEAK_SECONDS);
    story->rise_bytes_per_second = memory_steady_rise(selection);
    struct sample refusal = {0};
    if (story->untouched.selection && has_failed(profile))
        TRY(selection_visit_all_samples(story->untouched.selection, keep_last_refusal, &refusal));
    story->refused_bytes = (double)refusal.request_bytes;
    if (refusal.node)
        story->refused_frame =
            profile->nodes
                .items[memory_requester_of(story->held.selection ?: selection, refusal.node)]
                .frame;
    story->ending = find_ending(profile, refusal.request_bytes > 0);
    return NULL;
}

static void drop_lines_below(memory_lines *lines, double bytes) {
    memory_lines_sort(lines);
    while (lines->count && vector_last(lines)->amount.weight < fmax(bytes, SMALLEST_BYTES))
        lines->count--;
}

// What a library does while it loads is not for the user to change.
static bool is_import(const struct profile *profile, frame_id frame) {
    expression_id id = profile->frames.items[frame].expression;
    return id && profile->expressions.items[id].operation == OPERATION_IMPORT;
}

struct error *memory_story_tell(const struct selection *selection, struct memory_story *story) {
    TRY(memory_story_begin(selection, story));
    struct selection *held = story->held.selection;
    drop_lines_below(&story->untouched.lines, SMALLEST_PART * held->total.weight);
    TRY(view_open(selection, METRIC_ALLOCATED, &story->short_lived));
    vector_for_each (line, &story->short_lived.lines)
        line->amount = is_import(selection->profile, line->frame) ? (struct amount){0}
                                                                  : line->lives.short_lived;
    if (story->short_lived.selection)
        drop_lines_below(
            &story->short_lived.lines,
            fmax(held->total.weight, SMALLEST_PART * story->short_lived.selection->total.weight));
    if (selection_kind(held) != METRIC_PEAK)
        return NULL;
    vector_for_each (line, &story->held.lines)
        if (!line->is_remainder && block_lives_are_steady(&line->lives))
            vector_push(&story->growing, *line);
    drop_lines_below(&story->growing, SMALLEST_PART * held->total.weight);
    TRY(findings_collect(held, &story->findings));
    size_t count = 0;
    vector_for_each (finding, &story->findings.list)
        if (*finding->advice)
            story->findings.list.items[count++] = *finding;
    story->findings.list.count = count;
    return NULL;
}
