#include "report/output/next_steps.h"

#include "report/output/wording.h"

void next_steps_add(struct text *line, const struct output *out, const char *command,
                    const char *name, const char *profile_name) {
    enum { INDENT = 6 };
    if (!line->length)
        text_append(line, "Next: ");
    SCOPED_TEXT step = {0};
    SCOPED_TEXT printable = {0};
    text_printf(&step, "auger %s", command);
    const char *words[] = {name, profile_name};
    for (size_t i = 0; i < ARRAY_COUNT(words); i++) {
        text_append(&step, words[i] ? " " : "");
        if (words[i])
            text_append_shell_word(&step, words[i]);
    }
    text_append_printable(&printable, step.bytes);
    size_t width = out->terminal.width;
    const char *last_line = strrchr(line->bytes, '\n') ?: line->bytes;
    if (line->length > INDENT &&
        display_width(last_line) + 3 + display_width(printable.bytes) > width)
        text_printf(line, "\n%*s", INDENT, "");
    else if (line->length > INDENT)
        text_append(line, " | ");
    text_append_wrapped(line, printable.bytes, INDENT, width);
}
