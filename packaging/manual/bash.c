// The tables of auger.bash.
#include "offers.h"
#include "writers.h"

static void write_offer(FILE *out, const char *variable, struct offer taken) {
    static const char *const kinds[] = {
        [OFFER_NOTHING] = "nothing", [OFFER_WORDS] = "words ", [OFFER_FILES] = "files",
        [OFFER_FOLDERS] = "folders", [OFFER_PIDS] = "pids",    [OFFER_PROGRAM] = "program"};
    SCOPED_OFFER offer = taken;
    fprintf(out, " %s='%s%s'", variable, kinds[offer.kind], text_string(&offer.words));
}

static void write_commands(FILE *out) {
    fputs("_auger_command() {\n    case $1 in\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, "    %s) options='", (*command)->name);
        const struct command_option *option;
        for (size_t i = 0; (option = command_option_at(*command, i)); i++) {
            SCOPED_FREE char *spellings = join_spellings(*command, option, " ");
            fprintf(out, "%s%s", i ? " " : "", spellings);
        }
        fputc('\'', out);
        write_offer(out, "first", offer_for_first_operand(*command));
        write_offer(out, "later", offer_for_later_operands(*command));
        fputs(" ;;\n", out);
    }
    fputs("    *) return 1 ;;\n    esac\n}\n\n", out);
}

static void write_values(FILE *out) {
    fputs("_auger_value() {\n    case $1:$2 in\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        SCOPED_FREE char *separator = string_format(" | %s:", (*command)->name);
        const struct command_option *option;
        for (size_t i = 0; (option = command_option_at(*command, i)); i++) {
            if (!option->value_name)
                continue;
            SCOPED_FREE char *spellings = join_spellings(*command, option, separator);
            fprintf(out, "    %s:%s)", (*command)->name, spellings);
            write_offer(out, "value", offer_for_value(option));
            fputs(" ;;\n", out);
        }
    }
    fputs("    *) return 1 ;;\n    esac\n}\n", out);
}

void write_bash_completion(FILE *out) {
    fputs("_auger_commands='", out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "%s%s", command == commands ? "" : " ", (*command)->name);
    fputs("'\n\n", out);
    write_commands(out);
    write_values(out);
}
