#include "base/suggest.h"
#include "cli/options/reading.h"
#include "findings/sites/description.h"
#include "report/text/finding_lines.h"
#include "report/text/findings.h"
#include "report/text/remedy.h"
#include "report/text/top.h"

enum { FALLBACK_ROWS = 5, LINES_FORMAT = OUTPUT_CSV + 1 };

static const struct command_option options[] = {
    {"limit", 'n', "N", "show the N largest findings; 0 shows all (the default)"},
    {"rule", 0, "NAME", "show an entry of the catalogue, with its slow and its mended example"},
    {"catalogue", 0, "FILE", "use the entries of this file or folder, not the built-in ones"},
    {"evidence", 0, NULL, "show what is known of each site, for writing an entry"},
    {"format", 0, "text|json|csv|lines",
     "how to print (default: text); lines is file:line:column:, as a compiler warns"},
    {0},
};

static void print_busiest_functions(struct output *out, const struct selection *selection) {
    SCOPED_ROWS rows = {0};
    rows_of_functions(selection, &rows);
    rows_sort(&rows, ORDER_SELF);
    print_top_table(out, selection, "rows", &rows,
                    (struct top_options){BY_FUNCTION, ORDER_SELF, FALLBACK_ROWS});
}

static void print_text(struct output *out, const struct selection *selection,
                       const struct findings *findings, size_t limit) {
    if (amount_is_empty(selection->total)) {
        print_why_empty(out, selection);
        return;
    }
    output_heading(out, selection);
    SCOPED_TEXT words = {0};
    bool has_rule = false;
    vector_for_each (finding, &findings->list)
        has_rule |= !finding->is_hotspot;
    text_append(&words, has_rule ? "" : "No known cause of slowness stands out. ");
    text_append_findings_headline(&words, findings, limit);
    text_append(&words, findings->list.count ? "" : "These functions take the most:");
    if (words.length) {
        output_line(out, STYLE_PLAIN, "%s", words.bytes);
        output_blank_line(out);
    }
    if (!findings->list.count)
        print_busiest_functions(out, selection);
    print_findings(out, selection, findings, (struct findings_options){limit});
    text_truncate(&words, 0);
    text_append_close_findings(&words, selection, findings, limit);
    if (words.length) {
        output_blank_line(out);
        output_line(out, STYLE_PLAIN, "%s", words.bytes);
    }
}

static struct error *show_remedy(struct invocation *call, const struct catalogue *catalogue,
                                 const char *name) {
    struct output out = output_for(call);
    if (print_remedies(&out, catalogue, name))
        return NULL;
    struct suggestion nearest = {.word = name};
    vector_for_each (remedy, &catalogue->remedies)
        suggestion_offer(&nearest, remedy->name);
    if (nearest.best)
        return error_usage("the catalogue has no entry '%s': did you mean %s?", name, nearest.best);
    return error_usage(
        "the catalogue has no entry '%s': take the name from a finding's line \"Example:\"", name);
}

static struct error *show_evidence(struct selection *selection, size_t limit) {
    SCOPED_TEXT text = {0};
    TRY(describe_sites(selection, limit, &text));
    for (char *rest = text.bytes, *line; (line = strsep(&rest, "\n")) && rest;) {
        SCOPED_TEXT printable = {0};
        text_append_printable(&printable, line);
        puts(text_string(&printable));
    }
    return NULL;
}

static struct error *run(struct invocation *call) {
    int64_t limit = 0;
    TRY(option_integer(call, "limit", 0, INT64_MAX, &limit));
    bool wants_lines = option_choice(call, "format") == LINES_FORMAT;
    if (wants_lines && option_given(call, "rule"))
        return error_usage("an entry of the catalogue has no place in your code: leave out --rule "
                           "or --format lines");
    if (option_given(call, "evidence") && option_choice(call, "format") != OUTPUT_TEXT)
        return error_usage("--evidence is printed only as text: leave out --format");
    SCOPED_CATALOGUE catalogue = {0};
    TRY(catalogue_open(option_value(call, "catalogue"), &catalogue));
    if (option_given(call, "rule"))
        return show_remedy(call, &catalogue, option_value(call, "rule"));
    SCOPED_READING reading = {.filters.omits_idle_threads = true};
    TRY(reading_open(call, operand_at(call, 0), &reading));
    if (option_given(call, "evidence"))
        return show_evidence(reading.selection, limit);
    SCOPED_FINDINGS findings = {0};
    TRY(findings_collect_with(reading.selection, &catalogue, &findings));
    if (wants_lines)
        return print_finding_lines(stdout, reading.selection, &findings, limit);
    struct output out = output_for(call);
    output_begin(&out, reading.selection);
    if (out.format == OUTPUT_TEXT)
        print_text(&out, reading.selection, &findings, limit);
    else
        print_findings(&out, reading.selection, &findings,
                       (struct findings_options){.limit = limit});
    output_end(&out);
    return NULL;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "say what is slow and what to change",
    .operands = "[PROFILE]",
    .description = "Looks for known causes of slowness. Each finding has its evidence, the line of "
                   "your own code, a remedy, and the most that the remedy can gain. Large shares "
                   "that no rule explains are listed with where they go.",
    .max_operands = 1,
    .examples = {{"auger explain", "all findings in the newest result"},
                 {"auger explain auger.003 --time 2:", "the same, without the first two seconds"},
                 {"auger explain model.prof --format json", "from cProfile's file, for a script"},
                 {"auger explain --format lines", "for an editor to jump to"}},
    .option_groups = {{"Options", options}, {NULL, name_options}, READING_GROUPS},
    .run = run,
};
