#include "report/text/diff.h"

#include "report/output/table.h"
#include "report/output/wording.h"

#include <math.h>

enum { OVERVIEW_ROW_COUNT = 8 };

static const struct column columns[] = {
    {"verdict", "Verdict", COLUMN_WORD},
    {"old", "Old", COLUMN_WEIGHT, 6},
    {"new", "New", COLUMN_WEIGHT, 7},
    {"change", NULL, COLUMN_WEIGHT},
    {"change_low", NULL, COLUMN_WEIGHT},
    {"change_high", NULL, COLUMN_WEIGHT},
    {"change_pct", NULL, COLUMN_PERCENT},
    {NULL, "Change", COLUMN_FIGURE},
    {NULL, "±", COLUMN_WEIGHT, 3},
    {NULL, "%", COLUMN_FIGURE, 2},
    {"function", "Function", COLUMN_NAME},
    {"signature", NULL, COLUMN_TEXT},
    {"module", NULL, COLUMN_TEXT},
    {"file", NULL, COLUMN_PATH},
    {"line", NULL, COLUMN_ID},
    {NULL, "Where", COLUMN_PATH, 1},
    {0},
};

static const struct {
    const char *title, *all, *none;
} wordings[] = {[DIFF_FUNCTIONS] = {"All functions, not counting what they call:", "the functions",
                                    "No function"},
                [DIFF_OWN_CODE] = {"Your functions, with the library code that they call:",
                                   "your functions", "None of your functions"},
                [DIFF_STEPS] = {"The largest steps, with all that they call:", "the largest steps",
                                "None of the largest steps"}};

static enum style style_of(enum change verdict) {
    return verdict == CHANGE_SLOWER ? STYLE_BAD : verdict == CHANGE_FASTER ? STYLE_GOOD : STYLE_DIM;
}

static char *describe_pct(const struct diff_measure *measure) {
    if (measure->mean[SIDE_OLD] == 0 || measure->mean[SIDE_NEW] == 0)
        return string_copy(measure->mean[SIDE_NEW] != 0 ? "new" : "gone");
    return string_format("%+.0f%%", diff_change_pct(measure));
}

static void add_row(struct table *table, const struct diff *diff, const struct diff_row *row) {
    const struct diff_measure *self = &row->self;
    const struct string_pool *strings = &diff->strings;
    double change = diff_change(self);
    table_style(table, style_of(self->verdict));
    table_text(table, change_key(self->verdict));
    table_number(table, self->mean[SIDE_OLD]);
    table_number(table, self->mean[SIDE_NEW]);
    table_number(table, change);
    table_number(table, change - self->margin);
    table_number(table, change + self->margin);
    table_number(table, diff_change_pct(self));
    SCOPED_FREE char *signed_change = string_format(
        "%s%s", change > 0 ? "+" : "", words_for_weight(table->selection, change).text);
    SCOPED_FREE char *pct = describe_pct(self);
    table_text(table, signed_change);
    table_style(table, STYLE_DIM);
    table_number(table, self->margin);
    table_text(table, pct);
    bool is_whole = table->out->full_names && table->out->format == OUTPUT_TEXT;
    table_style(table, row->layer == LAYER_USER ? STYLE_OWN_CODE : STYLE_PLAIN);
    table_text(table, string_pool_get(strings, is_whole ? row->signature : row->name));
    table_text(table, string_pool_get(strings, row->signature));
    table_text(table, string_pool_get(strings, row->module));
    table_text(table, string_pool_get(strings, row->file));
    table_number(table, row->line ? (double)row->line : NAN);
    table_style(table, STYLE_DIM);
    const char *module = string_pool_get(strings, row->module);
    SCOPED_TEXT place = {0};
    if (!row->place || (row->layer == LAYER_NATIVE_LIBRARY && strstr(module, ".so")))
        text_append_module(&place, module);
    else
        text_append(&place, string_pool_get(strings, row->place));
    table_text(table, text_string(&place));
}

static void write_json_head(struct json *json, const struct selection *selection,
                            const struct diff *diff) {
    json_string(json, "metric", selection_metric_name(selection));
    json_string(json, "unit", selection_unit_name(selection));
    json_number(json, "old_total", selection_value(selection, diff->total.mean[SIDE_OLD]));
    json_number(json, "new_total", selection_value(selection, diff->total.mean[SIDE_NEW]));
    json_number(json, "total_change_pct", diff_change_pct(&diff->total));
    json_string(json, "total_verdict", change_key(diff->total.verdict));
    json_number(json, "old_elapsed_seconds", diff->elapsed.mean[SIDE_OLD] / NS_PER_SECOND);
    json_number(json, "new_elapsed_seconds", diff->elapsed.mean[SIDE_NEW] / NS_PER_SECOND);
    json_string(json, "elapsed_verdict", change_key(diff->elapsed.verdict));
    json_boolean(json, "old_machine_busy", diff->was_held_up[SIDE_OLD]);
    json_boolean(json, "new_machine_busy", diff->was_held_up[SIDE_NEW]);
    json_number(json, "old_runs", diff->run_count[SIDE_OLD]);
    json_number(json, "new_runs", diff->run_count[SIDE_NEW]);
}

// ": -34.4 % ±2.0, faster." or ": -75.0 %, 4.0 times faster."
static void append_change(struct text *text, const struct diff *diff,
                          const struct diff_measure *measure) {
    const double least_factor_named = 1.5;
    double before = measure->mean[SIDE_OLD], after = measure->mean[SIDE_NEW];
    double factor = fmax(before, after) / fmin(before, after);
    if (before > 0)
        text_printf(text, ": %+.1f %%", diff_change_pct(measure));
    if (before > 0 && diff_has_repeats(diff))
        text_printf(text, " ±%.1f", 100 * measure->margin / before);
    if (measure->verdict && isfinite(factor) && factor >= least_factor_named)
        text_printf(text, ", %.*f times %s", factor < 9.95, factor, change_key(measure->verdict));
    else if (measure->verdict)
        text_printf(text, ", %s", change_key(measure->verdict));
    else if (diff_has_repeats(diff))
        text_append(text, ", within the spread between runs");
    text_append(text, ".");
}

// More threads, or fewer waits, shorten a run and leave its CPU time as it was.
static void print_elapsed(struct output *out, const struct diff *diff) {
    const struct diff_measure *elapsed = &diff->elapsed;
    if (!(elapsed->mean[SIDE_OLD] > 0 && elapsed->mean[SIDE_NEW] > 0))
        return;
    SCOPED_TEXT words = {0};
    text_printf(&words, "The run took %s, then %s",
                words_for_seconds(elapsed->mean[SIDE_OLD] / NS_PER_SECOND).text,
                words_for_seconds(elapsed->mean[SIDE_NEW] / NS_PER_SECOND).text);
    append_change(&words, diff, elapsed);
    output_line(out, STYLE_BOLD, "%s", words.bytes);
}

void text_append_diff_contention(struct text *text, const struct diff *diff,
                                 struct diff_options options) {
    const bool *was_busy = diff->was_held_up;
    if (was_busy[SIDE_OLD] || was_busy[SIDE_NEW])
        text_printf(text, "The machine was busy during %s, which stretched %s.",
                    was_busy[SIDE_OLD] && was_busy[SIDE_NEW] ? "both"
                                                             : options.names[was_busy[SIDE_NEW]],
                    diff->counts_waits ? "these times: compare --metric cpu"
                    : diff->has_ranks  ? "the elapsed time and the time in MPI"
                                       : "the elapsed time");
}

void text_append_diff_totals(struct text *text, const struct selection *selection,
                             const struct diff *diff, struct diff_options options) {
    const struct diff_measure *total = &diff->total;
    text_printf(text, "%s: ", metric_title(selection));
    for (enum side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        text_printf(text, "%s%s in %s", side == SIDE_NEW ? ", then " : "",
                    words_for_total(selection, total->mean[side]).text, options.names[side]);
        if (diff->run_count[side] > 1)
            text_printf(text, " (mean of %zu runs)", diff->run_count[side]);
    }
    append_change(text, diff, total);
}

void text_append_diff_tally(struct text *text, const struct diff *diff) {
    size_t counts[3] = {0};
    vector_for_each (row, &diff->rows)
        counts[row->self.verdict]++;
    size_t slower = counts[CHANGE_SLOWER], faster = counts[CHANGE_FASTER];
    if (diff->lacks_sample_counts && !diff_has_repeats(diff))
        text_append(
            text, "The number of samples is not known, so chance cannot be ruled out for any row.");
    else if (slower + faster == 0 && diff->total.verdict)
        text_append(text, "No function's share of the run clearly changed.");
    else if (slower + faster == 0)
        text_printf(text, "%s clearly changed.", wordings[diff->subject].none);
    else
        text_printf(text, "Of %s, %zu got faster and %zu slower.", wordings[diff->subject].all,
                    faster, slower);
    if (!diff_has_repeats(diff) && diff->total.verdict && slower + faster == 0)
        text_append(text, " The total moved more than a busy machine explains.");
}

static void print_tally(struct output *out, const struct diff *diff) {
    SCOPED_TEXT words = {0};
    text_append_diff_tally(&words, diff);
    output_line(out, STYLE_PLAIN, "%s", words.bytes);
    output_blank_line(out);
}

static void print_footer(struct output *out, const struct diff *diff, size_t shown) {
    SCOPED_TEXT words = {0};
    text_append(&words, "Unclear: no change was shown, though there may be one.");
    if (diff_has_repeats(diff))
        text_append(&words, " Verdicts rest on the spread between the runs.");
    else if (!diff->lacks_sample_counts)
        text_append(&words,
                    " With one run a side, a function's time must halve or double, or move along "
                    "with its share; `auger record --repeat 5` can show smaller changes.");
    if (shown < diff->rows.count)
        text_printf(&words, " --limit 0 shows all %s.",
                    words_for_count_of(diff->rows.count, "row").text);
    output_blank_line(out);
    output_line(out, STYLE_DIM, "%s", text_string(&words));
}

// Returns how many it showed.
static size_t print_rows(struct output *out, const struct selection *selection, const char *key,
                         const struct diff *diff, size_t limit) {
    size_t shown = shown_count(diff->rows.count, limit);
    struct table table = table_begin(out, selection, key, columns);
    for (size_t i = 0; i < shown; i++)
        add_row(&table, diff, &diff->rows.items[i]);
    table_end(&table);
    return shown;
}

// If not, a table of the user's functions with their libraries would repeat the other.
static bool leans_on_libraries(const struct diff *diff, const struct diff *own_code) {
    double in_libraries = 0;
    vector_for_each (row, &own_code->rows)
        in_libraries += row->self.mean[SIDE_OLD] + row->self.mean[SIDE_NEW];
    vector_for_each (row, &diff->rows)
        if (row->layer == LAYER_USER)
            in_libraries -= row->self.mean[SIDE_OLD] + row->self.mean[SIDE_NEW];
    return own_code->rows.count &&
           in_libraries > 0.2 * (diff->total.mean[SIDE_OLD] + diff->total.mean[SIDE_NEW]);
}

const struct diff *diff_overview(const struct diff_tables *tables) {
    if (leans_on_libraries(&tables->functions, &tables->own_code))
        return &tables->own_code;
    return tables->steps.rows.count > 1 ? &tables->steps : NULL;
}

void print_diff(struct output *out, const struct selection *selection,
                const struct diff_tables *tables, struct diff_options options) {
    const struct diff *diff = &tables->functions;
    output_begin(out, NULL);
    if (out->format == OUTPUT_JSON) {
        write_json_head(&out->json, selection, diff);
        print_rows(out, selection, "own_rows", &tables->own_code, options.limit);
        print_rows(out, selection, "step_rows", &tables->steps, options.limit);
    }
    SCOPED_TEXT totals = {0};
    text_append_diff_totals(&totals, selection, diff, options);
    output_line(out, STYLE_BOLD, "%s", text_string(&totals));
    print_elapsed(out, diff);
    SCOPED_TEXT contention = {0};
    text_append_diff_contention(&contention, diff, options);
    if (contention.length)
        output_line(out, STYLE_WARN, "%s", contention.bytes);
    if (diff->rank_counts[SIDE_OLD] != diff->rank_counts[SIDE_NEW])
        output_line(out, STYLE_PLAIN,
                    "The runs have %zu and %zu ranks: `auger scaling` says what does not scale.",
                    diff->rank_counts[SIDE_OLD], diff->rank_counts[SIDE_NEW]);
    else if (diff->worker_counts[SIDE_NEW] >= 2 * diff->worker_counts[SIDE_OLD] ||
             diff->worker_counts[SIDE_OLD] >= 2 * diff->worker_counts[SIDE_NEW])
        output_line(
            out, STYLE_PLAIN,
            "The runs have %zu and %zu busy threads: `auger scaling` says what does not scale.",
            diff->worker_counts[SIDE_OLD], diff->worker_counts[SIDE_NEW]);
    const struct diff *overview = out->format == OUTPUT_TEXT ? diff_overview(tables) : NULL;
    print_tally(out, overview ?: diff);
    if (overview) {
        output_line(out, STYLE_BOLD, "%s", wordings[overview->subject].title);
        print_rows(out, selection, NULL, overview, MIN(options.limit, OVERVIEW_ROW_COUNT));
        output_blank_line(out);
        output_line(out, STYLE_BOLD, "%s", wordings[DIFF_FUNCTIONS].title);
    }
    size_t shown = print_rows(out, selection, "rows", diff, options.limit);
    if (shown)
        print_footer(out, diff, shown);
    output_end(out);
}
