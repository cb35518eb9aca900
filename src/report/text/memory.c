#include "report/text/memory.h"

#include "analysis/select/names.h"
#include "analysis/tables/expressions.h"
#include "profile/model/facts.h"
#include "report/output/next_steps.h"
#include "report/output/table.h"
#include "report/output/wording.h"

#include <math.h>

enum { SHORT_LIST_COUNT = 3, ADVICE_COUNT = 2, CURVE_WIDTH = 40 };
// Of the total: a smaller row is left to the others.
#define SMALLEST_PCT 1.0

static const struct profile *profile_of(const struct memory_story *story) {
    return story->held.selection->profile;
}

static void append_frame_place(struct text *text, const struct profile *profile, frame_id id) {
    const struct frame *frame = &profile->frames.items[id];
    text_append_place(text, profile, frame->file, frame->line,
                      profile->functions.items[frame->function].module);
}

static void append_frame(struct text *text, const struct profile *profile, frame_id id) {
    const char *name = name_of_function(profile, profile->frames.items[id].function);
    bool has_name = *name != '<';
    if (has_name) {
        text_append_short_name(text, name);
        text_append(text, " (");
    }
    append_frame_place(text, profile, id);
    text_append(text, has_name ? ")" : "");
}

static void append_ending(struct text *text, const struct memory_story *story) {
    const struct profile *profile = profile_of(story);
    double limit_bytes = profile_fact_number(profile, FACT_MEMORY_LIMIT_BYTES);
    SCOPED_FREE char *limit =
        limit_bytes > 0 ? string_format(": the limit was %s", words_for_bytes(limit_bytes).text)
                        : string_copy("");
    switch (story->ending) {
    case MEMORY_ENDING_KILLED:
        text_printf(text, "The kernel killed the program for using too much memory%s.", limit);
        break;
    case MEMORY_ENDING_CHILD_KILLED:
        text_printf(text, "The kernel killed a process for using too much memory while this ran%s.",
                    limit);
        break;
    case MEMORY_ENDING_REFUSED:
        text_append(text, "The program failed after ");
        append_frame(text, profile, story->refused_frame);
        text_printf(text, " asked for %s and was refused.",
                    words_for_bytes(story->refused_bytes).text);
        break;
    case MEMORY_ENDING_NEAR_LIMIT:
        text_printf(text, "The program may have run out of memory%s.", limit);
        break;
    case MEMORY_ENDING_NEAR_ADDRESS_LIMIT:
        text_printf(text,
                    "The program may have run out of memory: `ulimit -v` allowed it to ask for %s, "
                    "and it had asked for most of that.",
                    words_for_bytes(profile_fact_number(profile, FACT_ADDRESS_LIMIT_BYTES)).text);
        break;
    case MEMORY_ENDING_NONE:
        break;
    }
}

static bool has_ranks(const struct memory_story *story) {
    return story->users.count > 1 &&
           profile_of(story)->processes.items[story->users.items[0].process].rank != NO_RANK;
}

static void append_peak(struct text *text, const struct memory_story *story) {
    const struct profile *profile = profile_of(story);
    double merged = profile_fact_number(profile, FACT_MERGED_COUNT),
           runs = profile_fact_number(profile, FACT_RUN_COUNT);
    if (has_ranks(story))
        text_printf(
            text,
            "Memory peaked at %s in rank %d, the largest; the peaks of all ranks add up to %s.",
            words_for_bytes(story->users.items[0].bytes).text,
            profile->processes.items[story->users.items[0].process].rank,
            words_for_bytes(story->peak_bytes).text);
    else if (merged > 1)
        text_printf(text, "The peaks of memory of %s add up to %s.",
                    words_for_count_of(merged, runs > 1 ? "run" : "result").text,
                    words_for_bytes(story->peak_bytes).text);
    else
        text_printf(text, "Memory peaked at %s, after %s%s.",
                    words_for_bytes(story->peak_bytes).text,
                    words_for_seconds(story->peak_seconds).text,
                    story->peak_bytes > 1.05 * profile_fact_number(profile, FACT_PEAK_MEMORY_BYTES)
                        ? ", in all processes together and with shared pages counted once"
                        : "");
    if (story->rise_bytes_per_second > 0)
        text_printf(text, " It rose steadily to the end, by %s a second.",
                    words_for_bytes(story->rise_bytes_per_second).text);
}

void print_memory_remark(struct output *out, const struct memory_story *story) {
    SCOPED_TEXT words = {0};
    append_ending(&words, story);
    text_append(&words, words.length ? " " : "");
    if (story->peak_bytes > 0)
        append_peak(&words, story);
    const struct selection *held = story->held.selection;
    const struct memory_line *first = story->held.lines.count ? story->held.lines.items : NULL;
    if (first && !first->is_remainder && first->amount.weight >= 0.2 * held->total.weight) {
        text_append(&words, selection_kind(held) == METRIC_PEAK ? " Most was held by "
                                                                : " It grew most in ");
        append_frame(&words, held->profile, first->frame);
        text_append(&words, ".");
    }
    output_line(out, story->ending ? STYLE_BAD : STYLE_PLAIN, "%s%s", text_string(&words),
                out->sink ? "" : " `auger memory` says more.");
}

static void print_curve(struct output *out, const struct memory_story *story) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    enum { HIGHEST_BAR = ARRAY_COUNT(bars) - 1 };
    double bytes[CURVE_WIDTH], most = 1;
    int64_t end_ns = memory_curve_end_ns(profile_of(story));
    if (!memory_curve(story->held.selection, end_ns, CURVE_WIDTH, bytes))
        return;
    for (size_t i = 0; i < CURVE_WIDTH; i++)
        most = fmax(most, bytes[i]);
    SCOPED_TEXT line = {0};
    for (size_t i = 0; i < CURVE_WIDTH; i++)
        text_append(&line, bars[lround(fmax(bytes[i], 0) / most * HIGHEST_BAR)]);
    output_line(out, STYLE_PLAIN, " 0 %s %s", line.bytes,
                words_for_seconds((double)end_ns / NS_PER_SECOND).text);
}

static const char *meaning_of(const char *marker) {
    static const char *const meanings[][2] = {
        {MARKER_FILES, "libraries' code, and data files"},
        {MARKER_KEPT, "the allocator has not given it back"},
        {MARKER_COPIED, "shared pages that workers wrote to"},
        {MARKER_UNEXPLAINED, "gaps between blocks, stacks and the like"},
        {MARKER_UNSAMPLED, "it rose while no sample was taken"}};
    for (size_t i = 0; i < ARRAY_COUNT(meanings); i++)
        if (string_equals(marker, meanings[i][0]))
            return meanings[i][1];
    return NULL;
}

static void add_line(struct table *table, struct source_text *sources,
                     const struct memory_line *line) {
    const struct profile *profile = sources->profile;
    const struct frame *frame = &profile->frames.items[line->frame];
    const char *name = name_of_function(profile, frame->function),
               *source = source_line(sources, frame->file, frame->line);
    SCOPED_TEXT place = {0};
    SCOPED_TEXT expression = {0};
    append_frame_place(&place, profile, line->frame);
    if (frame->expression)
        expression_append_text(&expression, sources,
                               &profile->expressions.items[frame->expression]);
    bool is_telling =
        strchr(text_string(&expression), '(') && line->frame_bytes >= 0.7 * line->amount.weight;
    SCOPED_FREE char *code = string_format("%s%s%s", line->holder ?: "", line->holder ? " " : "",
                                           (line->is_remainder ? meaning_of(name)
                                            : is_telling       ? expression.bytes
                                                               : source)
                                               ?: "");
    table->out->place = place_of_frame(frame);
    table_number(table, line->amount.weight);
    table_share(table, share_of(table->selection, line->amount));
    table_style(table, line->is_remainder                                        ? STYLE_DIM
                       : table->selection->layers[frame->function] == LAYER_USER ? STYLE_OWN_CODE
                                                                                 : STYLE_PLAIN);
    table_text(table, name);
    table_text(table, profile_string(profile, frame->file));
    table_number(table, frame->line ? (double)frame->line : NAN);
    table_style(table, STYLE_DIM);
    table_text(table, text_string(&place));
    table_text(table, text_string(&expression));
    table_text(table, source);
    table_text(table, line->holder);
    table_style(table, line->is_remainder ? STYLE_DIM : STYLE_PLAIN);
    table_text(table, code);
}

struct line_list {
    const char *key, *title;
    const struct selection *selection;
    const memory_lines *lines;
    size_t limit; // of the lines of code
};

// Returns the bytes of the lines that are left out.
static double print_lines(struct output *out, struct source_text *sources, struct line_list list) {
    static const struct column columns[] = {{"bytes", "", COLUMN_WEIGHT},
                                            {"pct", "", COLUMN_SHARE, 2},
                                            {"function", "", COLUMN_NAME},
                                            {"file", NULL, COLUMN_PATH},
                                            {"line", NULL, COLUMN_ID},
                                            {NULL, "", COLUMN_PATH},
                                            {"expression", NULL, COLUMN_CODE},
                                            {"source", NULL, COLUMN_CODE},
                                            {"known_by_growth", NULL, COLUMN_WORD},
                                            {NULL, "", COLUMN_CODE},
                                            {0}};
    if (list.lines->count) {
        output_blank_line(out);
        output_line(out, STYLE_BOLD, "%s", list.title);
    }
    struct table table = table_begin(out, list.selection, list.key, columns);
    table.omits_titles = true;
    table.indent = 1;
    double left_out = 0;
    size_t count = 0;
    for (int of_remainders = 0; of_remainders <= 1; of_remainders++) {
        vector_for_each (line, list.lines) {
            if (line->is_remainder != of_remainders)
                continue;
            bool is_small = 100 * line->amount.weight < SMALLEST_PCT * list.selection->total.weight;
            if (list.limit && (is_small || (!of_remainders && ++count > list.limit)))
                left_out += line->amount.weight;
            else
                add_line(&table, sources, line);
        }
    }
    table_end(&table);
    return left_out;
}

// Where the blocks of an allocator cannot be seen, growth stands in for them.
static void explain_gaps(struct output *out, const struct memory_story *story) {
    enum { MUCH_UNEXPLAINED_PCT = 20, MUCH_UNEXPLAINED_BYTES = 20 << 20 };
    const struct profile *profile = profile_of(story);
    const char *holder = NULL;
    bool has_much_unexplained = false;
    vector_for_each (line, &story->held.lines) {
        double pct = 100 * line->amount.weight / story->held.selection->total.weight;
        const char *name = name_of_function(profile, profile->frames.items[line->frame].function);
        holder = holder || pct < SMALLEST_PCT ? holder : line->holder;
        has_much_unexplained |= string_equals(name, MARKER_UNEXPLAINED) &&
                                pct >= MUCH_UNEXPLAINED_PCT &&
                                line->amount.weight >= MUCH_UNEXPLAINED_BYTES;
    }
    if (holder)
        output_line(out, STYLE_DIM,
                    " Memory marked %s is not allocated block by block, so its line is the one "
                    "that first touched it.",
                    holder);
    if (has_much_unexplained)
        output_line(out, STYLE_WARN,
                    " So much is unexplained that the program must get memory in a way that auger "
                    "cannot see: `auger top --metric growth` shows where it grew.");
}

static void print_by_function(struct output *out, const struct memory_story *story) {
    const struct profile *profile = profile_of(story);
    SCOPED_LIST(memory_lines) functions = {0};
    memory_lines_by_function(profile, &story->held.lines, &functions);
    // Unless one of them has several lines, it would repeat the table.
    if (!functions.count || functions.items[0].amount.weight < 1.5 * functions.items[0].frame_bytes)
        return;
    SCOPED_TEXT words = {0};
    for (size_t i = 0; i < MIN(functions.count, SHORT_LIST_COUNT); i++) {
        const struct memory_line *function = &functions.items[i];
        text_printf(&words, "%s%s in ", i ? ", " : "",
                    words_for_bytes(function->amount.weight).text);
        text_append_short_name(
            &words, name_of_function(profile, profile->frames.items[function->frame].function));
    }
    output_line(out, STYLE_PLAIN, " By function: %s.", words.bytes);
}

static void print_held(struct output *out, struct source_text *sources,
                       const struct memory_story *story, size_t limit) {
    const struct selection *held = story->held.selection;
    const char *what = selection_kind(held) == METRIC_PEAK ? "Held at the peak"
                       : selection_kind(held) == METRIC_LEAKED
                           ? "In use when the file was written"
                           : "Where it grew, whether or not it fell again";
    SCOPED_FREE char *title =
        string_format("%s (%s%s):", what, words_for_bytes(held->total.weight).text,
                      filters_narrow(held->filters) ? " under these filters" : "");
    double left_out = print_lines(
        out, sources, (struct line_list){"lines", title, held, &story->held.lines, limit});
    if (100 * left_out >= SMALLEST_PCT * held->total.weight && left_out > 0)
        output_line(out, STYLE_DIM, " The other %s are in smaller rows: %s--limit 0 shows all.",
                    words_for_bytes(left_out).text, command_for_hint(out, "auger memory "));
    if (3 * left_out >= held->total.weight)
        print_by_function(out, story);
    explain_gaps(out, story);
}

static void print_users(struct output *out, const struct memory_story *story) {
    static const struct column columns[] = {{"peak_bytes", "", COLUMN_WEIGHT},
                                            {NULL, "", COLUMN_WORD},
                                            {"rank", NULL, COLUMN_ID},
                                            {"pid", NULL, COLUMN_ID},
                                            {"host", NULL, COLUMN_TEXT},
                                            {"name", "", COLUMN_TEXT},
                                            {0}};
    const struct profile *profile = profile_of(story);
    const memory_users *users = &story->users;
    bool is_text = out->format == OUTPUT_TEXT;
    if (is_text && (users->count < 2 || users->items[1].bytes < 0.1 * users->items[0].bytes))
        return;
    output_blank_line(out);
    output_line(
        out, STYLE_BOLD, "The largest of %s, each at its own peak, shared pages included:",
        words_for_count_of((double)users->count, has_ranks(story) ? "rank" : "process").text);
    struct table table = table_begin(out, story->held.selection, "processes", columns);
    table.omits_titles = true;
    table.indent = 1;
    for (size_t i = 0; i < shown_count(users->count, is_text ? SHORT_LIST_COUNT : 0); i++) {
        const struct process *process = &profile->processes.items[users->items[i].process];
        SCOPED_FREE char *option = has_ranks(story) ? string_format("--rank %d", process->rank)
                                                    : string_format("--process %d", process->pid);
        table_number(&table, users->items[i].bytes);
        table_text(&table, option);
        table_number(&table, process->rank == NO_RANK ? NAN : (double)process->rank);
        table_number(&table, process->pid);
        table_text(&table, profile_string(profile, process->host));
        table_text(&table, profile_string(profile, process->name));
    }
    table_end(&table);
}

static void print_advice(struct output *out, const struct memory_story *story) {
    static const struct column columns[] = {
        {"rule", NULL, COLUMN_WORD},    {"title", NULL, COLUMN_TEXT},
        {"bytes", NULL, COLUMN_WEIGHT}, {"file", NULL, COLUMN_PATH},
        {"line", NULL, COLUMN_ID},      {"evidence", NULL, COLUMN_TEXT},
        {"advice", NULL, COLUMN_TEXT},  {0}};
    const struct profile *profile = profile_of(story);
    struct table table = table_begin(out, story->held.selection, "findings", columns);
    vector_for_each (finding, &story->findings.list) {
        table_text(&table, finding->rule);
        table_text(&table, finding->title);
        table_number(&table, finding->amount.weight);
        table_text(&table, profile_string(profile, finding->file));
        table_number(&table, finding->line ? (double)finding->line : NAN);
        table_text(&table, finding->evidence);
        table_text(&table, finding->advice);
        if (finding - story->findings.list.items >= ADVICE_COUNT)
            continue;
        SCOPED_TEXT place = {0};
        text_append_place(&place, profile, finding->file, finding->line, 0);
        output_blank_line(out);
        out->place = (struct output_place){finding->function, finding->file, finding->line};
        output_line(out, STYLE_BOLD, "%s (%s%s%s)", finding->title,
                    words_for_bytes(finding->amount.weight).text, place.length ? ", " : "",
                    text_string(&place));
        output_line(out, STYLE_PLAIN, " %s Try: %s", finding->evidence, finding->advice);
    }
    table_end(&table);
}

static void write_figures(struct json *json, const struct memory_story *story) {
    static const char *const endings[] = {[MEMORY_ENDING_KILLED] = "killed",
                                          [MEMORY_ENDING_CHILD_KILLED] = "process-killed",
                                          [MEMORY_ENDING_REFUSED] = "refused",
                                          [MEMORY_ENDING_NEAR_LIMIT] = "near-limit",
                                          [MEMORY_ENDING_NEAR_ADDRESS_LIMIT] =
                                              "near-address-limit"};
    json_number(json, "peak_bytes", story->peak_bytes);
    json_number(json, "peak_seconds", story->peak_seconds);
    json_number(json, "limit_bytes",
                profile_fact_number(profile_of(story), FACT_MEMORY_LIMIT_BYTES));
    json_number(json, "steady_rise_bytes_per_second", story->rise_bytes_per_second);
    json_string(json, "ending", endings[story->ending]);
    json_number(json, "refused_bytes", story->refused_bytes > 0 ? story->refused_bytes : NAN);
}

static void print_next_steps(struct output *out, const struct memory_story *story,
                             struct memory_options options) {
    const struct selection *held = story->held.selection;
    output_blank_line(out);
    if (options.saved_in)
        output_line(out, STYLE_DIM, "Saved in %s.", options.saved_in);
    if (selection_kind(held) == METRIC_GROWTH)
        output_line(out, STYLE_PLAIN,
                    "These lines first touched the memory. To see which hold it at the peak, and "
                    "what leaks, use `auger record --memory`.");
    if (selection_kind(held) == METRIC_GROWTH || out->sink || out->format != OUTPUT_TEXT)
        return;
    SCOPED_TEXT line = {0};
    SCOPED_FREE char *tree = string_format("tree --metric %s", selection_metric_name(held));
    next_steps_add(&line, out, tree, NULL, options.profile_name);
    next_steps_add(&line, out, "view", NULL, options.profile_name);
    if (options.saved_in)
        next_steps_add(&line, out, options.profile_name ? "report" : "report (time)", NULL,
                       options.profile_name);
    fprintf(out->terminal.file, "%s\n", line.bytes);
}

void print_memory(struct output *out, const struct memory_story *story,
                  struct memory_options options) {
    SCOPED_SOURCE_TEXT sources = {.profile = profile_of(story)};
    if (out->format == OUTPUT_CSV) { // it can hold only one table
        print_held(out, &sources, story, options.limit);
        return;
    }
    output_begin(out, story->held.selection);
    if (out->format == OUTPUT_JSON)
        write_figures(&out->json, story);
    SCOPED_TEXT words = {0};
    append_ending(&words, story);
    if (words.length)
        output_line(out, STYLE_BAD, "%s", words.bytes);
    text_truncate(&words, 0);
    if (story->peak_bytes > 0)
        append_peak(&words, story);
    else
        text_append(&words, profile_is_recording(sources.profile)
                                ? "The run ended before its memory could be read."
                                : "This file does not say how much memory was resident.");
    output_line(out, STYLE_BOLD, "%s", words.bytes);
    if (!out->sink) // the page draws its own
        print_curve(out, story);
    print_held(out, &sources, story, options.limit);
    size_t limit = options.limit ? SHORT_LIST_COUNT : 0;
    print_lines(out, &sources,
                (struct line_list){"growing", "Growing steadily, to the end of the run:",
                                   story->held.selection, &story->growing, limit});
    print_lines(out, &sources,
                (struct line_list){"untouched",
                                   "Requested but not touched, which costs no memory yet:",
                                   story->untouched.selection, &story->untouched.lines, limit});
    print_lines(out, &sources,
                (struct line_list){"short_lived", "Allocated and soon freed, over the whole run:",
                                   story->short_lived.selection, &story->short_lived.lines, limit});
    print_users(out, story);
    print_advice(out, story);
    print_next_steps(out, story, options);
    output_end(out);
}
