// Every table, in text, JSON and CSV. Give the columns, then each row's cells in their order:
//
//     static const struct column columns[] = {
//         {"self", "Self", COLUMN_WEIGHT}, {"function", "Function", COLUMN_NAME}, {0}};
//     struct table table = table_begin(out, selection, "rows", columns);
//     table_number(&table, weight);
//     table_text(&table, name);
//     table_end(&table);
//
// Cells take any bytes: each format makes them safe. JSON and CSV are written row by row; text is
// kept to the end, and then laid out to fit the terminal.
#pragma once

#include "analysis/tables/statistics.h"
#include "report/output/output.h"

enum column_kind {
    COLUMN_END,
    COLUMN_WORD,    // text that is never cut
    COLUMN_TEXT,    // cut at its end
    COLUMN_CODE,    // the same, but it is given more room
    COLUMN_LISTING, // the same, and other columns are dropped sooner for its sake
    COLUMN_NAME,    // a function's: templates are shortened, and it loses its outer scopes first
    COLUMN_PATH,    // cut in the middle
    COLUMN_FIGURE,  // text that is aligned as a number is
    COLUMN_ID,      // a number as it is: a line, a pid
    COLUMN_COUNT,   // in text, with commas
    COLUMN_WEIGHT,  // of the selection's metric
    COLUMN_SECONDS,
    COLUMN_PERCENT,
    COLUMN_SHARE, // "32.1% ±1.4"; in JSON and CSV three fields: KEY, KEY_low and KEY_high
};

struct column {
    const char *key;   // in JSON and CSV; NULL for a column that only text has
    const char *title; // NULL for one that text lacks. Text also omits a column with no values.
    enum column_kind kind;
    int drop_order; // if the terminal is too narrow, 1 goes first, then 2, ...; 0 always stays
};

struct text_cell {
    const char *lead; // the lines of a tree, or NULL
    const char *text;
    enum style style;
    double number; // that it spells, or 0
};

struct table {
    struct output *out;
    const struct selection *selection;
    const struct column *columns;
    size_t next_column;
    bool has_csv_field;
    bool omits_titles;
    size_t indent;
    struct text_cell next; // its lead and style
    VECTOR(struct text_cell) cells;
    VECTOR(struct output_place) places; // by row, for a sink
    struct arena arena;
};

// `selection` is needed only by COLUMN_WEIGHT. `key` names the array in JSON.
struct table table_begin(struct output *out, const struct selection *selection, const char *key,
                         const struct column *columns);
// Prints what is left, and frees the table.
void table_end(struct table *table);

// NULL, "" and NAN mean unknown: null in JSON, and empty elsewhere.
void table_text(struct table *table, const char *text);
void table_number(struct table *table, double number);
// In text and CSV, "true" or "false".
void table_boolean(struct table *table, bool value);
void table_share(struct table *table, struct share share);
// These apply to the next cell, in text.
void table_style(struct table *table, enum style style);
void table_lead(struct table *table, const char *lead);

// Cells that most tables have. FUNCTION_COLUMNS is filled by table_function(), with the place that
// the row is about: the function's own file and line, or a line in it.
// clang-format off
#define FUNCTION_COLUMNS(title) \
    {"function", title, COLUMN_NAME}, {"signature", NULL, COLUMN_TEXT}, \
    {"module", NULL, COLUMN_TEXT}, {"file", NULL, COLUMN_PATH}, {"line", NULL, COLUMN_ID}, \
    {"layer", NULL, COLUMN_WORD}, {NULL, "Where", COLUMN_PATH, 5}
// clang-format on
void table_function(struct table *table, const struct selection *selection, function_id id,
                    string_id file, uint32_t line);
// UNKNOWN_COUNT is unknown.
void table_count(struct table *table, int64_t count);

// Private: table_layout.c.
void table_print_text(const struct table *table);
