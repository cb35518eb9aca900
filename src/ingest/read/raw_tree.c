#include "ingest/read/raw_tree.h"

void raw_tree_init(struct raw_tree *tree) {
    enum { USUAL_NODE_COUNT = 1 << 14 };
    *tree = (struct raw_tree){0};
    vector_reserve(&tree->nodes, USUAL_NODE_COUNT);
    id_table_reserve(&tree->index, USUAL_NODE_COUNT);
    vector_push(&tree->nodes, (struct raw_node){.frame.kind = RAW_MARKER});
}

void raw_tree_deinit(struct raw_tree *tree) {
    vector_deinit(&tree->nodes);
    id_table_deinit(&tree->index);
}

static uint32_t find_or_add(struct raw_tree *tree, uint32_t parent, struct raw_frame frame) {
    uint64_t hash = hash_combine(key_of_pair(parent, frame.owner), frame.address);
    struct id_search search = id_table_search(&tree->index, hash);
    for (uint32_t id; id_search_next(&search, &id);) {
        const struct raw_node *node = &tree->nodes.items[id];
        if (node->parent == parent && raw_frames_equal(node->frame, frame))
            return id;
    }
    id_table_add(&tree->index, hash, tree->nodes.count);
    vector_push(&tree->nodes, (struct raw_node){.frame = frame, .parent = parent});
    return tree->nodes.count - 1;
}

uint32_t raw_tree_search_child(struct raw_tree *tree, uint32_t parent, struct raw_frame frame) {
    uint32_t child = find_or_add(tree, parent, frame);
    tree->nodes.items[parent].last_child = child;
    return child;
}
