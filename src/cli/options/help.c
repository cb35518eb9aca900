#include "cli/options/help.h"

#include "base/suggest.h"
#include "report/output/terminal.h"

enum { MEANING_COLUMN = 24, COMMAND_COLUMN = 14, EXAMPLE_COLUMN = 26 };

static void print_paragraph(FILE *out, const char *lead, size_t indent, const char *words) {
    SCOPED_TEXT text = {0};
    text_append(&text, lead);
    struct terminal terminal = terminal_of(out);
    text_append_wrapped(&text, words, indent, prose_width(&terminal));
    fprintf(out, "%s\n", text_string(&text));
}

static void print_entry(FILE *out, const char *term, const char *meaning, size_t column) {
    bool shares_line = strlen(term) + 4 <= column;
    if (!shares_line)
        fprintf(out, "  %s\n", term);
    SCOPED_FREE char *lead = string_format("  %-*s", (int)column - 2, shares_line ? term : "");
    print_paragraph(out, lead, column, meaning);
}

char *option_spellings(const struct command_option *option) {
    SCOPED_TEXT spellings = {0};
    if (option->letter)
        text_printf(&spellings, "-%c, ", option->letter);
    text_printf(&spellings, "--%s", option->name);
    if (option->alias)
        text_printf(&spellings, ", %s", option->alias);
    return text_take(&spellings);
}

char *option_meaning(const struct command_option *option) {
    return string_format("%s%s", option->help, option->repeatable ? " (repeatable)" : "");
}

char *command_usage(const struct command *command) {
    return string_format("auger %s%s%s%s", command->name,
                         command->option_groups[0].options ? " [OPTIONS]" : "",
                         command->operands ? " " : "", command->operands ? command->operands : "");
}

static void print_option(FILE *out, const struct command_option *option) {
    SCOPED_FREE char *spellings = option_spellings(option);
    SCOPED_FREE char *term = option->value_name
                                 ? string_format("%s %s", spellings, option->value_name)
                                 : TAKE(spellings);
    SCOPED_FREE char *meaning = option_meaning(option);
    print_entry(out, term, meaning, MEANING_COLUMN);
}

static void print_formats(const struct command *command, FILE *out) {
    SCOPED_LIST(term_list) formats = {0};
    command->list_formats(&formats);
    fputs("Formats:\n", out);
    vector_for_each (format, &formats)
        print_entry(out, format->word, format->meaning, MEANING_COLUMN);
    fputc('\n', out);
}

void print_command_help(const struct command *command, FILE *out) {
    SCOPED_FREE char *usage = command_usage(command);
    fprintf(out, "Usage: %s\n\n", usage);
    SCOPED_FREE char *paragraphs =
        string_copy(command->description ? command->description : command->summary);
    for (char *rest = paragraphs, *paragraph; (paragraph = strsep(&rest, "\n"));) {
        print_paragraph(out, "", 0, paragraph);
        fputc('\n', out);
    }
    if (command->list_formats)
        print_formats(command, out);
    fputs(command->examples[1].line ? "Examples:\n" : "Example:\n", out);
    for (size_t i = 0; i < MAX_EXAMPLES && command->examples[i].line; i++) {
        fprintf(out, "  %s\n", command->examples[i].line);
        if (command->examples[i].meaning)
            print_paragraph(out, "      ", 6, command->examples[i].meaning);
    }
    for (size_t i = 0; i < MAX_OPTION_GROUPS && command->option_groups[i].options; i++) {
        const struct option_group *group = &command->option_groups[i];
        if (group->title) // a group without one continues the last
            fprintf(out, "\n%s:\n", group->title);
        for (const struct command_option *option = group->options; option->name; option++)
            print_option(out, option);
    }
}

void print_overview(FILE *out) {
    print_paragraph(out, "", 0,
                    "auger shows where a program's time goes, from the Python line down to the "
                    "C++ loop.");
    fputs("\nUsage: auger PROGRAM [ARGUMENTS...]\n"
          "       auger COMMAND [OPTIONS] [PROFILE]\n\nExample:\n",
          out);
    print_entry(out, "auger python model.py", "run the program, then say what was slow",
                EXAMPLE_COLUMN);
    print_entry(out, "auger top", "list the functions of that run", EXAMPLE_COLUMN);
    fputs("\nCommands:\n", out);
    struct terminal terminal = terminal_of(out);
    for (const struct command *const *command = commands; *command; command++) {
        // No empty line between groups: scripts take the list to end at the first.
        SCOPED_TEXT heading = {0};
        if (heading_before(*command)) {
            text_append_styled(&heading, &terminal, STYLE_BOLD, heading_before(*command));
            print_paragraph(out, "", 0, heading.bytes);
        }
        print_entry(out, (*command)->name, (*command)->summary, COMMAND_COLUMN);
    }
    fputc('\n', out);
    print_paragraph(out, "", 0,
                    "A PROFILE is a result folder, a .db file, another profiler's file, or - for "
                    "standard input. Without one, the newest result in this folder is used. "
                    "`auger help COMMAND` has more, and `auger --version` the versions.");
}

const char *suggest_command(const char *word) {
    struct suggestion nearest = {.word = word};
    for (const struct command *const *command = commands; *command; command++)
        suggestion_offer(&nearest, (*command)->name);
    return nearest.best;
}
