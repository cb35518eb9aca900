// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/native/unwind.h"

#include "walk/native/guess.h"

static enum unwind_end unwind_from_start(struct unwinder *unwinder) {
    unwinder->stack->count = 0;
    enum unwind_end end = unwind_by_rules(unwinder);
    unwinder->met_no_rule = end == UNWIND_NO_RULE;
    return unwinder->met_no_rule ? guess_callers(unwinder) : end;
}

// An outermost "frame" in unreadable memory is only the rubbish that ended the walk.
static void drop_impossible_frame(struct address_space *space, struct native_stack *stack) {
    const struct native_frame *last = &stack->frames[stack->count - 1];
    uint64_t target;
    if (stack->count > 1 && last->module == GENERATED_CODE &&
        !follows_call(space->memory, last->address + 1, &target))
        stack->count--;
}

enum unwind_end unwind_stack(struct address_space *space, const struct registers *registers,
                             uint64_t root_sp, struct native_stack *stack) {
    struct unwinder quick = {
        .space = space, .stack = stack, .root_sp = root_sp, .registers = *registers};
    enum unwind_end end = unwind_from_start(&quick);
    // The cached rules forget all registers but fp. That rarely matters; when it does, start again.
    if (end == UNWIND_NEEDS_REGISTER || (end == UNWIND_NO_RULE && stack->count > 1)) {
        struct unwinder thorough = {.space = space,
                                    .stack = stack,
                                    .root_sp = root_sp,
                                    .registers = *registers,
                                    .follows_all_registers = true};
        end = unwind_from_start(&thorough);
    }
    if (end == UNWIND_NO_RULE)
        drop_impossible_frame(space, stack);
    for (size_t i = 0; quick.met_no_rule && i < stack->count; i++)
        stack->has_generated_code |= stack->frames[i].module == GENERATED_CODE;
    return end;
}
