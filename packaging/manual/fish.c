// The tables of auger.fish.
#include "offers.h"
#include "writers.h"

static void write_offer(FILE *out, struct offer taken) {
    static const char *const functions[] = {[OFFER_FOLDERS] = "__fish_complete_directories",
                                            [OFFER_PIDS] = "__fish_complete_pids",
                                            [OFFER_PROGRAM] = "__auger_program"};
    SCOPED_OFFER offer = taken;
    if (offer.kind == OFFER_WORDS)
        fprintf(out, " -f -a '%s'", offer.words.bytes);
    else if (functions[offer.kind])
        fprintf(out, " -f -a '(%s)'", functions[offer.kind]);
    else
        fputs(offer.kind == OFFER_FILES ? " -F" : " -f", out);
}

static void write_option(FILE *out, const struct command *command,
                         const struct command_option *option) {
    SCOPED_FREE char *spellings = join_spellings(command, option, " ");
    SCOPED_FREE char *plain_help = short_help(option);
    SCOPED_FREE char *help = escape(plain_help, "'\\");
    if (option->value_name)
        fprintf(out, "set -ga __auger_valued_%s %s\n", command->name, spellings);
    fprintf(out, "complete -c auger -n '__auger_takes_options %s'", command->name);
    for (char *rest = spellings, *spelling; (spelling = strsep(&rest, " "));) {
        const char *style = spelling[1] == '-' ? "-l" : spelling[2] ? "-o" : "-s";
        fprintf(out, " %s %s", style, spelling + strspn(spelling, "-"));
    }
    if (option->value_name) {
        fputs(" -r", out);
        write_offer(out, offer_for_value(option));
    }
    fprintf(out, " -d '%s'\n", help);
}

static void write_command(FILE *out, const struct command *command) {
    SCOPED_FREE char *summary = escape(command->summary, "'\\");
    fprintf(out, "\nset -ga __auger_commands %s\n", command->name);
    fprintf(out, "complete -c auger -n __auger_needs_command -a %s -d '%s'\n", command->name,
            summary);
    const struct command_option *option;
    for (size_t i = 0; (option = command_option_at(command, i)); i++)
        write_option(out, command, option);
    SCOPED_OFFER first = offer_for_first_operand(command);
    if (first.kind == OFFER_PROGRAM) {
        fprintf(out, "set -ga __auger_launchers %s\n", command->name);
        return;
    }
    fprintf(out, "complete -c auger -n '__auger_at_operand %s -eq 0'", command->name);
    write_offer(out, offer_for_first_operand(command));
    fprintf(out, "\ncomplete -c auger -n '__auger_at_operand %s -gt 0'", command->name);
    write_offer(out, offer_for_later_operands(command));
    fputc('\n', out);
}

void write_fish_completion(FILE *out) {
    for (const struct command *const *command = commands; *command; command++)
        write_command(out, *command);
}
