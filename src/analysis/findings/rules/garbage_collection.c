// Python's cycle collector, charged to the line that creates the objects.
#include "analysis/findings/python_source.h"
#include "analysis/findings/suspects.h"

static const struct code_pattern collecting[] = {
    {NULL, NAMES(MARKER_COLLECTION, "gc_collect_main", "gc_collect_with_callback", "_PyGC_Collect",
                 "collect_with_callback", "gc_collect_region")},
    {0},
};

// A collection often starts inside a constructor, but it is the caller who makes so many.
static node_id creator_of(const struct inquiry *inquiry, node_id mark) {
    node_id own = node_own_caller(inquiry, mark);
    while (name_matches(node_name(inquiry, own), NAMES("__init__", "__new__", "__post_init__")) &&
           node_own_caller(inquiry, own))
        own = node_own_caller(inquiry, own);
    return own;
}

static struct error *judge(struct inquiry *inquiry) {
    SCOPED_MARKS marks = mark_stacks(inquiry, collecting, THROUGH_OWN_CODE);
    if (!marks.outermost)
        return NULL;
    SCOPED_SUSPECTS suspects = {0};
    vector_for_each (leaf, &inquiry->leaves) {
        node_id mark = mark_of(marks, *leaf);
        // With no Python frame above it, it is the last collection, at exit.
        if (mark && inquiry->stacks[mark].python)
            suspect(inquiry, &suspects, *leaf, creator_of(inquiry, mark), "");
    }
    struct finding *finding = convict(inquiry, &suspects, MIN_FINDING_PCT);
    if (!finding)
        return NULL;
    finding->title = "Python cleaning up objects (garbage collection)";
    finding->relation = "set off by";
    if (strstr(python_line(inquiry, finding->file, finding->line), "collect(")) {
        finding->evidence = "This line asks for a collection, and each looks at every live object.";
        finding->advice = "call gc.collect() less often, or leave it to Python.";
        return NULL;
    }
    finding->evidence = "Python looks for unreachable objects whenever many new ones have piled "
                        "up. This line set off more of that than any other.";
    finding->advice = "create fewer objects (arrays hold many numbers in one), or collect less "
                      "often with gc.set_threshold(100_000).";
    return NULL;
}

const struct rule garbage_collection_rule = {.name = "garbage-collection", .judge = judge};
