#include "analysis/run/idleness.h"

#include "analysis/run/layers.h"
#include "profile/model/ownership.h"
#include "profile/model/roles.h"

// Of a thread's life. One that waits in the user's code needs more, and a twin that waits there
// too.
#define LEAST_IDLE_FRACTION 0.9
#define LEAST_IDLE_FRACTION_IN_OWN_CODE 0.98

enum queue_step { QUEUE_LEAVES, QUEUE_STAYS, QUEUE_ENTERS };

struct idle_function {
    uint8_t spin;
    uint8_t queue_step;
    bool serves_caller;
    bool joins;
    bool communicates;
};

static enum spin spin_of(role_set roles) {
    return roles & ROLE_SPINS_IN_OPENMP                 ? SPIN_OPENMP
           : roles & ROLE_SPINS_IN_BLAS                 ? SPIN_BLAS
           : roles & ROLE_SPINS_ON_LOCK                 ? SPIN_LOCK
           : roles & (ROLE_YIELDS | ROLE_SPINS_IN_POOL) ? SPIN_YIELD
                                                        : SPIN_NONE;
}

static enum queue_step queue_step_of(role_set roles) {
    if (roles & ROLE_FETCHES_WORK)
        return QUEUE_ENTERS;
    return (roles & ROLE_OF_QUEUE) && !(roles & ROLE_LEAVES_QUEUE) ? QUEUE_STAYS : QUEUE_LEAVES;
}

static struct idle_function describe(const struct profile *profile, function_id id, uint8_t layer) {
    bool is_python = function_is_python(profile, &profile->functions.items[id]);
    role_set roles = is_python && layer == LAYER_USER ? 0 : function_roles(profile, id);
    return (struct idle_function){.spin = spin_of(roles),
                                  .queue_step = is_python ? queue_step_of(roles) : QUEUE_STAYS,
                                  .serves_caller = layer == LAYER_KERNEL || (roles & ROLE_SUPPORT),
                                  .joins = roles & ROLE_JOINS,
                                  .communicates = roles & ROLE_COMMUNICATION};
}

struct idle_stack *idle_stacks_of(const struct profile *profile, const uint8_t *layers) {
    SCOPED_FREE struct idle_function *functions =
        NEW_ARRAY(struct idle_function, profile->functions.count);
    for (function_id id = 1; id < profile->functions.count; id++)
        functions[id] = describe(profile, id, layers[id]);
    struct idle_stack *stacks = NEW_ARRAY(struct idle_stack, profile->nodes.count);
    for (node_id node = 1; node < profile->nodes.count; node++) {
        function_id id = profile_node_frame(profile, node)->function;
        struct idle_function function = functions[id];
        struct idle_stack stack = stacks[profile->nodes.items[node].parent];
        if (function_roles(profile, id) & ROLE_STITCH)
            stack = (struct idle_stack){0};
        // A barrier may run tasks, so only the innermost frame that does anything counts.
        if (!function.serves_caller || !stack.spin)
            stack.spin = function.spin;
        if (function.queue_step != QUEUE_STAYS)
            stack.is_in_queue = function.queue_step == QUEUE_ENTERS;
        stack.is_joining |= function.joins;
        stack.is_communicating |= function.communicates;
        stack.has_own_code |= layers[id] == LAYER_USER;
        stacks[node] = stack;
    }
    return stacks;
}

enum work_wait work_wait_of(const struct profile *profile, const struct idle_stack *stacks,
                            track_id track, node_id node, uint8_t state) {
    struct idle_stack stack = stacks[node];
    bool is_main = track_is_main(profile, track);
    bool is_first_thread =
        is_main && profile->tracks.items[track].tid == profile->processes.items[0].pid;
    if (stack.is_in_queue && !is_first_thread &&
        (state == STATE_CONDITION || state == STATE_LOCK || state == STATE_NETWORK))
        return WORK_WAIT_SURE;
    // MPI's own threads sleep on a socket or a timer until there is progress to make.
    if (stack.is_communicating && !stack.has_own_code && !is_main && state > STATE_RUNNABLE)
        return WORK_WAIT_SURE;
    if (state != STATE_CONDITION || is_main || stack.is_joining)
        return WORK_WAIT_NO;
    return stack.has_own_code ? WORK_WAIT_MAYBE : WORK_WAIT_SURE;
}

struct life {
    const struct profile *profile;
    const struct idle_stack *stacks;
    uint64_t time_metrics;
    double total_ns, waited_ns[WORK_WAIT_SURE + 1];
    struct track_sum longest_wait;
};

static void add_to_life(const struct track_sum *sum, void *context) {
    struct life *life = context;
    bool is_spinning = sum->state <= STATE_RUNNABLE && life->stacks[sum->node].spin;
    if (!(life->time_metrics >> sum->metric & 1) || is_spinning)
        return;
    enum work_wait wait =
        work_wait_of(life->profile, life->stacks, sum->track, sum->node, sum->state);
    life->total_ns += sum->amount.weight;
    life->waited_ns[wait] += sum->amount.weight;
    if (wait && sum->amount.weight > life->longest_wait.amount.weight)
        life->longest_wait = *sum;
}

static void mark_idle(const struct profile *profile, struct idle_threads *idle,
                      const struct life *life) {
    if (!idle->is_idle)
        idle->is_idle = NEW_ARRAY(bool, profile->tracks.count);
    idle->is_idle[life->longest_wait.track] = true;
    idle->count++;
    idle->waited_ns += life->waited_ns[WORK_WAIT_MAYBE] + life->waited_ns[WORK_WAIT_SURE];
}

struct error *idle_threads_find(struct profile *profile, const struct idle_stack *stacks,
                                const bool *keeps_track, struct idle_threads *idle) {
    metric_id wall, wait;
    if (!profile_find_metric(profile, METRIC_WALL, &wall) ||
        !profile_find_metric(profile, METRIC_WAIT, &wait))
        return NULL;
    SCOPED_VECTOR(struct life) unsure = {0};
    SCOPED_FREE uint32_t *unsure_count_at = NEW_ARRAY(uint32_t, profile->nodes.count);
    for (track_id track = 0; track < profile->tracks.count; track++) {
        struct life life = {profile, stacks, profile->metrics.items[wall].parts};
        if (keeps_track[track])
            TRY(profile_visit_track_sums(profile, track, add_to_life, &life));
        if (life.waited_ns[WORK_WAIT_SURE] > LEAST_IDLE_FRACTION * life.total_ns) {
            mark_idle(profile, idle, &life);
        } else if (life.waited_ns[WORK_WAIT_MAYBE] >
                   LEAST_IDLE_FRACTION_IN_OWN_CODE * life.total_ns) {
            vector_push(&unsure, life);
            unsure_count_at[life.longest_wait.node]++;
        }
    }
    vector_for_each (life, &unsure)
        if (unsure_count_at[life->longest_wait.node] > 1)
            mark_idle(profile, idle, life);
    return NULL;
}

void idle_threads_deinit(struct idle_threads *idle) {
    free(idle->is_idle);
}
