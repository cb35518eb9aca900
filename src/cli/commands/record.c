#include "cli/options/command.h"

#include "cli/options/reading.h"
#include "cli/options/record_control.h"
#include "cli/options/wrapper_options.h"
#include "cli/recording/answer.h"
#include "cli/recording/rank.h"
#include "cli/recording/repeat.h"
#include "findings/findings.h"
#include "record/attach.h"
#include "record/launch/launch.h"
#include "record/recording.h"
#include "result/new_result.h"
#include "result/read_ahead.h"
#include "stream/properties.h"

static const struct command_option options[] = {
    {"output", 'o', "DIR",
     "keep the result in this new folder (default: auger.000, auger.001, ...)"},
    {"frequency", 'F', "HZ",
     "samples per second of each thread's CPU time (default: 1000, falling in long runs)"},
    {"wall", 0, NULL, "also sample waiting: for locks, the GIL, files, the network, or a CPU"},
    {"memory", 0, NULL, "also sample allocations, to see which lines hold the memory"},
    {"counter", 'e', "LIST",
     "also sample by cycles, instructions, cache-misses, branch-misses, page-faults or rNNNN; "
     "NAME/N samples every Nth",
     .repeatable = true},
    {"pid", 'p', "PID", "sample this running process and its children, until Ctrl-C or --duration"},
    {"clock", 0, "auto|timer", "timer: use no perf events, even where they are allowed"},
    {"duration", 0, "SECONDS",
     "stop sampling after this long (10, 90s, 5min, 2h), and let the program go on"},
    {"repeat", 0, "N",
     "run the program N times, so that `auger diff` knows the spread between runs"},
    {"rank", 0, "LIST", "under mpirun or srun, record only these ranks, as in 0,8-15",
     .repeatable = true, .alias = "--ranks"},
    {"no-follow-child", 0, NULL, "sample the program's own process, and none that it starts"},
    {"no-python", 0, NULL, "show the interpreter's own C functions in place of Python frames"},
    {"no-source", 0, NULL, "do not keep source text or machine code in the result"},
    {"debug-dir", 0, "DIR", "look here too for separate debug files", .repeatable = true},
    OWNER_OPTIONS,
    {"quiet", 'q', NULL, "print no summary"},
    {0},
};

static void options_deinit(struct record_options *how) {
    vector_deinit(&how->properties);
}

static struct error *read_options(const struct invocation *call, struct record_options *how) {
    *how = (struct record_options){.output = option_value(call, "output"),
                                   .command = call->operands.items,
                                   .uses_timer_alone = option_choice(call, "clock") == 1,
                                   .samples_waits = option_given(call, "wall"),
                                   .samples_allocations = option_given(call, "memory"),
                                   .ignores_children = option_given(call, "no-follow-child"),
                                   .omits_python = option_given(call, "no-python"),
                                   .omits_source = option_given(call, "no-source")};
    vector_for_each (given, &call->options)
        if (owner_chosen_by(given))
            vector_push(&how->properties, (struct run_property){owner_chosen_by(given) == OWNER_USER
                                                                    ? PROPERTY_MINE
                                                                    : PROPERTY_LIBRARY,
                                                                given->value});
    how->is_output_default = !how->output;
    TRY(check_result_name(how->output));
    TRY(option_integer(call, "frequency", 1, HIGHEST_RATE_HZ, &how->rate_hz));
    TRY(option_duration(call, "duration", &how->duration_ns));
    const char *list;
    for (size_t at = 0; option_next(call, "counter", &at, &list);)
        TRY(counters_choose(list, &how->counters));
    return counters_try(&how->counters);
}

static struct error *run_attached(struct invocation *call, const struct record_options *how) {
    static const char *const needless[] = {"repeat", "rank",    "clock", "region",
                                           "events", "counter", "memory"};
    int64_t pid = 0;
    TRY(option_integer(call, "pid", 1, INT32_MAX, &pid));
    if (call->operands.count)
        return error_usage("-p samples a process that is already running: leave out either -p or "
                           "the command");
    for (size_t i = 0; i < ARRAY_COUNT(needless); i++)
        if (option_given(call, needless[i]))
            return error_usage("--%s needs a command that auger starts: leave out either it or -p",
                               needless[i]);
    SCOPED(recording_deinit) struct recording recording = {0};
    TRY(record_attached(how, (pid_t)pid, !option_given(call, "quiet"), &recording));
    return answer_recording(call, &recording, &(struct rank_place){0});
}

struct early_work {
    struct result_options options;
    bool prints_summary;
    struct read_ahead *ahead;
};

static void early_work_deinit(struct early_work *early) {
    result_options_deinit(&early->options);
}

static void start_early_work(const char *stream_folder, void *context) {
    struct early_work *early = context;
    early->ahead = read_ahead_start(stream_folder, &early->options.ingest);
    if (early->ahead && early->prints_summary)
        error_destroy(findings_prepare()); // the summary would meet it again
}

static struct error *run(struct invocation *call) {
    SCOPED(wordfree) wordexp_t wrapper_words = {0};
    TRY(add_wrapper_options(call, &wrapper_words));
    SCOPED(options_deinit) struct record_options how = {0};
    TRY(read_options(call, &how));
    SCOPED(filters_deinit) struct filters filters = {0};
    TRY(read_control_options(call, &filters, &how.control));
    if (option_given(call, "pid"))
        return run_attached(call, &how);
    if (!call->operands.count)
        return error_usage("record needs a PROGRAM, or -p PID: for example, %s",
                           call->command->examples[0].line);
    SCOPED(rank_place_deinit) struct rank_place place = {0};
    TRY(rank_take_place(call, &how, &place));
    int64_t run_count = 1;
    TRY(option_integer(call, "repeat", 1, MOST_REPEATS, &run_count));
    if (run_count > 1)
        return record_repeatedly(call, how, run_count);
    SCOPED(recording_deinit) struct recording recording = {0};
    SCOPED(early_work_deinit)
    struct early_work early = {result_options_for(call), !option_given(call, "quiet")};
    how.on_launch = how.launch.launcher ? NULL : start_early_work; // ranks fill their node
    how.on_launch_context = &early;
    how.leaves_packing = !how.launch.launcher;
    TRY(record_launched(&how, &recording));
    recording.binaries = read_ahead_stop(early.ahead);
    // From here on auger's own troubles must not change how the command is seen to have ended.
    signals_ignore_all_but_endings();
    SCOPED_ERROR struct error *error = answer_recording(call, &recording, &place);
    if (error)
        print_warning("%s", error->message);
    call->exit_status = end_like(recording.wait_status);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "run a program, and say where its time went",
    .operands = "[--] PROGRAM [ARGUMENTS...]",
    .description =
        "Runs the program unchanged, samples every thread of it and of the processes that it "
        "starts, and prints a summary to standard error. It ends as the program ended.\n"
        "`auger PROGRAM` is short for `auger record -- PROGRAM`.",
    .max_operands = ANY_COUNT,
    .kind = COMMAND_LAUNCHER,
    .examples = {{"auger record -- python model.py --steps 500", "the result goes to auger.000"},
                 {"auger record -o before -F 5000 -- ./solver", "a short run, sampled more often"},
                 {"auger record --wall -- python server.py", "where it waits, too"},
                 {"auger record -p 4711 --duration 10", "ten seconds of a job that is running"},
                 {"mpirun -np 8 auger record -o job -- ./solver",
                  "each rank records into job/rank-N"}},
    .option_groups = {{"Options", options}, {"Sampling only a part", control_options}},
    .run = run,
};
