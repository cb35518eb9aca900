// Help, printed from the table of commands.
#pragma once

#include "cli/command.h"

void print_overview(FILE *out);
void print_command_help(const struct command *command, FILE *out);
// A term and its meaning, laid out as an option is.
void print_help_entry(FILE *out, const char *term, const char *meaning);
// The command whose name is nearest to a mistyped word, or NULL.
const char *suggest_command(const char *word);
