// Where a report goes, and in which format. A report makes the same calls whatever the format:
//
//     output_begin(out, selection);
//     output_line(out, STYLE_PLAIN, "...");   // text alone
//     ... a table (table.h) ...               // all three
//     output_end(out);
#pragma once

#include "analysis/select/selection.h"
#include "report/output/json.h"
#include "report/output/terminal.h"

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

// The code that a row or a line of text is about. Each part is 0 if unknown.
struct output_place {
    function_id function;
    string_id file;
    uint32_t line;
};

static inline struct output_place place_of_frame(const struct frame *frame) {
    return (struct output_place){frame->function, frame->file, frame->line};
}

// Takes a report's text in place of the terminal, neither wrapped nor cut: the page lays it out.
struct table;
struct output_sink {
    void (*take_line)(void *context, enum style style, const char *text, struct output_place place);
    void (*take_table)(void *context, const struct table *table);
    void *context;
};

struct output {
    enum output_format format;
    struct terminal terminal;
    struct json json;
    bool full_names;                // in text, names are neither shortened nor cut
    const struct output_sink *sink; // or NULL
    struct output_place place;      // for a sink, of the next line or the present row
};

struct output output_to(FILE *file, enum output_format format);

// Of `count` rows, under a --limit for which 0 stands for all.
static inline size_t shown_count(size_t count, size_t limit) {
    return limit ? MIN(limit, count) : count;
}

// What stands before an option in a hint: the page's reader has typed no command to add it to.
static inline const char *command_for_hint(const struct output *out, const char *command) {
    return out->sink ? command : "";
}

// In JSON, opens the outermost object, with the selection's metric, unit and totals if one is
// given.
void output_begin(struct output *out, const struct selection *selection);
void output_end(struct output *out);

// In text, one wrapped paragraph, made printable. Leading blanks also indent its later lines.
void output_line(struct output *out, enum style style, const char *format, ...) PRINTF_LIKE(3);
void output_blank_line(struct output *out);
// Shortened, unless full names were asked for.
void text_append_name(struct text *text, const struct output *out, const char *name);
// In text, what the total leaves out: idle threads, or with --metric elapsed the time in which
// nothing ran.
void output_remarks(struct output *out, const struct selection *selection);
// In text, the total that the shares are of, and those remarks.
void output_heading(struct output *out, const struct selection *selection);
