#include "analysis/diff/tree_match.h"

#include "analysis/select/names.h"

// Each is tried on the siblings that the one before left unmatched, since edits move lines and
// rename files.
enum branch_likeness { SAME_LINE, SAME_FILE, SAME_NAME, LIKENESS_COUNT };

static uint64_t key_of_branch(const struct selection *selection, function_id id,
                              uint32_t base_parent, enum branch_likeness likeness) {
    const struct function *function = &selection->profile->functions.items[id];
    uint64_t key = hash_u64(key_of_pair(base_parent, likeness));
    if (likeness == SAME_NAME)
        return hash_combine(key, hash_string(selection_string(selection, function->name)));
    key = hash_combine(key, hash_string(selection_string(selection, function->signature)));
    key = hash_combine(key,
                       hash_string(path_for_people(selection_string(selection, function->file))));
    return hash_combine(key, likeness == SAME_LINE ? function->line : 0);
}

struct branch_matcher {
    const struct selection *selection;
    const struct tree_row *rows;
    struct id_map base_rows;
    bool *is_taken;         // by base row
    uint32_t *next_sibling; // by row; 0 if none
    uint32_t *matches;
};

static void matcher_deinit(struct branch_matcher *matcher) {
    id_map_deinit(&matcher->base_rows);
    free(matcher->is_taken);
    free(matcher->next_sibling);
    free(matcher->matches);
}

static void match_siblings(struct branch_matcher *matcher, uint32_t first, uint32_t base_parent) {
    for (enum branch_likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        uint32_t row = first, found;
        do {
            uint64_t key = key_of_branch(matcher->selection, matcher->rows[row].function,
                                         base_parent, likeness);
            if (matcher->matches[row] == NO_MATCH && id_map_get(&matcher->base_rows, key, &found) &&
                !matcher->is_taken[found]) {
                matcher->matches[row] = found;
                matcher->is_taken[found] = true;
            }
            row = matcher->next_sibling[row];
        } while (row);
    }
}

uint32_t *match_trees(const struct selection *selection, const struct call_tree *tree,
                      const struct selection *base, const struct call_tree *base_tree) {
    size_t count = tree->rows.count;
    const struct tree_row *rows = tree->rows.items;
    SCOPED(matcher_deinit)
    struct branch_matcher matcher = {
        selection, rows, .is_taken = NEW_ARRAY(bool, base_tree->rows.count),
        .next_sibling = NEW_ARRAY(uint32_t, count), .matches = NEW_ARRAY(uint32_t, count)};
    // Backwards, so that the heaviest of several alike is the one that stays.
    for (uint32_t id = base_tree->rows.count; id-- > 0;) {
        const struct tree_row *row = &base_tree->rows.items[id];
        for (enum branch_likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
            id_map_set(&matcher.base_rows,
                       key_of_branch(base, row->function, row->parent, likeness), id);
    }
    SCOPED_FREE uint32_t *first_child = NEW_ARRAY(uint32_t, count + 1);
    for (uint32_t id = count; id-- > 0;) {
        uint32_t *first = &first_child[rows[id].parent == NO_PARENT ? count : rows[id].parent];
        matcher.next_sibling[id] = *first;
        *first = id;
        matcher.matches[id] = NO_MATCH;
    }
    if (count)
        match_siblings(&matcher, 0, NO_PARENT);
    for (uint32_t id = 0; id < count; id++)
        if (first_child[id] && matcher.matches[id] != NO_MATCH)
            match_siblings(&matcher, first_child[id], matcher.matches[id]);
    return TAKE(matcher.matches);
}
