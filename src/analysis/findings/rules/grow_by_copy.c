// `x = join(x, more)` in a loop, which copies all of x each time round. The stacks show the
// joining; only the source can show that its result feeds the next round.
#include "analysis/findings/function_tables.h"
#include "analysis/findings/python_source.h"
#include "analysis/findings/suspects.h"

#define MIN_LINE_PCT 1.0
// Of a line's time. The rest goes to making the new piece and freeing the old whole.
#define MIN_JOINING_FRACTION 0.25

enum { LINES_TO_REBIND = 3, MIN_TABLE_CALLS = 200 };

static const struct code_pattern joining[] = {
    {"pandas/core/reshape/concat.py", NAMES("concat")},
    {"pandas/core/", NAMES("_append", "_append_internal", "_setitem_with_indexer_missing")},
    {"pandas/core/frame.py", NAMES("append")},
    {"pandas/core/series.py", NAMES("append")},
    {"numpy/",
     NAMES("append", "insert", "vstack", "hstack", "dstack", "column_stack", "row_stack")},
    {"index_tricks", NAMES("__getitem__")}, // np.r_ and np.c_
    {"<__array_function__", NAMES("concatenate")},
    {"scipy/sparse/", NAMES("vstack", "hstack")},
    {"xarray/", NAMES("concat")},
    {NULL, NAMES("array_concatenate", "PyArray_Concatenate*", "list_concat*", "tupleconcat",
                 "tuple_concat", "bytes_concat", "PyUnicode_Concat", "at::native::cat*")},
    {0},
};
// Setting a row that is not there, as in table.loc[len(table)] = row, always grows the table.
static const struct code_pattern enlarging[] = {
    {"pandas/core/indexing.py", NAMES("_setitem_with_indexer_missing")}, {0}};

// Of `target = value` or `target += value`, for the caller to free; NULL for another statement.
static char *assignment_target(const char *statement, const char **value, bool *is_augmented) {
    const char *colon = strstr(statement, ": ");
    if (colon && name_matches(statement, NAMES("for *", "while *", "if *", "def *")))
        statement = colon + 2;
    const char *equals = strchr(statement, '='), *end = equals;
    if (!equals || equals == statement || equals[1] == '=' || strchr("<>!", equals[-1]))
        return NULL;
    *is_augmented = equals[-1] == '+';
    for (end -= *is_augmented; end > statement && end[-1] == ' ';)
        end--;
    *value = equals + 1;
    return string_copy_bytes(statement, end - statement);
}

// x[1:] or x.tail(9) makes a window that moves, and does not grow.
static bool holds_whole(const char *value, const char *name) {
    const char *at = find_word(value, name);
    return at && !name_matches(at + strlen(name), NAMES("[*", ".iloc*", ".tail*"));
}

// `x = f(x)`, `x += y`, or `new = f(x)` soon followed by `x = new`.
static bool feeds_itself(struct inquiry *inquiry, const struct frame *frame) {
    const char *value, *later_value;
    bool is_augmented;
    SCOPED_FREE char *target = assignment_target(
        python_statement(inquiry, frame->file, frame->line), &value, &is_augmented);
    if (!target)
        return false;
    if (is_augmented) // else the joining may be that of the value's own parts
        return !strpbrk(value, "+") && !strstr(value, "concat") && !strstr(value, "stack(") &&
               !strstr(value, "append(");
    if (holds_whole(value, target))
        return true;
    for (uint32_t line = frame->line + 1; line <= frame->line + LINES_TO_REBIND; line++) {
        SCOPED_FREE char *later = assignment_target(python_statement(inquiry, frame->file, line),
                                                    &later_value, &is_augmented);
        if (later && holds_whole(value, later) &&
            string_equals(later_value + strspn(later_value, " "), target))
            return true;
    }
    return false;
}

// A name that is set afresh earlier in the same round, of its loop or its function, does not grow.
static bool starts_afresh(struct inquiry *inquiry, const struct frame *frame) {
    const char *value;
    bool is_augmented;
    SCOPED_FREE char *target = assignment_target(
        python_statement(inquiry, frame->file, frame->line), &value, &is_augmented);
    uint32_t start = python_loop_around(inquiry, frame->file, frame->line)
                         ?: inquiry->profile->functions.items[frame->function].line;
    size_t indentation = strspn(python_line(inquiry, frame->file, frame->line), " ");
    for (uint32_t line = start + 1; target && start && line < frame->line; line++) {
        const char *code = python_line(inquiry, frame->file, line);
        size_t blanks = strspn(code, " ");
        SCOPED_FREE char *earlier = assignment_target(code + blanks, &value, &is_augmented);
        if (earlier && blanks <= indentation && string_equals(earlier, target) && !is_augmented &&
            !find_word(value, target))
            return true;
    }
    return false;
}

static bool source_shows_growth(struct inquiry *inquiry, node_id node) {
    const struct frame *frame = profile_node_frame(inquiry->profile, node);
    if (string_starts_with(python_statement(inquiry, frame->file, frame->line), "return "))
        frame = profile_node_frame(inquiry->profile, node_own_caller(inquiry, node));
    return feeds_itself(inquiry, frame) && !starts_afresh(inquiry, frame) &&
           python_stack_is_in_loop(inquiry, node);
}

struct line_weights {
    double all, joining, enlarging;
    double joining_in_python; // high where the calls are many and small
    double in_operations;     // in native code that has no name
};

static bool is_growing(struct inquiry *inquiry, const struct own_line *line,
                       const struct line_weights *weights) {
    if (!node_has_trait(inquiry, line->node, TRAIT_PYTHON) ||
        100 * weights->all < MIN_LINE_PCT * inquiry->selection->total.weight)
        return false;
    if (weights->enlarging >= MIN_JOINING_FRACTION * weights->all)
        return true;
    bool joins = weights->joining >= MIN_JOINING_FRACTION * weights->all;
    if (!python_line_count(inquiry, line->file))
        return joins && weights->joining_in_python >= weights->joining / 2 &&
               has_interpreter_frames(inquiry);
    // A stripped interpreter or NumPy does not name the joining, but the statement does.
    const char *statement = python_statement(inquiry, line->file, line->line);
    joins |= weights->in_operations >= 0.8 * weights->all &&
             (strstr(statement, "+ [") || strstr(statement, "concatenate("));
    return joins && source_shows_growth(inquiry, line->node);
}

static void set_words(struct finding *finding) {
    finding->title = "Growing a table or array by copying all of it";
    finding->advice = "collect the pieces in a list, and join them once after the loop.";
}

// A library that joins things for its own ends is not growing the user's table.
static bool is_called_directly(const struct inquiry *inquiry, node_id join) {
    node_id caller = inquiry->stacks[node_parent(inquiry, join)].python;
    if (name_matches(node_name(inquiry, caller), NAMES("wrapper", "public_api")) ||
        string_equals(node_name(inquiry, caller), node_name(inquiry, join))) // a decorator
        caller = inquiry->stacks[node_parent(inquiry, caller)].python;
    return caller == inquiry->stacks[join].own;
}

static struct line_weights *weigh_joining(const struct inquiry *inquiry) {
    SCOPED_MARKS joins = mark_stacks(inquiry, joining, BELOW_OWN_CODE);
    SCOPED_MARKS enlarges = mark_stacks(inquiry, enlarging, BELOW_OWN_CODE);
    struct line_weights *weights = NEW_ARRAY(struct line_weights, inquiry->lines.count);
    vector_for_each (leaf, &inquiry->leaves) {
        struct line_weights *line = &weights[node_own_line(inquiry, *leaf)];
        double weight = node_unclaimed(inquiry, *leaf);
        node_id join = mark_of(joins, *leaf);
        bool is_direct = join && is_called_directly(inquiry, join);
        line->all += weight;
        line->joining += is_direct ? weight : 0;
        line->enlarging += mark_of(enlarges, *leaf) ? weight : 0;
        if (is_direct && node_has_trait(inquiry, join, TRAIT_PYTHON) &&
            ends_in_interpreter(inquiry, *leaf))
            line->joining_in_python += weight;
        line->in_operations += ends_in_nameless_operation(inquiry, *leaf) ? weight : 0;
    }
    return weights;
}

static struct error *judge(struct inquiry *inquiry) {
    SCOPED_FREE struct line_weights *weights = weigh_joining(inquiry);
    SCOPED_FREE bool *grows = NEW_ARRAY(bool, inquiry->lines.count);
    for (uint32_t line = 1; line < inquiry->lines.count; line++)
        grows[line] = is_growing(inquiry, &inquiry->lines.items[line], &weights[line]);
    SCOPED_SUSPECTS suspects = {0};
    vector_for_each (leaf, &inquiry->leaves)
        if (grows[node_own_line(inquiry, *leaf)])
            suspect(inquiry, &suspects, *leaf, *leaf,
                    inquiry->stacks[*leaf].doer == inquiry->stacks[*leaf].own ? "built-in"
                                                                              : "library");
    for (struct finding *finding;
         (finding = convict_next_function(inquiry, &suspects, MIN_FINDING_PCT));) {
        set_words(finding);
        if (string_equals(suspects.details.items[0].detail, "built-in")) {
            finding->title = "Growing a list or string by copying all of it";
            finding->advice =
                "append the pieces to a list; for a string, join them once after the loop.";
        }
        finding->evidence = "This line joins data again and again, and each time copies all that "
                            "it joins. Twice the pieces can take four times as long.";
    }
    return NULL;
}

static struct error *judge_table(struct inquiry *inquiry) {
    const struct code_pattern appending[] = {{"concat.py", NAMES("concat")},
                                             {"frame.py", NAMES("append", "_append")},
                                             {"function_base", NAMES("append")},
                                             {0}};
    struct finding *finding = convict_from_table(inquiry, appending, MIN_TABLE_CALLS);
    if (finding)
        set_words(finding);
    return NULL;
}

const struct rule grow_by_copy_rule = {
    .name = "grow-by-copy", .judge = judge, .judge_table = judge_table};
