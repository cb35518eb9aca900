#include "ingest/read/raw_tree.h"

void raw_tree_init(struct raw_tree *tree) {
    enum { USUAL_NODE_COUNT = 1 << 14 };
    *tree = (struct raw_tree){0};
    vector_reserve(&tree->nodes, USUAL_NODE_COUNT);
    id_table_reserve(&tree->index, USUAL_NODE_COUNT / 4);
    vector_push(&tree->nodes, (struct raw_node){.frame.kind = RAW_MARKER});
}

void raw_tree_deinit(struct raw_tree *tree) {
    vector_deinit(&tree->nodes);
    id_table_deinit(&tree->index);
}

static uint64_t hash_of(uint32_t parent, struct raw_frame frame) {
    return hash_combine(key_of_pair(parent, frame.owner), frame.address);
}

static uint32_t add_node(struct raw_tree *tree, uint32_t parent, struct raw_frame frame) {
    vector_push(&tree->nodes, (struct raw_node){.frame = frame, .parent = parent});
    return tree->nodes.count - 1;
}

static uint32_t find_or_add(struct raw_tree *tree, uint32_t parent, struct raw_frame frame) {
    struct raw_node *caller = &tree->nodes.items[parent];
    if (!caller->last_child)
        return add_node(tree, parent, frame);
    if (!caller->has_indexed_children)
        id_table_add(&tree->index, hash_of(parent, tree->nodes.items[caller->last_child].frame),
                     caller->last_child);
    caller->has_indexed_children = true;
    uint64_t hash = hash_of(parent, frame);
    struct id_search search = id_table_search(&tree->index, hash);
    for (uint32_t id; id_search_next(&search, &id);) {
        const struct raw_node *node = &tree->nodes.items[id];
        if (node->parent == parent && raw_frames_equal(node->frame, frame))
            return id;
    }
    id_table_add(&tree->index, hash, tree->nodes.count);
    return add_node(tree, parent, frame);
}

uint32_t raw_tree_search_child(struct raw_tree *tree, uint32_t parent, struct raw_frame frame) {
    uint32_t child = find_or_add(tree, parent, frame);
    tree->nodes.items[parent].last_child = child;
    return child;
}
