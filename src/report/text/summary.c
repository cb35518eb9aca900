#include "report/text/summary.h"

#include "analysis/select/names.h"
#include "analysis/select/source_text.h"
#include "analysis/threads/states.h"
#include "findings/summary.h"
#include "profile/model/facts.h"
#include "report/output/next_steps.h"
#include "report/output/table.h"
#include "report/output/thread_wording.h"
#include "report/output/wording.h"
#include "report/text/findings.h"
#include "report/text/memory.h"
#include "report/text/ranks.h"
#include "report/text/run.h"
#include "report/text/top.h"
#include "report/text/trust.h"

#include <math.h>

enum { REMEDY_COUNT = 3 };

static struct table begin_section(struct output *out, const struct summary *summary,
                                  const char *key, const char *title,
                                  const struct column *columns) {
    if (title) {
        output_blank_line(out);
        output_line(out, STYLE_BOLD, "%s", title);
    }
    struct table table = table_begin(out, summary->selection, key, columns);
    table.omits_titles = true;
    table.indent = 1;
    return table;
}

static void print_states(struct output *out, const struct summary *summary) {
    const struct state_times *states = &summary->states;
    if (!(states->total_ns > 0))
        return;
    SCOPED_TEXT words = {0};
    text_append_states(&words, states);
    output_line(out, STYLE_PLAIN, "%s, %s%s: %s.", metric_title(summary->selection),
                words_for_seconds(states->total_ns / NS_PER_SECOND).text,
                summary->selection->profile->tracks.count > 1 ? " over all threads" : "",
                words.bytes);
    if (out->format != OUTPUT_JSON)
        return;
    json_begin_object(&out->json, "states");
    for (int state = 0; state < STATE_COUNT; state++)
        json_number(&out->json, state_key(state), states->ns[state] / NS_PER_SECOND);
    json_end_object(&out->json);
}

static void print_programs(struct output *out, const struct summary *summary) {
    SCOPED_TEXT words = {0};
    vector_for_each (row, &summary->programs.list)
        text_printf(&words, "%s%s %s", words.length ? ", " : "", row->name,
                    words_for_pct(share_of(summary->selection, row->self).pct).text);
    if (words.length)
        output_line(out, STYLE_PLAIN, "By program: %s.", words.bytes);
}

static void print_counts(struct output *out, const struct summary *summary) {
    SCOPED_TEXT words = {0};
    vector_for_each (count, &summary->counts)
        text_printf(&words, "%s%s %s", words.length ? ", " : "", words_for_count(count->total).text,
                    count->name);
    if (words.length)
        output_line(out, STYLE_PLAIN, "Also sampled: %s. `auger top --metric %s` says where.",
                    words.bytes, vector_last(&summary->counts)->name);
}

static void suggest_wall(struct output *out, const struct summary *summary) {
    if (summary->unseen_waiting == UNSEEN_WAITING_OF_PROGRAM)
        output_line(out, STYLE_WARN,
                    "The program mostly waited, and what follows is only its computing. To see "
                    "what it waited for, use `auger record --wall`.");
    else if (summary->unseen_waiting == UNSEEN_WAITING_OF_WORKERS)
        output_line(out, STYLE_WARN,
                    "The threads that worked spent most of their time waiting. To see for what, "
                    "use `auger record --wall`.");
}

static void print_advice(struct output *out, const struct summary *summary) {
    if (out->format == OUTPUT_TEXT && !summary->lists_findings)
        return;
    SCOPED_TEXT headline = {0};
    text_append_findings_headline(&headline, &summary->listed, SUMMARY_ROW_COUNT);
    output_blank_line(out);
    if (headline.length)
        output_line(out, STYLE_BOLD, "%s", headline.bytes);
    struct findings_options how = {.limit = out->format == OUTPUT_TEXT ? SUMMARY_ROW_COUNT : 0,
                                   .advice_limit = REMEDY_COUNT};
    print_findings(out, summary->selection,
                   out->format == OUTPUT_TEXT ? &summary->listed : &summary->findings, how);
}

static void print_asides(struct output *out, const struct summary *summary) {
    SCOPED_TEXT words = {0};
    vector_for_each (finding, &summary->findings.list)
        if (finding->is_aside)
            text_printf(&words, " %s: %s.", finding->title, words_for_pct(finding->share.pct).text);
    if (words.length)
        output_line(out, STYLE_DIM, "Left out, since there is little to change:%s", words.bytes);
}

static void note_missing_source(struct output *out, const struct summary *summary) {
    SCOPED_SOURCE_TEXT sources = {.profile = summary->selection->profile};
    vector_for_each (row, &summary->lines.list) {
        enum source_state state = source_lines_of(&sources, row->file).state;
        const char *path = selection_string(summary->selection, row->file);
        if (row->line && *path != '<' && source_trouble(state)) {
            output_line(out, STYLE_DIM, " %s %s.", path_base_name(path), source_trouble(state));
            return;
        }
    }
    const struct profile *profile = summary->selection->profile;
    if (!summary->lines.list.count || !profile_is_recording(profile))
        return;
    vector_for_each (row, &summary->lines.list) {
        if (!row->line && profile->functions.items[row->function].language == LANGUAGE_NUMBA) {
            output_line(out, STYLE_DIM, " Set NUMBA_ENABLE_PROFILING=1 to see the lines inside %s.",
                        row->name);
            return;
        }
    }
    if (!summary->lines.list.items[0].file)
        output_line(out, STYLE_DIM, " Compile with -g to see the lines.");
}

static void print_own_lines(struct output *out, const struct summary *summary) {
    SCOPED(source_text_deinit) struct source_text sources = {summary->selection->profile};
    bool has_text = false;
    vector_for_each (row, &summary->lines.list)
        has_text |= source_line(&sources, row->file, row->line) != NULL;
    const struct column columns[] = {{"self_pct", "", COLUMN_SHARE},
                                     {"self", "", COLUMN_WEIGHT, 2},
                                     {"function", "", COLUMN_NAME, has_text},
                                     {"file", NULL, COLUMN_PATH},
                                     {"line", NULL, COLUMN_ID},
                                     {NULL, "", COLUMN_PATH},
                                     {"source", "", COLUMN_CODE},
                                     {0}};
    const struct selection *selection = summary->selection;
    bool has_lines = summary->lines.list.count && summary->lines.list.items[0].line;
    const char *title = has_lines ? "Your slowest lines, with the library code that they call:"
                                  : "Your slowest functions, with the library code that they call:";
    struct table table =
        begin_section(out, summary, "own_lines", summary->lines.list.count ? title : NULL, columns);
    vector_for_each (row, &summary->lines.list) {
        SCOPED_TEXT place = {0};
        text_append_place(&place, selection->profile, row->file, row->line, row->module);
        table_share(&table, share_of(selection, row->self));
        table_number(&table, row->self.weight);
        bool is_brief = has_text && out->format == OUTPUT_TEXT && !out->full_names;
        table_style(&table, STYLE_OWN_CODE);
        table_text(&table, is_brief ? name_without_scope(row->name) : row->name);
        table_text(&table, selection_string(selection, row->file));
        table_number(&table, row->line ? (double)row->line : NAN);
        table_style(&table, STYLE_DIM);
        table_text(&table, text_string(&place));
        table_text(&table, source_line(&sources, row->file, row->line));
    }
    table_end(&table);
}

static void print_steps(struct output *out, const struct summary *summary) {
    static const struct column columns[] = {{"total_pct", "", COLUMN_SHARE},
                                            {"total", "", COLUMN_WEIGHT, 2},
                                            FUNCTION_COLUMNS(""),
                                            {0}};
    const char *title = "The largest steps, with all that they call:";
    struct table table =
        begin_section(out, summary, "steps", summary->steps.list.count ? title : NULL, columns);
    vector_for_each (row, &summary->steps.list) {
        table_share(&table, share_of(summary->selection, row->total));
        table_number(&table, row->total.weight);
        table_function(&table, summary->selection, row->function, row->file, row->line);
    }
    table_end(&table);
}

static void suggest_mine(struct output *out, const struct summary *summary) {
    if (!summary->name_for_mine)
        return;
    SCOPED_TEXT name = {0};
    text_append_shell_word(&name, summary->name_for_mine);
    output_line(out, STYLE_DIM, " All of this is installed code. If %s is yours, add `--mine %s`.",
                summary->name_for_mine, name.bytes);
}

static void print_functions(struct output *out, const struct summary *summary) {
    static const struct column columns[] = {{"self_pct", "", COLUMN_SHARE},
                                            {"self", "", COLUMN_WEIGHT, 2},
                                            {"total_pct", NULL, COLUMN_SHARE},
                                            {"total", NULL, COLUMN_WEIGHT},
                                            FUNCTION_COLUMNS(""),
                                            {0}};
    const struct selection *selection = summary->selection;
    const char *title = selection_has_waits(selection)
                            ? "Where threads run or wait longest, not counting what is called:"
                            : "Busiest functions, not counting what they call:";
    struct table table = begin_section(out, summary, "functions",
                                       summary->functions.list.count ? title : NULL, columns);
    vector_for_each (row, &summary->functions.list) {
        table_share(&table, share_of(selection, row->self));
        table_number(&table, row->self.weight);
        table_share(&table, share_of(selection, row->total));
        table_number(&table, row->total.weight);
        table_function(&table, selection, row->function, row->file, row->line);
    }
    table_end(&table);
}

static void append_close_ranks(struct text *text, const struct summary *summary) {
    if (summary->lists_findings) {
        text_append_close_findings(text, summary->selection, &summary->listed, SUMMARY_ROW_COUNT);
        return;
    }
    if (summary->close_rows.first)
        text_append_close_ranks(text,
                                summary->lines.list.count > 1 ? "In the first list, rows" : "Rows",
                                summary->close_rows);
}

static void print_verdict(struct output *out, const struct summary *summary) {
    SCOPED_TEXT remark = {0};
    if (summary->trust.verdict != VERDICT_NO)
        append_close_ranks(&remark, summary);
    output_blank_line(out);
    print_trust(out, summary->selection, &summary->trust, text_string(&remark));
}

static void print_notes(struct output *out, const struct profile *profile) {
    static const struct column columns[] = {
        {"kind", NULL, COLUMN_WORD}, {"message", NULL, COLUMN_TEXT}, {0}};
    struct table table = table_begin(out, NULL, "notes", columns);
    vector_for_each (note, &profile->notes) {
        table_text(&table, profile_string(profile, note->kind));
        table_text(&table, profile_string(profile, note->message));
    }
    table_end(&table);
}

static void print_next_steps(struct output *out, const struct summary *summary,
                             struct summary_options options) {
    if (out->format != OUTPUT_TEXT)
        return;
    if (options.saved_in)
        output_line(out, STYLE_DIM, "Saved in %s.", options.saved_in);
    SCOPED_TEXT line = {0};
    if (summary->source_to_open)
        next_steps_add(&line, out, "source", summary->source_to_open, options.profile_name);
    else
        next_steps_add(&line, out, "top", NULL, options.profile_name);
    next_steps_add(&line, out, summary->lists_findings ? "explain" : "tree", NULL,
                   options.profile_name);
    if (summary->findings.speak_of_loops)
        next_steps_add(&line, out, "loops", NULL, options.profile_name);
    if (selection_has_waits(summary->selection))
        next_steps_add(&line, out, "threads", NULL, options.profile_name);
    next_steps_add(&line, out, "view", NULL, options.profile_name);
    next_steps_add(&line, out, "diff (after your change)", NULL, NULL);
    fprintf(out->terminal.file, "%s\n", line.bytes);
}

struct error *print_summary(struct output *out, struct selection *selection,
                            struct summary_options options) {
    SCOPED(summary_deinit)
    struct summary summary = {0};
    TRY(summary_decide(selection, options.wanted_points ?: 1, out->format == OUTPUT_TEXT,
                       &summary));
    if (out->format == OUTPUT_CSV) { // it can hold only one table
        print_functions(out, &summary);
        return NULL;
    }
    output_begin(out, selection);
    print_run(out, selection);
    print_counts(out, &summary);
    if (summary.memory.held.selection)
        print_memory_remark(out, &summary.memory);
    if (out->format == OUTPUT_TEXT && selection_has_no_samples(selection)) {
        print_why_empty(out, selection);
        return NULL;
    }
    print_states(out, &summary);
    print_programs(out, &summary);
    output_remarks(out, selection);
    suggest_wall(out, &summary);
    if (summary.devices.count) {
        output_blank_line(out);
        print_device_table(out, selection, &summary.devices, SUMMARY_ROW_COUNT);
    }
    print_advice(out, &summary);
    print_asides(out, &summary);
    if (summary.lists_lines)
        print_own_lines(out, &summary);
    note_missing_source(out, &summary);
    print_steps(out, &summary);
    if (summary.lists_functions)
        print_functions(out, &summary);
    suggest_mine(out, &summary);
    print_verdict(out, &summary);
    print_notes(out, selection->profile);
    print_next_steps(out, &summary, options);
    output_end(out);
    return NULL;
}
