#include "ingest/stitch/pools.h"

#include "base/text.h"
#include "profile/model/ownership.h"
#include "profile/model/roles.h"

#define SYSTEM_ROLES (ROLE_LIBC | ROLE_LOADER | ROLE_CXX_LIBRARY)
#define SPIN_ROLES (ROLE_SPINS_IN_OPENMP | ROLE_SPINS_IN_BLAS | ROLE_SPINS_IN_POOL | ROLE_YIELDS)

static pool_id pool_of_package(struct profile *profile, string_id file) {
    size_t length;
    const char *start = path_python_package(profile_string(profile, file), &length);
    SCOPED_FREE char *package = start ? string_copy_bytes(start, length) : NULL;
    return package ? FIRST_PYTHON_POOL + profile_intern(profile, package) : NO_POOL;
}

static pool_id pool_of_function(struct profile *profile, function_id id,
                                struct id_map *pool_of_file) {
    const struct function *function = &profile->functions.items[id];
    role_set roles = function_roles(profile, id);
    if (function->language == LANGUAGE_PYTHON) {
        uint32_t pool;
        if (!id_map_get(pool_of_file, function->file, &pool))
            id_map_set(pool_of_file, function->file,
                       pool = pool_of_package(profile, function->file));
        return pool;
    }
    if (function->language != LANGUAGE_NATIVE || (function->flags & FUNCTION_INTERPRETER) ||
        (roles & (SYSTEM_ROLES | ROLE_BACKGROUND | ROLE_COMMUNICATION)))
        return NO_POOL;
    if (roles & (ROLE_OPENMP | ROLE_TBB))
        return roles & ROLE_OPENMP ? POOL_OPENMP : POOL_TBB;
    const char *path = profile_string(profile, profile->modules.items[function->module].path);
    if (strstr(path_base_name(path), ".so"))
        return function->module;
    return roles & ROLE_OF_POOL ? POOL_LINKED_IN : NO_POOL;
}

static pool_id pool_of_node(const struct pools *pools, node_id node) {
    return pools->of_function[profile_node_frame(pools->profile, node)->function];
}

static node_id parent_of(const struct pools *pools, node_id node) {
    return pools->profile->nodes.items[node].parent;
}

static bool serves_caller(const struct pools *pools, node_id node) {
    return (node_roles(pools->profile, node) & ROLE_SUPPORT) ||
           profile_node_function(pools->profile, node)->language == LANGUAGE_MARKER;
}

static bool is_python(const struct pools *pools, node_id node) {
    return profile_node_function(pools->profile, node)->language == LANGUAGE_PYTHON;
}

static bool is_listed(const struct pools *pools, pool_id pool) {
    vector_for_each (listed, &pools->with_workers)
        if (*listed == pool)
            return true;
    return false;
}

// A thread of Python's is a worker only in one of its pools, and for a package.
static struct pool_stack step_through_start(const struct pools *pools, struct pool_stack stack,
                                            node_id node) {
    role_set roles = node_roles(pools->profile, node);
    bool is_interpreter = profile_node_function(pools->profile, node)->flags & FUNCTION_INTERPRETER;
    bool may_start_work = is_python(pools, node) ? stack.is_in_executor : !stack.is_in_interpreter;
    stack.pool = may_start_work ? pool_of_node(pools, node) : NO_POOL;
    stack.is_in_interpreter |= is_interpreter;
    stack.is_in_executor |= (roles & ROLE_POOL_LOOP) && (roles & ROLE_FETCHES_WORK);
    stack.is_starting =
        !stack.pool && (is_interpreter || (roles & (ROLE_SUPPORT | ROLE_STARTUP | ROLE_POOL_LOOP)));
    return stack;
}

static struct pool_stack step_down(struct pools *pools, node_id node) {
    const struct profile *profile = pools->profile;
    struct pool_stack stack = pools->stacks[parent_of(pools, node)];
    role_set roles = node_roles(profile, node);
    pool_id pool = pool_of_node(pools, node);
    if (parent_of(pools, node) == ROOT_NODE) {
        stack.is_starting = roles & (ROLE_LIBC | ROLE_STARTUP);
        stack.is_incomplete = string_equals(
            profile_string(profile, profile_node_function(profile, node)->name), MARKER_INCOMPLETE);
        stack.pool = stack.is_incomplete ? POOL_UNKNOWN : NO_POOL;
    } else if (stack.is_incomplete && is_python(pools, node)) {
        stack = (struct pool_stack){.is_incomplete = true};
    } else if (stack.is_starting) {
        stack = step_through_start(pools, stack, node);
        pool = stack.pool;
        if (pool && !is_listed(pools, pool))
            vector_push(&pools->with_workers, pool);
    } else if (pool_is_team(stack.pool) && !stack.body && pool != stack.pool &&
               !serves_caller(pools, node)) {
        stack.body = profile_node_frame(profile, node)->function;
    }
    if (!stack.is_spinning || !serves_caller(pools, node))
        stack.is_spinning = roles & SPIN_ROLES;
    return stack;
}

void pools_find(struct pools *pools, struct profile *profile) {
    *pools = (struct pools){.profile = profile,
                            .node_count = profile->nodes.count,
                            .stacks = NEW_ARRAY(struct pool_stack, profile->nodes.count),
                            .of_function = NEW_ARRAY(pool_id, profile->functions.count)};
    SCOPED(id_map_deinit) struct id_map pool_of_file = {0};
    for (function_id id = 1; id < profile->functions.count; id++)
        pools->of_function[id] = pool_of_function(profile, id, &pool_of_file);
    for (node_id node = 1; node < pools->node_count; node++)
        pools->stacks[node] = step_down(pools, node);
    if (pools->with_workers.count)
        vector_push(&pools->with_workers, POOL_UNKNOWN);
    for (node_id node = 1; node < pools->node_count && pools->with_workers.count; node++) {
        pool_id pool = pools->stacks[node].is_incomplete && is_python(pools, node)
                           ? POOL_UNKNOWN
                           : pool_of_node(pools, node);
        bool awaits_future =
            is_python(pools, node) && (node_roles(profile, node) & ROLE_AWAITS_POOL);
        pools->stacks[node].calls_pool =
            awaits_future || pools->stacks[parent_of(pools, node)].calls_pool ||
            (pool != pools->stacks[node].pool && is_listed(pools, pool));
    }
}

void pools_deinit(struct pools *pools) {
    free(pools->stacks);
    free(pools->of_function);
    vector_deinit(&pools->with_workers);
}

// The root if there is none.
static node_id python_caller(const struct pools *pools, node_id node) {
    while (node != ROOT_NODE && !is_python(pools, node))
        node = parent_of(pools, node);
    return node;
}

static void add_call(const struct pools *pools, struct pool_call call, pool_calls *calls) {
    node_id line = python_caller(pools, call.site) ?: call.site;
    while (pool_is_python(pool_of_node(pools, line)) &&
           python_caller(pools, parent_of(pools, line)))
        line = python_caller(pools, parent_of(pools, line));
    call.line = pools->profile->nodes.items[line].frame;
    vector_push(calls, call);
}

static void list_team_calls(const struct pools *pools, node_id node, pool_id pool,
                            pool_calls *calls) {
    node_id callee = 0; // the last frame passed that does any work of its own
    struct pool_call call = {0};
    for (; node != ROOT_NODE; node = parent_of(pools, node)) {
        if (pool_of_node(pools, node) != pool) {
            callee = serves_caller(pools, node) ? callee : node;
            continue;
        }
        if (callee && !call.body)
            call = (struct pool_call){.parent = node,
                                      .body = profile_node_frame(pools->profile, callee)->function};
        call.site = parent_of(pools, node);
        if (pool_of_node(pools, call.site) == pool)
            continue;
        call.parent = call.parent ?: call.site;
        if (call.site && !(node_roles(pools->profile, node) & ROLE_INSIDE_REGION))
            add_call(pools, call, calls);
        call = (struct pool_call){0};
        callee = 0;
    }
}

static bool only_waits(const struct pools *pools, node_id node) {
    return serves_caller(pools, node) || (node_roles(pools->profile, node) & ROLE_AWAITS_POOL) ||
           (profile_node_function(pools->profile, node)->flags & FUNCTION_UNNAMED);
}

// All that a blocked thread has called led to the work. Of one that runs, only the way into the
// library did; and if that is its whole program, it says nothing about the library's threads.
static void list_library_call(const struct pools *pools, node_id leaf, bool is_blocked,
                              pool_id pool, pool_calls *calls) {
    node_id entry = 0, team_start = 0, node = leaf;
    for (; node != ROOT_NODE && !is_python(pools, node); node = parent_of(pools, node)) {
        entry = pool_of_node(pools, node) == pool ? node : entry;
        team_start = node_roles(pools->profile, node) & ROLE_STARTS_TEAM ? node : team_start;
    }
    if (!entry)
        return;
    role_set roles = node_roles(pools->profile, entry);
    if (!is_blocked && node == ROOT_NODE && !(roles & (ROLE_BLAS | ROLE_OF_POOL)))
        return;
    node_id parent = is_blocked ? leaf : team_start > entry ? team_start : entry;
    while (is_blocked && parent != entry && only_waits(pools, parent))
        parent = parent_of(pools, parent);
    if (parent == entry && (roles & ROLE_AWAITS_POOL))
        parent = parent_of(pools, parent);
    add_call(pools, (struct pool_call){.site = parent_of(pools, entry), .parent = parent}, calls);
}

// Below the package's own frames it may only be in the standard library's.
static void list_package_call(const struct pools *pools, node_id node, pool_id pool,
                              pool_calls *calls) {
    const struct profile *profile = pools->profile;
    bool awaits_future = false;
    for (node = python_caller(pools, node); path_is_python_standard_library(
             profile_string(profile, profile_node_function(profile, node)->file));
         node = python_caller(pools, parent_of(pools, node)))
        awaits_future |= (node_roles(profile, node) & ROLE_AWAITS_POOL) != 0;
    if (node == ROOT_NODE || !(awaits_future || pool_of_node(pools, node) == pool))
        return;
    // Where in the package it stands is no caller of the work.
    while (pool_of_node(pools, node) == pool &&
           pool_of_node(pools, python_caller(pools, parent_of(pools, node))) == pool)
        node = python_caller(pools, parent_of(pools, node));
    add_call(pools, (struct pool_call){.site = node, .parent = node}, calls);
}

// An incomplete stack still has its Python frames, and then the function that has no caller.
static void list_incomplete_call(const struct pools *pools, node_id node, pool_calls *calls) {
    node_id body = 0;
    for (; node != ROOT_NODE && !is_python(pools, node); node = parent_of(pools, node))
        body = serves_caller(pools, node) ? body : node;
    if (body && pools->stacks[node].is_incomplete)
        add_call(pools,
                 (struct pool_call){node, node, profile_node_frame(pools->profile, body)->function},
                 calls);
}

void pools_list_calls(const struct pools *pools, node_id node, bool is_blocked, pool_id pool,
                      pool_calls *calls) {
    if (!pools->stacks[node].calls_pool || pools->stacks[node].pool == pool)
        return;
    if (pool == POOL_UNKNOWN)
        list_incomplete_call(pools, node, calls);
    else if (pool_is_python(pool))
        list_package_call(pools, node, pool, calls);
    else if (pool_is_team(pool))
        list_team_calls(pools, node, pool, calls);
    else
        list_library_call(pools, node, is_blocked, pool, calls);
}
