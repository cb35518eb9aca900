// The table of commands, in the order in which the help lists them.
#include "cli/options/command.h"

#include "base/text.h"

// clang-format off
#define EVERY_COMMAND(X) \
    X(record) \
    X(stacks) \
    X(control) \
    X(report) \
    X(explain) \
    X(top) \
    X(tree) \
    X(callers) \
    X(source) \
    X(loops) \
    X(threads) \
    X(memory) \
    X(files) \
    X(regions) \
    X(diff) \
    X(scaling) \
    X(try) \
    X(view) \
    X(flame) \
    X(graph) \
    X(ranks) \
    X(merge) \
    X(import) \
    X(export) \
    X(doctor) \
    X(pprof) \
    X(vtune) \
    X(msprof) \
    X(help)
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,
EVERY_COMMAND(DECLARE)
const struct command *const commands[] = {EVERY_COMMAND(ADDRESS) NULL};

const struct command *command_find(const char *name) {
    for (const struct command *const *command = commands; *command; command++)
        if (string_equals((*command)->name, name))
            return *command;
    return NULL;
}
