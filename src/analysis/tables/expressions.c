#include "analysis/tables/expressions.h"

#include "base/wildcards.h"

enum { SHORTEST_TELLING = 100 };

const char *operation_key(enum operation operation) {
    static const char *const keys[OPERATION_COUNT] = {
        [OPERATION_OTHER] = "other",
        [OPERATION_CALL] = "call",
        [OPERATION_BINARY] = "binary",
        [OPERATION_IN_PLACE] = "inplace",
        [OPERATION_UNARY] = "unary",
        [OPERATION_COMPARE] = "compare",
        [OPERATION_CONTAINS] = "contains",
        [OPERATION_GET_ITEM] = "subscript",
        [OPERATION_SET_ITEM] = "store-subscript",
        [OPERATION_DELETE_ITEM] = "delete-subscript",
        [OPERATION_GET_ATTRIBUTE] = "attribute",
        [OPERATION_SET_ATTRIBUTE] = "store-attribute",
        [OPERATION_ITERATE] = "iterate",
        [OPERATION_BUILD] = "build",
        [OPERATION_UNPACK] = "unpack",
        [OPERATION_TEST] = "test",
        [OPERATION_VARIABLE] = "variable",
        [OPERATION_IMPORT] = "import",
        [OPERATION_AWAIT] = "await",
        [OPERATION_RETURN] = "return",
        [OPERATION_FORMAT] = "format",
    };
    return keys[operation];
}

// The lines of its file; none if they cannot be those that it was compiled from.
static struct source_lines lines_of(struct source_text *sources,
                                    const struct expression *expression) {
    struct source_lines file =
        source_lines_of(sources, sources->profile->functions.items[expression->function].file);
    bool fits =
        expression->end_column && expression->line && expression->line <= expression->end_line &&
        expression->end_line <= file.count &&
        expression->column < strlen(file.written[expression->line - 1]) &&
        expression->end_column <= strlen(file.written[expression->end_line - 1]) &&
        (expression->line < expression->end_line || expression->column < expression->end_column);
    return fits ? file : (struct source_lines){0};
}

bool expression_find_in_line(struct source_text *sources, const struct expression *expression,
                             struct line_part *part) {
    struct source_lines file = lines_of(sources, expression);
    if (!file.count)
        return false;
    const char *written = file.written[expression->line - 1];
    size_t length = strlen(file.lines[expression->line - 1]);
    bool goes_on = expression->end_line > expression->line;
    part->start = source_shown_offset(written, expression->column);
    part->end =
        goes_on ? length : MIN(source_shown_offset(written, expression->end_column), length);
    return part->start < part->end;
}

// Older versions give the jumps of `for`, `if` and `with` the place of the whole statement.
static bool may_be_statement(enum operation operation) {
    return operation == OPERATION_OTHER || operation == OPERATION_TEST ||
           operation == OPERATION_ITERATE || operation == OPERATION_VARIABLE;
}

// A comment would swallow the lines that are joined to it.
static size_t length_without_comment(const char *line, size_t length) {
    char quote = 0;
    for (size_t i = 0; i < length; i++) {
        if (quote && line[i] == '\\')
            i++;
        else if (quote ? line[i] == quote : line[i] == '"' || line[i] == '\'')
            quote = quote ? 0 : line[i];
        else if (!quote && line[i] == '#')
            length = i;
    }
    while (length && strchr(" \t\\", line[length - 1]))
        length--;
    return length;
}

bool expression_append_text(struct text *text, struct source_text *sources,
                            const struct expression *expression) {
    enum { MOST_LINES = 30 };
    struct source_lines file = lines_of(sources, expression);
    size_t before = text->length;
    uint32_t last = may_be_statement(expression->operation)
                        ? expression->line
                        : MIN(expression->end_line, expression->line + MOST_LINES);
    for (uint32_t line = expression->line; file.count && line <= last; line++) {
        const char *written = file.written[line - 1];
        size_t end = line == expression->end_line ? expression->end_column : strlen(written);
        size_t start =
            MIN(line == expression->line ? expression->column : strspn(written, " \t"), end);
        size_t length = length_without_comment(written + start, end - start);
        if (length && text->length > before && !strchr("([{", text->bytes[text->length - 1]) &&
            !strchr(")]}.", written[start]))
            text_append(text, " ");
        text_append_bytes(text, written + start, length);
    }
    return text->length > before;
}

const struct operand *expression_callee(const struct profile *profile,
                                        const struct expression *expression) {
    const struct operand *first = profile_operands(profile, expression);
    return first && first->role == OPERAND_CALLEE ? first : NULL;
}

static void append_count(struct text *text, int64_t count) {
    if (count >= 1000)
        append_count(text, count / 1000);
    text_printf(text, count >= 1000 ? ",%03d" : "%d", (int)(count % 1000));
}

// A size that varied gets no more digits than it deserves.
static void append_extent(struct text *text, const struct operand *operand, int64_t extent) {
    int64_t unit = 1;
    while (operand->smallest_length != operand->largest_length && operand->dimension_count <= 1 &&
           extent / unit >= 100)
        unit *= 10;
    append_count(text, MIN(extent / unit + (extent % unit * 2 >= unit), INT64_MAX / unit) * unit);
}

void operand_append_length(struct text *text, const struct operand *operand) {
    if (operand->length >= 0)
        append_extent(text, operand, operand->length);
}

static bool has_size(const struct operand *operand) {
    return operand->dimension_count || (operand->length >= 0 && !operand->item_bytes);
}

static void append_size(struct text *text, const struct operand *operand) {
    text_append(text, operand->smallest_length != operand->largest_length ? " of about " : " of ");
    if (!operand->dimension_count)
        append_extent(text, operand, operand->length);
    for (size_t i = 0; i < MIN(operand->dimension_count, MAX_OPERAND_DIMENSIONS); i++) {
        text_append(text, i ? " × " : "");
        append_extent(text, operand, operand->shape[i]);
    }
    text_append(text, operand->dimension_count > MAX_OPERAND_DIMENSIONS ? " × …" : "");
}

static const char *last_part(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

// An iterator or an accessor has the size of what it stands for, and is called that.
static const char *noun_of(const struct profile *profile, const struct operand *operand) {
    const char *type = profile_string(profile, operand->type), *noun = last_part(type);
    if (string_equals(type, "numpy.ndarray"))
        return "array";
    if (!has_size(operand))
        return noun;
    if (string_starts_with(type, "pandas.") && (strstr(type, "Indexer") || strstr(type, "GroupBy")))
        return operand->dimension_count == 2 ? "DataFrame" : "Series";
    return string_equals(type, "list_iterator")    ? "list"
           : string_equals(type, "tuple_iterator") ? "tuple"
           : string_starts_with(type, "dict_")     ? "dict"
                                                   : noun;
}

void operand_append_words(struct text *text, const struct profile *profile,
                          const struct operand *operand) {
    if (!operand->type)
        return;
    if (operand->name) {
        text_append(text, profile_string(profile, operand->name));
        return;
    }
    bool has_dtype = operand->item_type && (operand->dimension_count || operand->item_bytes);
    SCOPED_FREE char *words =
        string_format("%s%s%s%s",
                      operand->flags & OPERAND_GROWS     ? "growing "
                      : operand->flags & OPERAND_SHRINKS ? "shrinking "
                                                         : "",
                      has_dtype ? last_part(profile_string(profile, operand->item_type)) : "",
                      has_dtype ? " " : "", noun_of(profile, operand));
    if (string_equals(words, "NoneType"))
        text_append(text, "None");
    else
        text_printf(text, "%s %s", *words && strchr("aeioAEIO", *words) ? "an" : "a", words);
    if (has_size(operand))
        append_size(text, operand);
    // The work on a short list is in its items.
    const char *item = last_part(profile_string(profile, operand->item_type));
    if (!has_dtype && *item && operand->largest_length < SHORTEST_TELLING)
        text_printf(text, " %s%s", string_equals(item, "ndarray") ? "array" : item,
                    operand->length == 1 || string_ends_with(item, "s") ? "" : "s");
}

// A short string is a key or a name, and a short tuple an index.
static bool has_telling_size(const struct profile *profile, const struct operand *operand) {
    const char *type = profile_string(profile, operand->type);
    return has_size(operand) && (operand->length >= SHORTEST_TELLING ||
                                 !(string_equals(type, "str") || string_equals(type, "tuple")));
}

// Its type is Python's own business, and says nothing of what it yields.
static bool is_iterator(const struct profile *profile, const struct operand *operand) {
    return name_matches(profile_string(profile, operand->type),
                        NAMES("*iterator", "generator", "enumerate", "zip", "map", "reversed"));
}

bool expression_append_operands(struct text *text, const struct profile *profile,
                                const struct expression *expression) {
    enum { MOST_NAMED = 3 };
    const struct operand *operands = profile_operands(profile, expression);
    bool any_has_size = false;
    for (size_t i = 0; i < expression->operand_count; i++)
        any_has_size |= has_telling_size(profile, &operands[i]);
    const struct operand *named[MOST_NAMED];
    size_t count = 0;
    for (size_t i = 0; i < expression->operand_count && count < MOST_NAMED; i++)
        if (any_has_size
                ? has_telling_size(profile, &operands[i])
                : operands[i].type && !operands[i].name && operands[i].role != OPERAND_CALLEE &&
                      !is_iterator(profile, &operands[i]))
            named[count++] = &operands[i];
    for (size_t i = 0; i < count; i++) {
        const char *before_item = i && named[i - 1]->length == 1 ? ": " : ", among them ";
        text_append(text, i == 0                                                ? ""
                          : named[i]->role == OPERAND_ITEM                      ? before_item
                          : i + 1 < count && named[i + 1]->role != OPERAND_ITEM ? ", "
                                                                                : " and ");
        operand_append_words(text, profile, named[i]);
    }
    return count > 0;
}
