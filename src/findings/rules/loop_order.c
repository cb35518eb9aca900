// Two nested loops that walk an array across its order in memory. The machine code shows the nest
// and its strides. Where both strides are set at run time, as for Fortran's assumed shapes, the
// subscripts in the source tell which is the short one.
#include "findings/candidates.h"
#include "findings/code.h"
#include "findings/sites/loops.h"

#include <ctype.h>

#define MIN_LOOP_PCT 10.0
// An inner loop of a few rounds reads a few streams side by side, which is fast. It leaves more
// than this part of its time to the loop around it.
#define MOST_FRACTION_IN_OUTER_LOOP 0.1
enum { MOST_NAME_BYTES = 32, MOST_LINES_TO_OUTER_HEAD = 30 };

struct loop {
    uint32_t line; // 0 for none
    char counter[MOST_NAME_BYTES];
};

struct nest {
    struct source_lines text;
    bool is_fortran;
    struct loop inner, outer;
    uint32_t last_line;
};

// `do j = 1, n` or `for (int j = 0; j < n; j++)`.
static struct loop loop_at(const struct nest *nest, uint32_t line) {
    const char *code = nest->text.lines[line - 1], *end = strchr(code, '=');
    code += strspn(code, " ");
    bool is_loop =
        nest->is_fortran ? strncasecmp(code, "do ", 3) == 0 : find_word(code, "for") == code;
    if (!is_loop || !end)
        return (struct loop){0};
    struct loop loop = {line};
    while (end[-1] == ' ')
        end--;
    const char *start = end;
    while (start > code && strchr(NAME_BYTES, start[-1]))
        start--;
    snprintf(loop.counter, sizeof loop.counter, "%.*s", (int)(end - start), start);
    return loop;
}

// A compiler may give a loop the line of its first statement.
static struct loop loop_from(const struct nest *nest, uint32_t line) {
    for (int i = 0; i < MOST_LINES_TO_OUTER_HEAD && line && line <= nest->text.count; i++, line--)
        if (loop_at(nest, line).line)
            return loop_at(nest, line);
    return (struct loop){0};
}

static bool holds_word(const char *from, const char *to, const char *word) {
    const char *at = find_word(from, word);
    return at && at < to;
}

// Where an array's subscripts lie in a line: the one along which it is contiguous, and the others.
struct subscripts {
    const char *near, *near_end, *far, *far_end;
};

// `open` is a bracket that follows a name. False unless it has two subscripts or more.
static bool read_subscripts(const struct nest *nest, const char *open, struct subscripts *found) {
    const char *at = open, *split = NULL;
    for (int depth = 0; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (nest->is_fortran ? depth == 1 && *at == ',' && !split : depth == 0 && at[1] == '[')
            split = at;
        else if (depth == 0)
            break;
    }
    *found = nest->is_fortran ? (struct subscripts){open, split, split, at}
                              : (struct subscripts){split, at, open, split};
    return split && *at;
}

// Whether some array is walked across its order now, and none would be after a swap.
static bool gains_from_swap(const struct nest *nest) {
    bool gains = false;
    for (uint32_t line = nest->inner.line; line <= MIN(nest->last_line, nest->text.count); line++) {
        const char *code = nest->text.lines[line - 1];
        for (const char *at = code; (at = strchr(at, nest->is_fortran ? '(' : '[')); at++) {
            struct subscripts found;
            if (at == code || !strchr(NAME_BYTES, at[-1]) || !read_subscripts(nest, at, &found))
                continue;
            if (holds_word(found.far, found.far_end, nest->outer.counter))
                return false;
            gains |= holds_word(found.far, found.far_end, nest->inner.counter) &&
                     holds_word(found.near, found.near_end, nest->outer.counter);
        }
    }
    return gains;
}

static bool is_crossed(struct rule_context *context, struct code_location at, struct nest *nest) {
    const struct machine_loop *loop = at.loop;
    const struct machine_loop *outer =
        loop->parent == NO_LOOP ? NULL : &at.routine->loops.items[loop->parent];
    if (!outer || !loop->is_innermost || loop->is_transposed || loop_waits_for_divisions(loop) ||
        outer->own_weight > MOST_FRACTION_IN_OUTER_LOOP * loop->own_weight ||
        !(loop->is_crossed || loop->stride_counts[STRIDE_VARIABLE] ||
          loop->stride_counts[STRIDE_LONG]))
        return false;
    const struct instruction_line *place = loop->place ?: &(struct instruction_line){0};
    const char *suffix = strrchr(profile_string(context->profile, place->file), '.');
    *nest = (struct nest){source_lines_of(&context->sources, place->file),
                          .is_fortran = suffix && tolower((unsigned char)suffix[1]) == 'f',
                          .last_line = loop->last_line};
    nest->inner = loop_from(nest, place->line);
    if (nest->inner.line && outer->place && outer->place->file == place->file &&
        outer->place->function == place->function)
        nest->outer = loop_from(nest, MIN(outer->place->line, nest->inner.line - 1));
    return loop->is_crossed || (nest->outer.line && gains_from_swap(nest));
}

static void describe(struct rule_context *context, struct finding *finding,
                     struct code_location at) {
    struct nest nest;
    is_crossed(context, at, &nest);
    if (nest.inner.line) {
        finding->file = at.loop->place->file;
        finding->line = nest.inner.line;
        finding->source = "";
    }
    finding->title = "A loop that jumps through an array";
    finding->evidence = context_format(
        context,
        "%s keeps neighbours in the %s subscript together in memory, but the inner loop%s%s%s "
        "steps through another. In a large array each step then misses the cache.",
        nest.is_fortran ? "Fortran" : "C", nest.is_fortran ? "first" : "last",
        nest.inner.line ? ", over " : "", nest.inner.counter, nest.inner.line ? "," : "");
    finding->advice =
        !nest.outer.line
            ? "if the order of the steps does not matter, swap this loop with the one around it."
        : find_word(nest.text.lines[nest.inner.line - 1], nest.outer.counter)
            ? context_format(context,
                             "store that array the other way round, or keep such a copy of it. "
                             "The loops cannot simply be swapped: this one's bounds depend on %s.",
                             nest.outer.counter)
            : context_format(context,
                             "if the order of the steps does not matter, swap the loops at lines "
                             "%u and %u, so that %s is the inner one.",
                             nest.outer.line, nest.inner.line, nest.outer.counter);
}

// The loop's own instruction ran, and the function that holds it is the user's.
static struct code_location own_loop(struct rule_context *context, node_id leaf) {
    node_id own = context->stacks[leaf].own;
    uint64_t address = profile_node_frame(context->profile, leaf)->address;
    return own && address && address == profile_node_frame(context->profile, own)->address
               ? running_loop(context, leaf)
               : (struct code_location){0};
}

static struct error *evaluate(struct rule_context *context) {
    SCOPED(id_map_deinit) struct id_map is_judged = {0};
    vector_for_each (first, &context->leaves) {
        struct code_location at = own_loop(context, *first);
        struct nest nest;
        uint32_t ignored;
        if (!at.loop || 100 * at.loop->own_weight < MIN_LOOP_PCT * context->notable_of ||
            id_map_get(&is_judged, (uintptr_t)at.loop, &ignored))
            continue;
        id_map_set(&is_judged, (uintptr_t)at.loop, true);
        if (!is_crossed(context, at, &nest))
            continue;
        SCOPED_CANDIDATES candidates = {0};
        vector_for_each (leaf, &context->leaves)
            if (own_loop(context, *leaf).loop == at.loop)
                candidates_add(context, &candidates, *leaf, *leaf, "");
        struct finding *finding = emit_finding(context, &candidates, MIN_LOOP_PCT);
        if (finding)
            describe(context, finding, at);
    }
    return NULL;
}

const struct rule loop_order_rule = {.name = "loop-order", .evaluate = evaluate};
