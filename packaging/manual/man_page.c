// The COMMANDS section of the man page, in roff.
#include "writers.h"

#include "base/text.h"
#include "cli/options/help.h"
#include "cli/options/reading.h"

// Nearly every command has these, so they are described once.
static const struct option_group shared_groups[] = {READING_GROUPS};

// A `span` becomes bold. What is typed must be copied from the page as ASCII.
static void write_escaped(FILE *out, const char *text) {
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",     ['"'] = "\\(dq",
        ['^'] = "\\(ha", ['~'] = "\\(ti", ['\n'] = "\n.PP\n\\&"};
    bool is_bold = false;
    fputs("\\&", out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '`') {
            is_bold = !is_bold;
            fputs(is_bold ? "\\fB" : "\\fR", out);
        } else if (*at < ARRAY_COUNT(escapes) && escapes[*at]) {
            fputs(escapes[*at], out);
        } else {
            fputc(*at, out);
        }
    }
}

static void write_line(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    write_escaped(out, text);
    fprintf(out, "%s\n", after);
}

static void write_entry(FILE *out, const char *term, const char *meaning) {
    write_line(out, ".TP\n\\fB", term, "\\fR");
    write_line(out, "", meaning ?: "", "");
}

static void write_options(FILE *out, const struct command_option *options) {
    for (const struct command_option *option = options; option->name; option++) {
        SCOPED_FREE char *spellings = option_spellings(option);
        SCOPED_FREE char *meaning = option_meaning(option);
        fputs(".TP\n\\fB", out);
        write_escaped(out, spellings);
        write_line(out, option->value_name ? " \\fI" : "", option->value_name ?: "", "\\fR");
        write_line(out, "", meaning, "");
    }
}

static bool is_shared(const struct option_group *group) {
    for (size_t i = 0; i < ARRAY_COUNT(shared_groups); i++)
        if (group->options == shared_groups[i].options)
            return true;
    return false;
}

static void write_groups(FILE *out, const struct command *command) {
    SCOPED_TEXT shared = {0};
    for (size_t i = 0; i < MAX_OPTION_GROUPS && command->option_groups[i].options; i++) {
        const struct option_group *group = &command->option_groups[i];
        if (is_shared(group)) {
            text_printf(&shared, "%s`%s`", shared.length ? " and " : "", group->title);
            continue;
        }
        if (group->title)
            write_line(out, ".PP\n", group->title, ":");
        write_options(out, group->options);
    }
    if (shared.length)
        write_line(out, ".PP\nIt also takes the shared options under ", shared.bytes, ".");
}

static void write_command(FILE *out, const struct command *command) {
    SCOPED_FREE char *usage = command_usage(command);
    write_line(out, ".SS \"", usage, "\"");
    write_line(out, "", command->description ?: command->summary, "");
    write_groups(out, command);
    if (command->list_formats) {
        SCOPED_LIST(term_list) formats = {0};
        command->list_formats(&formats);
        fputs(".PP\nFormats:\n", out);
        vector_for_each (format, &formats)
            write_entry(out, format->word, format->meaning);
    }
    fputs(".PP\nFor example:\n", out);
    for (size_t i = 0; i < MAX_EXAMPLES && command->examples[i].line; i++)
        write_entry(out, command->examples[i].line, command->examples[i].meaning);
}

void write_man_page(FILE *out) {
    fputs(".SH COMMANDS\n.PD 0\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        if (heading_before(*command))
            write_line(out, ".sp\n.SS ", heading_before(*command), "");
        write_line(out, ".TP 10\n\\fB", (*command)->name, "\\fR");
        write_line(out, "", (*command)->summary, "");
    }
    fputs(".PD\n", out);
    for (const struct command *const *command = commands; *command; command++)
        write_command(out, *command);
    fputs(".SH \"SHARED OPTIONS\"\n", out);
    for (size_t i = 0; i < ARRAY_COUNT(shared_groups); i++) {
        write_line(out, ".SS ", shared_groups[i].title, "");
        write_options(out, shared_groups[i].options);
    }
}
