#include "analysis/memory/requesters.h"

#include "analysis/select/blame.h"

// A wrapper may choose between malloc and realloc.
enum { MOST_WRAPPER_LINES = 2, LEAST_WRAPPER_CALLERS = 3, DEEPEST_WRAPPING = 4 };

struct function_use {
    uint32_t line_count, caller_count;
};

struct uses {
    struct function_use *of_function;
    struct id_map lines, callers;
};

static void uses_deinit(struct uses *uses) {
    free(uses->of_function);
    id_map_deinit(&uses->lines);
    id_map_deinit(&uses->callers);
}

static bool is_native(const struct profile *profile, node_id node) {
    return profile_node_function(profile, node)->language == LANGUAGE_NATIVE;
}

// The root if there is none that tells as much.
static node_id caller_of(const struct selection *selection, node_id node) {
    const struct profile *profile = selection->profile;
    node_id parent = profile->nodes.items[node].parent;
    bool is_own = node_is_own(selection, node);
    return is_native(profile, node) && is_native(profile, parent) &&
                   node_is_shown(selection, parent) && node_is_own(selection, parent) == is_own &&
                   profile_node_function(profile, parent) != profile_node_function(profile, node)
               ? parent
               : ROOT_NODE;
}

static bool is_new_place(struct id_map *seen, function_id function, const struct frame *frame) {
    uint64_t key =
        hash_combine(key_of_pair(function, frame->function), frame->line ?: frame->address);
    size_t count_before = seen->count;
    id_map_set(seen, key, 0);
    return seen->count > count_before;
}

static void note_use(const struct selection *selection, node_id node, struct uses *uses) {
    const struct frame *frame = profile_node_frame(selection->profile, node);
    struct function_use *use = &uses->of_function[frame->function];
    node_id caller = caller_of(selection, node);
    use->line_count += is_new_place(&uses->lines, frame->function, frame);
    use->caller_count += caller && is_new_place(&uses->callers, frame->function,
                                                profile_node_frame(selection->profile, caller));
}

static bool is_wrapper(const struct selection *selection, function_id id, struct function_use use) {
    const char *name = selection_string(selection, selection->profile->functions.items[id].name);
    if (use.line_count > MOST_WRAPPER_LINES)
        return false;
    // Growth stands under whatever wrote to the memory, which may have many callers too.
    if (use.caller_count >= LEAST_WRAPPER_CALLERS && selection_kind(selection) != METRIC_GROWTH)
        return true;
    return strcasestr(name, "malloc") || strcasestr(name, "calloc") || strcasestr(name, "realloc");
}

static bool step_past_wrappers(const struct selection *selection, node_id *requesters) {
    const struct profile *profile = selection->profile;
    SCOPED(uses_deinit)
    struct uses uses = {NEW_ARRAY(struct function_use, profile->functions.count)};
    for (node_id leaf = 1; leaf < selection->profile_node_count; leaf++)
        if (requesters[leaf])
            note_use(selection, requesters[leaf], &uses);
    bool has_stepped = false;
    for (node_id leaf = 1; leaf < selection->profile_node_count; leaf++) {
        node_id caller = caller_of(selection, requesters[leaf]);
        function_id id = profile_node_frame(profile, requesters[leaf])->function;
        if (caller && is_wrapper(selection, id, uses.of_function[id])) {
            requesters[leaf] = caller;
            has_stepped = true;
        }
    }
    return has_stepped;
}

// `empty_leaf` counts although it has no amount.
static node_id *find_requesters(const struct selection *selection, node_id empty_leaf) {
    node_id *requesters = NEW_ARRAY(node_id, selection->profile_node_count);
    for (node_id leaf = 1; leaf < selection->profile_node_count; leaf++)
        if (leaf == empty_leaf || !amount_is_empty(stack_self(selection, leaf)))
            requesters[leaf] = blamed_node(selection, leaf);
    for (int depth = 0; depth < DEEPEST_WRAPPING; depth++)
        if (!step_past_wrappers(selection, requesters))
            break;
    return requesters;
}

node_id *memory_requesters(const struct selection *selection) {
    return find_requesters(selection, ROOT_NODE);
}

node_id memory_requester_of(const struct selection *selection, node_id leaf) {
    SCOPED_FREE node_id *requesters = find_requesters(selection, leaf);
    return requesters[leaf];
}
