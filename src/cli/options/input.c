#include "cli/options/input.h"

#include "base/progress.h"
#include "ingest/names/downloads.h"
#include "profile/model/facts.h"
#include "record/recording.h"
#include "result/recorded.h"

#include <sys/stat.h>

const struct command_option input_options[] = {
    {"debug-dir", 0, "DIR", "look here too for debug files, and name the addresses again", true},
    {"binary", 0, "PATH", "the program that ran, to name the addresses in another profiler's file"},
    {"from", 0, "FORMAT", "read the file as this format, whatever it looks like"},
    OWNER_OPTIONS,
    {0},
};

enum owner owner_chosen_by(const struct given_option *given) {
    if (string_equals(given->option->name, "mine"))
        return OWNER_USER;
    return string_equals(given->option->name, "library") ? OWNER_LIBRARY : OWNER_UNKNOWN;
}

struct result_options result_options_for(const struct invocation *call) {
    VECTOR(const char *) folders = {0};
    const char *folder;
    for (size_t at = 0; option_next(call, "debug-dir", &at, &folder);)
        vector_push(&folders, folder);
    struct result_options options = {.ingest = {.debug_folders = folders.items,
                                                .debug_folder_count = folders.count,
                                                .binary = option_value(call, "binary")}};
    vector_for_each (given, &call->options)
        if (owner_chosen_by(given))
            vector_push(&options.owner_choices,
                        (struct owner_choice){given->value, owner_chosen_by(given)});
    return options;
}

void result_options_deinit(struct result_options *options) {
    free((void *)options->ingest.debug_folders);
    vector_deinit(&options->owner_choices);
}

// A database has lost the addresses' origin, and a pipe cannot be read twice.
static bool can_be_named_again(const char *path, const struct profile *profile) {
    struct stat status;
    if (stat(path, &status) != 0 || string_ends_with(path, ".db"))
        return false;
    if (profile_fact_number(profile, FACT_WAS_SYMBOLIZED) == 1)
        return S_ISREG(status.st_mode);
    return profile_is_recording(profile) &&
           (profile->inputs.count || profile_fact_number(profile, FACT_RUN_COUNT) > 1);
}

// `record` never waits for a server: the first command that reads its result does.
static struct error *open_with_downloads(const char *path, struct result_options *options,
                                         struct profile **profile) {
    SCOPED_PROFILE *first = NULL;
    TRY(result_open(path, options, &first));
    SCOPED_FREE char *cache_folder =
        can_be_named_again(path, first) ? download_debug_files(first) : NULL;
    if (!cache_folder) {
        *profile = TAKE(first);
        return NULL;
    }
    struct ingest_options *ingest = &options->ingest;
    const char **folders = reallocate_array((void *)ingest->debug_folders,
                                            ingest->debug_folder_count + 1, sizeof *folders);
    folders[ingest->debug_folder_count++] = cache_folder;
    ingest->debug_folders = folders;
    return result_open(path, options, profile);
}

struct error *open_profile(const struct invocation *call, const char *path,
                           struct profile **profile) {
    SCOPED_RESULT_OPTIONS options = result_options_for(call);
    if (option_given(call, "from"))
        TRY(format_find(option_value(call, "from"), FORMAT_READING, &options.format));
    if (string_equals(path, "-") && isatty(STDIN_FILENO))
        print_warning("reading standard input: paste the profile, then press Ctrl-D");
    if (call->command->kind == COMMAND_READER)
        return open_with_downloads(path, &options, profile);
    return result_open(path, &options, profile);
}

struct result_options result_options_of_recording(const struct invocation *call,
                                                  const struct recording *recording) {
    struct result_options options = result_options_for(call);
    options.ingest.binaries = recording->binaries;
    options.ingest.held_files = recording->tail.held_files.items;
    options.ingest.held_file_count = recording->tail.held_files.count;
    return options;
}

struct error *open_recording(const struct invocation *call, const struct recording *recording,
                             struct profile **profile) {
    SCOPED_RESULT_OPTIONS options = result_options_of_recording(call, recording);
    return recorded_result_open(recording->folder, &options, profile);
}

struct error *merge_operands(const struct invocation *call, size_t first, struct merger *merger,
                             struct profile **merged) {
    for (size_t i = first; i < call->operands.count; i++) {
        const char *path = operand_at(call, i);
        progress_step("merging", i, call->operands.count);
        SCOPED_PROFILE *part = NULL;
        TRY(open_profile(call, path, &part));
        TRY(merger_check(merger, part, path));
        TRY(merger_add(merger, part, path, NO_RANK));
    }
    return merger_finish(merger, merged);
}
