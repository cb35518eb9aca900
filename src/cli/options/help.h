// Help, printed from the table of commands.
#pragma once

#include "cli/options/command.h"

// The question that this command and the next few answer; NULL if it is not the first of them.
const char *heading_before(const struct command *command);
void print_overview(FILE *out);
void print_command_help(const struct command *command, FILE *out);
// The command whose name is nearest to a mistyped word, or NULL.
const char *suggest_command(const char *word);

// Wording that the man page shares. The caller frees each.
char *command_usage(const struct command *command);
char *option_spellings(const struct command_option *option);
char *option_meaning(const struct command_option *option);
