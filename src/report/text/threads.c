#include "report/text/threads.h"

#include "analysis/select/source_text.h"
#include "analysis/threads/states.h"
#include "report/output/table.h"
#include "report/output/thread_wording.h"
#include "report/output/wording.h"
#include "report/text/locks.h"
#include "report/text/parallel_regions.h"

#include <math.h>

enum { MOST_HISTOGRAM_ROWS = 12, BAR_WIDTH = 40 };

struct threads_report {
    struct output *out;
    struct selection *selection;
    struct threads_options options;
    struct thread_times times;
};

static bool is_text(const struct threads_report *report) {
    return report->out->format == OUTPUT_TEXT;
}

static void begin_section(const struct threads_report *report, const char *title) {
    output_blank_line(report->out);
    output_line(report->out, STYLE_BOLD, "%s", title);
}

static void note_hidden_rows(const struct threads_report *report, size_t shown, size_t count) {
    if (shown < count)
        output_line(report->out, STYLE_DIM, "%s--limit 0 shows all %s.",
                    command_for_hint(report->out, "auger threads "),
                    words_for_count_of(count, "row").text);
}

// Text leaves out a column without values.
static void add_state_cells(struct table *table, const struct threads_report *report,
                            const struct state_times *times) {
    const struct state_times *all = &report->times.all;
    bool has_waits = report->times.has_waits;
    bool has_running = selection_kind(report->selection) != METRIC_WAIT;
    table_number(table, has_waits || !is_text(report) ? times->total_ns / NS_PER_SECOND : NAN);
    for (int state = 0; state < STATE_COUNT; state++) {
        bool is_known = state == STATE_RUNNING ? has_running : has_waits;
        bool is_slight =
            state != STATE_RUNNING &&
            (all->ns[state] < LEAST_SHOWN_FRACTION * all->total_ns || !times->ns[state]);
        table_number(table, is_known && !(is_text(report) && is_slight)
                                ? times->ns[state] / NS_PER_SECOND
                                : NAN);
    }
    table_number(table, (is_text(report) ? times : all)->gil_held_ns > 0
                            ? times->gil_held_ns / NS_PER_SECOND
                            : NAN);
}

static void add_time_row(struct table *table, const struct threads_report *report,
                         const struct thread_time *row, bool is_thread) {
    const struct profile *profile = report->selection->profile;
    const struct track *track = is_thread ? &profile->tracks.items[row->id] : NULL;
    const struct process *process = &profile->processes.items[track ? track->process : row->id];
    const char *name = profile_string(profile, track ? track->name : process->name);
    bool is_main = track && track_is_main(profile, row->id);
    SCOPED_FREE char *label =
        string_format("%s%s", *name ? name : "[no name]", is_main ? " (main)" : "");
    bool repeats_pid = is_text(report) && track && report->times.processes.count == 1;
    table_text(table, is_text(report) ? label : name);
    table_number(table, !track           ? (double)row->thread_count
                        : track->tid > 0 ? (double)track->tid
                                         : NAN);
    table_number(table, process->pid && !repeats_pid ? (double)process->pid : NAN);
    table_number(table, process->rank == NO_RANK ? NAN : (double)process->rank);
    table_boolean(table, row->is_idle);
    add_state_cells(table, report, &row->times);
}

static void print_times(const struct threads_report *report, bool of_threads) {
    enum { LEADING_COUNT = 6 };
    struct column columns[LEADING_COUNT + STATE_COUNT + 2] = {
        {"name", of_threads ? "Thread" : "Process", COLUMN_TEXT},
        {of_threads ? "tid" : "threads", of_threads ? "TID" : "Threads", COLUMN_ID},
        {"pid", "PID", COLUMN_ID, of_threads ? 2 : 0},
        {"rank", "Rank", COLUMN_ID},
        {"idle", NULL, COLUMN_WORD},
        {"total", "Total", COLUMN_SECONDS, 1}};
    for (int state = 0; state < STATE_COUNT; state++)
        columns[LEADING_COUNT + state] = (struct column){
            state_key(state), state == STATE_GIL ? "GIL wait" : state_title(state), COLUMN_SECONDS};
    columns[LEADING_COUNT + STATE_COUNT] = (struct column){"gil_held", "GIL held", COLUMN_SECONDS};
    const thread_time_list *rows = of_threads ? &report->times.threads : &report->times.processes;
    size_t count = rows->count;
    while (is_text(report) && count && rows->items[count - 1].is_idle)
        count--;
    output_blank_line(report->out);
    struct table table =
        table_begin(report->out, NULL, of_threads ? "threads" : "processes", columns);
    double least_ns = 0;
    for (size_t i = 0; is_text(report) && report->options.limit && i < count; i++)
        least_ns = fmax(least_ns, LEAST_SHOWN_FRACTION * rows->items[i].times.total_ns);
    size_t shown = 0;
    for (size_t i = 0; i < count && shown < shown_count(count, report->options.limit); i++) {
        if (rows->items[i].times.total_ns < least_ns)
            continue;
        add_time_row(&table, report, &rows->items[i], of_threads);
        shown++;
    }
    table_end(&table);
    note_hidden_rows(report, shown, count);
    SCOPED_TEXT idle = {0};
    text_append_idle_threads(&idle, report->selection);
    if (idle.length && (of_threads || report->options.table))
        output_line(report->out, STYLE_DIM, "%s", idle.bytes);
}

static void add_histogram_row(struct table *table, size_t first, size_t last, double ns,
                              double total_ns) {
    SCOPED_FREE char *label =
        first == last ? string_format("%zu", first) : string_format("%zu-%zu", first, last);
    SCOPED_TEXT bar = {0};
    for (long i = 0; i < lround(BAR_WIDTH * ns / total_ns); i++)
        text_append(&bar, "#");
    table_number(table, (double)first);
    table_text(table, label);
    table_number(table, ns / NS_PER_SECOND);
    table_number(table, 100 * ns / total_ns);
    table_style(table, STYLE_DIM);
    table_text(table, text_string(&bar));
}

static void print_histogram(const struct threads_report *report,
                            const struct histogram *histogram) {
    static const struct column columns[] = {{"running", NULL, COLUMN_ID},
                                            {NULL, "Threads", COLUMN_FIGURE},
                                            {"elapsed", "Elapsed", COLUMN_SECONDS},
                                            {"elapsed_pct", "Share", COLUMN_PERCENT},
                                            {NULL, "", COLUMN_TEXT},
                                            {0}};
    const double *ns = histogram->ns.items;
    size_t count = histogram->ns.count;
    // A sample's time is good only to a period, so a few seem to overlap that did not.
    for (double cut_ns = 0; is_text(report) && count > 2; count--)
        if ((cut_ns += ns[count - 1]) >= LEAST_SHOWN_FRACTION * histogram->total_ns)
            break;
    size_t step = is_text(report) ? (count + MOST_HISTOGRAM_ROWS - 1) / MOST_HISTOGRAM_ROWS : 1;
    struct table table = table_begin(report->out, NULL, "concurrency", columns);
    for (size_t first = 0, end; first < count; first = end) {
        end = MIN(first < 2 ? first + 1 : first + step, count);
        double sum_ns = 0;
        for (size_t i = first; i < end; i++)
            sum_ns += ns[i];
        add_histogram_row(&table, first, end - 1, sum_ns, histogram->total_ns);
    }
    table_end(&table);
}

static struct error *print_concurrency(const struct threads_report *report) {
    struct selection *selection = report->selection;
    metric_id cpu;
    if (!concurrency_is_known(selection->profile, &cpu))
        return NULL;
    SCOPED_POINTER(concurrency_destroy) struct concurrency *concurrency = NULL;
    TRY(concurrency_measure(selection->profile, selection_idle_stacks(selection),
                            selection->keeps_track, &concurrency));
    struct range range = selection->filters->time_ns;
    SCOPED_HISTOGRAM histogram = concurrency_histogram(concurrency, &concurrency->running, range);
    if (!(histogram.total_ns > 0))
        return NULL;
    begin_section(report, filters_choose_code(selection->filters)
                              ? "How many threads ran at once, in any code:"
                              : "How many threads ran at once:");
    print_histogram(report, &histogram);
    struct scaling scaling = concurrency_scaling(concurrency, range);
    SCOPED_TEXT words = {0};
    text_append_scaling(&words, scaling);
    if (words.length)
        output_line(report->out, STYLE_PLAIN, "%s", words.bytes);
    if (report->out->format == OUTPUT_JSON && !selection->is_elapsed) // else it has been written
        write_scaling(&report->out->json, scaling);
    return NULL;
}

static void print_gil_lines(const struct threads_report *report) {
    static const struct column columns[] = {{"waited", "Waited", COLUMN_SECONDS},
                                            {"held", "Held", COLUMN_SECONDS},
                                            FUNCTION_COLUMNS("Function"),
                                            {"source", "", COLUMN_CODE, 1},
                                            {0}};
    const struct selection *selection = report->selection;
    const struct thread_times *times = &report->times;
    double least_ns = LEAST_SHOWN_FRACTION * (times->all.gil_held_ns + times->all.ns[STATE_GIL]);
    size_t count = 0;
    vector_for_each (line, &times->gil_lines)
        count += !is_text(report) || !report->options.limit ||
                 line->held.weight + line->waited.weight >= least_ns;
    if (is_text(report) && !count)
        return;
    SCOPED_SOURCE_TEXT sources = {.profile = selection->profile};
    begin_section(report, "Python's GIL, by line:");
    struct table table = table_begin(report->out, selection, "gil_lines", columns);
    for (size_t i = 0; i < shown_count(count, report->options.limit); i++) {
        const struct gil_line *line = &times->gil_lines.items[i];
        const struct frame *frame = &selection->profile->frames.items[line->frame];
        table_number(&table, times->has_waits ? line->waited.weight / NS_PER_SECOND : NAN);
        table_number(&table, line->held.weight / NS_PER_SECOND);
        table_function(&table, selection, frame->function, frame->file, frame->line);
        table_text(&table, source_line(&sources, frame->file, frame->line));
    }
    table_end(&table);
    note_hidden_rows(report, shown_count(count, report->options.limit), count);
}

static bool wants(const struct threads_report *report, enum threads_table table) {
    if (report->options.table)
        return report->options.table == table;
    if (report->out->format == OUTPUT_CSV) // it can hold only one table
        return table == THREADS_BY_THREAD;
    return table != THREADS_BY_PROCESS || !is_text(report) || report->times.processes.count > 1;
}

static void print_opening(const struct threads_report *report) {
    const struct state_times *all = &report->times.all;
    SCOPED_TEXT words = {0};
    text_printf(&words, "%s: %s", metric_title(report->selection),
                words_for_seconds(all->total_ns / NS_PER_SECOND).text);
    text_append(&words, report->times.threads.count > 1 ? ", added up over the threads" : "");
    if (report->times.has_waits && all->total_ns > 0) {
        text_append(&words, ": ");
        text_append_states(&words, all);
    }
    output_line(report->out, STYLE_BOLD, "%s.", words.bytes);
}

static struct error *print_tables(struct threads_report *report) {
    struct output *out = report->out;
    TRY(thread_times_measure(report->selection, &report->times));
    output_begin(out, report->selection);
    print_opening(report);
    if (wants(report, THREADS_BY_THREAD))
        print_times(report, true);
    if (wants(report, THREADS_BY_PROCESS))
        print_times(report, false);
    if (wants(report, THREADS_BY_CONCURRENCY))
        TRY(print_concurrency(report));
    if (wants(report, THREADS_BY_OPENMP_REGION))
        TRY(print_parallel_regions(out, report->selection, report->options.limit,
                                   report->options.table));
    if (wants(report, THREADS_BY_LOCK))
        TRY(print_locks(out, report->selection, report->options.limit, report->options.table));
    if (wants(report, THREADS_BY_GIL))
        print_gil_lines(report);
    if (!run_has_waits(report->selection->profile)) {
        output_blank_line(out);
        output_line(out, STYLE_DIM, "To see what threads wait for, use `auger record --wall`.");
    }
    output_end(out);
    return NULL;
}

struct error *print_threads(struct output *out, struct selection *selection,
                            struct threads_options options) {
    struct threads_report report = {out, selection, options};
    struct error *error = print_tables(&report);
    thread_times_deinit(&report.times);
    return error;
}
