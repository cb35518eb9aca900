#include "analysis/threads/parallel_regions.h"

#include "profile/model/roles.h"

#include <math.h>

struct region_stack {
    // The outermost body, even while it is being forked or joined. If that is in no sample, the
    // function that starts it. 0 if there is none.
    function_id region;
    uint8_t phase;
    bool is_in_worker;
};

enum { LEAST_SAMPLES_FOR_IMBALANCE = 50 };

struct region_path {
    frame_id site; // that started the team
    bool is_in_body;
    bool is_in_worker;
};

static enum region_phase phase_in_runtime(enum region_phase above, struct region_path path,
                                          role_set roles) {
    if (path.is_in_body && above == PHASE_WORKING)
        return roles & ROLE_HANDS_OUT_WORK ? PHASE_FORKING : PHASE_WAITING;
    if (path.is_in_worker && !path.is_in_body)
        return path.site ? PHASE_WAITING : PHASE_IDLE;
    if (roles & (ROLE_FORKS_TEAM | ROLE_ENDS_TEAM))
        return roles & ROLE_FORKS_TEAM ? PHASE_FORKING : PHASE_WAITING;
    // The runtime's functions for the end of a region are mostly stripped.
    return above == PHASE_OUTSIDE ? PHASE_WAITING : above;
}

static void step_down(const struct profile *profile, node_id node, struct region_stack *stacks,
                      struct region_path *paths) {
    node_id parent = profile->nodes.items[node].parent;
    struct region_stack stack = stacks[parent];
    struct region_path path = paths[parent];
    role_set roles = node_roles(profile, node), above = node_roles(profile, parent);
    bool is_marker = profile_node_function(profile, node)->language == LANGUAGE_MARKER;
    bool is_thread_start = (roles & (ROLE_LIBC | ROLE_STARTUP)) && parent == ROOT_NODE;
    if (is_thread_start || ((roles & ROLE_STITCH) && !path.is_in_body)) {
        path.is_in_worker = true;
        if (stack.phase == PHASE_OUTSIDE)
            path.site = profile->nodes.items[parent].frame;
    } else if (roles & ROLE_OPENMP) {
        bool is_in_query = (above & ROLE_OPENMP) && stack.phase <= PHASE_WORKING;
        if (stack.phase == PHASE_OUTSIDE && !path.is_in_worker)
            path.site = profile->nodes.items[parent].frame;
        if (!is_in_query && !(roles & ROLE_OPENMP_QUERY))
            stack.phase = phase_in_runtime(stack.phase, path, roles);
    } else if (!is_marker && !(roles & (ROLE_SUPPORT | ROLE_STARTUP | ROLE_POOL_LOOP))) {
        if (stack.phase == PHASE_OUTSIDE) {
            path = (struct region_path){0};
        } else if (above & (ROLE_OPENMP | ROLE_POOL_LOOP)) {
            stack.region = stack.region ?: profile_node_frame(profile, node)->function;
            stack.phase = PHASE_WORKING;
            path.is_in_body = true;
        }
    }
    stack.is_in_worker = path.is_in_worker;
    stacks[node] = stack;
    paths[node] = path;
}

// One for each node_id; the caller frees it.
static struct region_stack *region_stacks_of(const struct profile *profile) {
    struct region_stack *stacks = NEW_ARRAY(struct region_stack, profile->nodes.count);
    SCOPED_FREE struct region_path *paths = NEW_ARRAY(struct region_path, profile->nodes.count);
    SCOPED(id_map_deinit) struct id_map region_of_site = {0};
    for (node_id node = 1; node < profile->nodes.count; node++) {
        step_down(profile, node, stacks, paths);
        uint32_t known;
        // A task that a barrier runs is not the region.
        if (stacks[node].region && paths[node].site &&
            !stacks[profile->nodes.items[node].parent].region &&
            (!id_map_get(&region_of_site, paths[node].site, &known) ||
             (node_roles(profile, profile->nodes.items[node].parent) & ROLE_LAUNCHES_TASK)))
            id_map_set(&region_of_site, paths[node].site, stacks[node].region);
    }
    for (node_id node = 1; node < profile->nodes.count; node++)
        if (stacks[node].phase != PHASE_OUTSIDE && paths[node].site &&
            !id_map_get(&region_of_site, paths[node].site, &stacks[node].region))
            stacks[node].region = profile->frames.items[paths[node].site].function;
    return stacks;
}

// One region in one process.
struct region_team {
    uint32_t region;
    track_id last_track;
    track_id master_plus_one;
    bool has_several_masters;
    size_t thread_count;
    double thread_work_ns, most_work_ns;
};

struct region_meter {
    const struct profile *profile;
    struct parallel_regions *regions;
    struct region_stack *stacks;
    struct id_map index_of_region, index_of_team;
    VECTOR(struct region_team) teams;
};

static void region_meter_deinit(struct region_meter *meter) {
    free(meter->stacks);
    id_map_deinit(&meter->index_of_region);
    id_map_deinit(&meter->index_of_team);
    vector_deinit(&meter->teams);
}

static struct region_team *team_of(struct region_meter *meter, function_id function,
                                   track_id track) {
    uint32_t region = meter->regions->list.count, team = meter->teams.count;
    if (!id_map_get(&meter->index_of_region, function, &region)) {
        id_map_set(&meter->index_of_region, function, region);
        vector_push(&meter->regions->list, (struct parallel_region){function});
    }
    uint64_t key = key_of_pair(region, meter->profile->tracks.items[track].process);
    if (!id_map_get(&meter->index_of_team, key, &team)) {
        id_map_set(&meter->index_of_team, key, team);
        vector_push(&meter->teams, (struct region_team){region, track, .thread_count = 1});
    }
    return &meter->teams.items[team];
}

// The sums come track by track.
static void add_sum(const struct track_sum *sum, void *context) {
    struct region_meter *meter = context;
    struct region_stack stack = meter->stacks[sum->node];
    if (stack.phase == PHASE_IDLE && sum->state == STATE_RUNNING)
        meter->regions->idle_ns += sum->amount.weight;
    if (!stack.region || sum->state == STATE_RUNNABLE)
        return;
    struct region_team *team = team_of(meter, stack.region, sum->track);
    meter->regions->list.items[team->region].ns[stack.phase] += sum->amount.weight;
    if (team->last_track != sum->track) {
        team->last_track = sum->track;
        team->thread_count++;
        team->thread_work_ns = 0;
    }
    if (!stack.is_in_worker) {
        team->has_several_masters |=
            team->master_plus_one && team->master_plus_one != sum->track + 1;
        team->master_plus_one = sum->track + 1;
    }
    if (stack.phase == PHASE_WORKING) {
        meter->regions->list.items[team->region].work_samples += sum->amount.samples;
        team->thread_work_ns += sum->amount.weight;
        team->most_work_ns = fmax(team->most_work_ns, team->thread_work_ns);
    }
}

static int compare_regions(const void *left, const void *right) {
    const struct parallel_region *a = left, *b = right;
    return COMPARE(parallel_region_total_ns(b), parallel_region_total_ns(a))
               ?: COMPARE(a->function, b->function);
}

struct error *parallel_regions_measure(struct selection *selection,
                                       struct parallel_regions *regions) {
    SCOPED(region_meter_deinit)
    struct region_meter meter = {selection->profile, regions, region_stacks_of(selection->profile)};
    TRY(selection_visit_all_sums(selection, add_sum, &meter));
    SCOPED_FREE double *held_ns = NEW_ARRAY(double, regions->list.count);
    vector_for_each (team, &meter.teams) {
        struct parallel_region *region = &regions->list.items[team->region];
        region->thread_count = MAX(region->thread_count, team->thread_count);
        held_ns[team->region] +=
            team->has_several_masters ? NAN : team->most_work_ns * (double)team->thread_count;
    }
    vector_for_each (region, &regions->list)
        region->imbalance_pct =
            region->thread_count > 1 && region->work_samples >= LEAST_SAMPLES_FOR_IMBALANCE
                ? 100 - 100 * region->ns[PHASE_WORKING] / held_ns[region - regions->list.items]
                : NAN;
    vector_sort(&regions->list, compare_regions);
    return NULL;
}

void parallel_regions_deinit(struct parallel_regions *regions) {
    vector_deinit(&regions->list);
}
