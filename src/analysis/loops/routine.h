// One function's machine code: its instructions, and the loops that their jumps make.
#pragma once

#include "arch/instruction_set.h"
#include "base/vector.h"
#include "profile/model/profile.h"

#define NO_LOOP UINT32_MAX

typedef VECTOR(const struct instruction *) instruction_list;

struct routine_step {
    struct instruction instruction;
    const struct instruction_line *place; // or NULL
    uint32_t loop;                        // the innermost around it, or NO_LOOP
    bool is_jump_target;
    bool never_returns; // a call
    // Weights. A sample lands on the instruction after the slow one, and is given back to that.
    double self, called;
};

// How far an address moves in each round of a loop.
enum stride {
    STRIDE_NONE,
    STRIDE_UNIT,     // to the next elements
    STRIDE_SHORT,    // past a few
    STRIDE_LONG,     // past cache lines
    STRIDE_VARIABLE, // by an amount that is known only at run time
    STRIDE_INDIRECT, // as an index or a pointer says that was itself loaded
    STRIDE_UNKNOWN,
    STRIDE_COUNT
};

struct machine_loop {
    uint32_t parent; // or NO_LOOP; it comes before its inner loops
    uint32_t depth;  // 1 for an outermost one
    uint32_t entry;  // a step
    bool is_innermost;
    const struct instruction_line *place; // of its head, or NULL
    uint32_t last_line;                   // of its own instructions, in the function of `place`

    // Of its own instructions, without those of inner loops.
    uint32_t instruction_count, float_count, packed_float_count;
    uint32_t division_count, root_count, gather_count, atomic_count, call_count;
    uint32_t branch_count; // besides the one that repeats it
    uint32_t vector_bits;  // 0 if it works on one element at a time
    bool has_old_encoding;

    // Only in an innermost loop, and of its busiest round.
    uint32_t round_branch_count;          // with the one that repeats it
    uint32_t stride_counts[STRIDE_COUNT]; // of the arrays that it goes through
    int64_t longest_stride_bytes;
    bool is_crossed;    // an array has a long or variable stride here, and the unit one outside
    bool is_transposed; // another has those the other way round
    bool has_reduction, has_recurrence;
    bool has_constant_divisor; // in most of its divisions
    bool has_sum_in_memory;    // one that each round loads and stores again
    // It is scalar, but the compiler made a vector loop of the same source too. This one does the
    // rounds that are left over, or all of them if a test at run time says so.
    bool has_vector_twin;
    bool outweighs_twin;

    struct amount total; // with all that runs inside it
    struct amount self;  // with what it calls, but without any other loop
    double own_weight, division_weight, atomic_weight; // in its own instructions
    double called_weight;
};

struct routine {
    const struct machine_code *code;
    const struct instruction_set *set; // NULL if it is unknown; there are no steps then
    function_id function;              // whose code it is; 0 if no frame is in it
    VECTOR(uint8_t) bytes;
    VECTOR(struct routine_step) steps;
    VECTOR(struct machine_loop) loops;
    bool is_cut_short; // at bytes that are no instruction
};

// `routine` starts zeroed. It makes the steps, without places or times.
void routine_decode(const struct profile *profile, const struct machine_code *code,
                    struct routine *routine);
// Once the steps have their places. It leaves the loops' places, strides and times unset.
void routine_find_loops(const struct profile *profile, struct routine *routine);
// Of the function that the step calls; else "".
const char *step_callee(const struct profile *profile, const struct routine_step *step);
void routine_deinit(struct routine *routine);
// The step that covers the address, or NULL.
struct routine_step *routine_step_at(const struct routine *routine, uint64_t address);
