// Usage: write_manual man|bash|zsh|fish TEMPLATE OUTPUT
// The build runs this to make the man page and the completions. It copies the template, with the
// commands and their options in place of the line that holds the mark.
#include "writers.h"

#include "base/file.h"

static const char MARK[] = "%COMMANDS%";

static const struct writer {
    const char *language;
    void (*write)(FILE *out);
} writers[] = {{"man", write_man_page},
               {"bash", write_bash_completion},
               {"zsh", write_zsh_completion},
               {"fish", write_fish_completion}};

static struct error *fill(const struct writer *writer, const char *template, const char *output) {
    SCOPED_TEXT text = {0};
    if (!read_file(template, &text) || !strstr(text_string(&text), MARK))
        return error_create("%s cannot be read, or has no %s", template, MARK);
    SCOPED_FILE FILE *out = fopen(output, "w");
    if (!out)
        return error_create("cannot create %s", output);
    for (char *rest = text.bytes, *line; rest && *rest && (line = strsep(&rest, "\n"));) {
        if (strstr(line, MARK))
            writer->write(out);
        else
            fprintf(out, "%s\n", line);
    }
    return fflush(out) == 0 && !ferror(out) ? NULL : error_create("cannot write %s", output);
}

static struct error *run(int argc, char **argv) {
    for (size_t i = 0; argc == 4 && i < ARRAY_COUNT(writers); i++)
        if (string_equals(argv[1], writers[i].language))
            return fill(&writers[i], argv[2], argv[3]);
    return error_usage("the usage is write_manual man|bash|zsh|fish TEMPLATE OUTPUT");
}

int main(int argc, char **argv) {
    SCOPED_ERROR struct error *error = run(argc, argv);
    if (error)
        print_warning("%s", error->message);
    return error ? error->exit_status : 0;
}
