#include "report/text/scaling.h"
#include "analysis/run/whole_run.h"
#include "cli/options/comparing.h"

enum { DEFAULT_LIMIT = 12 };

static const struct command_option options[] = {
    {"weak", 0, NULL, "the job grows with its workers, so that its time should stay the same"},
    {"limit", 'n', "N", "show N functions; 0 shows all (default: 12 in text, else all)"},
    {0},
};

static struct error *run(struct invocation *call) {
    struct output out = output_for(call);
    int64_t limit = out.format == OUTPUT_TEXT ? DEFAULT_LIMIT : 0;
    TRY(option_integer(call, "limit", 0, INT64_MAX, &limit));
    if (call->operands.count < 2 || !operand_at(call, 1))
        return error_usage("scaling needs two runs or more: name them, the smallest first");
    SCOPED(job_scaling_deinit) struct job_scaling scaling = {.is_weak = option_given(call, "weak")};
    SCOPED_READING first = {0};
    SCOPED_TEXT held_up = {0};
    for (size_t i = 0; operand_at(call, i); i++) {
        SCOPED_READING later = {0};
        struct reading *reading = i ? &later : &first;
        reading->filters.omits_idle_threads = true;
        TRY(reading_open_like(call, operand_at(call, i), &first, reading));
        if (reading->selection->is_estimated)
            return error_create("%s has no stacks or threads: record the runs with auger",
                                reading->path);
        if (run_was_held_up(reading->profile))
            text_printf(&held_up, "%s%s", held_up.length ? ", " : "", reading->path);
        job_scaling_add(&scaling, reading->selection);
    }
    TRY(job_scaling_finish(&scaling));
    if (scaling.are_unlike)
        print_warning("the first and the last run have hardly a function in common, so only their "
                      "lengths are compared: name runs of one program");
    else if (held_up.length)
        print_warning(
            "the workers of %s waited for cores, so the speed-ups and the time in MPI and OpenMP "
            "say little: record again with a core for each",
            held_up.bytes);
    print_job_scaling(&out, first.selection, &scaling, call->operands.items, limit);
    return NULL;
}

const struct command scaling_command = {
    .name = "scaling",
    .summary = "compare runs on different numbers of ranks or threads",
    .operands = "PROFILE PROFILE...",
    .description = "Gives the speed-up and efficiency of each run against the first, and ranks the "
                   "functions by the time that they lose in the last.",
    .max_operands = ANY_COUNT,
    .examples = {{"auger scaling ranks-1 ranks-4 ranks-16", "the same job on more and more ranks"}},
    .option_groups = {{"Options", options}, OUTPUT_GROUP, READING_GROUPS},
    .run = run,
};
