// A command is one file that defines a `struct command`, and one line in commands.c. Its help,
// its part of the man page and its completions are made from the tables that parse its arguments.
//
//     static const struct command_option options[] = {
//         {"output", 'o', "DIR", "where to keep the result"},
//         {"quiet", 'q', NULL, "print no summary"},
//         {0},
//     };
//     const struct command greet_command = {
//         .name = "greet", .summary = "say hello", .operands = "[NAME]", .max_operands = 1,
//         .examples = {{"auger greet world", "greet everyone"}},
//         .option_groups = {{"Options", options}}, .run = run};
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum { MAX_OPTION_GROUPS = 8, MAX_EXAMPLES = 5, ANY_COUNT = 1 << 30 };
enum { EXIT_STATUS_LAUNCHER_FAILURE = 125 };

struct command_option {
    const char *name; // without its dashes; NULL ends a table
    char letter;      // or 0
    // NULL for a flag. Words joined by '|' are the only values accepted. Shells complete those,
    // and DIR, FILE, PATH, PROFILE, OLD, PID and FORMAT.
    const char *value_name;
    const char *help;  // lower case, with no full stop
    bool repeatable;   // else the last one given counts
    const char *alias; // another whole spelling, dashes included, such as "-dir"; or NULL
};

struct option_group {
    const char *title;
    const struct command_option *options;
};

struct example {
    const char *line;
    const char *meaning;
};

struct term {
    const char *word;
    const char *meaning;
};
typedef VECTOR(struct term) term_list;

enum command_kind {
    // Options may follow operands. A closed pipe ends the command quietly, and main() reports any
    // other failure to write standard output.
    COMMAND_READER = 0,
    // Runs the user's program. Options end at `--` or the first operand; signals, the environment
    // and the standard streams are left as inherited; the statuses 1 and 2 of errors become 125.
    COMMAND_LAUNCHER,
    // Another tool's command line: every word is an operand, the tables serve only the help, and
    // nothing inherited is touched. Called through a link of this name, auger runs this command.
    COMMAND_FRONT_END,
};

struct invocation;

struct command {
    const char *name;
    const char *link_names[2]; // other tools' names for it: called by one, auger runs it
    const char *summary;       // for the list of commands: lower case, under 60 characters
    const char *operands;      // for the usage line
    const char *description;   // sentences, wrapped when printed; "\n" starts a paragraph
    size_t min_operands, max_operands;
    enum command_kind kind;
    struct example examples[MAX_EXAMPLES];
    struct option_group option_groups[MAX_OPTION_GROUPS];
    void (*list_formats)(term_list *formats); // the file formats that it takes; or NULL
    struct error *(*run)(struct invocation *call);
};

struct given_option {
    const struct command_option *option;
    const char *value; // "" for a flag
};

// A parsed command line. Its strings are those of the words parsed.
struct invocation {
    const struct command *command;
    VECTOR(struct given_option) options;
    VECTOR(char *) operands; // followed by a NULL, as execvp() wants
    bool wants_help;
    int exit_status; // for a command that ends without an error, but not with 0
};

// NULL ends it.
extern const struct command *const commands[];
// NULL if there is none of that name.
const struct command *command_find(const char *name);
// Each of the command's options in turn, --help last, and then NULL.
const struct command_option *command_option_at(const struct command *command, size_t index);

// `words` come after the command's name, and end with NULL. `call` starts zeroed.
MUST_CHECK struct error *invocation_parse(const struct command *command, char *const *words,
                                          struct invocation *call);
void invocation_deinit(struct invocation *call);
// Parses the words, then runs the command or prints its help.
MUST_CHECK struct error *command_run(const struct command *command, char *const *words,
                                     int *exit_status);
// Reports a failure to write it. command_run() does that for a reader.
MUST_CHECK struct error *finish_standard_output(void);

// Options are named without dashes. One that the command does not have was never given.
bool option_given(const struct invocation *call, const char *name);
// The last value, or NULL.
const char *option_value(const struct invocation *call, const char *name);
// Every value of a repeatable option: for (size_t at = 0; option_next(call, name, &at, &value);)
bool option_next(const struct invocation *call, const char *name, size_t *position,
                 const char **value);
// The value's place among the option's '|' words; 0, the first, if it was not given.
size_t option_choice(const struct invocation *call, const char *name);
// These three leave `value` as it is if the option was not given.
MUST_CHECK struct error *option_integer(const struct invocation *call, const char *name,
                                        int64_t lowest, int64_t highest, int64_t *value);
// A PCT may end in %.
MUST_CHECK struct error *option_number(const struct invocation *call, const char *name,
                                       double lowest, double highest, double *value);
// A millisecond or more, in seconds or with a unit.
MUST_CHECK struct error *option_duration(const struct invocation *call, const char *name,
                                         int64_t *value_ns);

// NULL past the last.
static inline const char *operand_at(const struct invocation *call, size_t index) {
    return index < call->operands.count ? call->operands.items[index] : NULL;
}
