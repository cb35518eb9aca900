// VTune's command line, translated into those of `record`, `control` and the reports.
#include "base/launcher.h"
#include "base/string_list.h"
#include "base/text.h"
#include "cli/frontends/front_end.h"
#include "cli/frontends/vtune_report.h"
#include "record/recording.h"
#include "result/vtune_file.h"

#include <math.h>

static const struct command_option actions[] = {
    {"collect", 'c', "hotspots|threading|memory-consumption",
     "record CPU time, and waiting or memory as well"},
    {"report", 'R', "summary|hotspots|top-down|gprof-cc", "print a report"},
    {"command", 'C', "pause|resume|stop|status", "control a recording that is under way"},
    {"version", 0, NULL, "print auger's version"},
    {0},
};

static const struct command_option options[] = {
    {"result-dir", 'r', "DIR",
     "the result (default: r@@@{at}, where @@@ is the next number and {at} is hs, tr or mc)"},
    {"quiet", 'q', NULL, "print no summary after collecting"},
    {"search-dir", 0, "DIR", "look here too for separate debug files", .repeatable = true},
    {0},
};

static const struct command_option collect_options[] = {
    {"knob", 'k', "NAME=VALUE",
     "sampling-mode=sw (the timer) or hw (perf events); sampling-interval=MILLISECONDS; "
     "enable-stack-collection=true",
     .repeatable = true},
    {"start-paused", 0, NULL, "take no samples until __itt_resume() or -command resume"},
    {"resume-after", 0, "SECONDS", "start paused, and begin to sample after this long"},
    {"duration", 'd', "SECONDS", "stop sampling after this long, or `unlimited`"},
    {"follow-child", 0, NULL, "sample the processes that the program starts (the default)"},
    {"no-follow-child", 0, NULL, "do not"},
    {"target-pid", 0, "PID", "sample a process that is already running"},
    {"mrte-mode", 0, "auto|native|mixed|managed", "native: show no Python frames"},
    {"run-pass-thru", 0, "TEXT", "ignored: it is for VTune's own collector", .repeatable = true},
    {0},
};

static const struct command_option idle_options[] = {
    {"finalize", 0, NULL, "as an action: print the summary; results are parsed when first read"},
    {"no-summary", 0, NULL, "the same as -quiet"},
    {"summary", 0, NULL, "the default"},
    {"data-limit", 0, "MB", "results are small, and never cut short"},
    {"finalization-mode", 0, "MODE", "parsing takes moments"},
    {"no-auto-finalize", 0, NULL, "likewise"},
    {"trace-mpi", 0, NULL, "ranks are always told apart"},
    {"no-trace-mpi", 0, NULL, "likewise"},
    {"return-app-exitcode", 0, NULL, "the program's status is always passed on"},
    {"source-search-dir", 0, "DIR", "source files are kept in the result", .repeatable = true},
    {"verbose", 0, NULL, "there is no more to say"},
    {0},
};

static bool option_is(const struct invocation *call, const char *name, const char *value) {
    return option_given(call, name) && string_equals(option_value(call, name), value);
}

static void pass_on(string_list *words, const char *name, const char *value) {
    if (value)
        vector_push(words, string_format("--%s%s%s", name, *value ? "=" : "", value));
}

static struct error *run_words(const char *name, string_list *words, struct invocation *call) {
    vector_push(words, NULL);
    return command_run(command_find(name), words->items, &call->exit_status);
}

// The result in `pattern`'s folder that has the highest number, whatever its analysis. -1 if none.
static long highest_number(const char *pattern, char **found) {
    const char *name = path_base_name(pattern);
    size_t prefix_length = strstr(name, "@@@") - name;
    SCOPED_FREE char *folder = string_copy_bytes(pattern, name - pattern);
    SCOPED_DIR DIR *entries = opendir(*folder ? folder : ".");
    long highest = -1;
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (strncmp(entry->d_name, name, prefix_length) != 0)
            continue;
        const char *digits = entry->d_name + prefix_length;
        size_t digit_count = strspn(digits, "0123456789");
        if (digit_count < 3 || digit_count > 9 || strtol(digits, NULL, 10) <= highest)
            continue;
        highest = strtol(digits, NULL, 10);
        free(*found);
        *found = string_format("%s%s", folder, entry->d_name);
    }
    return highest;
}

static const char *result_pattern(const struct invocation *call) {
    return option_given(call, "result-dir") ? option_value(call, "result-dir") : "r@@@{at}";
}

static bool is_numbered(const char *pattern) {
    return strstr(path_base_name(pattern), "@@@");
}

// NULL if there is none.
static char *existing_result(const struct invocation *call) {
    char *found = NULL;
    if (!is_numbered(result_pattern(call)))
        return string_copy(result_pattern(call));
    highest_number(result_pattern(call), &found);
    return found;
}

static struct error *name_new_result(const struct invocation *call, struct text *name) {
    static const char *const analyses[] = {"hs", "tr", "mc"};
    const char *pattern = result_pattern(call);
    SCOPED_FREE char *last = NULL;
    if (is_numbered(pattern) && launch_of_this_process().rank_count > 1)
        return error_usage("the ranks of a job cannot agree on the next number: name the result "
                           "with -r, without @@@");
    long number = is_numbered(pattern) ? highest_number(pattern, &last) + 1 : 0;
    for (const char *at = pattern; *at; at++) {
        if (string_starts_with(at, "@@@")) {
            text_printf(name, "%03ld", number);
            at += strspn(at, "@") - 1;
        } else if (string_starts_with(at, "{at}")) {
            text_append(name, analyses[option_choice(call, "collect")]);
            at += strlen("{at}") - 1;
        } else {
            text_append_bytes(name, at, 1);
        }
    }
    return NULL;
}

static struct error *translate_knob(const char *knob, string_list *words) {
    static const char interval[] = "sampling-interval=";
    if (string_starts_with(knob, interval)) {
        char *end;
        double rate_hz = 1000 / strtod(knob + strlen(interval), &end);
        if (*end || !(rate_hz >= 1 && rate_hz <= HIGHEST_RATE_HZ))
            return error_usage("-knob %s is out of range: give %g to 1000 milliseconds", knob,
                               1000.0 / HIGHEST_RATE_HZ);
        vector_push(words, string_format("--frequency=%.0f", round(rate_hz)));
    } else if (string_equals(knob, "sampling-mode=sw") || string_equals(knob, "sampling-mode=hw")) {
        pass_on(words, "clock", string_ends_with(knob, "sw") ? "timer" : "auto");
    } else if (!string_equals(knob, "enable-stack-collection=true") &&
               !string_starts_with(knob, "enable-characterization-insights=") &&
               !string_starts_with(knob, "stack-size=")) {
        return error_usage("-knob %s is not supported by auger's vtune: leave it out", knob);
    }
    return NULL;
}

static struct error *collect(struct invocation *call) {
    if (!call->operands.count && !option_given(call, "target-pid"))
        return error_usage("-collect needs a program: write it after --, or give -target-pid");
    SCOPED_STRING_LIST words = {0};
    SCOPED_TEXT folder = {0};
    TRY(name_new_result(call, &folder));
    pass_on(&words, "output", text_string(&folder));
    const char *value;
    for (size_t at = 0; option_next(call, "knob", &at, &value);)
        TRY(translate_knob(value, &words));
    for (size_t at = 0; option_next(call, "search-dir", &at, &value);)
        pass_on(&words, "debug-dir", value);
    static const char *const alike[] = {"start-paused", "no-follow-child", "quiet"};
    for (size_t i = 0; i < ARRAY_COUNT(alike); i++)
        pass_on(&words, alike[i], option_value(call, alike[i]));
    if (!option_is(call, "resume-after", "0"))
        pass_on(&words, "resume-after", option_value(call, "resume-after"));
    if (!option_is(call, "duration", "unlimited"))
        pass_on(&words, "duration", option_value(call, "duration"));
    pass_on(&words, "pid", option_value(call, "target-pid"));
    if (option_is(call, "collect", "threading"))
        pass_on(&words, "wall", "");
    if (option_is(call, "collect", "memory-consumption"))
        pass_on(&words, "memory", "");
    pass_on(&words, "quiet", option_value(call, "no-summary"));
    if (option_is(call, "mrte-mode", "native"))
        pass_on(&words, "no-python", "");
    vector_push(&words, string_copy("--"));
    vector_for_each (word, &call->operands)
        vector_push(&words, string_copy(*word));
    struct error *error = run_words("record", &words, call);
    leave_vtune_file(text_string(&folder));
    return error;
}

static struct error *refuse_any_of(const struct invocation *call,
                                   const struct command_option *table, const char *action) {
    for (; table->name && !option_given(call, action); table++)
        if (option_given(call, table->name))
            return error_usage("-%s goes with -%s: leave it out", table->name, action);
    return NULL;
}

static struct error *run(struct invocation *call) {
    TRY(front_end_parse(call, WORDS_THEN_A_PROGRAM));
    int action_count = option_given(call, "finalize");
    for (const struct command_option *action = actions; action->name; action++)
        action_count += option_given(call, action->name);
    if (action_count != 1)
        return error_usage("vtune needs one action: -collect, -report or -command");
    if (option_given(call, "version")) {
        printf("auger %s, in place of VTune\n", AUGER_VERSION);
        return NULL;
    }
    TRY(refuse_any_of(call, collect_options, "collect"));
    TRY(refuse_any_of(call, vtune_report_options, "report"));
    if (option_given(call, "collect"))
        return collect(call);
    if (call->operands.count)
        return error_usage("'%s' is one word too many: name the result with -r",
                           operand_at(call, 0));
    SCOPED_FREE char *folder = existing_result(call);
    if (!folder && option_given(call, "result-dir"))
        return error_create("no result matches %s: check -r", result_pattern(call));
    if (option_given(call, "report"))
        return vtune_report(call, folder);
    SCOPED_STRING_LIST words = {0};
    if (option_given(call, "finalize")) {
        if (folder)
            vector_push(&words, TAKE(folder));
        return run_words("report", &words, call);
    }
    vector_push(&words, string_copy(option_value(call, "command")));
    vector_push(&words, string_copy("--"));
    vector_push(&words, TAKE(folder));
    return run_words("control", &words, call);
}

const struct command vtune_command = {
    .name = "vtune",
    .link_names = {"amplxe-cl"},
    .summary = "take the command line of Intel's VTune",
    .operands = "[[--] PROGRAM...]",
    .description = "For job scripts made for VTune. Its results are auger's own, which every other "
                   "command reads. An option takes one dash or two, and each of its words may be "
                   "shortened.",
    .kind = COMMAND_FRONT_END,
    .examples = {{"auger vtune -collect hotspots -- ./solver", "the result goes to r000hs"},
                 {"auger vtune -report hotspots -format csv", "the newest one, as a sheet"}},
    .option_groups = {{"Actions", actions},
                      {"Options", options},
                      {"Collecting", collect_options},
                      {"Reporting", vtune_report_options},
                      {"Accepted", idle_options}},
    .run = run,
};
