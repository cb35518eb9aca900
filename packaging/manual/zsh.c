// The tables of auger.zsh, as specifications for _arguments.
#include "offers.h"
#include "writers.h"

static char *action_for(struct offer taken) {
    static const char *const actions[] = {[OFFER_NOTHING] = " ",
                                          [OFFER_FILES] = "_files",
                                          [OFFER_FOLDERS] = "_files -/",
                                          [OFFER_PIDS] = "_pids",
                                          [OFFER_PROGRAM] = "_command_names -e"};
    SCOPED_OFFER offer = taken;
    return offer.kind == OFFER_WORDS ? string_format("(%s)", offer.words.bytes)
                                     : string_copy(actions[offer.kind]);
}

static void write_quoted(FILE *out, const char *word) {
    fputs(" \\\n        '", out);
    for (; *word; word++)
        fputs(*word == '\'' ? "'\\''" : (char[]){*word, '\0'}, out);
    fputc('\'', out);
}

static void write_option(FILE *out, const struct command *command,
                         const struct command_option *option) {
    SCOPED_FREE char *spellings = join_spellings(command, option, " ");
    SCOPED_FREE char *rivals =
        option->repeatable ? string_copy("*") : string_format("(%s)", spellings);
    SCOPED_FREE char *plain_help = short_help(option);
    SCOPED_FREE char *help = escape(plain_help, "[]:\\");
    SCOPED_FREE char *action = option->value_name ? action_for(offer_for_value(option)) : NULL;
    for (char *rest = spellings, *spelling; (spelling = strsep(&rest, " "));) {
        SCOPED_FREE char *specification =
            action ? string_format("%s%s%c[%s]:%s:%s", rivals, spelling, spelling[2] ? '=' : '+',
                                   help, option->value_name, action)
                   : string_format("%s%s[%s]", rivals, spelling, help);
        write_quoted(out, specification);
    }
}

static void write_operands(FILE *out, const struct command *command) {
    SCOPED_OFFER first = offer_for_first_operand(command);
    if (first.kind == OFFER_PROGRAM) {
        write_quoted(out, "(-)1:program:_command_names -e");
        write_quoted(out, "*::arguments:_normal");
    } else if (command->operands) {
        SCOPED_FREE char *action = action_for(offer_for_first_operand(command));
        SCOPED_FREE char *specification = string_format("1:%s:%s", command->operands, action);
        write_quoted(out, specification);
        if (offer_for_later_operands(command).kind == OFFER_FILES)
            write_quoted(out, "*:profile:_files");
    }
}

void write_zsh_completion(FILE *out) {
    fputs("_auger_commands() {\n    local commands=(", out);
    for (const struct command *const *command = commands; *command; command++) {
        SCOPED_FREE char *entry = string_format("%s:%s", (*command)->name, (*command)->summary);
        write_quoted(out, entry);
    }
    fputs(")\n    _describe command commands\n}\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, "\n_auger_command_%s() {\n    _arguments -S", (*command)->name);
        const struct command_option *option;
        for (size_t i = 0; (option = command_option_at(*command, i)); i++)
            write_option(out, *command, option);
        write_operands(out, *command);
        fputs("\n}\n", out);
    }
}
