#include "report/text/scaling.h"

#include "report/output/table.h"
#include "report/output/wording.h"

#include <math.h>

// In text, a function with less of both runs is noise.
#define LEAST_SHOWN_FRACTION 0.005
enum { FEWEST_SHOWN_SAMPLES = 20 };

static void print_runs(struct output *out, const struct selection *selection,
                       const struct job_scaling *scaling, char *const *paths) {
    static const struct column columns[] = {{"profile", "Run", COLUMN_PATH},
                                            {"workers", "Workers", COLUMN_COUNT},
                                            {"elapsed_seconds", "Elapsed", COLUMN_SECONDS},
                                            {"total", "All workers", COLUMN_WEIGHT},
                                            {"speedup", NULL, COLUMN_ID},
                                            {NULL, "Speed-up", COLUMN_FIGURE},
                                            {"efficiency_pct", "Efficiency", COLUMN_PERCENT},
                                            {0}};
    struct table table = table_begin(out, selection, "runs", columns);
    vector_for_each (run, &scaling->runs) {
        SCOPED_FREE char *speedup = string_format("%.2f", run_speedup(scaling, run));
        table_text(&table, paths[run - scaling->runs.items]);
        table_number(&table, run->workers);
        table_number(&table, run->elapsed_seconds);
        table_number(&table, run->weight);
        table_number(&table, run_speedup(scaling, run));
        table_text(&table, isnan(run_speedup(scaling, run)) ? NULL : speedup);
        table_number(&table, run_efficiency_pct(scaling, run));
    }
    table_end(&table);
}

void print_job_scaling(struct output *out, const struct selection *selection,
                       const struct job_scaling *scaling, char *const *paths, size_t limit) {
    static const struct column columns[] = {{"lost", "Lost", COLUMN_WEIGHT},
                                            {"efficiency_pct", "Efficiency", COLUMN_PERCENT},
                                            {"first", "First run", COLUMN_WEIGHT},
                                            {"last", "Last run", COLUMN_WEIGHT},
                                            {"function", "Function", COLUMN_NAME},
                                            {"module", "Module", COLUMN_TEXT, 1},
                                            {0}};
    const struct scaled_run *first = scaling->runs.items, *last = vector_last(&scaling->runs);
    output_begin(out, NULL);
    if (out->format == OUTPUT_JSON) {
        json_string(&out->json, "metric", selection_metric_name(selection));
        json_string(&out->json, "unit", selection_unit_name(selection));
    }
    output_line(out, STYLE_BOLD,
                "%s scaling from %.0f to %.0f workers (ranks times busy threads). %s:",
                scaling->is_weak ? "Weak" : "Strong", first->workers, last->workers,
                metric_title(selection));
    if (out->format != OUTPUT_CSV)
        print_runs(out, selection, scaling, paths);
    output_blank_line(out);
    struct table table = table_begin(out, selection, "rows", columns);
    size_t shown = 0;
    vector_for_each (function, &scaling->functions) {
        bool is_small =
            fmax(function->first / first->weight, function->last / last->weight) <
                LEAST_SHOWN_FRACTION ||
            (selection->sample_counts_known && function->most_samples < FEWEST_SHOWN_SAMPLES);
        if (limit && (is_small || shown++ >= limit))
            continue;
        table_number(&table, function->lost);
        table_number(&table, function->efficiency_pct);
        table_number(&table, function->first);
        table_number(&table, function->last);
        table_text(&table, string_pool_get(&scaling->strings, function->name));
        table_text(&table, string_pool_get(&scaling->strings, function->module));
    }
    table_end(&table);
    if (scaling->are_unlike) {
        output_end(out);
        return;
    }
    output_blank_line(out);
    output_line(out, STYLE_DIM,
                "Lost: what the function adds to the last run's length, beyond perfect scaling. "
                "Its times are over all workers.%s",
                selection_has_waits(selection)
                    ? ""
                    : " Workers that sleep, as through serial code, lose time in no row: `auger "
                      "threads` shows that.");
    output_end(out);
}
