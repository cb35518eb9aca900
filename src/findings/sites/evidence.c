#include "findings/sites/evidence.h"

#include "analysis/tables/expressions.h"
#include "base/wildcards.h"
#include "findings/sites/calls.h"
#include "profile/model/ownership.h"
#include "profile/model/roles.h"

// Regular expressions take too long on more.
enum { LONGEST_STATEMENT = 600, MOST_BLOCK_LINES = 300 };
enum { MOST_CALLERS = 24, MOST_STACKS_ASKED = 128 };
// In a table, a function that is called this often is taken to be in a loop.
enum { MANY_CALLS = 100 };

static const char *keep(struct rule_context *context, const char *bytes, size_t length) {
    while (length && bytes[length - 1] == ' ')
        length--;
    return length ? arena_copy(&context->sources.arena, bytes, length) : NULL;
}

static const char *code_of(struct rule_context *context, struct code_file file,
                           struct line_span span, const char *separator) {
    SCOPED_TEXT text = {0};
    text_append_code(&text, file, span, separator);
    return keep(context, text_string(&text), text.length);
}

static uint32_t languages_of(const struct rule_context *context, const struct site *site,
                             struct code_file code) {
    const struct profile *profile = context->profile;
    bool is_table = context->selection->is_estimated;
    function_id id = site->function ?: is_table ? site->called : 0;
    const struct function *function = &profile->functions.items[id];
    if (!id)
        return 1 << SITE_INSTALLED;
    if (function->language == LANGUAGE_CYTHON || function->language == LANGUAGE_NUMBA)
        return 1 << (function->language == LANGUAGE_CYTHON ? SITE_CYTHON : SITE_NUMBA);
    if (context->traits[id] & TRAIT_PYTHON)
        return 1 << SITE_PYTHON;
    const char *path = profile_string(profile, site->file);
    if (function->language != LANGUAGE_NATIVE && function->language != LANGUAGE_UNKNOWN)
        return 0;
    enum site_language language =
        code.syntax == SYNTAX_FORTRAN  ? SITE_FORTRAN
        : string_ends_with(path, ".c") ? SITE_C
        : name_matches(path, NAMES("*.C", "*.cc", "*.hh", "*pp", "*xx")) ||
                strpbrk(profile_string(profile, function->signature), "(:")
            ? SITE_CXX
        : string_ends_with(path, ".h") ? SITE_C
                                       : SITE_NATIVE;
    return 1 << SITE_NATIVE | 1 << language;
}

// Where there are no columns, the statement's value stands for the expression.
static const char *value_of(const char *statement) {
    const char *equals = code_assignment(statement);
    const char *value =
        equals ? equals + 1
               : statement + (string_starts_with(statement, "return ") ? strlen("return") : 0);
    return value + strspn(value, " ");
}

static const char *own_expression(struct rule_context *context, const struct site *site,
                                  const char *statement) {
    SCOPED_TEXT raw = {0};
    SCOPED_TEXT text = {0};
    if (!site->expression || !expression_append_text(&raw, &context->sources, site->expression))
        return NULL;
    const char *line = text_string(&raw);
    text_append_code(&text, (struct code_file){{.lines = &line, .count = 1}},
                     (struct line_span){1, 1}, "");
    // In a chain that is broken across lines, Python's columns begin at the method's name.
    const char *found = text.length ? strstr(statement, text.bytes) : NULL;
    if (found > statement && found[-1] == '.')
        return keep(context, found - 1, text.length + 1);
    return keep(context, text_string(&text), MIN(text.length, LONGEST_STATEMENT));
}

// Finds the text before the last brackets, if the expression is a name or a chain that ends in
// some.
static void split_expression(struct rule_context *context, struct site_evidence *evidence,
                             const char *text, bool is_exact) {
    const char *open = NULL, *dot = NULL, *at = text;
    for (; *at; at = code_step(at)) {
        if (!is_exact && !strchr(NAME_BYTES ".([", *at))
            return;
        open = strchr("([", *at) && at > text ? at : NULL;
        dot = *at == '.' ? at : dot;
    }
    // Without columns, the time could as well be that of a call among the arguments.
    if (open && *open == '(' && (is_exact || !strchr(open + 1, '(')))
        evidence->callee = keep(context, text, open - text);
    if (open && *open == '[')
        evidence->receiver = keep(context, text, open - text);
    else if (dot)
        evidence->receiver = keep(context, text, dot - text);
}

static void read_text(struct rule_context *context, const struct site *site,
                      struct site_evidence *evidence) {
    struct line_span span = {site->line, site->line};
    if (context->selection->is_estimated || !code_has_line(evidence->code, site->line))
        return;
    if (site->expression)
        span.last = MAX(site->expression->end_line, site->line);
    evidence->statement_lines = code_statement(evidence->code, span);
    const char *statement = code_of(context, evidence->code, evidence->statement_lines, " ");
    if (!statement)
        return;
    evidence->statement = statement =
        keep(context, statement, MIN(strlen(statement), LONGEST_STATEMENT));
    const char *equals = code_assignment(statement);
    if (equals) {
        while (equals > statement && strchr("+-*/|&^%@", equals[-1]))
            equals--;
        evidence->target = keep(context, statement, equals - statement);
    }
    evidence->expression = own_expression(context, site, statement);
    if (!evidence->expression) {
        evidence->expression = statement;
        if (evidence->languages & 1 << SITE_PYTHON)
            split_expression(context, evidence, value_of(statement), false);
    } else if (site->expression->operation == OPERATION_CALL ||
               (site->expression->operation >= OPERATION_GET_ITEM &&
                site->expression->operation <= OPERATION_SET_ATTRIBUTE)) {
        split_expression(context, evidence, evidence->expression, true);
    }
    if (site->expression && site->expression->operation != OPERATION_CALL)
        evidence->callee = NULL;
}

// Bytecode knows the loops of Python; otherwise the indentation has to show them.
static int loops_around(struct rule_context *context, const struct frame *frame) {
    if (frame->expression)
        return context->profile->expressions.items[frame->expression].loop_depth;
    struct code_file code = code_file_of(&context->sources, frame->file);
    if (!code_has_line(code, frame->line))
        return UNKNOWN_DEPTH;
    const char *line = code.text.lines[frame->line - 1];
    int depth = code.syntax == SYNTAX_PYTHON && find_word(line, "for") > line + strspn(line, " ");
    for (struct line_span loop = code_loop_around(code, frame->line); loop.first;
         loop = code_outer_loop(code, loop))
        depth++;
    return depth;
}

uint64_t repeating_loop(struct rule_context *context, node_id own, enum nest_level level) {
    for (int i = 0; own && i < MOST_CALLERS; i++, own = node_own_caller(context, own)) {
        const struct frame *frame = profile_node_frame(context->profile, own);
        const struct expression *at = &context->profile->expressions.items[frame->expression];
        if (loops_around(context, frame) > 0)
            return key_of_pair(frame->function,
                               level == INNERMOST_LOOP ? at->loop_line : at->outer_loop_line);
    }
    return 0;
}

// Whether a library or a built-in function calls this frame, as apply and sorted do. Python's own
// library is left out: it also starts threads, imports modules and wraps functions.
static bool is_callback(const struct rule_context *context, node_id own) {
    const struct profile *profile = context->profile;
    node_id library = context->stacks[node_parent(context, own)].called;
    if (name_matches(node_name(context, own), NAMES("<lambda>", "<genexpr>")))
        return true;
    return library && node_has_trait(context, own, TRAIT_PYTHON) &&
           !node_has_trait(context, library, TRAIT_SUPPORT) &&
           !string_equals(node_name(context, own), "<module>") &&
           node_layer(context, library) != LAYER_OTHER &&
           !name_matches(profile_string(profile, profile_node_function(profile, library)->file),
                         NAMES("<frozen *", "*/click/*", "*/typer/*", "*/IPython/*")) &&
           !path_is_python_standard_library(
               profile_string(profile, profile_node_function(profile, library)->file));
}

static void count_loops(struct rule_context *context, const struct site *site,
                        struct site_evidence *evidence) {
    bool is_known = true, is_called_back = false;
    node_id own = site->node;
    for (int i = 0; own && i < MOST_CALLERS; i++, own = node_own_caller(context, own)) {
        int depth = loops_around(context, profile_node_frame(context->profile, own));
        is_known &= depth != UNKNOWN_DEPTH;
        evidence->loop_depth += MAX(depth, 0);
        is_called_back |= is_callback(context, own);
    }
    is_known &= site->node != 0;
    // Compiled code may not be indented.
    evidence->is_repeated = evidence->loop_depth || is_called_back || evidence->recursion
                                ? ANSWER_YES
                            : is_known && evidence->languages & 1 << SITE_PYTHON ? ANSWER_NO
                                                                                 : ANSWER_UNKNOWN;
    if (site->calls != UNKNOWN_COUNT)
        evidence->is_repeated = site->calls >= MANY_CALLS ? ANSWER_YES : ANSWER_NO;
    if (!is_known && !evidence->loop_depth)
        evidence->loop_depth = UNKNOWN_DEPTH;
}

static void find_own_loops(const struct rule_context *context, const struct site *site,
                           struct site_evidence *evidence) {
    const struct expression *expression = site->expression;
    if (expression) {
        evidence->loop = (struct line_span){expression->loop_line, expression->loop_end_line};
        evidence->outermost_loop =
            (struct line_span){expression->outer_loop_line, expression->outer_loop_end_line};
    }
    // To its author, a generator expression is part of the function around it.
    bool is_nested =
        name_matches(context->short_names[site->function], NAMES("<genexpr>", "<*comp>"));
    if ((expression && !is_nested) || !evidence->statement)
        return;
    struct line_span statement = evidence->statement_lines;
    bool is_comprehension = evidence->code.syntax == SYNTAX_PYTHON &&
                            find_word(evidence->statement, "for") > evidence->statement;
    struct line_span loop = code_loop_around(evidence->code, statement.first);
    evidence->outermost_loop = evidence->loop = is_comprehension ? statement : loop;
    for (; loop.first; loop = code_outer_loop(evidence->code, loop))
        evidence->outermost_loop = loop;
}

static enum recursion find_recursion(struct rule_context *context, const struct site *site) {
    double all = 0, recursive = 0;
    const struct frame *first_call = NULL;
    bool branches = false;
    for (size_t i = 0; i < site->stacks.count; i += 1 + site->stacks.count / MOST_STACKS_ASKED) {
        struct site_stack stack = site->stacks.items[i];
        // A site with its callbacks stands at the outermost call, so the others are below it.
        node_id own = site->has_callbacks ? context->stacks[stack.leaf].own : stack.own;
        int count = 0;
        for (int k = 0; own && k < MOST_CALLERS; k++, own = node_own_caller(context, own)) {
            const struct frame *frame = profile_node_frame(context->profile, own);
            if (frame->function != site->function || !count++)
                continue;
            branches |= first_call ? frame->line != first_call->line ||
                                         frame->expression != first_call->expression
                                   : loops_around(context, frame) > 0;
            first_call = first_call ?: frame;
        }
        double weight = stack_self(context->selection, stack.leaf).weight;
        all += weight;
        recursive += count > 1 ? weight : 0;
    }
    return recursive <= all / 2 ? RECURSION_NO : branches ? RECURSION_BRANCHING : RECURSION_YES;
}

// "np.max" for a library's max, which alone would read as Python's own.
static const char *as_written(struct rule_context *context, const char *statement,
                              const char *name) {
    const char *start = find_word(statement, name), *end = start ? start + strlen(name) : NULL;
    if (!start || *end != '(' || find_word(end, name))
        return name;
    while (start > statement && strchr(NAME_BYTES ".", start[-1]))
        start--;
    return *start == '.' ? name : keep(context, start, end - start);
}

struct site_evidence *site_evidence(struct rule_context *context, struct site *site) {
    if (site->evidence)
        return site->evidence;
    struct site_evidence *evidence = site->evidence =
        arena_allocate(&context->sources.arena, sizeof *evidence);
    evidence->code = code_file_of(&context->sources, site->file);
    evidence->languages = languages_of(context, site, evidence->code);
    read_text(context, site, evidence);
    evidence->call_names = names_of_call(context, site, evidence->callee, &evidence->call);
    if (!evidence->callee && evidence->call && evidence->statement &&
        evidence->languages & 1 << SITE_PYTHON)
        evidence->call = as_written(context, evidence->statement, evidence->call);
    evidence->recursion = find_recursion(context, site);
    count_loops(context, site, evidence);
    find_own_loops(context, site, evidence);
    return evidence;
}

static struct line_span function_span(const struct rule_context *context, const struct site *site) {
    bool is_region = function_roles(context->profile, site->function) & ROLE_PARALLEL_REGION;
    return code_function(site->evidence->code,
                         is_region ? 0 : context->profile->functions.items[site->function].line,
                         site->line);
}

static const char *block_text(struct rule_context *context, const struct site *site,
                              struct line_span span) {
    if (site->line > MOST_BLOCK_LINES && span.first)
        span.first = MAX(span.first, site->line - MOST_BLOCK_LINES);
    span.last = MIN(span.last, site->line + MOST_BLOCK_LINES);
    return code_of(context, site->evidence->code, span, "\n") ?: "";
}

const char *site_source(struct rule_context *context, struct site *site, enum condition_key key) {
    struct site_evidence *evidence = site_evidence(context, site);
    if (!evidence->statement)
        return NULL;
    switch (key) {
    case ASKS_EXPRESSION:
        return evidence->expression;
    case ASKS_LOOP_SOURCE:
        return evidence->loop_source =
                   evidence->loop_source ?: block_text(context, site, evidence->outermost_loop);
    case ASKS_FUNCTION_SOURCE:
        return evidence->function_source =
                   evidence->function_source
                       ?: block_text(context, site, function_span(context, site));
    case ASKS_FILE_SOURCE:
        return evidence->file_source =
                   evidence->file_source
                       ?: code_of(context, evidence->code, (struct line_span){1, UINT32_MAX}, "\n");
    default:
        return evidence->statement;
    }
}
