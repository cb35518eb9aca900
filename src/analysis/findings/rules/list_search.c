// `x in items`, index, count and remove on a list or tuple, which compare item after item.
#include "analysis/findings/function_tables.h"
#include "analysis/findings/python_source.h"
#include "analysis/findings/suspects.h"

// Of a line's time. With short lists, or a set, the line's own bytecode takes more than the rest.
#define MIN_SEARCH_FRACTION 0.5
#define MIN_NAMELESS_FRACTION 0.9
#define MIN_COMPARING_FRACTION 0.4

static const struct code_pattern searching[] = {
    {NULL,
     NAMES("list_contains", "list_index*", "listindex", "list_count*", "listcount", "list_remove*",
           "listremove", "tuplecontains", "tuple_contains", "tuple_index*", "tuple_count*",
           "deque_contains*", "deque_index*", "deque_remove*", "_PySequence_IterSearch")},
    {0},
};
static const struct code_pattern comparing[] = {{NULL, NAMES("*_RichCompare", "*_RichCompareBool")},
                                                {0}};
static const struct code_pattern other_look_ups[] = {
    {NULL, NAMES("PySet_Contains", "PyDict_Contains", "PyUnicode_Contains", "PyObject_Hash")}, {0}};

// The name after an `in` that belongs to no `for`, or before .index( and its like; or NULL.
static char *searched_name(const char *code) {
    static const char NAME_BYTES[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    const char *loop = find_word(code, "for");
    for (const char *in = code; (in = find_word(in, "in")); in += 2) {
        if (loop && loop < in) {
            loop = find_word(in, "for");
            continue;
        }
        in += 2 + strspn(in + 2, " ");
        return string_copy_bytes(in, strspn(in, NAME_BYTES));
    }
    const char *end = strstr(code, ".index(") ?: strstr(code, ".count(") ?: strstr(code, ".remove(");
    const char *start = end;
    while (start && start > code && strchr(NAME_BYTES, start[-1]))
        start--;
    return end ? string_copy_bytes(start, end - start) : NULL;
}

// Whether the file makes a list of that name anywhere, and nowhere a set, a dict or a string.
static bool is_made_as_list(struct inquiry *inquiry, string_id file, const char *name) {
    bool is_list = false;
    name = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    for (uint32_t line = 1; line <= python_line_count(inquiry, file); line++) {
        const char *at = find_word(python_line(inquiry, file, line), name);
        if (!at)
            continue;
        at += strlen(name);
        is_list |= string_starts_with(at, ".append(");
        at += strspn(at, " ");
        if (at[0] != '=' || at[1] == '=')
            continue;
        at += 1 + strspn(at + 1, " ");
        if (name_matches(at, NAMES("set(*", "frozenset(*", "dict(*", "{*", "\"*", "'*")))
            return false;
        is_list |= name_matches(at, NAMES("[*", "list(*", "tuple(*", "sorted(*", "*.tolist()*",
                                          "*.split(*", "*.readlines()*"));
    }
    return is_list;
}

// In a stripped interpreter the search has no name. The line must hold one, and either the stacks
// show its comparisons or the source shows its list.
static bool source_shows_search(struct inquiry *inquiry, const struct own_line *line,
                                bool compares) {
    SCOPED_FREE char *name = searched_name(python_line(inquiry, line->file, line->line));
    return name && (compares || is_made_as_list(inquiry, line->file, name));
}

static void set_words(struct finding *finding) {
    finding->title = "Searching a list item by item";
    finding->advice = "make a set of the list once, before the loop, and search that. For index(), "
                      "make a dict from item to position; for count(), a Counter.";
}

static void gather_nameless(struct inquiry *inquiry, struct suspects *suspects, const double *all,
                            struct marks searches) {
    SCOPED_FREE double *nameless = NEW_ARRAY(double, inquiry->lines.count);
    vector_for_each (leaf, &inquiry->leaves)
        if (ends_in_nameless_operation(inquiry, *leaf) &&
            inquiry->stacks[*leaf].doer == inquiry->stacks[*leaf].own)
            nameless[node_own_line(inquiry, *leaf)] += node_unclaimed(inquiry, *leaf);
    SCOPED_MARKS comparisons = mark_stacks(inquiry, comparing, BELOW_OWN_CODE);
    SCOPED_FREE double *in_comparisons = weigh_marked_lines(inquiry, comparisons);
    SCOPED_FREE bool *is_search = NEW_ARRAY(bool, inquiry->lines.count);
    for (uint32_t line = 1; line < inquiry->lines.count; line++)
        is_search[line] =
            100 * nameless[line] >= inquiry->selection->total.weight &&
            nameless[line] >= MIN_NAMELESS_FRACTION * all[line] &&
            source_shows_search(inquiry, &inquiry->lines.items[line],
                                in_comparisons[line] >= MIN_COMPARING_FRACTION * all[line]);
    SCOPED_MARKS others = mark_stacks(inquiry, other_look_ups, BELOW_OWN_CODE);
    vector_for_each (leaf, &inquiry->leaves)
        if (is_search[node_own_line(inquiry, *leaf)] && !mark_of(searches, *leaf) &&
            !mark_of(others, *leaf))
            suspect(inquiry, suspects, *leaf, *leaf, "");
}

static struct error *judge(struct inquiry *inquiry) {
    if (!has_interpreter_frames(inquiry))
        return NULL;
    SCOPED_MARKS searches = mark_stacks(inquiry, searching, THROUGH_OWN_CODE);
    SCOPED_FREE double *all = weigh_lines(inquiry);
    SCOPED_FREE double *in_searches = weigh_marked_lines(inquiry, searches);
    SCOPED_SUSPECTS suspects = {0};
    vector_for_each (leaf, &inquiry->leaves) {
        node_id mark = mark_of(searches, *leaf);
        uint32_t line = node_own_line(inquiry, mark);
        // A search inside a library is not the user's to change.
        if (line && inquiry->stacks[mark].python == inquiry->stacks[mark].own &&
            in_searches[line] >= MIN_SEARCH_FRACTION * all[line])
            suspect(inquiry, &suspects, *leaf, mark, "");
    }
    gather_nameless(inquiry, &suspects, all, searches);
    for (struct finding *finding;
         (finding = convict_next_function(inquiry, &suspects, MIN_FINDING_PCT));) {
        set_words(finding);
        finding->evidence = "This line compares a value with one item after another. A set or dict "
                            "finds it in one step, however many items there are.";
    }
    return NULL;
}

static struct error *judge_table(struct inquiry *inquiry) {
    const struct code_pattern methods[] = {
        {"", NAMES("*'index' of 'list'*", "*'count' of 'list'*", "*'remove' of 'list'*")}, {0}};
    struct finding *finding = convict_self_from_table(inquiry, methods, MIN_FINDING_PCT);
    if (finding)
        set_words(finding);
    return NULL;
}

const struct rule list_search_rule = {
    .name = "list-search", .judge = judge, .judge_table = judge_table};
