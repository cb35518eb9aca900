#include "report/text/loops.h"
#include "cli/options/reading.h"

enum { DEFAULT_LIMIT = 15 };

static const struct command_option options[] = {
    {"limit", 'n', "N", "show N loops; 0 shows all (default: 15 in text, else all)"},
    {0},
};

static struct error *run(struct invocation *call) {
    struct output out = output_for(call);
    int64_t limit = out.format == OUTPUT_TEXT ? DEFAULT_LIMIT : 0;
    TRY(option_integer(call, "limit", 0, INT64_MAX, &limit));
    SCOPED_READING reading = {.filters.omits_idle_threads = true};
    TRY(reading_open(call, operand_at(call, 0), &reading));
    if (!reading.profile->machine_code.count)
        return error_create("%s holds no machine code: record a compiled program that runs for "
                            "a second or so, without --no-source",
                            reading.path);
    SCOPED_HOT_CODE code = {0};
    hot_code_read(reading.selection, &code);
    size_t undecoded = 0;
    vector_for_each (routine, &code.routines)
        undecoded += routine->is_cut_short;
    if (undecoded)
        print_warning("%zu of %zu hot functions cannot be decoded to their end, so loops there may "
                      "be missing",
                      undecoded, code.routines.count);
    print_loops(&out, reading.selection, &code, limit);
    return NULL;
}

const struct command loops_command = {
    .name = "loops",
    .summary = "list the hot loops of compiled code, and their use of vectors",
    .operands = "[PROFILE]",
    .description = "Finds the loops in the machine code that ran, and says for each how much of "
                   "its arithmetic uses vectors, how wide they are, and what else it holds: "
                   "divisions, calls, strides through memory. The code is saved with the result, "
                   "so this works on another machine.",
    .max_operands = 1,
    .examples = {{"auger loops", "the hot loops of the newest result"}},
    .option_groups = {{"Options", options}, OUTPUT_GROUP, READING_GROUPS},
    .run = run,
};
