#include "findings/sites/invariance.h"

#include "base/wildcards.h"
#include "findings/sites/calls.h"
#include "findings/sites/frames.h"

#include <ctype.h>

static bool holds_name(const char *from, const char *to, const char *name) {
    for (const char *at = from; (at = find_word(at, name)) && at < to; at++)
        if (at == from || at[-1] != '.')
            return true;
    return false;
}

// Whether `name` stands between the two words, anywhere in the statement.
static bool is_between(const char *statement, const char *opening, const char *closing,
                       const char *name) {
    for (const char *at = statement; (at = find_word(at, opening)); at++)
        if (holds_name(at, (closing ? find_word(at, closing) : NULL) ?: strchr(at, '\0'), name))
            return true;
    return false;
}

// name.method(...) may change it, unless the method is one of those that only read.
static bool calls_method_of(const char *statement, const char *name, const char *own_code) {
    static const char *const reading[] = {
        "get",   "items", "keys",  "values", "sum",    "mean",       "std",      "min", "max",
        "dot",   "copy",  "index", "count",  "astype", "reshape",    "any",      "all", "split",
        "strip", "lower", "upper", "format", "join",   "startswith", "endswith", NULL};
    for (const char *at = statement; (at = find_word(at, name)); at++) {
        const char *end = at, *method = NULL;
        for (; *end && strchr(NAME_BYTES ".[", *end); end = code_step(end))
            method = *end == '.' ? end + 1 : method;
        if (!method || *end != '(')
            continue;
        SCOPED_FREE char *chain = string_copy_bytes(at, end - at);
        if (!strstr(own_code, chain) && !name_matches(chain + (method - at), reading))
            return true;
    }
    return false;
}

static bool may_change(const char *statement, const char *name, const char *own_code) {
    if (!find_word(statement, name))
        return false;
    const char *equals = code_assignment(statement), *walrus = strstr(statement, ":="),
               *out = strstr(statement, "out=");
    if ((equals && holds_name(statement, equals, name)) ||
        (walrus && holds_name(statement, walrus, name)) ||
        (out && holds_name(out, strchr(out, '\0'), name)) ||
        is_between(statement, "for", "in", name) || is_between(statement, "as", NULL, name) ||
        is_between(statement, "del", NULL, name) || is_between(statement, "lambda", NULL, name))
        return true;
    // A call whose result is not kept is there to change something.
    bool is_bare_call = !equals && string_ends_with(statement, ")") &&
                        statement[strspn(statement, NAME_BYTES ".")] != ' ';
    bool is_only_in_own_code =
        strstr(statement, own_code) && !holds_name(statement, strstr(statement, own_code), name);
    return (is_bare_call && !is_only_in_own_code && !string_starts_with(statement, "print(")) ||
           calls_method_of(statement, name, own_code);
}

static bool is_changed_in(struct code_file file, struct line_span span, const char *name,
                          const char *own_code) {
    SCOPED_TEXT text = {0};
    for (uint32_t line = span.first; line <= span.last; line++) {
        struct line_span statement = code_statement(file, (struct line_span){line, line});
        text_truncate(&text, 0);
        text_append_code(&text, file, statement, " ");
        if (!string_starts_with(text_string(&text), "def ") &&
            may_change(text_string(&text), name, own_code))
            return true;
        line = statement.last;
    }
    return false;
}

// Only the operands can show that a caller's loop passes the same things each time.
static bool has_same_operands(const struct profile *profile, const struct expression *expression) {
    const struct operand *operands = expression ? profile_operands(profile, expression) : NULL;
    for (size_t i = 0; operands && i < expression->operand_count; i++)
        if (operands[i].role != OPERAND_CALLEE && !(operands[i].flags & OPERAND_IS_SAME_OBJECT))
            return false;
    return operands != NULL;
}

// Steps to the next name that is no attribute, keyword argument or word in a plain string.
static const char *next_name(const char *code, const char *at, size_t *length) {
    while (*at) {
        *length = strspn(at, NAME_BYTES);
        const char *end = at + *length;
        if (!*length)
            at = strchr("\"'", *at) ? code_step(at) : at + 1;
        else if (*end && strchr("\"'", *end)) // an f-string's names count
            at = memchr(at, 'f', *length) ? end + 1 : end;
        else if (isdigit((unsigned char)*at) || (at > code && at[-1] == '.') ||
                 (*end == '=' && end[1] != '='))
            at = end;
        else
            return at;
    }
    return NULL;
}

// As `name[i] = x`, `name.count += 1` and `name.add(x)` do.
static bool changes_in_place(const char *statement, const char *name) {
    size_t length = strlen(name);
    return strncmp(statement, name, length) == 0 && statement[length] &&
           strchr(".[", statement[length]);
}

static bool draws_at_random(const char *statement) {
    for (const char *const *word = NAMES("random", "rand", "rng"); *word; word++)
        if (find_word(statement, *word))
            return true;
    return false;
}

static bool has_effects(struct code_file file, struct line_span function) {
    SCOPED_TEXT heading = {0}, text = {0};
    for (uint32_t line = function.first; line <= function.last; line++) {
        struct line_span span = code_statement(file, (struct line_span){line, line});
        text_truncate(&text, 0);
        text_append_code(&text, file, span, " ");
        line = span.last;
        const char *statement = text_string(&text), *parameters = text_string(&heading);
        if (string_starts_with(statement, "def ") && !heading.length) {
            text_append(&heading, strchrnul(statement, '('));
            continue;
        }
        if (string_starts_with(statement, "global ") || draws_at_random(statement))
            return true;
        size_t length;
        for (const char *at = parameters; (at = next_name(parameters, at, &length)); at += length) {
            SCOPED_FREE char *name = string_copy_bytes(at, length);
            if (changes_in_place(statement, name))
                return true;
        }
    }
    return false;
}

// Whether the user's functions that the site calls do more than compute a value.
static bool calls_code_with_effects(struct rule_context *context, const struct site *site) {
    if (!site->has_callbacks || !site->expression || site->expression->operation != OPERATION_CALL)
        return false;
    SCOPED_FREE double *fractions = site_fractions_below(context, site);
    for (function_id id = 1; id < context->profile->functions.count; id++) {
        const struct function *function = &context->profile->functions.items[id];
        if (!(fractions[id] > 0) || context->selection->layers[id] != LAYER_USER ||
            *context->short_names[id] == '<') // a lambda or a comprehension
            continue;
        struct code_file file = code_file_of(&context->sources, function->file);
        if (file.syntax != SYNTAX_PYTHON || !code_has_line(file, function->line))
            continue;
        uint32_t line = function->line; // that of its first decorator, if it has any
        while (line < file.text.count && !find_word(file.text.lines[line - 1], "def"))
            line++;
        if (has_effects(file, code_function(file, 0, line)))
            return true;
    }
    return false;
}

enum answer site_keeps_invariant(struct rule_context *context, struct site *site,
                                 const char *code) {
    const struct site_evidence *evidence = site_evidence(context, site);
    if (!evidence->statement || evidence->is_repeated == ANSWER_UNKNOWN)
        return ANSWER_UNKNOWN;
    if (evidence->is_repeated == ANSWER_NO)
        return ANSWER_NO;
    bool is_in_caller = !evidence->loop.first;
    struct line_span span =
        is_in_caller ? code_function(evidence->code, 0, site->line) : evidence->loop;
    size_t length;
    for (const char *at = code; (at = next_name(code, at, &length)); at += length) {
        SCOPED_FREE char *name = string_copy_bytes(at, length);
        if (name_is_imported(context, site->file, name) ||
            name_matches(
                name, NAMES("None", "True", "False", "in", "not", "and", "or", "is", "if", "else")))
            continue;
        bool is_function = at[length] == '(';
        if ((is_in_caller && !is_function &&
             !has_same_operands(context->profile, site->expression)) ||
            (!is_function && is_changed_in(evidence->code, span, name, evidence->expression)))
            return ANSWER_NO;
    }
    return calls_code_with_effects(context, site) ? ANSWER_NO : ANSWER_YES;
}
