#include "report/text/rank_stacks.h"

#include "analysis/threads/states.h"
#include "report/output/wording.h"
#include "report/text/stack_lines.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_PLACES_IN_HEADLINE = 4, MAX_GROUPS_SHOWN = 12, MAX_LAUNCHERS_NAMED = 3 };

// MPI's calls all have a second name, for profilers that wrap them.
static const char *place_name(const struct profile *profile, const struct stack_group *group) {
    const char *name = profile_string(profile, profile->functions.items[group->function].name);
    return name + string_starts_with(name, "PMPI_");
}

static void append_place(struct text *text, const struct output *out, const struct profile *profile,
                         const struct stack_group *group) {
    text_append(text, " in ");
    text_append_name(text, out, place_name(profile, group));
}

static bool has_namesake(const struct rank_stacks *stacks, const struct stack_group *group) {
    for (const struct stack_group *other = stacks->groups.items;
         other < stacks->groups.items + stacks->leading_count; other++)
        if (other->function == group->function && other->hides_state && other != group)
            return true;
    return false;
}

// The line of the user's, or else the function, that tells two calls into MPI apart.
static void append_origin(struct text *text, const struct output *out,
                          const struct profile *profile, const struct stack_group *group) {
    if (group->own_line.line) {
        text_append(text, " at ");
        text_append_place(text, profile, group->own_line.file, group->own_line.line, 0);
    } else if (group->hides_state && group->lines.count > 1) {
        function_id caller = group->own_line.function ?: vector_last(&group->lines)[-1].function;
        text_append(text, " from ");
        text_append_name(text, out, profile_string(profile, profile->functions.items[caller].name));
    }
}

static void print_sentence(struct output *out, enum style style, struct text *text) {
    text->bytes[0] = (char)toupper((unsigned char)text->bytes[0]);
    output_line(out, style, "%s", text->bytes);
}

static void print_headline(struct output *out, const struct profile *profile,
                           const struct rank_stacks *stacks) {
    SCOPED_TEXT line = {0};
    size_t count = MIN(stacks->leading_count, MAX_PLACES_IN_HEADLINE);
    for (size_t i = 0; i < count; i++) {
        // Where some are left out, the last one named is the largest.
        const struct stack_group *group =
            &stacks->groups.items[i + 1 < count ? i : stacks->leading_count - 1];
        text_append(&line, i ? "; " : "");
        text_append_ranks(&line, &group->ranks);
        append_place(&line, out, profile, group);
        if (!group->is_communicating || (group->hides_state && has_namesake(stacks, group)))
            append_origin(&line, out, profile, group);
        if (!group->hides_state)
            text_printf(&line, " (%s)", state_phrase(group->sample.state));
    }
    if (stacks->leading_count > count)
        text_printf(&line, "; the others in %s",
                    words_for_count_of(stacks->leading_count - count, "more place").text);
    text_append(&line, count ? "." : "no rank could be read.");
    print_sentence(out, STYLE_BOLD, &line);
}

static void append_threads(struct text *text, const struct profile *profile,
                           const struct stack_group *group) {
    const struct track *track = &profile->tracks.items[group->sample.track];
    bool is_process = track->tid == process_of_track(profile, group->sample.track)->pid;
    const char *noun = is_process ? "process" : "thread";
    if (group->tracks.count > 1)
        text_append(text, words_for_count_of(group->tracks.count, noun).text);
    else
        text_printf(text, "%s %" PRId64, noun, track->tid);
    text_printf(text, " (%s)%s", profile_string(profile, track->name),
                group->ranks.count ? " of " : "");
}

static void print_heading(struct output *out, const struct profile *profile,
                          const struct stack_group *group) {
    const struct process *process = process_of_track(profile, group->sample.track);
    bool is_alone = group->tracks.count == 1;
    SCOPED_TEXT line = {0};
    if (!group->is_leading)
        append_threads(&line, profile, group);
    if (group->ranks.count)
        text_append_ranks(&line, &group->ranks);
    if (is_alone && group->is_leading)
        text_printf(&line, " (process %d on %s)", process->pid,
                    profile_string(profile, process->host));
    text_append(&line, ":");
    if (group->is_communicating)
        append_place(&line, out, profile, group);
    if (!group->hides_state) {
        text_append(&line, group->is_communicating ? ", " : " ");
        text_append_thread_state(&line, is_alone ? &group->sample
                                                 : &(struct sample){.state = group->sample.state});
    }
    output_blank_line(out);
    print_sentence(out, STYLE_BOLD, &line);
}

static void print_doubts(struct output *out, const struct rank_stacks *stacks) {
    SCOPED_TEXT unseen = {0}, repeated = {0};
    size_t seen_count = rank_list_size(&stacks->ranks);
    text_append_ranks(&unseen, &stacks->unseen_ranks);
    text_append_ranks(&repeated, &stacks->repeated_ranks);
    if (stacks->unseen_ranks.count)
        output_line(out, STYLE_WARN,
                    "That is %zu of %zu ranks, without %s. A missing rank has ended, was not among "
                    "the processes named, or is on another host: see `auger help stacks`.",
                    seen_count, seen_count + rank_list_size(&stacks->unseen_ranks), unseen.bytes);
    if (stacks->repeated_ranks.count)
        output_line(out, STYLE_WARN,
                    "These are several jobs, since more than one process is %s: name one launcher.",
                    repeated.bytes);
}

static void append_launchers(struct text *text, const struct profile *profile,
                             const struct rank_stacks *stacks) {
    SCOPED(id_map_deinit) struct id_map named = {0};
    text_append(text, words_for_count_of(stacks->launchers.count, "launcher").text);
    vector_for_each (id, &stacks->launchers) {
        uint32_t name = profile->processes.items[*id].name, unused;
        if (id_map_get(&named, name, &unused) || named.count > MAX_LAUNCHERS_NAMED)
            continue;
        text_printf(text, "%s%s", named.count ? ", " : " (",
                    named.count < MAX_LAUNCHERS_NAMED ? profile_string(profile, name) : "...");
        id_map_set(&named, name, 0);
    }
    text_append(text, ")");
}

static void print_omissions(struct output *out, const struct profile *profile,
                            const struct rank_stacks *stacks, size_t group_count) {
    SCOPED_TEXT list = {0};
    if (group_count)
        text_append(&list, words_for_count_of(group_count, "more place").text);
    if (stacks->helper_count)
        text_printf(&list, "%s%s", list.length ? ", " : "",
                    words_for_count_of(stacks->helper_count, "idle helper thread").text);
    if (stacks->launchers.count) {
        text_append(&list, list.length ? ", " : "");
        append_launchers(&list, profile, stacks);
    }
    if (!list.length)
        return;
    output_blank_line(out);
    output_line(out, STYLE_DIM, "Left out: %s. --all shows every thread.", list.bytes);
}

static void print_text(struct output *out, const struct selection *selection,
                       const struct rank_stacks *stacks) {
    print_headline(out, selection->profile, stacks);
    print_doubts(out, stacks);
    size_t shown = 0;
    for (size_t i = 0; i < stacks->groups.count; i++) {
        const struct stack_group *group = &stacks->groups.items[i];
        if (shown >= MAX_GROUPS_SHOWN && i + 1 != stacks->leading_count)
            continue;
        shown++;
        print_heading(out, selection->profile, group);
        print_stack_lines(out, selection, group->lines.items, group->lines.count);
    }
    print_omissions(out, selection->profile, stacks, stacks->groups.count - shown);
}

static void write_ranks(struct json *json, const char *key, const rank_list *ranks) {
    json_begin_array(json, key);
    vector_for_each (range, ranks)
        for (int32_t rank = range->first; rank <= range->last; rank++)
            json_number(json, NULL, rank);
    json_end_array(json);
}

static void write_json(struct output *out, const struct selection *selection,
                       const struct rank_stacks *stacks) {
    struct json *json = &out->json;
    json_number(json, "rank_count",
                (double)(rank_list_size(&stacks->ranks) + rank_list_size(&stacks->unseen_ranks)));
    json_number(json, "host_count", (double)stacks->host_count);
    json_begin_array(json, "rank_groups");
    for (size_t i = 0; i < stacks->leading_count; i++) {
        const struct stack_group *group = &stacks->groups.items[i];
        json_begin_object(json, NULL);
        write_ranks(json, "ranks", &group->ranks);
        json_string(json, "function", place_name(selection->profile, group));
        json_string(json, "state", group->hides_state ? NULL : state_key(group->sample.state));
        write_threads(json, selection->profile, group->tracks.items, group->tracks.count);
        print_stack_lines(out, selection, group->lines.items, group->lines.count);
        json_end_object(json);
    }
    json_end_array(json);
}

struct error *print_rank_stacks(struct output *out, struct selection *selection) {
    SCOPED(rank_stacks_deinit) struct rank_stacks stacks = {0};
    TRY(rank_stacks_find(selection, &stacks));
    if (out->format == OUTPUT_JSON)
        write_json(out, selection, &stacks);
    else
        print_text(out, selection, &stacks);
    return NULL;
}
