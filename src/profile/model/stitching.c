#include "profile/model/stitching.h"

#include "profile/model/roles.h"

void stitched_nodes_deinit(struct stitched_nodes *made) {
    id_map_deinit(&made->of_pair);
}

node_id profile_stitch(struct profile *profile, struct stitched_nodes *made, node_id caller,
                       node_id own) {
    node_id stitched;
    if (id_map_get(&made->of_pair, key_of_pair(caller, own), &stitched))
        return stitched;
    SCOPED_VECTOR(frame_id) frames = {0};
    for (node_id node = own; node != ROOT_NODE; node = profile->nodes.items[node].parent)
        vector_push(&frames, profile->nodes.items[node].frame);
    stitched = profile_marker_under(profile, caller, MARKER_WORKER);
    while (frames.count)
        stitched = profile_intern_node(profile, stitched, frames.items[--frames.count]);
    id_map_set(&made->of_pair, key_of_pair(caller, own), stitched);
    return stitched;
}

void profile_unstitch(struct profile *profile) {
    vector_for_each (node, &profile->nodes)
        if (node_roles(profile, node->parent) & ROLE_STITCH)
            node->parent = ROOT_NODE;
}
