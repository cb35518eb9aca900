#include "report/text/stack_lines.h"

#include "analysis/threads/states.h"
#include "report/output/table.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_REPEATS_SHOWN = 3 };

void print_stack_lines(struct output *out, const struct selection *selection,
                       const struct stack_line *lines, size_t count) {
    static const struct column columns[] = {FUNCTION_COLUMNS("Function"), {0}};
    struct table table = table_begin(out, selection, "frames", columns);
    table.omits_titles = true;
    table.indent = 2;
    while (count) {
        struct stack_line line = lines[count - 1];
        size_t repeats = 0;
        for (; count && lines[count - 1].function == line.function &&
               lines[count - 1].line == line.line;
             count--)
            repeats++;
        bool is_folded = out->format == OUTPUT_TEXT && repeats > MAX_REPEATS_SHOWN;
        SCOPED_FREE char *lead = is_folded ? string_format("%zu × ", repeats) : NULL;
        for (size_t i = 0; i < (is_folded ? 1 : repeats); i++) {
            if (lead)
                table_lead(&table, lead);
            table_function(&table, selection, line.function, line.file, line.line);
        }
    }
    table_end(&table);
}

void text_append_thread_state(struct text *text, const struct sample *sample) {
    text_append(text, state_phrase(sample->state));
    if (sample->lock)
        text_printf(text, " at %#" PRIx64, sample->lock);
    if (sample->lock_holder)
        text_printf(text, ", held by thread %u", sample->lock_holder);
    if (sample->holds_gil)
        text_append(text, ", holding the GIL");
}

void write_threads(struct json *json, const struct profile *profile, const track_id *tracks,
                   size_t count) {
    json_begin_array(json, "threads");
    for (size_t i = 0; i < count; i++) {
        const struct process *process = process_of_track(profile, tracks[i]);
        const struct track *track = &profile->tracks.items[tracks[i]];
        json_begin_object(json, NULL);
        json_number(json, "pid", process->pid);
        json_number(json, "tid", (double)track->tid);
        json_string(json, "name", profile_string(profile, track->name));
        json_number(json, "rank", process->rank == NO_RANK ? NAN : (double)process->rank);
        json_string(json, "host", profile_string(profile, process->host));
        json_end_object(json);
    }
    json_end_array(json);
}
