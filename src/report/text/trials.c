#include "report/text/trials.h"

#include "report/output/table.h"
#include "report/output/wording.h"

#include <math.h>

enum { LONGEST_QUOTED_LINE = 120 };

// As words for `env`.
static char *setting_of(const struct trial *trial) {
    SCOPED_TEXT words = {0};
    vector_for_each (variable, &trial->variables) {
        text_append(&words, words.length ? " " : "");
        text_append_shell_word(&words, *variable);
    }
    return text_take(&words);
}

static char *line_to_paste(const struct trials *trials, const struct trial *trial) {
    SCOPED_FREE char *setting = setting_of(trial);
    SCOPED_TEXT line = {0};
    text_printf(&line, "env %s", setting);
    for (char *const *word = trials->command; *word; word++) {
        text_append(&line, " ");
        text_append_shell_word(&line, *word);
    }
    return text_take(&line);
}

static const char *verdict_words(const struct trial *trial) {
    if (trial->failure)
        return "failed";
    return trial->runs.count || trial->overran_seconds ? change_key(trial->verdict) : "not run";
}

static void add_figures(struct table *table, const struct trial *trial) {
    struct timed_run typical = trial_typical_run(trial);
    table_number(table, (double)trial->runs.count);
    table_number(table, typical.elapsed_seconds);
    table_number(table, typical.cpu_seconds);
    table_number(table, typical.peak_bytes);
    table_text(table, trial->runs.count ? words_for_bytes(typical.peak_bytes).text : NULL);
}

static void add_row(struct table *table, const struct trials *trials, const struct trial *trial) {
    const struct trial *plain = trials->list.items;
    bool is_measured = trial != plain && !isnan(trial->speedup);
    SCOPED_TEXT speedup = {0};
    if (is_measured)
        text_printf(&speedup, "%.2f", trial->speedup);
    if (is_measured && !isnan(trial->speedup_low))
        text_printf(&speedup, " (%.2f to %.2f)", trial->speedup_low, trial->speedup_high);
    SCOPED_FREE char *setting = setting_of(trial);
    SCOPED(output_change_deinit)
    struct output_change change = output_change_of(&plain->printed, &trial->printed);
    table_text(table, trial->purpose);
    table_number(table, trial->speedup);
    table_number(table, trial->speedup_low);
    table_number(table, trial->speedup_high);
    table_text(table, text_string(&speedup));
    table_text(table, change_key(trial->verdict));
    table_style(table, trial->verdict == CHANGE_FASTER ? STYLE_GOOD : STYLE_PLAIN);
    table_text(table, trial == plain ? NULL : verdict_words(trial));
    add_figures(table, trial);
    table_boolean(table, change.differs);
    table_boolean(table, trial_needs_more_memory(trials, trial));
    table_text(table, trial->failure);
    table_text(table, setting);
}

static void print_table(struct output *out, const struct trials *trials) {
    static const struct column columns[] = {{"purpose", "Setting", COLUMN_WORD},
                                            {"speedup", NULL, COLUMN_ID},
                                            {"speedup_low", NULL, COLUMN_ID},
                                            {"speedup_high", NULL, COLUMN_ID},
                                            {NULL, "Speed-up", COLUMN_WORD},
                                            {"verdict", NULL, COLUMN_WORD},
                                            {NULL, "Verdict", COLUMN_WORD},
                                            {"runs", "Runs", COLUMN_COUNT, 3},
                                            {"elapsed_seconds", "Elapsed", COLUMN_SECONDS},
                                            {"cpu_seconds", "CPU", COLUMN_SECONDS, 2},
                                            {"peak_memory_bytes", NULL, COLUMN_ID},
                                            {NULL, "Memory", COLUMN_FIGURE, 1},
                                            {"changes_output", NULL, COLUMN_WORD},
                                            {"needs_more_memory", NULL, COLUMN_WORD},
                                            {"failure", NULL, COLUMN_TEXT},
                                            {"setting", NULL, COLUMN_TEXT},
                                            {0}};
    struct table table = table_begin(out, NULL, "rows", columns);
    bool lists_plain = out->format == OUTPUT_TEXT && trials->list.items->runs.count;
    for (size_t i = !lists_plain; i < trials->list.count; i++)
        add_row(&table, trials, &trials->list.items[i]);
    table_end(&table);
}

static void append_output_change(struct text *text, const struct output_change *change) {
    text_append(text, "changes the output");
    if (change->before && change->after)
        text_printf(text, ": \"%.*s\" becomes \"%.*s\"", LONGEST_QUOTED_LINE, change->before,
                    LONGEST_QUOTED_LINE, change->after);
    else if (change->before || change->after)
        text_printf(text, ": \"%.*s\" is %s", LONGEST_QUOTED_LINE, change->before ?: change->after,
                    change->before ? "missing" : "new");
    if (change->line_count > 1)
        text_printf(text, ", and %s more",
                    words_for_count_of((double)change->line_count - 1, "line").text);
}

typedef VECTOR(char *) sentences;

static void warn_of_trial(const struct trials *trials, const struct trial *trial,
                          sentences *warnings) {
    const struct trial *plain = trials->list.items;
    SCOPED_FREE char *setting = setting_of(trial);
    if (trial->failure)
        vector_push(warnings, string_format("With %s the command %s.", setting, trial->failure));
    if (trial->overran_seconds)
        vector_push(warnings, string_format("With %s the command was ended after %s.", setting,
                                            words_for_seconds(trial->overran_seconds).text));
    SCOPED(output_change_deinit)
    struct output_change change = output_change_of(&plain->printed, &trial->printed);
    SCOPED_TEXT words = {0};
    if (change.differs) {
        append_output_change(&words, &change);
        vector_push(warnings, string_format("%s %s.", setting, words.bytes));
    }
    if (trial_needs_more_memory(trials, trial))
        vector_push(warnings,
                    string_format("%s raises the peak of memory from %s to %s.", setting,
                                  words_for_bytes(trial_typical_run(plain).peak_bytes).text,
                                  words_for_bytes(trial_typical_run(trial).peak_bytes).text));
}

static sentences gather_warnings(const struct trials *trials) {
    sentences warnings = {0};
    bool lacked_time = false;
    for (size_t i = 1; i < trials->list.count; i++) {
        const struct trial *trial = &trials->list.items[i];
        warn_of_trial(trials, trial, &warnings);
        lacked_time |= trial->lacked_time && trial->verdict == CHANGE_UNCLEAR;
    }
    if (trials->list.items->failure)
        vector_push(&warnings,
                    string_format("The trials ended early, because the plain command %s. It must "
                                  "bear being run again.",
                                  trials->list.items->failure));
    if (trials->was_interrupted)
        vector_push(&warnings, string_copy("The trials were interrupted, and so was the command."));
    if (lacked_time)
        vector_push(&warnings,
                    string_copy("The time ran out before every setting had a verdict: give the "
                                "program less to do, or raise --budget."));
    if (trials->was_machine_busy && trials->list.items->runs.count)
        vector_push(&warnings,
                    string_copy("Other programs kept the machine busy, which hides small gains "
                                "and favours fewer or sleeping threads."));
    vector_for_each (note, &trials->notes)
        vector_push(&warnings, string_copy(*note));
    return warnings;
}

// Not wrapped, so that it can be pasted.
static void print_command(struct output *out, const char *line) {
    SCOPED_TEXT printable = {0};
    text_append_printable(&printable, line);
    if (out->format == OUTPUT_TEXT)
        fprintf(out->terminal.file, "  %s\n", text_string(&printable));
}

static void print_conclusion(struct output *out, const struct trials *trials, const char *line) {
    const struct trial *best = trials_best(trials);
    if (best) {
        SCOPED(output_change_deinit)
        struct output_change change =
            output_change_of(&trials->list.items->printed, &best->printed);
        output_line(out, STYLE_BOLD, "This runs %.2f times as fast%s:", best->speedup,
                    change.differs ? ", but check its output" : "");
        print_command(out, line);
    } else if (trials->list.items->runs.count >= LEAST_ROUNDS) {
        output_line(out, STYLE_BOLD, "No setting is surely faster than none.");
    } else if (trials->list.count == 1) {
        output_line(out, STYLE_BOLD,
                    "Nothing was tried: the time goes to no work that a setting is known to "
                    "change. `auger record` says where it goes.");
    }
    for (size_t i = 1; i < trials->list.count && !best; i++)
        if (trials->list.items[i].lacked_time && !trials->list.items[i].runs.count) {
            SCOPED_FREE char *untried = line_to_paste(trials, &trials->list.items[i]);
            output_line(out, STYLE_PLAIN, "Not measured, but the most promising:");
            print_command(out, untried);
            break;
        }
}

static void write_plain_run(struct json *json, const struct trial *plain) {
    struct timed_run typical = trial_typical_run(plain);
    json_begin_object(json, "plain");
    json_number(json, "runs", (double)plain->runs.count);
    json_number(json, "elapsed_seconds", typical.elapsed_seconds);
    json_number(json, "cpu_seconds", typical.cpu_seconds);
    json_number(json, "peak_memory_bytes", typical.peak_bytes);
    json_end_object(json);
}

void print_trials(struct output *out, const struct trials *trials) {
    const struct trial *best = trials_best(trials);
    SCOPED_FREE char *line = best ? line_to_paste(trials, best) : NULL;
    SCOPED_LIST(sentences) warnings = gather_warnings(trials);
    output_begin(out, NULL);
    print_table(out, trials);
    if (out->format == OUTPUT_JSON) {
        write_plain_run(&out->json, trials->list.items);
        json_string(&out->json, "best_command", line);
        json_begin_array(&out->json, "warnings");
        vector_for_each (warning, &warnings)
            json_string(&out->json, NULL, *warning);
        json_end_array(&out->json);
    }
    if (trials->list.count > 1)
        output_blank_line(out);
    vector_for_each (warning, &warnings) {
        output_line(out, STYLE_WARN, "%s", *warning);
        if (out->format == OUTPUT_CSV)
            print_warning("%s", *warning);
        free(*warning);
    }
    if (warnings.count)
        output_blank_line(out);
    print_conclusion(out, trials, line);
    output_end(out);
}
