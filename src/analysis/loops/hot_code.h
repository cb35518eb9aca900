// The machine code that a profile keeps, with the time of each instruction and loop.
#pragma once

#include "analysis/loops/routine.h"
#include "analysis/select/selection.h"

struct hot_code {
    VECTOR(struct routine) routines; // by module and address
    double weight;                   // that they spend in their own instructions
};

// `code` starts zeroed.
void hot_code_read(const struct selection *selection, struct hot_code *code);
void hot_code_deinit(struct hot_code *code);
#define SCOPED_HOT_CODE SCOPED(hot_code_deinit) struct hot_code

// Where a frame is in the code. Each is NULL if there is none.
struct code_location {
    struct routine *routine;
    struct routine_step *step;
    struct machine_loop *loop; // the innermost
};
struct code_location hot_code_find(const struct hot_code *code, const struct profile *profile,
                                   const struct frame *frame);

// The name of the function that a line of the routine is in, as every other report has it.
const char *instruction_function(const struct profile *profile, const struct routine *routine,
                                 const struct instruction_line *place);

// Of its floating-point arithmetic; NAN if it has none.
double loop_vector_pct(const struct machine_loop *loop);
bool loop_is_vector(const struct machine_loop *loop);
// Those that handle errors or rare cases do not.
bool loop_calls_take_time(const struct machine_loop *loop);

// What in the code of a scalar loop keeps it from using vectors. The first that applies.
enum obstacle {
    OBSTACLE_NONE, // it uses them, or is no innermost loop of arithmetic
    OBSTACLE_TWIN, // none: it is the scalar twin of a vector loop
    OBSTACLE_CALL,
    OBSTACLE_ATOMIC,
    OBSTACLE_RECURRENCE,
    OBSTACLE_BRANCH,
    OBSTACLE_INDIRECT,
    OBSTACLE_STRIDE,
    OBSTACLE_REDUCTION,
    OBSTACLE_UNSEEN, // none: the compiler was not asked to, or could not tell that arrays are apart
    OBSTACLE_UNKNOWN,
};
enum obstacle loop_obstacle(const struct machine_loop *loop);
// "call", "recurrence", ...; NULL for none or an unknown one.
const char *obstacle_key(enum obstacle obstacle);
