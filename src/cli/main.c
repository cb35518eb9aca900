// Chooses the command. Nothing here may change what a profiled program would inherit.
#include "base/file.h"
#include "base/text.h"
#include "cli/options/command.h"
#include "cli/options/help.h"
#include "profile/store/database.h"
#include "stream/format.h"

static bool is_executable(const char *path) {
    return access(path, X_OK) == 0 && !is_folder(path);
}

static bool is_on_search_path(const char *name) {
    SCOPED_FREE char *folders = string_copy(getenv("PATH") ?: "/bin:/usr/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        SCOPED_FREE char *path = path_join(*folder ? folder : ".", name);
        if (is_executable(path))
            return true;
    }
    return false;
}

// A path counts even if nothing can be run there: `record` says best what is wrong with it.
static bool names_a_program(const char *word) {
    if (!strchr(word, '/'))
        return is_on_search_path(word);
    return is_executable(word) || access(word, F_OK) != 0;
}

static struct error *unknown_word(const char *word) {
    if (word[0] == '-')
        return error_usage("%s comes before any command: options follow it, as in `auger record "
                           "-o DIR -- python model.py`; `auger help` lists the commands",
                           word);
    if (is_executable(word))
        return error_usage("'%s' is not on the PATH: to profile it, run `auger ./%s`", word, word);
    if (string_ends_with(word, ".py"))
        return error_usage("'%s' is not a program: to profile it, run `auger python %s`", word,
                           word);
    if (access(word, F_OK) == 0)
        return error_usage("'%s' is not a program: if it is a profile, run `auger report %s`", word,
                           word);
    if (string_equals(word, "version"))
        return error_usage("there is no command 'version': did you mean `auger --version`?");
    if (suggest_command(word))
        return error_usage("there is no command or program '%s': did you mean `auger %s`?", word,
                           suggest_command(word));
    return error_usage("there is no command or program '%s': `auger help` lists the commands",
                       word);
}

static void print_version(void) {
    printf("auger %s\nstream format %d\ndatabase schema %d\n", AUGER_VERSION, STREAM_VERSION,
           DATABASE_SCHEMA_VERSION);
}

static const struct command *find_linked_command(const char *name) {
    for (const struct command *const *at = commands; *at; at++) {
        const struct command *command = *at;
        if (command->kind == COMMAND_FRONT_END && string_equals(command->name, name))
            return command;
        for (size_t i = 0; i < ARRAY_COUNT(command->link_names); i++)
            if (command->link_names[i] && string_equals(command->link_names[i], name))
                return command;
    }
    return NULL;
}

static struct error *dispatch(char **argv, int *exit_status) {
    const struct command *linked = find_linked_command(path_base_name(argv[0]));
    if (linked)
        return command_run(linked, argv + 1, exit_status);
    const char *word = argv[1];
    if (!word) {
        print_overview(stderr);
        *exit_status = EXIT_STATUS_USAGE;
        return NULL;
    }
    if (string_equals(word, "--help") || string_equals(word, "-h"))
        word = "help";
    if (string_equals(word, "--version") || string_equals(word, "-V")) {
        print_version();
        return NULL;
    }
    const struct command *command = command_find(word) ?: find_linked_command(word);
    if (command)
        return command_run(command, argv + 2, exit_status);
    if (string_equals(word, "--") || (word[0] != '-' && names_a_program(word)))
        return command_run(command_find("record"), argv + 1, exit_status);
    return unknown_word(word);
}

int main(int argc, char **argv) {
    heap_keep_little();
    int exit_status = argc ? 0 : EXIT_STATUS_USAGE;
    SCOPED_ERROR struct error *error = argc ? dispatch(argv, &exit_status) : NULL;
    if (!error)
        return exit_status;
    print_warning("%s", error->message);
    return error->exit_status;
}
