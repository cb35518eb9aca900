#include "findings/sites/loops.h"

#include "base/wildcards.h"
#include "findings/catalogue/conditions.h"
#include "profile/model/facts.h"

// Of a loop's time.
#define LEAST_FRACTION_IN_INSTRUCTION 0.4
// A loop that ends after a few rounds leaves more than this to the loop around it.
#define MOST_FRACTION_AROUND_LONG_LOOP 0.1

bool loop_waits_for_divisions(const struct machine_loop *loop) {
    return loop->has_recurrence &&
           loop->division_weight > LEAST_FRACTION_IN_INSTRUCTION * loop->own_weight;
}

struct code_location running_loop(struct rule_context *context, node_id leaf) {
    if (!context->code) {
        context->code = NEW(struct hot_code);
        hot_code_read(context->selection, context->code);
    }
    struct code_location at =
        hot_code_find(context->code, context->profile, profile_node_frame(context->profile, leaf));
    return at.loop ? at : (struct code_location){0};
}

// Its only branches lead to calls of sqrt, which set errno for a negative number.
static bool only_guards_roots(const struct profile *profile, struct code_location at) {
    const struct machine_loop *loop = at.loop;
    const uint32_t *strides = loop->stride_counts;
    if (!loop->root_count || !loop->call_count || loop_calls_take_time(loop) ||
        loop->round_branch_count > loop->root_count + 1 || loop->has_recurrence ||
        !strides[STRIDE_UNIT] || strides[STRIDE_INDIRECT] || strides[STRIDE_LONG])
        return false;
    vector_for_each (step, &at.routine->steps)
        if (step->loop == at.step->loop && step->instruction.flow == FLOW_CALL &&
            !name_matches(step_callee(profile, step), NAMES("sqrt", "sqrtf")))
            return false;
    return true;
}

// In so short a loop nothing else can be slow, wherever the processor lets its samples land.
static bool has_only_slow_division(const struct machine_loop *loop) {
    enum { MOST_INSTRUCTIONS = 12 };
    for (enum stride stride = STRIDE_SHORT; stride < STRIDE_COUNT; stride++)
        if (loop->stride_counts[stride])
            return false;
    return loop->division_count && !loop->float_count && !loop->call_count && !loop->branch_count &&
           !loop->atomic_count && loop->instruction_count <= MOST_INSTRUCTIONS;
}

uint32_t loop_qualities(const struct profile *profile, struct code_location at) {
    const struct machine_loop *loop = at.loop;
    enum obstacle obstacle = loop_obstacle(loop);
    double least = LEAST_FRACTION_IN_INSTRUCTION * loop->own_weight;
    bool is_vector = loop_is_vector(loop);
    bool is_long = loop->parent == NO_LOOP || at.routine->loops.items[loop->parent].own_weight <
                                                  MOST_FRACTION_AROUND_LONG_LOOP * loop->own_weight;
    const bool holds[] = {
        [LOOP_INNERMOST] = true,
        [LOOP_LONG] = is_long,
        [LOOP_VECTOR] = is_vector,
        [LOOP_NARROW] = is_vector && !loop_calls_take_time(loop) &&
                        loop_vector_pct(loop) >= MOSTLY_VECTOR_PCT && loop->has_old_encoding &&
                        profile_fact_number(profile, FACT_VECTOR_BITS) > loop->vector_bits,
        [LOOP_VECTORIZABLE] = obstacle == OBSTACLE_UNSEEN,
        [LOOP_REDUCTION] = obstacle == OBSTACLE_REDUCTION && loop->stride_counts[STRIDE_UNIT],
        [LOOP_ARITHMETIC] = loop->float_count >= 2 &&
                            (is_vector ? 3 : 4) * loop->float_count >= loop->instruction_count,
        [LOOP_DIVIDES] = loop->division_weight > least || has_only_slow_division(loop),
        [LOOP_SAME_DIVISOR] = loop->has_constant_divisor,
        [LOOP_FLOAT] = loop->float_count > 0,
        [LOOP_ATOMIC] = loop->atomic_weight > least,
        [LOOP_COPIES] = !loop->float_count && !loop->call_count &&
                        loop->stride_counts[STRIDE_UNIT] &&
                        (loop->longest_stride_bytes || loop->stride_counts[STRIDE_VARIABLE]),
        [LOOP_TRANSPOSES] = loop->is_transposed && !loop_waits_for_divisions(loop),
        [LOOP_GUARDS_ROOTS] = only_guards_roots(profile, at),
        [LOOP_BYPASSES_VECTORS] = loop->outweighs_twin,
        [LOOP_SUMS_IN_MEMORY] = loop->has_sum_in_memory && !is_vector && !loop->has_recurrence,
    };
    uint32_t qualities = 0;
    for (size_t i = 0; i < ARRAY_COUNT(holds); i++)
        qualities |= (uint32_t)holds[i] << i;
    return qualities;
}

uint32_t site_loop_qualities(struct rule_context *context, const struct site *site) {
    double weights[LOOP_QUALITY_COUNT] = {0};
    vector_for_each (stack, &site->stacks) {
        if (!stack->own || profile_node_frame(context->profile, stack->leaf)->address !=
                               profile_node_frame(context->profile, stack->own)->address)
            continue;
        struct code_location at = running_loop(context, stack->leaf);
        uint32_t qualities =
            at.loop && at.loop->is_innermost ? loop_qualities(context->profile, at) : 0;
        for (int i = 0; i < LOOP_QUALITY_COUNT; i++)
            weights[i] +=
                qualities >> i & 1 ? stack_self(context->selection, stack->leaf).weight : 0;
    }
    uint32_t qualities = 0;
    for (int i = 0; i < LOOP_QUALITY_COUNT; i++)
        qualities |= (uint32_t)(weights[i] > 0.6 * site->amount.weight) << i;
    return qualities;
}
