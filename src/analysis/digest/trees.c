// The digest's call tree: that of all its metrics together, pruned if it is too large, and folded.
#include "analysis/digest/digest.h"

#include "analysis/threads/activities.h"

#include <math.h>

struct digest_tree_draft {
    node_list nodes;
    VECTOR(uint8_t) activities;
    VECTOR(double) total_pcts; // the largest in any metric
    VECTOR(bool) has_self;
    struct id_map children;
};

static void tree_deinit(struct digest_tree_draft *tree) {
    vector_deinit(&tree->nodes);
    vector_deinit(&tree->activities);
    vector_deinit(&tree->total_pcts);
    vector_deinit(&tree->has_self);
    id_map_deinit(&tree->children);
}

static uint32_t add_node(struct digest_tree_draft *tree, uint32_t parent, frame_id frame,
                         uint8_t activity) {
    vector_push(&tree->nodes, (struct node){parent, frame});
    vector_push(&tree->activities, activity);
    vector_push(&tree->total_pcts, 0);
    vector_push(&tree->has_self, false);
    return tree->nodes.count - 1;
}

static uint32_t child_of(struct digest_tree_draft *tree, uint32_t parent, frame_id frame,
                         uint8_t activity) {
    uint32_t child;
    if (!id_map_get(&tree->children, key_of_pair(parent, frame), &child)) {
        child = add_node(tree, parent, frame, activity);
        id_map_set(&tree->children, key_of_pair(parent, frame), child);
    }
    return child;
}

// For each frame, the first that is at the same line.
static frame_id *first_frames_of_lines(const struct profile *profile) {
    SCOPED(id_map_deinit) struct id_map places = {0};
    SCOPED(id_map_deinit) struct id_map lines = {0};
    frame_id *firsts = NEW_ARRAY(frame_id, profile->frames.count);
    for (frame_id id = 0; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        uint32_t place = places.count;
        if (!id_map_get(&places, key_of_pair(frame->file, frame->line), &place))
            id_map_set(&places, key_of_pair(frame->file, frame->line), place);
        firsts[id] = id;
        if (!id_map_get(&lines, key_of_pair(frame->function, place), &firsts[id]))
            id_map_set(&lines, key_of_pair(frame->function, place), id);
    }
    return firsts;
}

static void add_part(struct digest_tree_draft *tree, const frame_id *first_frames,
                     struct digest_part *part) {
    const struct selection *selection = part->selection;
    SCOPED_FREE struct node_activity *activities = activities_of_nodes(selection);
    part->node_of_view = NEW_ARRAY(uint32_t, selection->nodes.count);
    SCOPED_VECTOR(double) totals = {0};
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const struct view_node *view = &selection->nodes.items[id];
        uint32_t node = part->node_of_view[id] =
            child_of(tree, part->node_of_view[view->parent], first_frames[view->frame],
                     activities[id].activity);
        tree->has_self.items[node] |= !amount_is_empty(view_self(selection, id));
        vector_resize(&totals, tree->nodes.count);
        totals.items[node] += fabs(view_total(selection, id).weight);
    }
    for (size_t node = 0; node < totals.count && selection->total.weight != 0; node++)
        tree->total_pcts.items[node] = fmax(
            tree->total_pcts.items[node], 100 * totals.items[node] / fabs(selection->total.weight));
}

static bool is_interpreter(const struct profile *profile, frame_id frame) {
    return profile_frame_function(profile, frame)->flags & FUNCTION_INTERPRETER;
}

// A light stack keeps its heavy beginning and its last frame, with the marker between. If that
// frame is plumbing, it also keeps the one into which it folds.
static void prune(struct digest *digest, const struct digest_tree_draft *whole,
                  struct digest_tree_draft *pruned, uint32_t *moved_to) {
    frame_id marker = profile_intern_marker(digest->profile, MARKER_OMITTED);
    const struct node *nodes = whole->nodes.items;
    SCOPED_FREE uint32_t *heavy_above = NEW_ARRAY(uint32_t, whole->nodes.count);
    SCOPED_FREE uint32_t *shown_as = NEW_ARRAY(uint32_t, whole->nodes.count);
    add_node(pruned, 0, 0, 0);
    for (uint32_t id = 1; id < whole->nodes.count; id++) {
        uint32_t parent = nodes[id].parent;
        uint8_t activity = whole->activities.items[id];
        bool is_heavy =
            heavy_above[parent] == parent && whole->total_pcts.items[id] >= digest->omitted_pct;
        heavy_above[id] = is_heavy ? id : heavy_above[parent];
        shown_as[id] = is_interpreter(digest->profile, nodes[id].frame) ? shown_as[parent] : id;
        if (!is_heavy && !whole->has_self.items[id])
            continue;
        uint32_t at = moved_to[heavy_above[id]];
        if (shown_as[id] > heavy_above[id]) {
            if (nodes[shown_as[id]].parent != heavy_above[id])
                at = child_of(pruned, at, marker, activity);
            if (shown_as[id] != id)
                at = child_of(pruned, at, nodes[shown_as[id]].frame, activity);
        }
        moved_to[id] =
            child_of(pruned, is_heavy ? moved_to[parent] : at, nodes[id].frame, activity);
        pruned->has_self.items[moved_to[id]] |= whole->has_self.items[id];
    }
}

static void prune_to_limit(struct digest *digest, struct digest_tree_draft *tree) {
    SCOPED_FREE uint32_t *moved_to = NEW_ARRAY(uint32_t, tree->nodes.count);
    struct digest_tree_draft pruned = {0};
    do {
        tree_deinit(&pruned);
        pruned = (struct digest_tree_draft){0};
        digest->omitted_pct = digest->omitted_pct ? 10 * digest->omitted_pct : 0.0001;
        prune(digest, tree, &pruned, moved_to);
    } while (pruned.nodes.count > digest->limits.node_count && digest->omitted_pct < 50);
    for (struct digest_part *part = digest->parts; part < digest->parts + digest->part_count;
         part++)
        for (view_id id = 0; id < part->selection->nodes.count; id++)
            part->node_of_view[id] = moved_to[part->node_of_view[id]];
    tree_deinit(tree);
    *tree = pruned;
}

static uint32_t add_folded_node(void *context, uint32_t parent, frame_id frame) {
    node_list *nodes = context;
    vector_push(nodes, (struct node){parent, frame});
    return nodes->count - 1;
}

static void fold(struct digest *digest, const struct digest_tree_draft *tree) {
    SCOPED(folding_deinit)
    struct folding folding = {.profile = digest->profile,
                              .interpreter = folding_interpreter_frame(digest->profile),
                              .add_node = add_folded_node,
                              .tree = &digest->folded_nodes};
    SCOPED_FREE struct fold_position *positions =
        NEW_ARRAY(struct fold_position, tree->nodes.count);
    digest->folded_of_node = NEW_ARRAY(uint32_t, tree->nodes.count);
    positions[0] = FOLD_ROOT;
    add_folded_node(&digest->folded_nodes, 0, 0);
    for (uint32_t id = 1; id < tree->nodes.count; id++) {
        struct node node = tree->nodes.items[id];
        positions[id] = folding_descend(&folding, positions[node.parent], node.frame);
        digest->folded_of_node[id] =
            tree->has_self.items[id] ? folding_settle(&folding, positions[id]) : positions[id].node;
    }
    if (!folding.hid_frames)
        vector_deinit(&digest->folded_nodes);
}

void digest_grow_trees(struct digest *digest) {
    SCOPED(tree_deinit) struct digest_tree_draft tree = {0};
    SCOPED_FREE frame_id *first_frames = first_frames_of_lines(digest->profile);
    add_node(&tree, 0, 0, 0);
    for (size_t i = 0; i < digest->part_count; i++)
        add_part(&tree, first_frames, &digest->parts[i]);
    if (tree.nodes.count > digest->limits.node_count)
        prune_to_limit(digest, &tree);
    if (digest->profile->has_stacks)
        fold(digest, &tree);
    digest->nodes = tree.nodes;
    tree.nodes = (node_list){0};
    digest->activities.items = TAKE(tree.activities.items);
    digest->activities.count = digest->activities.capacity = digest->nodes.count;
}
