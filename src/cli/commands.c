// The table of commands, in the order in which the help lists them.
#include "cli/options/help.h"

#include "base/text.h"

// clang-format off
#define EVERY_COMMAND(X) \
    X(record) \
    X(report) \
    X(explain) \
    X(try) \
    X(top) \
    X(tree) \
    X(callers) \
    X(source) \
    X(loops) \
    X(files) \
    X(regions) \
    X(diff) \
    X(threads) \
    X(ranks) \
    X(scaling) \
    X(memory) \
    X(stacks) \
    X(view) \
    X(flame) \
    X(graph) \
    X(import) \
    X(export) \
    X(merge) \
    X(pprof) \
    X(vtune) \
    X(msprof) \
    X(control) \
    X(doctor) \
    X(help)
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,
EVERY_COMMAND(DECLARE)
const struct command *const commands[] = {EVERY_COMMAND(ADDRESS) NULL};

const char *heading_before(const struct command *command) {
    static const struct {
        const struct command *first;
        const char *heading;
    } groups[] = {
        {&record_command, "Why is it slow?"},
        {&diff_command, "Did my change help?"},
        {&threads_command, "What does it wait for, and why do more cores not help?"},
        {&memory_command, "Why does it run out of memory?"},
        {&stacks_command, "Where is it stuck?"},
        {&view_command, "Can I see it in a picture?"},
        {&import_command, "How do I use other tools' files and command lines?"},
        {&control_command, "What is auger doing, and what can it do here?"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++)
        if (groups[i].first == command)
            return groups[i].heading;
    return NULL;
}

const struct command *command_find(const char *name) {
    for (const struct command *const *command = commands; *command; command++)
        if (string_equals((*command)->name, name))
            return *command;
    return NULL;
}
