// A call tree of frames that have no names yet. It lets the samples be read once, on several cores,
// before the addresses are resolved; each distinct stack is then named once.
#pragma once

#include "base/table.h"
#include "base/vector.h"

enum raw_frame_kind {
    RAW_NATIVE,    // `address` in the binary whose index is `owner`
    RAW_PYTHON,    // `line` of the function `owner`
    RAW_GENERATED, // `symbol`, or NULL
    RAW_MARKER,    // `marker`
    // The interpreter of the stream whose index is `owner` said that it was collecting garbage.
    RAW_COLLECTION_FLAG,
    RAW_TRANSFER, // the frame above may have moved `address` bytes of the file named `owner`
};

// Unlike a stream's frame, it means the same in every process.
struct raw_frame {
    union {
        uint64_t address;
        struct {
            uint64_t line : 24;
            // Both 0 if the code object's bytecode is not known.
            uint64_t instruction : 20;
            uint64_t bytecode_plus_one : 20;
        };
        const struct known_symbol *symbol;
        const char *marker;
    };
    uint32_t owner;
    uint8_t kind;
    bool caller_guessed;
};

struct raw_node {
    struct raw_frame frame;
    uint32_t parent;
    uint32_t sample_count; // of CPU time, with this on top
    uint32_t last_child;   // most callers call one function, which is then found without the index
    bool has_indexed_children; // from its second on
};

enum { RAW_ROOT = 0, MAX_RAW_BYTECODES = (1 << 20) - 1, MAX_RAW_INSTRUCTIONS = 1 << 20 };

// A parent stands before its children.
struct raw_tree {
    VECTOR(struct raw_node) nodes;
    struct id_table index;
};

void raw_tree_init(struct raw_tree *tree);
void raw_tree_deinit(struct raw_tree *tree);

uint32_t raw_tree_search_child(struct raw_tree *tree, uint32_t parent, struct raw_frame frame);

static inline bool raw_frames_equal(struct raw_frame a, struct raw_frame b) {
    return a.address == b.address && a.owner == b.owner && a.kind == b.kind &&
           a.caller_guessed == b.caller_guessed;
}

// Adds the child if it is new.
static inline uint32_t raw_tree_child(struct raw_tree *tree, uint32_t parent,
                                      struct raw_frame frame) {
    uint32_t last = tree->nodes.items[parent].last_child;
    if (last && raw_frames_equal(tree->nodes.items[last].frame, frame))
        return last;
    return raw_tree_search_child(tree, parent, frame);
}
