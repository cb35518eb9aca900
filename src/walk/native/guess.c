// Runs in the signal handler: no lock, no allocation, no exit.
//
// The return address is sought above the frame pointer, then in a few words above sp, then above
// each callee-saved register that points into the stack: OpenBLAS keeps its old sp in rbx. A word
// is accepted only if it follows a call and the walk from it reaches the root. Stacks are littered
// with old return addresses that pass both tests, so a longer scan would invent callers.
#include "walk/native/guess.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    SCAN_WORDS = 16,
    MAX_PUSHED_REGISTERS = 8,
    MAX_FRAME_BYTES = 16 << 20,
    LOWEST_CODE_ADDRESS = 0x10000,
};

struct guess {
    const struct unwinder *stopped;
    const struct native_frame *frame; // the one without a rule
    size_t frame_count;
    enum call_evidence wanted;
    enum unwind_end end;
};

static enum call_evidence weigh_call(const struct guess *guess, uint64_t target) {
    enum { MAX_LEAF_BYTES = 4096 };
    struct address_space *space = guess->stopped->space;
    if (!target || jump_stub_slot(space->memory, target))
        return MAY_CALL_THIS_CODE;
    if (rule_find(space, target, false).kind != RULE_NONE)
        return CALLS_ANYTHING;
    return guess->frame->address - target < MAX_LEAF_BYTES ? CALLS_THIS_CODE : MAY_CALL_THIS_CODE;
}

// `fp` is NULL if the caller's is unknown.
static bool walk_from(struct guess *guess, uint64_t slot, uint64_t pc, const uint64_t *fp,
                      bool *used_fp) {
    struct unwinder trial = {.space = guess->stopped->space,
                             .stack = guess->stopped->stack,
                             .root_sp = guess->stopped->root_sp,
                             .is_return_address = true,
                             .follows_frame_pointers = true};
    register_set(&trial.registers, REGISTER_PC, strip_return_address(pc));
    register_set(&trial.registers, REGISTER_SP,
                 HAS_LINK_REGISTER ? align_up(slot + WORD_BYTES, 2 * WORD_BYTES)
                                   : slot + WORD_BYTES);
    if (fp)
        register_set(&trial.registers, REGISTER_FP, *fp);
    unwinder_raise_sp(&trial);
    guess->end = unwind_by_rules(&trial);
    *used_fp = trial.used_fp || HAS_LINK_REGISTER;
    if (guess->end == UNWIND_AT_ROOT || guess->end == UNWIND_FULL)
        return true;
    trial.stack->count = guess->frame_count;
    return false;
}

static bool caller_was_called(const struct guess *guess) {
    const struct native_stack *stack = guess->stopped->stack;
    struct memory *memory = guess->stopped->space->memory;
    if (stack->count < guess->frame_count + 2)
        return true;
    uint64_t address = stack->frames[guess->frame_count + 1].address, target;
    return follows_call(memory, address + 1, &target) || is_signal_return(memory, address);
}

// With a link register the record of fp and lr may lie anywhere in its frame. If the caller keeps
// no frame pointer, its sp is the lowest that gives it a caller in turn.
static bool walk_from_record(struct guess *guess, uint64_t fp, uint64_t pc, uint64_t caller_fp) {
    bool used_fp;
    if (HAS_LINK_REGISTER &&
        rule_find(guess->stopped->space, strip_return_address(pc), true).kind == RULE_FROM_SP)
        for (uint64_t step = 0; step < SCAN_WORDS; step++) {
            if (walk_from(guess, fp + (2 * step + 1) * WORD_BYTES, pc, &caller_fp, &used_fp) &&
                caller_was_called(guess))
                return true;
            guess->stopped->stack->count = guess->frame_count;
        }
    return walk_from(guess, fp + WORD_BYTES, pc, &caller_fp, &used_fp);
}

// Reads past the window, whose promise does not cover a guard page inside the stack.
static bool read_checked(struct memory *memory, uint64_t address, uint64_t *word) {
    const void *bytes = address % WORD_BYTES ? NULL : memory->view(memory, address, sizeof *word);
    if (bytes)
        memcpy(word, bytes, sizeof *word);
    return bytes != NULL;
}

static bool holds_return_address(const struct guess *guess, uint64_t slot, uint64_t *pc) {
    struct memory *memory = guess->stopped->space->memory;
    uint64_t target;
    return read_checked(memory, slot, pc) && *pc >= LOWEST_CODE_ADDRESS &&
           follows_call(memory, strip_return_address(*pc), &target) &&
           weigh_call(guess, target) <= guess->wanted;
}

static bool try_frame_pointer(struct guess *guess) {
    const struct registers *registers = &guess->stopped->registers;
    uint64_t fp = registers->values[REGISTER_FP], pc, caller_fp;
    bool is_go = guess->stopped->space->modules[guess->frame->module].is_go;
    if (!register_is_known(registers, REGISTER_FP) ||
        (!is_go && fp - guess->frame->sp >= MAX_FRAME_BYTES))
        return false;
    struct memory *memory = guess->stopped->space->memory;
    // Go and the JVM push return addresses that follow no call.
    bool needs_no_call =
        is_go || (guess->frame->module == GENERATED_CODE && guess->wanted == CALLS_ANYTHING);
    bool has_pc = needs_no_call ? read_checked(memory, fp + WORD_BYTES, &pc)
                                : holds_return_address(guess, fp + WORD_BYTES, &pc);
    return has_pc && read_checked(memory, fp, &caller_fp) &&
           walk_from_record(guess, fp, pc, caller_fp);
}

static bool try_slot(struct guess *guess, uint64_t slot) {
    const struct registers *registers = &guess->stopped->registers;
    uint64_t pc, fp = registers->values[REGISTER_FP];
    bool used_fp;
    if (!holds_return_address(guess, slot, &pc))
        return false;
    if (walk_from(guess, slot, pc, register_is_known(registers, REGISTER_FP) ? &fp : NULL,
                  &used_fp))
        return true;
    // The code may use fp for data, having pushed the caller's with the other registers.
    for (uint64_t word = 1; used_fp && word <= MAX_PUSHED_REGISTERS; word++) {
        bool ignored;
        if (read_checked(guess->stopped->space->memory, slot - word * WORD_BYTES, &fp) &&
            fp - slot < MAX_FRAME_BYTES && walk_from(guess, slot, pc, &fp, &ignored))
            return true;
    }
    return false;
}

static bool scan_from(struct guess *guess, uint64_t start) {
    for (uint64_t word = 0; word < SCAN_WORDS; word++)
        if (try_slot(guess, start + word * WORD_BYTES))
            return true;
    return false;
}

static bool scan_from_registers(struct guess *guess) {
    const struct registers *registers = &guess->stopped->registers;
    // The lowest first: a higher one may be a caller's pointer to its own frame.
    for (uint64_t floor = guess->frame->sp;;) {
        uint64_t lowest = guess->frame->sp + MAX_FRAME_BYTES, none = lowest;
        for (unsigned number = 0; number < REGISTER_COUNT; number++) {
            uint64_t value = registers->values[number];
            if (((registers->known & CALLEE_SAVED_REGISTERS) >> number & 1) && value > floor)
                lowest = MIN(lowest, value);
        }
        if (lowest == none)
            return false;
        if (scan_from(guess, lowest))
            return true;
        floor = lowest;
    }
}

// The link register is stale if the code has made a call since: it then leads back into code
// without rules. The code may have lowered sp, and its caller may keep no frame pointer to show it.
static bool try_link_register(struct guess *guess) {
    const struct registers *registers = &guess->stopped->registers;
    struct address_space *space = guess->stopped->space;
    uint64_t pc = strip_return_address(registers->values[REGISTER_RETURN]), target, saved = 0;
    uint64_t fp = registers->values[REGISTER_FP];
    if (!register_is_known(registers, REGISTER_RETURN) || !follows_call(space->memory, pc, &target))
        return false;
    if (rule_find(space, pc, true).kind == RULE_NONE &&
        (weigh_call(guess, target) != CALLS_THIS_CODE ||
         pc - target < guess->frame->address - target))
        return false;
    // It has stored the register already, and made its own record.
    if (read_checked(space->memory, fp + WORD_BYTES, &saved) && strip_return_address(saved) == pc &&
        read_checked(space->memory, fp, &saved))
        return walk_from_record(guess, fp, pc, saved);
    for (uint64_t step = 0; step < SCAN_WORDS; step++)
        if (walk_from(guess, guess->frame->sp + (2 * step - 1) * WORD_BYTES, pc, &fp,
                      &(bool){false}))
            return true;
    return false;
}

// Go keeps its frame pointers, so nothing is scanned for. A goroutine begins with a null one.
static bool try_go_frame(struct guess *guess) {
    const struct registers *registers = &guess->stopped->registers;
    if (!register_is_known(registers, REGISTER_FP) || registers->values[REGISTER_FP])
        return try_frame_pointer(guess);
    guess->end = UNWIND_AT_ROOT;
    return true;
}

static bool try_all(struct guess *guess) {
    // A leaf that made no frame of its own would lose its caller to the frame pointer.
    guess->wanted = CALLS_THIS_CODE;
    if (!guess->stopped->is_return_address &&
        (HAS_LINK_REGISTER ? try_link_register(guess) : try_slot(guess, guess->frame->sp)))
        return true;
    uint32_t module = guess->frame->module;
    if (guess->stopped->space->modules[module].is_go)
        return try_go_frame(guess);
    // Assembly that calls out has a frame, whose unused words may hold stale indirect calls.
    if (guess->stopped->is_return_address && module != GENERATED_CODE &&
        (scan_from(guess, guess->frame->sp) || scan_from_registers(guess)))
        return true;
    for (guess->wanted = MAY_CALL_THIS_CODE; guess->wanted <= CALLS_ANYTHING; guess->wanted++)
        if (try_frame_pointer(guess) || scan_from(guess, guess->frame->sp) ||
            scan_from_registers(guess))
            return true;
    return false;
}

static bool try_above_sp(struct guess *guess) {
    guess->wanted = CALLS_ANYTHING;
    return scan_from(guess, guess->frame->sp);
}

static enum unwind_end guess_by(const struct unwinder *stopped, bool is_past_leaf) {
    struct address_space *space = stopped->space;
    struct native_frame *frame = &stopped->stack->frames[stopped->stack->count - 1];
    if (space->begin_guessing && !space->begin_guessing(space))
        return UNWIND_NO_RULE;
    struct guess guess = {.stopped = stopped, .frame = frame, .frame_count = stopped->stack->count};
    frame->caller_guessed =
        HAS_LINK_REGISTER && is_past_leaf ? try_above_sp(&guess) : try_all(&guess);
    if (space->end_guessing)
        space->end_guessing(space);
    return frame->caller_guessed ? guess.end : UNWIND_NO_RULE;
}

enum unwind_end guess_callers(const struct unwinder *stopped) {
    return guess_by(stopped, false);
}

enum unwind_end guess_past_leaf(const struct unwinder *stopped) {
    return guess_by(stopped, true);
}
