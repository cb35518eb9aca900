#include "findings/sites/loop_words.h"

#include "findings/sites/loops.h"
#include "profile/model/facts.h"

#define LEAST_FRACTION_OF_ONE_KIND 0.6
#define LEAST_DIVIDING_FRACTION 0.4

// A scalar loop's kind is its obstacle, and a vector loop's comes after those, by its width.
enum {
    KIND_JUMPING = OBSTACLE_UNKNOWN + 1,
    KIND_NARROW,
    KIND_VECTOR,
    WIDTH_STEP_BITS = 64,
    KIND_COUNT = KIND_VECTOR + 2048 / WIDTH_STEP_BITS + 1
};

static const char *const reasons[OBSTACLE_UNKNOWN + 1] = {
    [OBSTACLE_CALL] = ", and holds a call",
    [OBSTACLE_ATOMIC] = ", and holds an atomic update",
    [OBSTACLE_RECURRENCE] = ": each round needs the result of the one before",
    [OBSTACLE_BRANCH] = ", and branches",
    [OBSTACLE_INDIRECT] = ", and reaches its data through indices or pointers",
    [OBSTACLE_STRIDE] = ", and does not take neighbouring elements in turn",
    [OBSTACLE_REDUCTION] = ", for a running sum, minimum or maximum",
};

// OBSTACLE_NONE where there is nothing to say.
static size_t kind_of(const struct profile *profile, struct code_location at) {
    if (!at.loop || !at.loop->is_innermost)
        return OBSTACLE_NONE;
    if (at.loop->stride_counts[STRIDE_LONG] && !loop_waits_for_divisions(at.loop))
        return KIND_JUMPING;
    if (!at.loop->float_count ||
        (loop_is_vector(at.loop) && loop_vector_pct(at.loop) < MOSTLY_VECTOR_PCT))
        return OBSTACLE_NONE;
    if (!loop_is_vector(at.loop))
        return at.loop->has_vector_twin ? OBSTACLE_NONE : loop_obstacle(at.loop);
    uint32_t narrow = 1u << LOOP_NARROW | 1u << LOOP_ARITHMETIC;
    if ((loop_qualities(profile, at) & narrow) == narrow)
        return KIND_NARROW;
    return MIN(KIND_VECTOR + at.loop->vector_bits / WIDTH_STEP_BITS, KIND_COUNT - 1);
}

static const char *words_for_kind(struct rule_context *context, size_t kind) {
    if (kind == KIND_JUMPING)
        return "Its loop takes long strides through an array.";
    if (kind == KIND_NARROW)
        return context_format(context,
                              "Its loop uses vectors of 128 bits, and this processor has %.0f.",
                              profile_fact_number(context->profile, FACT_VECTOR_BITS));
    if (kind >= KIND_VECTOR)
        return context_format(context, "Its loop uses vectors of %zu bits.",
                              (kind - KIND_VECTOR) * WIDTH_STEP_BITS);
    return context_format(context, "Its loop works on one number at a time%s.",
                          reasons[kind] ?: "");
}

// Decoding the machine code takes a while, and the interpreter's loops are of no interest.
static bool may_be_in_loops(struct rule_context *context, const struct candidates *candidates) {
    double weight = 0;
    vector_for_each (candidate, &candidates->list) {
        const struct function *function = profile_node_function(context->profile, candidate->leaf);
        if (function->module && !(function->flags & FUNCTION_INTERPRETER))
            weight += node_unclaimed(context, candidate->leaf);
    }
    return weight >= LEAST_FRACTION_OF_ONE_KIND * candidates_amount(context, candidates).weight;
}

struct loop_words describe_loops(struct rule_context *context,
                                 const struct candidates *candidates) {
    if (!may_be_in_loops(context, candidates))
        return (struct loop_words){0};
    double weights[KIND_COUNT] = {0}, dividing = 0;
    vector_for_each (candidate, &candidates->list) {
        struct code_location at = running_loop(context, candidate->leaf);
        double weight = node_unclaimed(context, candidate->leaf);
        weights[kind_of(context->profile, at)] += weight;
        if (at.loop && at.loop->own_weight > 0)
            dividing += weight * at.loop->division_weight / at.loop->own_weight;
    }
    size_t kind = heaviest_index(weights, KIND_COUNT);
    double whole = candidates_amount(context, candidates).weight;
    if (kind == OBSTACLE_NONE || weights[kind] < LEAST_FRACTION_OF_ONE_KIND * whole)
        return (struct loop_words){0};
    context->findings->speak_of_loops = true;
    const char *words = words_for_kind(context, kind);
    if (dividing >= LEAST_DIVIDING_FRACTION * whole)
        words = context_format(context, "%s Divisions take about %.0f %% of it.", words,
                               100 * dividing / whole);
    return (struct loop_words){words, kind == KIND_NARROW};
}
