#include "report/text/findings.h"

#include "analysis/select/names.h"
#include "report/output/expressions.h"
#include "report/output/table.h"
#include "report/output/wording.h"
#include "report/text/top.h"

#include <math.h>

enum { BODY_INDENT = 5, LEAST_GAP = 2, MOST_OTHER_PLACES = 3 };

// Less than this is no headline for a list that opens with something else.
#define LEAST_HEADLINE_PCT 50
#define LEAST_PLACE_PCT 2.0
#define NEARLY_ALL_FRACTION 0.85
// Beyond these, the figure would say more than the samples can.
#define LEAST_SPEEDUP_SHOWN 1.05
#define MOST_SPEEDUP_SHOWN 20

void text_append_findings_headline(struct text *text, const struct findings *findings,
                                   size_t limit) {
    static const char *const numbers[] = {"",    "One",   "Two",   "Three", "Four", "Five",
                                          "Six", "Seven", "Eight", "Nine",  "Ten"};
    size_t count = 0, shown = shown_count(findings->list.count, limit);
    double pct = 0, weight = 0;
    SCOPED_TEXT others = {0};
    for (size_t i = 0; i < shown; i++) {
        if (findings->list.items[i].overlaps) {
            text_printf(&others, "%s%zu", others.length ? ", " : "", i + 1);
        } else {
            count++;
            pct += findings->list.items[i].share.pct;
            weight += findings->list.items[i].amount.weight;
        }
    }
    const struct finding *first = findings->list.items;
    if (!count || (first->overlaps && (pct < LEAST_HEADLINE_PCT || weight < first->amount.weight)))
        return;
    text_printf(text, "%s %s %s of the time",
                count < ARRAY_COUNT(numbers) ? numbers[count] : words_for_count(count).text,
                count == 1 ? "thing takes" : "things take", words_for_pct(fmin(pct, 100)).text);
    if (others.length)
        text_printf(text,
                    shown - count == 1 ? "; item %s cuts across the rest"
                                       : "; items %s cut across the rest",
                    others.bytes);
    text_append(text, ".");
}

void text_append_close_findings(struct text *text, const struct selection *selection,
                                const struct findings *findings, size_t limit) {
    size_t count = shown_count(findings->list.count, limit);
    SCOPED_FREE struct amount *amounts = NEW_ARRAY(struct amount, count);
    for (size_t i = 0; i < count; i++) // one without samples is never too close
        if (!findings->list.items[i].overlaps)
            amounts[i] = findings->list.items[i].amount;
    struct close_ranks close = find_close_ranks(selection, amounts, count);
    if (close.first)
        text_append_close_ranks(text, "Items", close);
}

// "pay_wages, model.py:59" or "set off by model.py:74"
static void append_place(struct text *text, const struct output *out,
                         const struct selection *selection, const struct finding *finding) {
    function_id function = function_as_written(selection->profile, finding->function);
    const char *name = function ? name_of_function(selection->profile, function) : "";
    SCOPED_TEXT place = {0};
    SCOPED_TEXT words = {0};
    text_append_place(&place, selection->profile, finding->file, finding->line,
                      selection->profile->functions.items[finding->function].module);
    bool is_region_of_title =
        strstr(name, OPENMP_REGION_SUFFIX) && strstr(finding->title, "OpenMP region of");
    bool is_named = *name && !string_equals(name, "<module>") && !is_region_of_title &&
                    !string_ends_with(finding->title, name) &&
                    !(*finding->relation && finding->line);
    if (*finding->relation && (is_named || place.length))
        text_printf(&words, "%s ", finding->relation);
    if (is_named)
        text_append_name(&words, out, name);
    text_printf(&words, "%s%s", is_named && place.length ? ", " : "", text_string(&place));
    text_append_printable(text, text_string(&words));
}

struct figures {
    struct words share, margin, amount;
};

static struct figures figures_of(const struct selection *selection, const struct finding *finding) {
    struct figures figures = {.share = words_for_pct(finding->share.pct),
                              .amount = words_for_weight(selection, finding->amount.weight)};
    double margin = share_margin(finding->share);
    if (!isnan(margin))
        snprintf(figures.margin.text, sizeof figures.margin.text, " ±%.*f", margin < 9.95, margin);
    return figures;
}

struct column_widths {
    size_t number, share, margin, amount;
};

static void append_right_aligned(struct text *text, const char *string, size_t width) {
    text_append_blanks(text, width - display_width(string));
    text_append(text, string);
}

// The place stands at the right edge where there is room, and else on a line of its own.
static void print_heading(struct output *out, const struct selection *selection,
                          const struct finding *finding, size_t number,
                          struct column_widths widths) {
    struct figures figures = figures_of(selection, finding);
    SCOPED_TEXT line = {0};
    text_printf(&line, "%*zu. ", (int)widths.number, number);
    append_right_aligned(&line, figures.share.text, widths.share);
    text_append(&line, figures.margin.text);
    text_append_blanks(&line, widths.margin - display_width(figures.margin.text) + 2);
    append_right_aligned(&line, figures.amount.text, widths.amount);
    text_append(&line, "  ");

    SCOPED_TEXT shortened = {0};
    SCOPED_TEXT title = {0};
    SCOPED_TEXT place = {0};
    text_append_name(&shortened, out, finding->title);
    text_append_printable(&title, text_string(&shortened));
    append_place(&place, out, selection, finding);
    size_t width = out->terminal.width;
    size_t used = display_width(line.bytes) + display_width(text_string(&title));
    if (used > width) {
        text_append_wrapped(&line, text_string(&title), BODY_INDENT, width);
    } else {
        text_append_styled(&line, &out->terminal, STYLE_BOLD, text_string(&title));
    }
    size_t place_width = display_width(text_string(&place));
    SCOPED_TEXT fitted = {0};
    if (place_width && used + LEAST_GAP + place_width <= width) {
        text_append_blanks(&line, MAX(MIN(width, 100), used + LEAST_GAP + place_width) - used -
                                      place_width);
    } else if (place_width) {
        text_append(&line, "\n");
        text_append_blanks(&line, BODY_INDENT);
    }
    text_append_fitted(&fitted, text_string(&place), width - BODY_INDENT, CUT_START);
    if (place_width)
        text_append_styled(&line, &out->terminal, STYLE_OWN_CODE, text_string(&fitted));
    fprintf(out->terminal.file, "%s\n", line.bytes);
}

// The operands go on a line of their own where there is no room beside the carets.
static void print_underline(struct output *out, const char *underline, size_t margin) {
    SCOPED_TEXT line = {0};
    text_append_blanks(&line, margin);
    text_append(&line, underline);
    size_t width = out->terminal.width, end = strrchr(line.bytes, '^') + 1 - line.bytes;
    if (display_width(line.bytes) <= width) {
        fprintf(out->terminal.file, "%s\n", line.bytes);
        return;
    }
    if (strcspn(line.bytes, "^") < width)
        fprintf(out->terminal.file, "%.*s\n", (int)MIN(end, width), line.bytes);
    if (end < line.length)
        output_line(out, STYLE_PLAIN, "%*s%s", BODY_INDENT, "",
                    line.bytes + end + strspn(line.bytes + end, " "));
}

// How much of a long line's start to leave out, so that the underlined part shows.
static size_t columns_to_skip(const char *underline, size_t line_width, size_t room) {
    enum { CONTEXT_COLUMNS = 20 };
    size_t first = strspn(underline, " "), length = strspn(underline + first, "^");
    if (line_width <= room || first + length < room)
        return 0;
    size_t before = length + CONTEXT_COLUMNS < room ? CONTEXT_COLUMNS : 1;
    return MIN(line_width - room, first - MIN(first, before));
}

static void print_source(struct output *out, struct source_text *sources,
                         const struct finding *finding) {
    SCOPED_TEXT code = {0}, underline = {0}, whole = {0}, fitted = {0};
    text_append_printable(&code, finding->source);
    if (finding->expression && finding->expression->line == finding->line)
        text_append_underline_unindented(&underline, sources, finding->expression);
    text_printf(&whole, "%*s%u | ", BODY_INDENT, "", finding->line);
    size_t margin = whole.length, width = out->terminal.width;
    size_t code_width = display_width(text_string(&code));
    size_t skipped =
        columns_to_skip(text_string(&underline), code_width, width - MIN(width, margin));
    text_append_fitted(&whole, text_string(&code), code_width - skipped, CUT_START);
    skipped = code_width - display_width(whole.bytes + margin); // a wide letter goes whole
    text_append_fitted(&fitted, whole.bytes, width, CUT_END);
    fprintf(out->terminal.file, "%s\n", text_string(&fitted));
    if (underline.length)
        print_underline(out, underline.bytes + MIN(skipped, strspn(underline.bytes, " ")), margin);
}

static double place_pct(const struct finding *finding, double weight) {
    return finding->share.pct * (finding->amount.weight > 0 ? weight / finding->amount.weight : 1);
}

// The largest places but its own line, as "line 61 (12 %), io.py:7 (5.1 %) and 4 more".
static void append_other_lines(struct text *text, const struct selection *selection,
                               const struct finding *finding) {
    // A generator expression is a function of its own, on the line of another.
    SCOPED_LIST(place_list) lines = {0};
    SCOPED(id_map_deinit) struct id_map numbers = {0};
    for (const struct place *place = finding->places;
         place < finding->places + finding->place_count; place++) {
        uint32_t number = id_map_number(&numbers, key_of_pair(place->file, place->line));
        if (number == lines.count)
            vector_push(&lines, *place);
        else
            lines.items[number].weight += place->weight;
    }
    place_list_sort(&lines);
    size_t shown = 0, others = 0;
    double on_no_line = 0;
    vector_for_each (place, &lines) {
        on_no_line += place->line ? 0 : place->weight;
        if (!place->line || (place->file == finding->file && place->line == finding->line))
            continue;
        others++;
        if (shown == MOST_OTHER_PLACES || place_pct(finding, place->weight) < LEAST_PLACE_PCT)
            continue;
        text_append(text, shown++ ? ", " : "");
        if (place->file == finding->file)
            text_printf(text, "line %u", place->line);
        else
            text_append_place(text, selection->profile, place->file, place->line, 0);
        text_printf(text, " (%s)", words_for_pct(place_pct(finding, place->weight)).text);
    }
    if (others > shown && shown)
        text_printf(text, " and %zu more", others - shown);
    else if (others > shown)
        text_append(text, words_for_count_of(others, "other line").text);
    if (others && place_pct(finding, on_no_line) >= LEAST_PLACE_PCT)
        text_printf(text, ", or on no known line (%s)",
                    words_for_pct(place_pct(finding, on_no_line)).text);
}

// Where no few lines hold it, functions say more: "advance (41 %), energy (12 %) and 2 more".
static bool append_functions(struct text *text, const struct output *out,
                             const struct selection *selection, const struct finding *finding) {
    SCOPED_LIST(place_list) functions = {0};
    double in_few_lines = 0;
    for (size_t i = 0; i < finding->place_count; i++) {
        in_few_lines += i <= MOST_OTHER_PLACES ? finding->places[i].weight : 0;
        function_id function = function_as_written(selection->profile, finding->places[i].function);
        if (function)
            place_list_add(&functions,
                           (struct place){function, .weight = finding->places[i].weight});
    }
    if (functions.count < 2 || in_few_lines > finding->amount.weight / 2)
        return false;
    place_list_sort(&functions);
    for (size_t i = 0; i < MIN(functions.count, MOST_OTHER_PLACES); i++) {
        text_append(text, i ? ", " : "");
        text_append_name(text, out,
                         name_of_function(selection->profile, functions.items[i].function));
        text_printf(text, " (%s)",
                    words_for_pct(place_pct(finding, functions.items[i].weight)).text);
    }
    if (functions.count > MOST_OTHER_PLACES)
        text_printf(text, " and %zu more", functions.count - MOST_OTHER_PLACES);
    return true;
}

static void print_other_places(struct output *out, const struct selection *selection,
                               const struct finding *finding) {
    double own = 0;
    for (size_t i = 0; i < finding->place_count; i++)
        own += finding->places[i].file == finding->file && finding->places[i].line == finding->line
                   ? finding->places[i].weight
                   : 0;
    if (!finding->line || own > NEARLY_ALL_FRACTION * finding->amount.weight)
        return;
    SCOPED_TEXT words = {0};
    if (append_functions(&words, out, selection, finding)) {
        output_line(out, STYLE_DIM, "%*sIt is spread over %s.", BODY_INDENT, "", words.bytes);
        return;
    }
    append_other_lines(&words, selection, finding);
    if (words.length)
        output_line(out, STYLE_DIM, "%*sThis line has %s; the rest is on %s.", BODY_INDENT, "",
                    words_for_pct(place_pct(finding, own)).text, words.bytes);
}

void text_append_gain(struct text *text, const struct finding *finding) {
    double speedup = finding->best_speedup;
    if (finding->gain == GAIN_UNKNOWN)
        return;
    if (finding->gain == GAIN_CPU_ONLY)
        text_append(text, " That frees cores; the run may be no faster.");
    else if (isnan(speedup))
        text_printf(text, " At best that saves %s of the threads' time.",
                    words_for_pct(finding->share.pct).text);
    else if (speedup > MOST_SPEEDUP_SHOWN)
        text_append(text, " This is nearly the whole run.");
    else if (speedup < LEAST_SPEEDUP_SHOWN)
        text_printf(text, " At best the run gets %s shorter.",
                    words_for_pct(100 - 100 / speedup).text);
    else
        text_printf(text, " At best the run gets %.*f times faster.", speedup < 9.95, speedup);
}

static void print_list(struct output *out, const struct selection *selection,
                       const struct findings *findings, struct findings_options options) {
    size_t count = shown_count(findings->list.count, options.limit);
    size_t advice_count = 0;
    SCOPED_SOURCE_TEXT sources = {.profile = selection->profile};
    struct column_widths widths = {.number = count < 10 ? 1 : 2};
    for (size_t i = 0; i < count; i++) {
        struct figures figures = figures_of(selection, &findings->list.items[i]);
        widths.share = MAX(widths.share, display_width(figures.share.text));
        widths.margin = MAX(widths.margin, display_width(figures.margin.text));
        widths.amount = MAX(widths.amount, display_width(figures.amount.text));
    }
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &findings->list.items[i];
        if (i > 0 && !options.advice_limit)
            output_blank_line(out);
        print_heading(out, selection, finding, i + 1, widths);
        bool repeats_line = i > 0 && finding->file == finding[-1].file &&
                            finding->line == finding[-1].line &&
                            finding->expression == finding[-1].expression;
        if (*finding->source && !repeats_line)
            print_source(out, &sources, finding);
        advice_count += *finding->advice || *finding->remedy;
        if (options.advice_limit && advice_count > options.advice_limit)
            continue;
        print_other_places(out, selection, finding);
        SCOPED_TEXT words = {0};
        text_append_name(&words, out, finding->evidence);
        if (words.length)
            output_line(out, STYLE_DIM, "%*s%s", BODY_INDENT, "", words.bytes);
        text_truncate(&words, 0);
        text_append_gain(&words, finding);
        if (*finding->advice)
            output_line(out, STYLE_PLAIN, "%*sTry: %s%s", BODY_INDENT, "", finding->advice,
                        text_string(&words));
        if (*finding->advice && *finding->remedy && !options.advice_limit)
            output_line(out, STYLE_DIM, "%*sExample: auger explain --rule %s", BODY_INDENT, "",
                        finding->remedy);
    }
}

// What only JSON can hold.
static void write_lists(struct json *json, const struct selection *selection,
                        const struct finding *finding) {
    json_operands(json, "operands", selection->profile, finding->expression);
    json_begin_array(json, "places");
    for (const struct place *place = finding->places;
         place < finding->places + finding->place_count; place++) {
        json_begin_object(json, NULL);
        json_string(json, "function",
                    place->function ? name_of_function(selection->profile, place->function) : NULL);
        json_string(json, "file", place->file ? selection_string(selection, place->file) : NULL);
        json_number(json, "line", place->line ? (double)place->line : NAN);
        json_number(json, "share_pct", place_pct(finding, place->weight));
        json_end_object(json);
    }
    json_end_array(json);
}

static void print_table(struct output *out, const struct selection *selection,
                        const struct findings *findings, size_t limit, bool of_hotspots) {
    static const struct column columns[] = {
        {"rule", NULL, COLUMN_WORD},          {"title", NULL, COLUMN_TEXT},
        {"share_pct", NULL, COLUMN_SHARE},    {"amount", NULL, COLUMN_WEIGHT},
        {"overlaps", NULL, COLUMN_WORD},      {"function", NULL, COLUMN_NAME},
        {"file", NULL, COLUMN_PATH},          {"line", NULL, COLUMN_ID},
        {"source", NULL, COLUMN_TEXT},        {"evidence", NULL, COLUMN_TEXT},
        {"advice", NULL, COLUMN_TEXT},        {"saved_seconds", NULL, COLUMN_SECONDS},
        {"best_speedup", NULL, COLUMN_COUNT}, {"remedy", NULL, COLUMN_WORD},
        {"expression", NULL, COLUMN_TEXT},    {0}};
    struct table table =
        table_begin(out, selection, of_hotspots ? "hotspots" : "findings", columns);
    size_t count = 0;
    SCOPED_SOURCE_TEXT sources = {.profile = selection->profile};
    vector_for_each (finding, &findings->list) {
        if (finding->is_hotspot != of_hotspots || (limit && count++ >= limit))
            continue;
        table_text(&table, finding->rule);
        table_text(&table, finding->title);
        table_share(&table, finding->share);
        table_number(&table, finding->amount.weight);
        table_boolean(&table, finding->overlaps);
        table_text(&table, finding->function
                               ? name_of_function(selection->profile, finding->function)
                               : NULL);
        table_text(&table, selection_string(selection, finding->file));
        table_number(&table, finding->line ? (double)finding->line : NAN);
        table_text(&table, finding->source);
        table_text(&table, finding->evidence);
        table_text(&table, finding->advice);
        table_number(&table, finding->saved_seconds);
        table_number(&table, isfinite(finding->best_speedup) ? finding->best_speedup : NAN);
        table_text(&table, finding->remedy);
        if (out->format == OUTPUT_JSON)
            write_lists(&out->json, selection, finding);
        SCOPED_TEXT expression = {0};
        if (finding->expression)
            expression_append_text(&expression, &sources, finding->expression);
        table_text(&table, text_string(&expression));
    }
    table_end(&table);
}

void print_findings(struct output *out, const struct selection *selection,
                    const struct findings *findings, struct findings_options options) {
    if (out->format == OUTPUT_TEXT)
        print_list(out, selection, findings, options);
    else
        print_table(out, selection, findings, options.limit, false);
    if (out->format == OUTPUT_JSON)
        print_table(out, selection, findings, options.limit, true);
}
