// Running a command.
#include "cli/options/command.h"

#include "cli/options/help.h"

#include <errno.h>
#include <signal.h>

struct error *finish_standard_output(void) {
    errno = 0;
    if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return NULL;
    return error_create("cannot write the output (%s): send it somewhere else",
                        errno ? strerror(errno) : "a write failed");
}

static struct error *parse_and_run(const struct command *command, char *const *words,
                                   int *exit_status) {
    SCOPED(invocation_deinit) struct invocation call = {0};
    TRY(invocation_parse(command, words, &call));
    if (call.wants_help) {
        print_command_help(command, stdout);
        return finish_standard_output();
    }
    if (command->kind == COMMAND_READER) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_IGN); // so that the write fails, and can be reported
    }
    TRY(command->run(&call));
    *exit_status = call.exit_status;
    return command->kind == COMMAND_READER ? finish_standard_output() : NULL;
}

struct error *command_run(const struct command *command, char *const *words, int *exit_status) {
    struct error *error = parse_and_run(command, words, exit_status);
    if (error && command->kind == COMMAND_LAUNCHER && error->exit_status <= EXIT_STATUS_USAGE)
        error->exit_status = EXIT_STATUS_LAUNCHER_FAILURE;
    return error;
}
