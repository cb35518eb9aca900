// Steps from frame to frame. Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/native/unwind.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    STACK_ALIGNMENT_BYTES = 16,
    PREFETCH_BYTES = 320, // a few frames ahead
    // How far up a frame pointer is believed when no rule vouches for it.
    MAX_UNRULED_FRAME_BYTES = 16 << 20,
};

#define FRAME_REGISTERS (REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC))

static enum step_result step_simply(struct unwinder *unwinder, union unwind_rule rule) {
    struct registers *registers = &unwinder->registers;
    struct memory *memory = unwinder->space->memory;
    uint64_t sp = registers->values[REGISTER_SP], cfa = sp + rule.cfa_offset, pc;
    if (rule.kind == RULE_FROM_FP) {
        unwinder->used_fp = true;
        if (!register_is_known(registers, REGISTER_FP))
            return STEP_NEEDS_REGISTER;
        cfa = registers->values[REGISTER_FP] + rule.cfa_offset;
    }
    if (rule_returns_by_register(rule)) {
        if (!register_is_known(registers, REGISTER_RETURN))
            return STEP_NEEDS_REGISTER;
        pc = registers->values[REGISTER_RETURN];
    } else if (cfa <= sp || !memory_read_word(memory, rule_return_slot(rule, cfa), &pc)) {
        return STEP_FAILED;
    }
    uint64_t known = FRAME_REGISTERS | (registers->known & REGISTER_BIT(REGISTER_FP));
    // In an epilogue the rule may still name a slot that was popped: fp then holds the value.
    uint64_t fp_slot = cfa - WORD_BYTES * rule.saved_fp_words;
    if (rule.saved_fp_words && fp_slot + RED_ZONE_BYTES >= sp &&
        memory_read_word(memory, fp_slot, &registers->values[REGISTER_FP]))
        known |= REGISTER_BIT(REGISTER_FP);
    registers->values[REGISTER_SP] = cfa;
    registers->values[REGISTER_PC] = strip_return_address(pc);
    registers->known = known;
    return STEP_DONE;
}

static enum step_result step_by_row(struct unwinder *unwinder, union unwind_rule rule,
                                    uint64_t address) {
    struct registers *registers = &unwinder->registers;
    struct cfi_row row;
    if (!rule_read_row(unwinder->space, rule, address, &row)) // as for one read from an epilogue
        return rule.kind == RULE_FROM_SP ? step_simply(unwinder, rule) : STEP_FAILED;
    unwinder->used_fp |= rule.kind != RULE_FROM_SP;
    uint64_t sp = registers->values[REGISTER_SP], pc = registers->values[REGISTER_PC];
    enum step_result result = cfi_step(&row, unwinder->space->memory, registers);
    bool is_stuck = sp == registers->values[REGISTER_SP] && pc == registers->values[REGISTER_PC];
    return result == STEP_DONE && is_stuck ? STEP_FAILED : result;
}

void unwinder_raise_sp(struct unwinder *unwinder) {
    uint64_t *values = unwinder->registers.values;
    if (!HAS_LINK_REGISTER || !register_is_known(&unwinder->registers, REGISTER_FP))
        return;
    union unwind_rule rule = rule_find(unwinder->space, values[REGISTER_PC], true);
    uint64_t sp = values[REGISTER_FP] + WORD_BYTES * rule.saved_fp_words - rule.cfa_offset;
    if (rule.kind == RULE_FROM_SP && rule.saved_fp_words &&
        sp - values[REGISTER_SP] < MAX_UNRULED_FRAME_BYTES)
        values[REGISTER_SP] = sp;
}

static enum step_result step_by_frame_pointer(struct unwinder *unwinder, union unwind_rule rule) {
    struct registers *registers = &unwinder->registers;
    struct memory *memory = unwinder->space->memory;
    uint64_t sp = registers->values[REGISTER_SP], fp = registers->values[REGISTER_FP];
    // Go ends its chains with 0, and links its scheduler's stack to a goroutine's.
    bool is_go = unwinder->space->modules[rule.module].is_go;
    unwinder->used_fp = true;
    if (!register_is_known(registers, REGISTER_FP))
        return STEP_NEEDS_REGISTER;
    if (is_go && (fp == 0 || begins_go_stack(memory, registers->values[REGISTER_PC])))
        return STEP_AT_ROOT;
    uint64_t saved[2]; // the caller's fp, then the return address
    if (fp % WORD_BYTES != 0 || (!is_go && fp - sp > MAX_UNRULED_FRAME_BYTES) ||
        !memory_read(memory, fp, saved, sizeof saved) || !saved[1] || saved[0] == fp)
        return STEP_FAILED;
    registers->known = 0;
    register_set(registers, REGISTER_SP, fp + sizeof saved);
    register_set(registers, REGISTER_FP, saved[0]);
    register_set(registers, REGISTER_PC, strip_return_address(saved[1]));
    unwinder_raise_sp(unwinder);
    return STEP_DONE;
}

static enum step_result step_rarely(struct unwinder *unwinder, union unwind_rule rule,
                                    struct native_frame *frame) {
    struct registers *registers = &unwinder->registers;
    switch (rule.kind) {
    case RULE_ENTRY_STUB:
        frame->address = registers->values[REGISTER_PC];
        return STEP_AT_ROOT;
    case RULE_ROOT:
        return STEP_AT_ROOT;
    case RULE_SIGNAL_RETURN:
        frame->address = registers->values[REGISTER_PC];
        return registers_from_signal_frame(unwinder->space->memory, frame->sp, registers)
                   ? STEP_DONE
                   : STEP_FAILED;
    case RULE_NONE:
        frame->caller_guessed = true;
        return step_by_frame_pointer(unwinder, rule);
    default:
        return step_by_row(unwinder, rule, frame->address);
    }
}

static bool is_outermost(const struct unwinder *unwinder, uint64_t sp) {
    enum { ENTRY_SLACK_BYTES = 4 * WORD_BYTES };
    return unwinder->root_sp && unwinder->root_sp - sp <= ENTRY_SLACK_BYTES;
}

// Takes the steps that nearly all frames need, as step_simply() would: by a cached rule, within the
// memory's window. It keeps the three registers out of memory, and stops before any other frame.
static __attribute__((noinline)) void take_common_steps(struct unwinder *unwinder) {
    const struct address_space space = *unwinder->space;
    const struct memory memory = *space.memory;
    struct native_stack *stack = unwinder->stack;
    struct native_frame *frame = &stack->frames[stack->count],
                        *last = &stack->frames[stack->capacity - 1];
    uint64_t *values = unwinder->registers.values;
    uint64_t sp = values[REGISTER_SP], fp = values[REGISTER_FP], pc = values[REGISTER_PC];
    struct word_cache_view rules = word_cache_view(space.rule_cache);
    struct recent_rule only = {0}, *recents = space.recent_rules ? space.recent_rules->at : &only;
    size_t recent_mask = space.recent_rules ? ARRAY_COUNT(space.recent_rules->at) - 1 : 0;
    for (; frame < last; frame++) {
        __builtin_prefetch(memory_window_at(&memory, sp + PREFETCH_BYTES));
        uint64_t key = rule_key(&space, pc, true);
        struct recent_rule *recent = &recents[sp / STACK_ALIGNMENT_BYTES & recent_mask];
        union unwind_rule rule = {.word = recent->word};
        if (UNLIKELY(recent->key != key)) {
            rule.word = word_cache_view_get(rules, key);
            if (!rule.word)
                break;
            *recent = (struct recent_rule){key, rule.word};
        }
        uint64_t cfa = sp + rule.cfa_offset;
        if (UNLIKELY(rule.kind != RULE_FROM_SP)) {
            if (rule.kind != RULE_FROM_FP)
                break;
            unwinder->used_fp = true;
            cfa = fp + rule.cfa_offset;
        }
        uint64_t return_slot = rule_return_slot(rule, cfa);
        uint64_t fp_depth = WORD_BYTES * (uint64_t)rule.saved_fp_words;
        if (cfa > memory.window_end || cfa < sp + WORD_BYTES || fp_depth > cfa - sp ||
            (HAS_LINK_REGISTER && return_slot - sp >= cfa - sp))
            break;
        uint64_t return_address = memory_window_word(&memory, return_slot);
        if (!return_address)
            break;
        fp = fp_depth ? memory_window_word(&memory, cfa - fp_depth) : fp;
        frame->address = instruction_address(pc, true);
        frame->sp = sp;
        frame->module = rule.module;
        frame->caller_guessed = false;
        pc = strip_return_address(return_address);
        sp = cfa;
    }
    stack->count = frame - stack->frames;
    values[REGISTER_SP] = sp;
    values[REGISTER_FP] = fp;
    values[REGISTER_PC] = pc;
}

static bool can_take_common_steps(const struct unwinder *unwinder) {
    const struct memory *memory = unwinder->space->memory;
    uint64_t sp = unwinder->registers.values[REGISTER_SP];
    return unwinder->is_return_address && !unwinder->follows_all_registers &&
           unwinder->registers.known == (FRAME_REGISTERS | REGISTER_BIT(REGISTER_FP)) &&
           unwinder->space->rule_cache && sp >= memory->window_start && sp < memory->window_end;
}

enum unwind_end unwind_by_rules(struct unwinder *unwinder) {
    struct native_stack *stack = unwinder->stack;
    const uint64_t *values = unwinder->registers.values;
    while (stack->count < stack->capacity) {
        if (can_take_common_steps(unwinder))
            take_common_steps(unwinder);
        union unwind_rule rule =
            rule_find(unwinder->space, values[REGISTER_PC], unwinder->is_return_address);
        struct native_frame *frame = &stack->frames[stack->count++];
        *frame = (struct native_frame){
            .address = instruction_address(values[REGISTER_PC], unwinder->is_return_address),
            .sp = values[REGISTER_SP],
            .module = rule.module};

        stack->has_generated_code |= rule.module == GENERATED_CODE;

        enum step_result result;
        if (LIKELY(rule.kind <= RULE_FROM_FP && !unwinder->follows_all_registers))
            result = step_simply(unwinder, rule);
        else if (rule.kind == RULE_NONE && rule.module && is_outermost(unwinder, frame->sp))
            return UNWIND_AT_ROOT;
        else if (rule.kind == RULE_NONE && !unwinder->follows_frame_pointers)
            return UNWIND_NO_RULE;
        else
            result = step_rarely(unwinder, rule, frame);

        if (UNLIKELY(result == STEP_AT_ROOT))
            return UNWIND_AT_ROOT;
        if (UNLIKELY(result != STEP_DONE))
            return result == STEP_NEEDS_REGISTER ? UNWIND_NEEDS_REGISTER : UNWIND_BROKEN;
        unwinder->is_return_address = rule.kind != RULE_SIGNAL_RETURN;
        // Coroutine libraries mark a stack's end with a null return address. After a guess, a zero
        // proves nothing: stacks are full of them.
        if (UNLIKELY(values[REGISTER_PC] == 0 && unwinder->is_return_address))
            return unwinder->follows_frame_pointers ? UNWIND_BROKEN : UNWIND_AT_ROOT;
    }
    return UNWIND_FULL;
}
