#include "base/progress.h"
#include "cli/help.h"
#include "cli/new_result.h"
#include "cli/reading.h"
#include "formats/formats.h"
#include "profile/database.h"
#include "profile/facts.h"

static const struct command_option options[] = {
    {"output", 'o', "DIR",
     "the new result: a folder that is missing or empty, or a FILE.db (default: the next of "
     "auger.000, auger.001, ...)"},
    {0},
};

static struct error *import_into(const struct invocation *call, const struct new_result *result) {
    SCOPED_PROFILE *profile = NULL;
    TRY(open_profile(call, operand_at(call, 0), &profile));
    TRY(database_save(profile, result->database));
    progress_end();
    print_profile_notes(profile);
    const char *origin = profile_fact_text(profile, FACT_ORIGIN);
    print_message("imported %s%s%s into %s", origin ?: "", origin ? " from " : "",
                  operand_at(call, 0), result->path);
    return NULL;
}

static struct error *run(struct invocation *call) {
    SCOPED_NEW_RESULT result = {0};
    TRY(new_result_claim(option_value(call, "output"), &result));
    progress_begin();
    struct error *error = import_into(call, &result);
    progress_end();
    return error;
}

static void print_formats(FILE *out) {
    fputs("Formats:\n", out);
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (FORMATS[i]->read)
            print_help_entry(out, FORMATS[i]->name, FORMATS[i]->description);
}

const struct command import_command = {
    .name = "import",
    .summary = "keep another profiler's file as a result",
    .operands = "FILE",
    .description = "Reads another profiler's file, or standard input for -, and keeps it as a "
                   "result. The format is told from the content, which may be compressed with gzip "
                   "or zstd, or pasted among other text.\n"
                   "Every other command reads such files too. Import one to open it faster next "
                   "time, to query it with SQL, or to keep the names of its addresses.",
    .min_operands = 1,
    .max_operands = 1,
    .examples = {{"auger import perf.data -o before", "keep a recording of perf"},
                 {"auger import cpu.prof --binary ./solver",
                  "name the addresses in gperftools' file"}},
    .option_groups = {{"Options", options}, {"Input", input_options}},
    .print_more_help = print_formats,
    .run = run,
};
