// An innermost loop is judged by its busiest round; the one around it as if all its instructions
// ran.
#include "analysis/loops/dataflow.h"

#include "analysis/loops/busiest_round.h"
#include "analysis/loops/constants.h"
#include "analysis/loops/dependences.h"

enum { LONG_STRIDE_BYTES = 256, WIDEST_ELEMENT_BYTES = 16, MOST_ARRAYS = 64, LARGEST_LOOP = 4096 };
enum { MOST_UNROLLED_ROUNDS = 16 };
#define LARGEST_CHANGE (INT64_C(1) << 30)

// How a value changes in one round. Of two kinds in a sum, the later one holds.
struct round_change {
    enum { BY_CONSTANT, BY_VARIABLE, BY_LOADING, BY_UNKNOWN } kind;
    int64_t amount; // with BY_CONSTANT
};

typedef struct round_change register_changes[GENERAL_REGISTER_COUNT];

static bool is_still(struct round_change change) {
    return change.kind == BY_CONSTANT && !change.amount;
}

static struct round_change sum_of(struct round_change first, struct round_change second,
                                  int64_t scale) {
    int64_t amount = first.amount + second.amount * scale;
    if (first.kind || second.kind)
        return (struct round_change){MAX(first.kind, second.kind)};
    return llabs(amount) < LARGEST_CHANGE ? (struct round_change){.amount = amount}
                                          : (struct round_change){BY_UNKNOWN};
}

static struct round_change change_of(const register_changes changes, struct linear_form form) {
    return sum_of(changes[form.first], changes[form.second], form.scale);
}

static struct round_change loaded_change(const register_changes changes,
                                         const struct instruction *instruction) {
    return (struct round_change){is_still(change_of(changes, instruction->access)) ? BY_CONSTANT
                                                                                   : BY_LOADING};
}

static void apply(register_changes changes, const struct instruction *instruction) {
    struct round_change result = change_of(changes, instruction->value);
    struct round_change first = changes[instruction->value.first];
    struct round_change second = instruction->access_bytes ? loaded_change(changes, instruction)
                                                           : changes[instruction->value.second];
    if (instruction->operation == INTEGER_PRODUCT && !(is_still(first) && is_still(second)))
        result = (struct round_change){is_still(first) || is_still(second)
                                           ? MAX(MAX(first.kind, second.kind), BY_VARIABLE)
                                           : BY_UNKNOWN};
    else if (instruction->operation == INTEGER_LOAD && !is_still(second))
        result = second;
    result = sum_of(result, changes[instruction->general_addend], 1);
    struct round_change base = change_of(changes, instruction->base_step);
    // A load may fill two registers.
    bool makes_all = instruction->operation == INTEGER_LOAD;
    for (int i = 1; i < GENERAL_REGISTER_COUNT; i++)
        if (instruction->general_writes >> i & 1)
            changes[i] = i == instruction->base_step.first ? base
                         : makes_all || (i == instruction->result && instruction->operation)
                             ? result
                             : (struct round_change){BY_UNKNOWN};
}

struct value_origin {
    uint8_t start; // the register whose first value this is, plus `added`; or NO_REGISTER
    struct round_change added;
};

static struct value_origin origin_of_sum(const struct value_origin *origins, struct linear_form sum,
                                         uint64_t written) {
    struct value_origin origin = origins[sum.first];
    if ((written >> sum.second & 1) || sum.constant >= LARGEST_CHANGE ||
        sum.constant <= -LARGEST_CHANGE)
        origin.start = NO_REGISTER;
    else if (sum.second)
        origin.added.kind = BY_VARIABLE;
    else
        origin.added.amount += sum.constant;
    return origin;
}

// A counter or pointer is only ever added to, by amounts that stay as they are. It may pass through
// another register on the way.
static void find_counters(const instruction_list *body, uint64_t written,
                          register_changes changes) {
    struct value_origin origins[GENERAL_REGISTER_COUNT] = {0};
    for (int i = 1; i < GENERAL_REGISTER_COUNT; i++)
        origins[i].start = i;
    uint64_t written_elsewhere = written;
    vector_for_each (each, body) {
        const struct instruction *instruction = *each;
        written_elsewhere &= ~instruction->general_writes;
        struct value_origin result = origin_of_sum(origins, instruction->value, written),
                            base = origin_of_sum(origins, instruction->base_step, written);
        if (instruction->operation == INTEGER_LOAD && !(written >> instruction->access.first & 1) &&
            !instruction->access.second)
            result.added.kind = BY_VARIABLE;
        else if (instruction->operation != INTEGER_LINEAR)
            result.start = NO_REGISTER;
        for (int i = 1; i < GENERAL_REGISTER_COUNT; i++)
            if (instruction->general_writes >> i & 1)
                origins[i] = i == instruction->base_step.first ? base
                             : i == instruction->result        ? result
                                                               : (struct value_origin){0};
    }
    for (int i = 0; i < GENERAL_REGISTER_COUNT; i++)
        changes[i] = origins[i].start != i || (written_elsewhere >> i & 1) ||
                             llabs(origins[i].added.amount) >= LARGEST_CHANGE
                         ? (struct round_change){BY_UNKNOWN}
                         : origins[i].added;
}

// The loop's own instructions, from `first` round to it again.
static uint64_t list_body(const struct routine *routine, uint32_t loop, uint32_t first,
                          instruction_list *body) {
    uint64_t written = 0;
    for (size_t i = 0; i < routine->steps.count; i++) {
        const struct routine_step *step = &routine->steps.items[(first + i) % routine->steps.count];
        if (step->loop == loop) {
            vector_push(body, &step->instruction);
            written |= step->instruction.general_writes;
        }
    }
    return written;
}

// How the values with which the inner loop begins change in a round of the loop around it.
static void follow_outer_loop(const struct routine *routine, const struct machine_loop *inner,
                              uint64_t inner_writes, register_changes changes) {
    SCOPED_LIST(instruction_list) body = {0};
    // The inner loop stands first, as one instruction that spoils what it writes.
    struct instruction spoiler = {.general_writes = inner_writes};
    vector_push(&body, &spoiler);
    uint64_t written = inner_writes | list_body(routine, inner->parent, inner->entry, &body);
    find_counters(&body, written, changes);
    vector_for_each (instruction, &body)
        apply(changes, *instruction);
}

// Accesses through the same registers, which unrolling spreads over neighbouring elements.
struct array_walk {
    struct linear_form address;
    struct round_change inner, outer;
    int64_t covered_bytes;
    uint16_t element_bytes;
    int64_t unrolled_bytes; // the least long step between them that divides a round's; or 0
};

static enum stride stride_of(const struct array_walk *array) {
    static const enum stride strides[] = {[BY_VARIABLE] = STRIDE_VARIABLE,
                                          [BY_LOADING] = STRIDE_INDIRECT,
                                          [BY_UNKNOWN] = STRIDE_UNKNOWN};
    int64_t bytes = llabs(array->inner.amount);
    if (array->inner.kind)
        return strides[array->inner.kind];
    return !bytes                                                           ? STRIDE_NONE
           : bytes <= array->covered_bytes                                  ? STRIDE_UNIT
           : bytes >= LONG_STRIDE_BYTES && bytes > 8 * array->covered_bytes ? STRIDE_LONG
                                                                            : STRIDE_SHORT;
}

// A compiler may do several of the source's rounds in one.
static void note_unrolling(struct array_walk *array, struct linear_form access) {
    int64_t round = llabs(array->inner.amount);
    uint64_t gap = (uint64_t)MAX(access.constant, array->address.constant) -
                   (uint64_t)MIN(access.constant, array->address.constant);
    if (gap >= LONG_STRIDE_BYTES && gap < (uint64_t)(array->unrolled_bytes ?: round) &&
        round % gap == 0 && round / gap <= MOST_UNROLLED_ROUNDS)
        array->unrolled_bytes = (int64_t)gap;
}

static void judge_array(struct machine_loop *loop, const struct array_walk *array) {
    enum stride stride = stride_of(array);
    int64_t outer_bytes = llabs(array->outer.amount);
    loop->stride_counts[stride]++;
    if (stride == STRIDE_LONG || stride == STRIDE_SHORT)
        loop->longest_stride_bytes =
            MAX(loop->longest_stride_bytes, array->unrolled_bytes ?: llabs(array->inner.amount));
    if (stride == STRIDE_LONG || stride == STRIDE_VARIABLE)
        loop->is_crossed |= !array->outer.kind && outer_bytes &&
                            outer_bytes <= WIDEST_ELEMENT_BYTES &&
                            array->element_bytes <= WIDEST_ELEMENT_BYTES;
    if (stride == STRIDE_UNIT)
        loop->is_transposed |=
            array->outer.kind ? array->outer.kind == BY_VARIABLE : outer_bytes >= LONG_STRIDE_BYTES;
}

static void follow_addresses(const struct routine *routine, struct machine_loop *loop,
                             const instruction_list *body, const instruction_list *round,
                             uint64_t written) {
    register_changes inner, outer;
    find_counters(round, written, inner);
    if (loop->parent != NO_LOOP)
        follow_outer_loop(routine, loop, written, outer);
    else
        memset(outer, 0, sizeof outer);
    struct array_walk arrays[MOST_ARRAYS];
    size_t count = 0;
    uint32_t vector_writes = 0, division_count = 0, constant_count = 0;
    vector_for_each (each, body)
        vector_writes |= (*each)->vector_writes;
    vector_for_each (each, round) {
        const struct instruction *instruction = *each;
        struct array_walk here = {instruction->access, change_of(inner, instruction->access),
                                  change_of(outer, instruction->access),
                                  .element_bytes = instruction->access_bytes};
        size_t at = 0;
        while (at < count && (arrays[at].address.first != here.address.first ||
                              arrays[at].address.second != here.address.second ||
                              arrays[at].inner.kind != here.inner.kind))
            at++;
        if (instruction->access_bytes && at == count && count < MOST_ARRAYS)
            arrays[count++] = here;
        if (instruction->access_bytes && at < count) {
            arrays[at].covered_bytes += instruction->access_bytes;
            note_unrolling(&arrays[at], instruction->access);
        }
        if (instruction->traits & IS_DIVISION) {
            division_count++;
            constant_count += instruction->access_bytes
                                  ? is_still(here.inner)
                                  : is_still(inner[instruction->general_divisor]) &&
                                        !(instruction->vector_divisor & vector_writes);
        }
        apply(inner, instruction);
        apply(outer, instruction);
    }
    for (size_t i = 0; i < count; i++)
        judge_array(loop, &arrays[i]);
    loop->is_transposed &= loop->is_crossed;
    loop->has_constant_divisor = 2 * constant_count > division_count;
}

// A few vectors that copy something, or that lie on a rare path, make no vector loop.
static void count_round(struct machine_loop *loop, const instruction_list *round) {
    enum { MOST_INSTRUCTIONS_PER_VECTOR = 10 };
    size_t vector_count = 0;
    vector_for_each (instruction, round) {
        loop->round_branch_count += (*instruction)->flow == FLOW_BRANCH;
        vector_count +=
            (*instruction)->vector_bits && (*instruction)->traits & (IS_PACKED | IS_STORE);
    }
    if (!loop->packed_float_count && MOST_INSTRUCTIONS_PER_VECTOR * vector_count < round->count)
        loop->vector_bits = 0;
}

void routine_follow_registers(struct routine *routine) {
    routine_fold_constants(routine);
    vector_for_each (loop, &routine->loops) {
        if (!loop->is_innermost || loop->instruction_count > LARGEST_LOOP ||
            !(loop->total.weight > 0))
            continue;
        SCOPED_LIST(instruction_list) body = {0};
        uint64_t written = list_body(routine, loop - routine->loops.items, loop->entry, &body);
        SCOPED_LIST(instruction_list) busiest = {0};
        const instruction_list *round =
            list_busiest_round(routine, loop, &busiest) ? &busiest : &body;
        follow_addresses(routine, loop, &body, round, written);
        find_dependences(loop, round);
        count_round(loop, round);
    }
}
