#include "report/text/finding_lines.h"

#include "analysis/tables/expressions.h"
#include "report/output/wording.h"
#include "report/text/findings.h"
#include "report/text/trust.h"

#include <unistd.h>

#define LEAST_PLACE_PCT 2.0

// The whole path, or from the current folder if it is below that. Without a line, only "auger".
static void append_location(struct text *text, const char *file, uint32_t line, uint32_t column) {
    SCOPED_FREE char *folder = getcwd(NULL, 0);
    if (folder && string_starts_with(file, folder) && file[strlen(folder)] == '/')
        file += strlen(folder) + 1;
    if (*file && line)
        text_printf(text, "%s:%u:%u: ", file, line, column);
    else
        text_append(text, "auger: ");
}

static void print_line(FILE *out, const struct text *text) {
    SCOPED_TEXT printable = {0};
    text_append_printable(&printable, text_string(text));
    fprintf(out, "%s\n", text_string(&printable));
}

static void append_expression(struct text *text, struct source_text *sources,
                              const struct expression *expression) {
    SCOPED_TEXT code = {0}, operands = {0};
    if (!expression_append_text(&code, sources, expression))
        return;
    text_printf(text, ": `%s`", text_string(&code));
    if (expression_append_operands(&operands, sources->profile, expression))
        text_printf(text, " on %s", operands.bytes);
}

static void print_finding(FILE *out, struct source_text *sources, const struct finding *finding) {
    const struct expression *expression = finding->expression;
    bool has_expression = expression && expression->line == finding->line;
    SCOPED_TEXT line = {0};
    append_location(&line, profile_string(sources->profile, finding->file), finding->line,
                    has_expression ? expression->column + 1 : 1);
    text_printf(&line, "%s: ", finding->is_hotspot || finding->is_aside ? "note" : "warning");
    text_append_short_name(&line, finding->title);
    text_printf(&line, " (%s)", words_for_pct(finding->share.pct).text);
    if (has_expression)
        append_expression(&line, sources, expression);
    text_printf(&line, ".%s", *finding->evidence ? " " : "");
    text_append_short_name(&line, finding->evidence);
    if (*finding->advice) {
        text_printf(&line, " Try: %s", finding->advice);
        text_append_gain(&line, finding);
    }
    text_printf(&line, " [%s]", finding->rule);
    print_line(out, &line);
}

static void print_other_places(FILE *out, const struct profile *profile,
                               const struct finding *finding) {
    for (size_t i = 0; i < finding->place_count && finding->amount.weight > 0; i++) {
        const struct place *place = &finding->places[i];
        double pct = finding->share.pct * place->weight / finding->amount.weight;
        if (!place->line || pct < LEAST_PLACE_PCT ||
            (place->file == finding->file && place->line == finding->line))
            continue;
        SCOPED_TEXT line = {0};
        append_location(&line, profile_string(profile, place->file), place->line, 1);
        text_printf(&line, "note: Also here (%s). [%s]", words_for_pct(pct).text, finding->rule);
        print_line(out, &line);
    }
}

struct error *print_finding_lines(FILE *out, const struct selection *selection,
                                  const struct findings *findings, size_t limit) {
    SCOPED_SOURCE_TEXT sources = {.profile = selection->profile};
    for (size_t i = 0; i < shown_count(findings->list.count, limit); i++) {
        print_finding(out, &sources, &findings->list.items[i]);
        print_other_places(out, selection->profile, &findings->list.items[i]);
    }
    SCOPED(trust_deinit) struct trust trust = {0};
    TRY(trust_assess(selection, 1, &trust));
    if (trust.verdict == VERDICT_YES)
        return NULL;
    SCOPED_TEXT line = {0};
    text_append(&line, "auger: note: Can I believe the shares? ");
    text_append_trust(&line, selection, &trust);
    print_line(out, &line);
    return NULL;
}
