#include "report/output/output.h"

#include "analysis/tables/statistics.h"
#include "report/output/thread_wording.h"
#include "report/output/wording.h"

#include <math.h>

struct output output_to(FILE *file, enum output_format format) {
    return (struct output){.format = format, .terminal = terminal_of(file), .json.file = file};
}

void output_begin(struct output *out, const struct selection *selection) {
    if (out->format != OUTPUT_JSON)
        return;
    struct json *json = &out->json;
    json_begin_object(json, NULL);
    if (!selection)
        return;
    json_string(json, "metric", selection_metric_name(selection));
    json_string(json, "unit", selection_unit_name(selection));
    json_number(json, "total", selection_value(selection, selection->total.weight));
    json_number(json, "unfiltered_total", selection_value(selection, selection->unfiltered_total));
    json_number(json, "samples",
                selection->sample_counts_known ? (double)selection->total.samples : NAN);
    json_number(json, "complete_pct", selection_complete_pct(selection));
    if (selection->idle.count) {
        json_number(json, "idle_threads", (double)selection->idle.count);
        json_number(json, "idle_seconds", selection->idle.waited_ns / NS_PER_SECOND);
    }
    if (selection->is_elapsed)
        write_scaling(json,
                      concurrency_scaling(selection->concurrency, selection->filters->time_ns));
}

void output_end(struct output *out) {
    if (out->format == OUTPUT_JSON)
        json_end_object(&out->json);
}

void output_line(struct output *out, enum style style, const char *format, ...) {
    if (out->format != OUTPUT_TEXT)
        return;
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *words = string_vformat(format, arguments);
    va_end(arguments);
    SCOPED_TEXT printable = {0};
    SCOPED_TEXT wrapped = {0};
    SCOPED_TEXT styled = {0};
    text_append_printable(&printable, words);
    struct output_place place = out->place;
    out->place = (struct output_place){0};
    if (out->sink) {
        out->sink->take_line(out->sink->context, style, text_string(&printable), place);
        return;
    }
    size_t indent = MIN(strspn(words, " "), out->terminal.width / 2);
    text_append_blanks(&wrapped, indent);
    text_append_wrapped(&wrapped, text_string(&printable) + strspn(words, " "), indent,
                        prose_width(&out->terminal));
    text_append_styled(&styled, &out->terminal, style, text_string(&wrapped));
    fprintf(out->terminal.file, "%s\n", text_string(&styled));
}

void text_append_name(struct text *text, const struct output *out, const char *name) {
    if (out->full_names)
        text_append(text, name);
    else
        text_append_short_name(text, name);
}

void output_blank_line(struct output *out) {
    if (out->format == OUTPUT_TEXT && !out->sink)
        fputc('\n', out->terminal.file);
}

void output_heading(struct output *out, const struct selection *selection) {
    SCOPED_TEXT line = {0};
    text_append_total(&line, selection);
    output_line(out, STYLE_BOLD, "%s", text_string(&line));
    output_remarks(out, selection);
    output_blank_line(out);
}

void output_remarks(struct output *out, const struct selection *selection) {
    SCOPED_TEXT words = {0};
    text_append_idle_threads(&words, selection);
    if (selection->is_elapsed)
        text_append_scaling(
            &words, concurrency_scaling(selection->concurrency, selection->filters->time_ns));
    if (words.length)
        output_line(out, STYLE_PLAIN, "%s", words.bytes);
}
