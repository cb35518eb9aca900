#include "report/text/labels.h"

#include "profile/model/facts.h"
#include "report/output/table.h"
#include "report/output/wording.h"
#include "report/text/top.h"

#include <math.h>

// clang-format off
#define HOTTEST_COLUMNS \
    {"hottest_function", "Hottest function", COLUMN_NAME}, {"hottest_pct", "Its part", COLUMN_PERCENT, 1}
// clang-format on

static void add_hottest(struct table *table, const struct label_row *row) {
    const struct selection *selection = table->selection;
    string_id name = selection->profile->functions.items[row->hottest].name;
    table_text(table, row->hottest ? selection_string(selection, name) : NULL);
    table_number(table, row->hottest ? 100 * row->hottest_weight / row->total.weight : NAN);
}

static void begin(struct output *out, const struct selection *selection,
                  const struct label_rows *rows) {
    output_begin(out, selection);
    if (out->format == OUTPUT_JSON)
        json_number(&out->json, "unlabelled", selection_value(selection, rows->unlabelled.weight));
    if (amount_is_empty(selection->total))
        print_why_empty(out, selection);
    else
        output_heading(out, selection);
}

static void end(struct output *out, const struct selection *selection,
                const struct label_rows *rows, size_t limit, const char *noun) {
    SCOPED_TEXT words = {0};
    bool is_region = string_equals(noun, "region");
    if (rows->unlabelled.weight > 0)
        text_printf(&words, "%s (%s) is in no %s. ",
                    words_for_weight(selection, rows->unlabelled.weight).text,
                    words_for_pct(share_of(selection, rows->unlabelled).pct).text, noun);
    if (shown_count(rows->list.count, limit) < rows->list.count)
        text_printf(
            &words, "%s--limit 0 shows all %s. ",
            command_for_hint(out, is_region ? "auger regions " : "auger regions --by event "),
            words_for_count_of((double)rows->list.count, noun).text);
    output_blank_line(out);
    output_line(out, STYLE_DIM, "%sTo look inside one, give any command %s.", text_string(&words),
                is_region ? "--region NAME" : "--events N");
    output_end(out);
}

// Entries are counted for the whole run, so they do not go with the time of a part of it.
static bool counts_apply(const struct selection *selection) {
    struct filters others = *selection->filters;
    others.regions.count = 0;
    return !filters_narrow(&others) && !profile_fact_text(selection->profile, FACT_RECORDED_FILTER);
}

static void add_region(struct table *table, const struct label_row *row, bool has_nesting) {
    const struct selection *selection = table->selection;
    const struct region *region = &selection->profile->regions.items[row->label];
    const bool *keeps = selection->keeps_region;
    bool is_counted = counts_apply(selection) && (!keeps || keeps[row->label]);
    SCOPED_TEXT path = {0};
    text_append_region_path(&path, selection->profile, (region_id)row->label);
    SCOPED_FREE char *indent = string_format("%*s", 2 * (int)MIN(row->depth - 1, 12), "");
    table_lead(table, arena_copy(&table->arena, indent, strlen(indent)));
    table_text(table, selection_string(selection, region->name));
    table_text(table, text_string(&path));
    table_number(table, row->depth);
    table_count(table, is_counted ? region->entries : UNKNOWN_COUNT);
    table_number(table, row->total.weight);
    table_share(table, share_of(selection, row->total));
    table_number(table, has_nesting || table->out->format != OUTPUT_TEXT ? row->self.weight : NAN);
    bool has_mean = is_counted && region->entries > 0 && row->total.weight > 0;
    table_number(table, has_mean ? row->total.weight / (double)region->entries : NAN);
    add_hottest(table, row);
}

void print_regions(struct output *out, const struct selection *selection,
                   const struct label_rows *rows, size_t limit) {
    static const struct column columns[] = {{"region", "Region", COLUMN_TEXT},
                                            {"path", NULL, COLUMN_TEXT},
                                            {"depth", NULL, COLUMN_ID},
                                            {"count", "Count", COLUMN_COUNT},
                                            {"total", "Total", COLUMN_WEIGHT},
                                            {"total_pct", "Total %", COLUMN_SHARE},
                                            {"self", "Self", COLUMN_WEIGHT, 3},
                                            {"mean", "Each", COLUMN_WEIGHT, 2},
                                            HOTTEST_COLUMNS,
                                            {0}};
    bool has_nesting = false;
    vector_for_each (row, &rows->list)
        has_nesting |= row->depth > 1;
    begin(out, selection, rows);
    struct table table = table_begin(out, selection, "rows", columns);
    for (size_t i = 0; i < shown_count(rows->list.count, limit); i++)
        add_region(&table, &rows->list.items[i], has_nesting);
    table_end(&table);
    end(out, selection, rows, limit, "region");
}

void print_events(struct output *out, const struct selection *selection,
                  const struct label_rows *rows, size_t limit) {
    static const struct column columns[] = {{"event", "Event", COLUMN_ID},
                                            {"total", "Total", COLUMN_WEIGHT},
                                            {"total_pct", "Total %", COLUMN_SHARE},
                                            HOTTEST_COLUMNS,
                                            {0}};
    begin(out, selection, rows);
    struct table table = table_begin(out, selection, "rows", columns);
    for (size_t i = 0; i < shown_count(rows->list.count, limit); i++) {
        const struct label_row *row = &rows->list.items[i];
        table_number(&table, (double)row->label);
        table_number(&table, row->total.weight);
        table_share(&table, share_of(selection, row->total));
        add_hottest(&table, row);
    }
    table_end(&table);
    end(out, selection, rows, limit, "event");
}
