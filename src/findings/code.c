#include "findings/code.h"

#include "base/wildcards.h"

enum { MOST_STATEMENT_LINES = 12 };

const char *find_word(const char *code, const char *word) {
    size_t length = strlen(word);
    for (const char *at = code; length && (at = strstr(at, word)); at++)
        if ((at == code || !strchr(NAME_BYTES, at[-1])) &&
            (!at[length] || !strchr(NAME_BYTES, at[length])))
            return at;
    return NULL;
}

static const char *past_character_or_string(const char *at) {
    char quote = *at++;
    if (quote != '"' && quote != '\'')
        return at;
    while (*at && *at != quote && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static void mark_long_strings(struct source_lines text) {
    const char *open = NULL;
    for (size_t i = 0; i < text.count; i++) {
        text.strings->is_inside[i] = open != NULL;
        for (const char *at = text.lines[i]; *at && (open || *at != '#');) {
            bool is_triple = string_starts_with(at, "\"\"\"") || string_starts_with(at, "'''");
            if (is_triple && (!open || *open == *at)) {
                open = open ? NULL : at;
                at += 3;
            } else {
                at = open ? at + 1 : past_character_or_string(at);
            }
        }
    }
    text.strings->are_made = true;
}

struct code_file code_file_of(struct source_text *sources, string_id file) {
    const char *suffix = strrchr(profile_string(sources->profile, file), '.') ?: "";
    enum code_syntax syntax =
        name_matches(suffix, NAMES(".[fF]", ".[fF][0-9][0-9]", ".for", ".FOR", ".ftn", ".fpp"))
            ? SYNTAX_FORTRAN
        : name_matches(suffix, NAMES(".[cChH]", ".cc", ".hh", ".[chit]pp", ".[ch]xx", ".cu", ".inl",
                                     ".rs", ".go"))
            ? SYNTAX_C
            : SYNTAX_PYTHON;
    struct source_lines text = source_lines_of(sources, file);
    if (syntax == SYNTAX_PYTHON && !text.strings->are_made)
        mark_long_strings(text);
    return (struct code_file){text, syntax};
}

static int bracket_change(char character) {
    return strchr("([{", character) ? 1 : strchr(")]}", character) ? -1 : 0;
}

const char *code_step(const char *at) {
    int depth = 0;
    do {
        depth += bracket_change(*at);
        at = past_character_or_string(at);
    } while (*at && depth > 0);
    return at;
}

const char *code_assignment(const char *statement) {
    for (const char *at = statement; *at && *at != '\n'; at = code_step(at))
        if (*at == '=' && at > statement && at[1] != '=' && !strchr("=!<>", at[-1]))
            return at;
    return NULL;
}

// A line from its first character to its comment.
struct code_line {
    const char *start, *end;
    size_t indentation;
};

static struct code_line line_of(struct code_file file, uint32_t number) {
    static const char *const comments[] = {
        [SYNTAX_PYTHON] = "#", [SYNTAX_C] = "//", [SYNTAX_FORTRAN] = "!"};
    const char *text = code_has_line(file, number) ? file.text.lines[number - 1] : "";
    struct code_line line = {.indentation = strspn(text, " ")};
    line.start = line.end = text + line.indentation;
    // OpenMP's directives are code.
    line.end += file.syntax == SYNTAX_FORTRAN && line.start[0] == '!' && line.start[1] == '$';
    const char *comment = comments[file.syntax];
    while (*line.end && !(*line.end == *comment && string_starts_with(line.end, comment)))
        line.end = past_character_or_string(line.end);
    while (line.end > line.start && line.end[-1] == ' ')
        line.end--;
    return line;
}

void text_append_code(struct text *text, struct code_file file, struct line_span span,
                      const char *separator) {
    size_t start = text->length;
    for (uint32_t number = span.first; number && number <= MIN(span.last, file.text.count);
         number++) {
        struct code_line line = line_of(file, number);
        if (line.start == line.end)
            continue;
        text_append(text, text->length > start ? separator : "");
        char *out = text_reserve(text, line.end - line.start);
        for (const char *at = line.start; at < line.end; at++)
            if (*at != ' ' || at[-1] != ' ')
                *out++ = *at;
        text_truncate(text, out - text->bytes);
    }
}

static int open_brackets(struct code_file file, uint32_t number) {
    struct code_line line = line_of(file, number);
    int depth = 0;
    for (const char *at = line.start; at < line.end; at = past_character_or_string(at))
        depth += file.syntax == SYNTAX_PYTHON || !strchr("{}", *at) ? bracket_change(*at) : 0;
    return depth;
}

static bool is_continued(struct code_file file, uint32_t number) {
    struct code_line line = line_of(file, number), next = line_of(file, number + 1);
    return line.end > line.start &&
           (strchr("([,\\&+*=", line.end[-1]) || open_brackets(file, number) > 0 ||
            (next.end > next.start && strchr(".+)]", *next.start) && next.start[1] != '+'));
}

struct line_span code_statement(struct code_file file, struct line_span span) {
    for (int i = 0;
         i < MOST_STATEMENT_LINES && span.first > 1 && is_continued(file, span.first - 1); i++)
        span.first--;
    span.last = MIN(span.last, span.first + 2 * MOST_STATEMENT_LINES);
    int depth = 0;
    for (uint32_t number = span.first; number <= span.last; number++)
        depth += open_brackets(file, number);
    for (int i = 0; i < MOST_STATEMENT_LINES && span.last < file.text.count &&
                    (depth > 0 || is_continued(file, span.last));
         i++)
        depth += open_brackets(file, ++span.last);
    return span;
}

// Whether its indentation says nothing of the blocks: it is empty, a directive, or a lone bracket.
static bool is_neutral(struct code_line line) {
    return line.start == line.end || strchr("#!{)]", *line.start);
}

// Whether it begins inside a string of several lines, such as a docstring.
static bool is_in_long_string(struct code_file file, uint32_t number) {
    return file.text.strings->is_inside[number - 1];
}

static bool begins_with(struct code_line line, const char *const *keywords) {
    const char *start =
        line.start + (string_starts_with(line.start, "async ") ? strlen("async ") : 0);
    size_t length = strspn(start, NAME_BYTES);
    for (; *keywords; keywords++)
        if (strlen(*keywords) == length && strncmp(start, *keywords, length) == 0)
            return true;
    return false;
}

static struct line_span block_at(struct code_file file, uint32_t head) {
    struct line_span block = {head, head};
    size_t indentation = line_of(file, head).indentation;
    for (uint32_t number = head + 1; number <= file.text.count; number++) {
        struct code_line line = line_of(file, number);
        if (is_neutral(line))
            continue;
        if (line.indentation <= indentation && !is_in_long_string(file, number))
            break;
        block.last = number;
    }
    return block;
}

static struct line_span block_above(struct code_file file, uint32_t number, size_t indentation,
                                    const char *const *keywords) {
    for (; code_has_line(file, number) && indentation > 0; number--) {
        struct code_line line = line_of(file, number);
        if (is_neutral(line) || line.indentation >= indentation || is_in_long_string(file, number))
            continue;
        indentation = line.indentation;
        if (begins_with(line, keywords))
            return block_at(file, number);
        if (begins_with(line, NAMES("def", "cdef", "cpdef", "class")))
            break;
    }
    return (struct line_span){0};
}

struct line_span code_block_around(struct code_file file, uint32_t line,
                                   const char *const *keywords) {
    // A statement's later lines may be indented in any way.
    uint32_t first = code_statement(file, (struct line_span){line, line}).first;
    bool is_outdented = line_of(file, line).indentation < line_of(file, first).indentation;
    return block_above(file, is_outdented ? first : line, SIZE_MAX, keywords);
}

static const char *const loop_keywords[] = {"for", "while", "do", "DO", NULL};

struct line_span code_loop_around(struct code_file file, uint32_t line) {
    return code_block_around(file, line, loop_keywords);
}

struct line_span code_outer_loop(struct code_file file, struct line_span inner) {
    return block_above(file, inner.first, line_of(file, inner.first).indentation, loop_keywords);
}

static bool ends_function(struct code_file file, uint32_t number, size_t indentation) {
    struct code_line line = line_of(file, number);
    if (file.syntax == SYNTAX_C)
        return *line.start == '}' && line.indentation <= indentation;
    return strncasecmp(line.start, "end", 3) == 0 &&
           (line.end == line.start + 3 || strcasestr(line.start, "subroutine") ||
            strcasestr(line.start, "function"));
}

struct line_span code_function(struct code_file file, uint32_t first, uint32_t line) {
    if (file.syntax == SYNTAX_PYTHON) {
        struct line_span span = code_block_around(file, line, NAMES("def", "cdef", "cpdef"));
        if (!span.first)
            return (struct line_span){1, file.text.count};
        span.first =
            first && *line_of(file, first).start == '@' ? MIN(first, span.first) : span.first;
        return span;
    }
    struct line_span span = {first, line};
    size_t indentation = first ? line_of(file, first).indentation : 0;
    if (!first || first > line)
        for (span.first = line; span.first > 1 && !ends_function(file, span.first - 1, 0);)
            span.first--;
    while (span.last < file.text.count && !ends_function(file, span.last, indentation))
        span.last++;
    return span;
}
