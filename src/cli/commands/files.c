#include "report/text/files.h"
#include "cli/options/reading.h"
#include "profile/model/facts.h"

enum { DEFAULT_LIMIT = 15 };

static const struct command_option options[] = {
    {"limit", 'n', "N", "show N rows; 0 shows all (default: 15 in text, else all)"},
    {0},
};

static struct error *run(struct invocation *call) {
    struct output out = output_for(call);
    int64_t limit = out.format == OUTPUT_TEXT ? DEFAULT_LIMIT : 0;
    TRY(option_integer(call, "limit", 0, INT64_MAX, &limit));
    SCOPED_READING reading = {.filters.omits_idle_threads = true};
    TRY(reading_open(call, operand_at(call, 0), &reading));
    if (!profile_is_recording(reading.profile) || !selection_is_time(reading.selection))
        return error_create("only a recording's time names files: use `auger record`, and leave "
                            "out --metric");
    print_files(&out, reading.selection, limit);
    return NULL;
}

const struct command files_command = {
    .name = "files",
    .summary = "list the files that take time to read or write",
    .operands = "[PROFILE]",
    .description = "Lists the time in system calls that read and write, by file, with the typical "
                   "size of a request and the line of yours that makes it.",
    .max_operands = 1,
    .examples = {{"auger files", "the files of the newest result"}},
    .option_groups = {{"Options", options}, OUTPUT_GROUP, READING_GROUPS},
    .run = run,
};
