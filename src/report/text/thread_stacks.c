#include "report/text/thread_stacks.h"

#include "analysis/threads/states.h"
#include "report/output/table.h"
#include "report/output/wording.h"
#include "report/text/rank_stacks.h"
#include "report/text/stack_lines.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_THREADS_NAMED = 6 };

// Threads with the same state, lock and lines, even if in different processes.
struct group {
    struct sample sample;
    view_id node;
    VECTOR(track_id) tracks;
};

struct groups {
    const struct selection *selection;
    VECTOR(struct group) list;
    struct id_map by_key;
};

static void groups_deinit(struct groups *groups) {
    vector_for_each (group, &groups->list)
        vector_deinit(&group->tracks);
    vector_deinit(&groups->list);
    id_map_deinit(&groups->by_key);
}

static view_id parent_of(const struct selection *selection, view_id node) {
    return selection->nodes.items[node].parent;
}

static void add_thread(const struct sample *sample, void *context) {
    struct groups *groups = context;
    const struct selection *selection = groups->selection;
    view_id node = selection->view_of_node[sample->node];
    uint64_t key = hash_combine(hash_combine(sample->state, sample->lock), sample->lock_holder);
    key = hash_combine(key, sample->holds_gil);
    for (view_id at = node; at != VIEW_ROOT; at = parent_of(selection, at))
        key = hash_combine(
            key, key_of_pair(view_function_id(selection, at), view_frame(selection, at)->line));
    uint32_t index = groups->list.count;
    if (!id_map_get(&groups->by_key, key, &index)) {
        id_map_set(&groups->by_key, key, index);
        vector_push(&groups->list, (struct group){*sample, node});
    }
    vector_push(&groups->list.items[index].tracks, sample->track);
}

static void append_threads(struct text *text, const struct profile *profile,
                           const struct group *group) {
    size_t count = group->tracks.count;
    text_printf(text, "%s", count == 1 ? "Thread" : words_for_count_of(count, "thread").text);
    for (size_t i = 0; i < MIN(count, MAX_THREADS_NAMED); i++) {
        const struct track *track = &profile->tracks.items[group->tracks.items[i]];
        const struct process *process = process_of_track(profile, group->tracks.items[i]);
        if (count > 1)
            text_append(text, i ? "," : ":");
        text_printf(text, " %" PRId64 " (%s", track->tid, profile_string(profile, track->name));
        if (track->tid == process->pid)
            text_append(text, ", main");
        else if (profile->processes.count > 1)
            text_printf(text, ", of process %d", process->pid);
        if (process->rank != NO_RANK)
            text_printf(text, ", rank %d", process->rank);
        text_append(text, ")");
    }
    if (count > MAX_THREADS_NAMED)
        text_printf(text, " and %zu more", count - MAX_THREADS_NAMED);
}

static void print_heading(struct output *out, const struct profile *profile,
                          const struct group *group) {
    SCOPED_TEXT line = {0};
    append_threads(&line, profile, group);
    text_append(&line, ": ");
    text_append_thread_state(&line, &group->sample);
    output_blank_line(out);
    output_line(out, STYLE_BOLD, "%s", text_string(&line));
}

static void print_frames(struct output *out, const struct selection *selection, view_id node) {
    size_t depth = 0;
    for (view_id at = node; at != VIEW_ROOT; at = parent_of(selection, at))
        depth++;
    SCOPED_FREE struct stack_line *lines = NEW_ARRAY(struct stack_line, depth);
    for (size_t i = depth; i-- > 0; node = parent_of(selection, node))
        lines[i] = stack_line_of(selection, node);
    print_stack_lines(out, selection, lines, depth);
}

static void write_state(struct json *json, const struct sample *sample) {
    char lock[24];
    snprintf(lock, sizeof lock, "%#" PRIx64, sample->lock);
    json_string(json, "state", state_key(sample->state));
    json_string(json, "lock", sample->lock ? lock : NULL);
    json_number(json, "holder_tid", sample->lock_holder ?: NAN);
    json_boolean(json, "holds_gil", sample->holds_gil);
}

// One row for each frame of each thread.
static void print_csv(struct output *out, const struct groups *groups) {
    static const struct column columns[] = {
        {"pid", NULL, COLUMN_ID},     {"tid", NULL, COLUMN_ID},    {"thread", NULL, COLUMN_TEXT},
        {"state", NULL, COLUMN_WORD}, {"depth", NULL, COLUMN_ID},  FUNCTION_COLUMNS(NULL),
        {"rank", NULL, COLUMN_ID},    {"host", NULL, COLUMN_TEXT}, {0}};
    const struct selection *selection = groups->selection;
    const struct profile *profile = selection->profile;
    struct table table = table_begin(out, selection, "frames", columns);
    vector_for_each (group, &groups->list) {
        vector_for_each (track, &group->tracks) {
            const struct process *process = process_of_track(profile, *track);
            size_t depth = 0;
            for (view_id node = group->node; node; node = parent_of(selection, node)) {
                const struct frame *frame = view_frame(selection, node);
                table_number(&table, process->pid);
                table_number(&table, (double)profile->tracks.items[*track].tid);
                table_text(&table, profile_string(profile, profile->tracks.items[*track].name));
                table_text(&table, state_key(group->sample.state));
                table_number(&table, (double)depth++);
                table_function(&table, selection, frame->function, frame->file, frame->line);
                table_number(&table, process->rank == NO_RANK ? NAN : (double)process->rank);
                table_text(&table, profile_string(profile, process->host));
            }
        }
    }
    table_end(&table);
}

struct error *print_thread_stacks(struct output *out, struct selection *selection, bool shows_all) {
    const struct profile *profile = selection->profile;
    bool is_job = profile_has_ranked_job(profile);
    if (is_job && !shows_all && out->format == OUTPUT_TEXT)
        return print_rank_stacks(out, selection);
    SCOPED(groups_deinit) struct groups groups = {selection};
    TRY(selection_visit_all_samples(selection, add_thread, &groups));
    if (out->format == OUTPUT_CSV) {
        print_csv(out, &groups);
        return NULL;
    }
    bool is_json = out->format == OUTPUT_JSON;
    output_begin(out, NULL);
    vector_for_each (process, &profile->processes)
        output_line(out, STYLE_PLAIN, "Process %d: %.200s", process->pid,
                    profile_string(profile, process->command));
    if (is_json)
        json_begin_array(&out->json, "groups");
    vector_for_each (group, &groups.list) {
        print_heading(out, profile, group);
        if (is_json) {
            json_begin_object(&out->json, NULL);
            write_state(&out->json, &group->sample);
            write_threads(&out->json, profile, group->tracks.items, group->tracks.count);
        }
        print_frames(out, selection, group->node);
        if (is_json)
            json_end_object(&out->json);
    }
    if (is_json)
        json_end_array(&out->json);
    if (is_json && is_job)
        TRY(print_rank_stacks(out, selection));
    output_end(out);
    return NULL;
}
