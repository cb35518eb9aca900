#include "analysis/select/parts.h"

#include "analysis/select/imports.h"
#include "base/text.h"
#include "profile/model/facts.h"
#include "profile/model/stitching.h"

#include <math.h>

static view_id add_folded_node(void *selection, view_id parent, frame_id frame) {
    return selection_add_node(selection, parent, frame);
}

static bool has_frames_to_hide(const struct selection *selection) {
    vector_for_each (function, &selection->profile->functions)
        if (function->flags & (FUNCTION_INTERPRETER | FUNCTION_STARTUP))
            return !selection->filters->all_frames;
    return false;
}

struct import_folding {
    const frame_id *stand_ins; // NULL if imports stay as they are
    bool *is_in_machinery;     // by node: nothing has been shown since
};

// Where the stacks stand while they are folded. Most stand simply at their view_of_node.
struct fold_positions {
    const view_id *view_of_node;
    uint32_t *index_plus_one; // by node
    VECTOR(struct fold_position) others;
};

static void fold_positions_deinit(struct fold_positions *positions) {
    free(positions->index_plus_one);
    vector_deinit(&positions->others);
}

static struct fold_position position_of(const struct fold_positions *positions, node_id id) {
    uint32_t index_plus_one = positions->index_plus_one[id];
    return index_plus_one ? positions->others.items[index_plus_one - 1]
                          : (struct fold_position){.node = positions->view_of_node[id]};
}

static void keep_position(struct fold_positions *positions, node_id id, struct fold_position at) {
    if (!at.stand_in && !at.is_at_top && !at.hidden_roles)
        return;
    vector_push(&positions->others, at);
    positions->index_plus_one[id] = positions->others.count;
}

static struct fold_position descend(struct folding *folding, struct import_folding imports,
                                    struct fold_position above, node_id id) {
    struct node node = folding->profile->nodes.items[id];
    frame_id stand_in = imports.stand_ins ? imports.stand_ins[node.frame] : 0;
    bool is_imported = imports.is_in_machinery[node.parent];
    struct fold_position at =
        stand_in == IMPORT_MACHINERY
            ? above
            : folding_descend(folding, above, stand_in && is_imported ? stand_in : node.frame);
    imports.is_in_machinery[id] =
        stand_in == IMPORT_MACHINERY || (is_imported && at.node == above.node);
    return at;
}

static void fold_stacks(struct selection *selection, frame_id interpreter,
                        const frame_id *import_frames, const struct amount_map *waiting) {
    const struct node *nodes = selection->profile->nodes.items;
    size_t count = selection->profile_node_count;
    SCOPED_FREE bool *is_used = NEW_ARRAY(bool, count);
    for (node_id id = count - 1; id > 0; id--) {
        is_used[id] |= !amount_is_empty(stack_self(selection, id));
        is_used[nodes[id].parent] |= is_used[id];
    }
    SCOPED(folding_deinit)
    struct folding folding = {.profile = selection->profile,
                              .interpreter = interpreter,
                              .keeps_all_frames = !has_frames_to_hide(selection),
                              .has_equal_stacks = selection->filters->unstitched || import_frames,
                              .add_node = add_folded_node,
                              .tree = selection};
    if (folding.keeps_all_frames)
        vector_reserve(&selection->nodes, count);
    bool is_whole_tree =
        folding.keeps_all_frames && !folding.has_equal_stacks && !memchr(is_used, false, count);
    if (is_whole_tree)
        selection->self = selection->stack_sums;
    SCOPED(fold_positions_deinit)
    struct fold_positions positions = {selection->view_of_node, NEW_ARRAY(uint32_t, count)};
    SCOPED_FREE bool *is_in_machinery = NEW_ARRAY(bool, count);
    for (node_id id = 0; id < count; id++) {
        if (id != ROOT_NODE && !is_used[id]) {
            selection->view_of_node[id] = NOT_IN_VIEW;
            continue;
        }
        struct fold_position at =
            id == ROOT_NODE
                ? FOLD_ROOT
                : descend(&folding, (struct import_folding){import_frames, is_in_machinery},
                          position_of(&positions, nodes[id].parent), id);
        keep_position(&positions, id, at);
        struct amount self = stack_self(selection, id);
        view_id node = amount_is_empty(self) ? at.node : folding_settle(&folding, at);
        selection->view_of_node[id] = node;
        if (!is_whole_tree)
            amount_map_add(&selection->folded_self, node, self);
        amount_map_add(&selection->self_waiting, node, amount_map_get(waiting, id));
    }
    selection->hides_frames |= folding.hid_frames;
}

static void link_nodes(struct selection *selection) {
    struct view_node *nodes = selection->nodes.items;
    for (view_id id = selection->nodes.count - 1; id != VIEW_ROOT; id--) {
        nodes[id].next_sibling = nodes[nodes[id].parent].first_child;
        nodes[nodes[id].parent].first_child = id;
    }
}

static void add_up(struct selection *selection) {
    bool knows_unsampled = selection->sample_counts_known && !selection->is_estimated;
    SCOPED_FREE bool *is_incomplete = NEW_ARRAY(bool, selection->nodes.count);
    for (view_id id = 0; id < selection->nodes.count; id++) {
        view_id parent = selection->nodes.items[id].parent;
        is_incomplete[id] =
            parent != VIEW_ROOT
                ? is_incomplete[parent]
                : string_equals(selection_string(selection, view_function(selection, id)->name),
                                MARKER_INCOMPLETE);
        struct amount self = view_self(selection, id);
        amount_add(&selection->total, self);
        if (is_incomplete[id])
            amount_add(&selection->incomplete, self);
        if (knows_unsampled && self.samples == 0)
            selection->unsampled += self.weight;
    }
}

struct amount view_total(const struct selection *selection, view_id node) {
    __auto_type totals = selection->totals;
    if (!totals->count) {
        vector_resize(totals, selection->nodes.count);
        for (view_id id = selection->nodes.count; id-- > 0;) {
            amount_add(&totals->items[id], view_self(selection, id));
            if (id != VIEW_ROOT)
                amount_add(&totals->items[selection->nodes.items[id].parent], totals->items[id]);
        }
    }
    return totals->items[node];
}

// The file's own numbers are free of the estimate's rounding.
static void take_total_from_file(struct selection *selection) {
    double weight = selection->total.weight = selection->unfiltered_total;
    double samples = profile_fact_number(selection->profile, FACT_SAMPLE_COUNT);
    selection->sample_counts_known = samples >= 1 && samples < 1e18;
    if (selection->sample_counts_known)
        selection->total = (struct amount){weight, weight * weight / samples, samples};
}

struct error *selection_create(struct profile *profile, const struct filters *filters,
                               struct selection **selection) {
    static const struct filters no_filters;
    if (profile->metrics.count == 0)
        return error_create("the profile measures nothing: record or import it again");
    if (filters && filters->unstitched)
        profile_unstitch(profile);
    frame_id interpreter = folding_interpreter_frame(profile);
    bool folds_imports = filters && filters->folds_imports && !filters->all_frames;
    SCOPED_FREE frame_id *import_frames = folds_imports ? import_stand_ins(profile) : NULL;
    size_t count = profile->nodes.count;
    SCOPED_SELECTION *made = NEW(struct selection);
    *made = (struct selection){.profile = profile,
                               .filters = filters ? filters : &no_filters,
                               .is_estimated = !profile->has_stacks,
                               .profile_node_count = count,
                               .self = &made->folded_self,
                               .totals = NEW(__typeof__(*made->totals)),
                               .stack_sums = &made->filtered_stack_sums,
                               .view_of_node = NEW_ARRAY(view_id, count),
                               .layers = layers_of_functions(profile)};
    TRY(selection_match_filters(made));
    made->sample_counts_known = profile->metrics.items[made->metric].sample_counts_known;
    selection_add_node(made, VIEW_ROOT, 0);
    if (made->is_estimated) {
        selection_estimate_view(made);
    } else {
        SCOPED(amount_map_deinit) struct amount_map waiting = {0};
        TRY(selection_gather(made, &waiting));
        fold_stacks(made, interpreter, import_frames, &waiting);
    }
    link_nodes(made);
    add_up(made);
    if (made->is_estimated)
        take_total_from_file(made);
    else if (!filters_narrow(made->filters))
        made->unfiltered_total = made->total.weight;
    *selection = TAKE(made);
    return NULL;
}

void selection_destroy(struct selection *selection) {
    if (!selection)
        return;
    vector_deinit(&selection->nodes);
    amount_map_deinit(&selection->folded_self);
    amount_map_deinit(&selection->self_waiting);
    vector_deinit(selection->totals);
    free(selection->totals);
    amount_map_deinit(&selection->filtered_stack_sums);
    free(selection->view_of_node);
    free(selection->layers);
    free(selection->keeps_track);
    free(selection->keeps_region);
    free(selection->keeps_stack);
    idle_threads_deinit(&selection->idle);
    span_shares_destroy(selection->spans);
    concurrency_destroy(selection->concurrency);
    free(selection->idle_stacks);
    free(selection);
}
