#include "profile/model/folding.h"

#define OPENMP_ROLES (ROLE_OPENMP | ROLE_POOL_LOOP)
#define POOL_ROLES (OPENMP_ROLES | ROLE_SUPPORT | ROLE_STARTUP | ROLE_TBB)

void folding_deinit(struct folding *folding) {
    id_map_deinit(&folding->children);
}

frame_id folding_interpreter_frame(struct profile *profile) {
    vector_for_each (function, &profile->functions)
        if (function->flags & FUNCTION_INTERPRETER)
            return profile_intern_marker(profile, MARKER_INTERPRETER);
    return UINT32_MAX;
}

static uint32_t child_of(struct folding *folding, uint32_t parent, frame_id frame) {
    // Where no frame is hidden, no two stacks can become one.
    if (folding->keeps_all_frames && !folding->has_equal_stacks)
        return folding->add_node(folding->tree, parent, frame);
    enum { MOST_RESERVED = 1 << 13 };
    if (!folding->children.capacity)
        id_map_reserve(&folding->children, MIN(folding->profile->nodes.count, MOST_RESERVED));
    uint32_t child;
    if (!id_map_get(&folding->children, key_of_pair(parent, frame), &child)) {
        child = folding->add_node(folding->tree, parent, frame);
        id_map_set(&folding->children, key_of_pair(parent, frame), child);
    }
    return child;
}

uint32_t folding_settle(struct folding *folding, struct fold_position at) {
    return at.stand_in ? child_of(folding, at.node, at.stand_in) : at.node;
}

struct fold_position folding_descend(struct folding *folding, struct fold_position at,
                                     frame_id frame) {
    const struct profile *profile = folding->profile;
    const struct function *function = profile_frame_function(profile, frame);
    uint8_t flags = folding->keeps_all_frames ? 0 : function->flags;
    role_set roles = folding->keeps_all_frames
                         ? 0
                         : function_roles(profile, profile->frames.items[frame].function);
    if (roles & ROLE_STITCH) {
        folding->hid_frames = true;
        if (at.stand_in == folding->interpreter)
            at = (struct fold_position){folding_settle(folding, at)};
        at.hidden_roles = at.node ? POOL_ROLES : 0;
        return at;
    }
    if (roles & at.hidden_roles) {
        folding->hid_frames = true;
        at.stand_in = frame;
        return at;
    }
    bool is_interpreter = flags & FUNCTION_INTERPRETER;
    if (is_interpreter || (at.is_at_top && flags & FUNCTION_STARTUP)) {
        folding->hid_frames = true;
        if (at.is_at_top && at.stand_in != folding->interpreter)
            at.stand_in = is_interpreter ? folding->interpreter : frame;
        return at;
    }
    // A marker needs something to stand under, and native code that the interpreter called on its
    // own behalf is the interpreter's.
    bool is_marker = function->language == LANGUAGE_MARKER;
    if (is_marker || (at.stand_in == folding->interpreter && function->language != LANGUAGE_PYTHON))
        at.node = folding_settle(folding, at);
    return (struct fold_position){.node = child_of(folding, at.node, frame),
                                  .is_at_top = is_marker && at.is_at_top && !at.stand_in,
                                  .hidden_roles = (roles & ROLE_STARTS_TEAM) ? OPENMP_ROLES : 0};
}
