#include "analysis/run/whole_run.h"
#include "base/safe/clock.h"
#include "cli/options/reading.h"
#include "cli/trials/rounds.h"
#include "cli/trials/settings.h"
#include "profile/model/facts.h"
#include "report/output/wording.h"
#include "report/text/trials.h"

#include <malloc.h>
#include <sys/wait.h>

enum { DEFAULT_ROUNDS = 10, MOST_ROUNDS = 100 };
#define DEFAULT_BUDGET_NS (600 * NS_PER_SECOND)

static const struct command_option options[] = {
    {"runs", 0, "N",
     "run it at most N times with each setting, and as often without (default: 10)"},
    {"budget", 0, "SECONDS", "take about this long at most (90, 5min, 2h; default: 10min)"},
    {"with", 0, "WORDS", "try this setting too, as in 'OMP_SCHEDULE=dynamic'", .repeatable = true},
    {0},
};

static struct error *read_options(const struct invocation *call, struct trials *trials,
                                  struct round_limits *limits, int64_t *budget_ns) {
    int64_t rounds = DEFAULT_ROUNDS;
    TRY(option_integer(call, "runs", LEAST_ROUNDS, MOST_ROUNDS, &rounds));
    TRY(option_duration(call, "budget", budget_ns));
    *limits = (struct round_limits){rounds, monotonic_ns() + *budget_ns};
    vector_push(&trials->list, (struct trial){.purpose = string_copy("none")});
    const char *words;
    for (size_t at = 0; option_next(call, "with", &at, &words);)
        TRY(settings_add_given(words, trials));
    if (launch_of_this_process().rank_count > 1)
        return error_usage("each rank would try settings of its own: put the launcher inside, as "
                           "in `auger try -- mpirun -np 4 ./solver`");
    return NULL;
}

static struct error *record_and_choose(struct invocation *call, struct runner *runner,
                                       struct trials *trials, struct round_limits *limits) {
    SCOPED(recording_deinit) struct recording recording = {0};
    TRY(runner_record(runner, &recording));
    if (recording.wait_status) {
        SCOPED_FREE char *ending = describe_ending(recording.wait_status);
        return error_create("the command %s, so nothing was tried: it must succeed, with no input "
                            "from the keyboard",
                            ending);
    }
    SCOPED_PROFILE *profile = NULL;
    SCOPED_SELECTION *selection = NULL;
    SCOPED_FINDINGS findings = {0};
    TRY(open_recording(call, &recording, &profile));
    TRY(selection_create(profile, NULL, &selection));
    TRY(findings_collect(selection, &findings));
    settings_choose(profile, &findings, trials);
    limits->first_seconds = profile_fact_number(profile, FACT_ELAPSED_SECONDS);
    trials->was_machine_busy = run_was_held_up(profile);
    return NULL;
}

static struct error *try_settings(struct invocation *call, struct trials *trials,
                                  int *ending_signal) {
    struct round_limits limits;
    int64_t budget_ns = DEFAULT_BUDGET_NS;
    TRY(read_options(call, trials, &limits, &budget_ns));
    SCOPED(runner_deinit) struct runner runner = {0};
    TRY(runner_init(&runner, trials->command));
    print_warning("the command will run several times, within about %s: first recorded, then "
                  "unseen with each promising setting",
                  words_for_seconds((double)budget_ns / NS_PER_SECOND).text);
    TRY(record_and_choose(call, &runner, trials, &limits));
    // The kernel counts a child's memory from before its exec too.
    malloc_trim(0);
    size_t count = rounds_fit_budget(trials, limits);
    if (count)
        print_warning("one run takes %s. Timing %s against none, up to %zu times each; Ctrl-C ends "
                      "that early",
                      words_for_seconds(limits.first_seconds).text,
                      words_for_count_of((double)count, "setting").text, limits.most_rounds);
    TRY(rounds_run(&runner, trials, limits));
    *ending_signal = runner.ending_signal;
    return NULL;
}

static struct error *run(struct invocation *call) {
    SCOPED(trials_deinit) struct trials trials = {call->operands.items};
    int ending_signal = 0;
    TRY(try_settings(call, &trials, &ending_signal));
    trials_judge(&trials);
    struct output out = output_for(call);
    print_trials(&out, &trials);
    if (ending_signal)
        call->exit_status = end_like(W_EXITCODE(0, ending_signal));
    return finish_standard_output();
}

const struct command try_command = {
    .name = "try",
    .summary = "measure which settings make a program faster",
    .operands = "[--] PROGRAM [ARGUMENTS...]",
    .description =
        "Records the program once, and picks the settings that may help and need no change of "
        "code: numbers of threads, how they wait and where they run, malloc's thresholds, huge "
        "pages, and an installed allocator or BLAS. It then times the program with each and "
        "without, in turns, and prints the gains and the line to paste.\n"
        "The program runs many times, so it must do no harm by that. Give it a small, typical job.",
    .min_operands = 1,
    .max_operands = ANY_COUNT,
    .kind = COMMAND_LAUNCHER,
    .examples = {{"auger try -- python model.py", "what can be gained without touching it"},
                 {"auger try --with OMP_SCHEDULE=dynamic -- ./solver",
                  "with a setting of your own"},
                 {"auger try --budget 1h -- mpirun -np 4 ./solver", "a longer job"}},
    .option_groups = {{"Options", options}, {NULL, format_options}},
    .run = run,
};
