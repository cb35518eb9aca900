#include "report/text/threads.h"
#include "cli/options/reading.h"

enum { DEFAULT_TEXT_LIMIT = 12 };

static const struct command_option options[] = {
    {"by", 0, "thread|process|concurrency|lock|gil|openmp", "print only this table; CSV holds one"},
    {"limit", 'n', "N", "show N rows of each table (default: 12 in text, else all); 0 shows all"},
    {0},
};

static struct error *run(struct invocation *call) {
    struct output out = output_for(call);
    int64_t limit = out.format == OUTPUT_TEXT ? DEFAULT_TEXT_LIMIT : 0;
    TRY(option_integer(call, "limit", 0, INT64_MAX, &limit));
    struct threads_options how = {.limit = limit};
    if (option_given(call, "by"))
        how.table = THREADS_BY_THREAD + option_choice(call, "by");
    SCOPED_READING reading = {.filters = {.omits_idle_threads = true, .is_about_host = true}};
    TRY(reading_open(call, operand_at(call, 0), &reading));
    if (reading.selection->is_estimated)
        return error_create("%s does not tell threads apart: use `auger top`, or record the "
                            "program with `auger record --wall`",
                            reading.path);
    if (!selection_is_time(reading.selection))
        return error_create("'%s' is not a time: use `auger top --by thread`",
                            selection_metric_name(reading.selection));
    metric_id cpu;
    if (how.table == THREADS_BY_CONCURRENCY && !concurrency_is_known(reading.profile, &cpu))
        return error_create("%s does not say when each thread used a CPU: use --by thread",
                            reading.path);
    if (how.table == THREADS_BY_CONCURRENCY && filters_choose_code(&reading.filters))
        return error_create("--by concurrency counts whole threads, whatever code they run: use "
                            "--thread or --time to narrow it");
    if (how.table == THREADS_BY_LOCK && !selection_has_waits(reading.selection))
        return error_create(
            "the metric '%s' has no waits for locks: %s", selection_metric_name(reading.selection),
            run_has_waits(reading.profile) ? "leave out --metric" : "use `auger record --wall`");
    return print_threads(&out, reading.selection, how);
}

const struct command threads_command = {
    .name = "threads",
    .summary = "show what threads wait for, and how many run at once",
    .operands = "[PROFILE]",
    .description =
        "Shows each thread's and process's time by state, how many threads ran at once and what "
        "more cores could gain, OpenMP's regions, the most contended locks with what their holders "
        "did meanwhile, "
        "and the lines that hold and wait for Python's GIL.\n"
        "Waits are known only in a result from `auger record --wall`.",
    .max_operands = 1,
    .examples = {{"auger record --wall -- ./server; auger threads", "why more cores do not help"},
                 {"auger threads --by lock --time 5:", "every lock, after the first 5 seconds"},
                 {"auger threads --by gil --format csv", "the GIL by line, as a sheet"}},
    .option_groups = {{"Options", options}, OUTPUT_GROUP, READING_GROUPS},
    .run = run,
};
