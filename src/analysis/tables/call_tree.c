// Both trees are grown the same way. A branch is a run of members: view nodes of one function, each
// with the weight that it brings. Stepping every member (to its children, or to its caller) and
// grouping the results by function gives the next branches. Only what is shown is ever expanded.
#include "analysis/tables/call_tree.h"

#include <math.h>

struct tree_member {
    function_id function;
    view_id node;
    view_id origin; // bottom-up: the node whose self this member carries
};

struct branch {
    struct tree_row row;
    size_t first_member, member_count;
};

struct grower {
    const struct selection *selection;
    struct tree_options options;
    struct call_tree *tree;
    view_id *caller_of; // bottom-up: the nearest node above that is another function
    VECTOR(struct tree_member) members;
    VECTOR(struct branch) pending; // a stack
};

static int compare_members(const void *left, const void *right) {
    const struct tree_member *a = left, *b = right;
    return COMPARE(key_of_pair(a->function, a->origin), key_of_pair(b->function, b->origin));
}

static int compare_lightest_first(const void *left, const void *right) {
    const struct tree_row *a = &((const struct branch *)left)->row;
    const struct tree_row *b = &((const struct branch *)right)->row;
    int order = COMPARE(fabs(a->total.weight), fabs(b->total.weight));
    return order ? order : COMPARE(b->function, a->function);
}

static struct tree_member member_at(const struct grower *grower, view_id node, view_id origin) {
    return (struct tree_member){view_function_id(grower->selection, node), node, origin};
}

static struct branch take_branch(const struct grower *grower, size_t first, size_t end,
                                 struct tree_row row) {
    const struct tree_member *members = grower->members.items;
    row.function = members[first].function;
    size_t at = first;
    for (; at < end && members[at].function == row.function; at++) {
        view_id origin = members[at].origin;
        struct amount self = view_self(grower->selection, origin);
        amount_add(&row.total,
                   grower->options.bottom_up ? self : view_total(grower->selection, origin));
        if (!grower->options.bottom_up || row.depth == 0) {
            amount_add(&row.self, self);
            row.self_waiting += view_self_waiting(grower->selection, origin);
        }
    }
    return (struct branch){row, first, at - first};
}

// Turns these members into the branches under `parent`.
static void push_branches(struct grower *grower, size_t first, size_t end, uint32_t parent) {
    if (first == end)
        return;
    struct tree_row row = {.parent = parent};
    row.depth = parent == NO_PARENT ? 0 : grower->tree->rows.items[parent].depth + 1;
    if (grower->options.max_depth && row.depth >= grower->options.max_depth) {
        grower->tree->deep_branches++;
        return;
    }
    qsort(grower->members.items + first, end - first, sizeof(struct tree_member), compare_members);
    double lightest = fabs(grower->selection->total.weight) * grower->options.min_pct / 100;
    size_t before = grower->pending.count;
    while (first < end) {
        struct branch branch = take_branch(grower, first, end, row);
        first += branch.member_count;
        if (fabs(branch.row.total.weight) >= lightest)
            vector_push(&grower->pending, branch);
        else
            grower->tree->light_branches++;
    }
    if (grower->pending.count == before)
        return;
    qsort(grower->pending.items + before, grower->pending.count - before, sizeof(struct branch),
          compare_lightest_first);
    grower->pending.items[before].row.is_last = true;
    vector_last(&grower->pending)->row.is_first = true;
}

static void expand_down(struct grower *grower, struct branch branch, uint32_t row) {
    const struct view_node *nodes = grower->selection->nodes.items;
    size_t first = grower->members.count;
    for (size_t i = 0; i < branch.member_count; i++) {
        view_id child = nodes[grower->members.items[branch.first_member + i].node].first_child;
        for (; child; child = nodes[child].next_sibling)
            vector_push(&grower->members, member_at(grower, child, child));
    }
    push_branches(grower, first, grower->members.count, row);
}

// In place: a member has one caller at most.
static void expand_up(struct grower *grower, struct branch branch, uint32_t row) {
    struct tree_member *members = grower->members.items + branch.first_member;
    size_t kept = 0;
    for (size_t i = 0; i < branch.member_count; i++)
        if (grower->caller_of[members[i].node] != VIEW_ROOT)
            members[kept++] =
                member_at(grower, grower->caller_of[members[i].node], members[i].origin);
    push_branches(grower, branch.first_member, branch.first_member + kept, row);
}

static void start_up(struct grower *grower) {
    const struct selection *selection = grower->selection;
    grower->caller_of = NEW_ARRAY(view_id, selection->nodes.count);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        view_id parent = selection->nodes.items[id].parent;
        bool recurses = view_function_id(selection, parent) == view_function_id(selection, id);
        grower->caller_of[id] = recurses ? grower->caller_of[parent] : parent;
        if (!amount_is_empty(view_self(selection, id)))
            vector_push(&grower->members, member_at(grower, id, id));
    }
    push_branches(grower, 0, grower->members.count, NO_PARENT);
}

void call_tree_build(const struct selection *selection, struct tree_options options,
                     struct call_tree *tree) {
    struct grower grower = {.selection = selection, .options = options, .tree = tree};
    if (options.bottom_up) {
        start_up(&grower);
    } else {
        vector_push(&grower.members, member_at(&grower, VIEW_ROOT, VIEW_ROOT));
        expand_down(&grower, (struct branch){.member_count = 1}, NO_PARENT);
    }
    while (grower.pending.count) {
        struct branch branch = grower.pending.items[--grower.pending.count];
        vector_push(&tree->rows, branch.row);
        (options.bottom_up ? expand_up : expand_down)(&grower, branch, tree->rows.count - 1);
    }
    free(grower.caller_of);
    vector_deinit(&grower.members);
    vector_deinit(&grower.pending);
}

void call_tree_deinit(struct call_tree *tree) {
    vector_deinit(&tree->rows);
}
