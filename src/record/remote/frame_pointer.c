// A function with a frame pointer saves it, sets it, pushes more, and lowers sp by N. So at
// a call fp is at least sp + N + the pushes, and in a frame of fixed size just that. Any other
// frame is searched from there upwards. It is littered with old return addresses, from which a walk
// reaches the root too, so the further the search goes the more it asks of the call it finds.
#include "record/remote/frame_pointer.h"

#include "arch/frame_shape.h"
#include "walk/native/guess.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    MAX_FUNCTION_BYTES = 8 * 1024,
    NEAR_WORDS = 16, // arguments on the stack, and alignment
    FAR_WORDS = 32 * 1024,
    MAX_GO_FRAME_BYTES = 1 << 20,
};

struct search {
    struct unwinder stopped;
    struct fde function;
};

static uint64_t pushed_bytes(const struct cfi_row *row) {
    int64_t record = HAS_LINK_REGISTER ? row->registers[REGISTER_FP].offset : -2 * WORD_BYTES;
    int64_t lowest = record;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (row->registers[i].kind == CFI_AT_CFA_OFFSET)
            lowest = MIN(lowest, row->registers[i].offset);
    return record - lowest;
}

static bool leads_to_root(const struct search *search, uint64_t fp) {
    struct native_stack rest = *search->stopped.stack;
    struct unwinder trial = search->stopped;
    rest.count--;
    trial.stack = &rest;
    register_set(&trial.registers, REGISTER_FP, fp);
    enum unwind_end end = unwind_by_rules(&trial);
    return end == UNWIND_AT_ROOT || end == UNWIND_FULL || end == UNWIND_NO_RULE;
}

bool calls_function(struct memory *memory, uint64_t target, uint64_t function) {
    uint64_t slot = target && target != function ? jump_stub_slot(memory, target) : 0;
    return (slot ? memory_word(memory, slot) : target) == function;
}

static bool is_frame(const struct search *search, uint64_t fp, enum call_evidence wanted) {
    struct memory *memory = search->stopped.space->memory;
    uint64_t pc = strip_return_address(memory_word(memory, fp + WORD_BYTES)), target = 0;
    if (!follows_call(memory, pc, &target) && !is_signal_return(memory, pc))
        return false;
    enum call_evidence found = calls_function(memory, target, search->function.start)
                                   ? CALLS_THIS_CODE
                               : target ? CALLS_ANYTHING // which must then have jumped here
                                        : MAY_CALL_THIS_CODE;
    return found <= wanted && leads_to_root(search, fp);
}

static enum call_evidence evidence_needed(struct frame_shape shape, uint64_t word) {
    if (shape.is_variable || word > NEAR_WORDS)
        return CALLS_THIS_CODE;
    return word == 0 && !shape.is_aligned ? CALLS_ANYTHING : MAY_CALL_THIS_CODE;
}

static uint64_t find_by_prologue(struct search *search, const struct native_frame *frame) {
    struct address_space *space = search->stopped.space;
    struct cfi_row row;
    if (!eh_frame_find(&space->modules[frame->module].tables, frame->address, &search->function) ||
        !cfi_row_at(&search->function, frame->address, &row))
        return 0;
    struct frame_shape shape = frame_shape_of(
        space->memory, (struct address_range){search->function.start, search->function.end});
    uint64_t fp = frame->sp + pushed_bytes(&row) + shape.locals_bytes, ignored;
    for (uint64_t word = 0; word < FAR_WORDS && memory_read_word(space->memory, fp, &ignored);
         word++, fp += WORD_BYTES)
        if (is_frame(search, fp, evidence_needed(shape, word)))
            return fp;
    return 0;
}

// Go has no rules, but every frame record is a pointer up the stack and then a return address.
// Frames are littered with old records, so the call must be one to the code that now runs.
static uint64_t find_go_record(struct memory *memory, const struct native_frame *frame) {
    enum { MAX_LEAF_BYTES = 512, MAX_SCANNED_BYTES = 4096 };
    uint64_t pc = frame->address, return_address = memory_word(memory, frame->sp), target;
    bool is_frameless =
        follows_call(memory, return_address, &target) && pc - target < MAX_LEAF_BYTES;
    if (is_frameless)
        pc = return_address;
    for (uint64_t fp = frame->sp; fp < frame->sp + MAX_SCANNED_BYTES; fp += WORD_BYTES)
        if (memory_word(memory, fp) - fp - 1 < MAX_GO_FRAME_BYTES &&
            follows_call(memory, memory_word(memory, fp + WORD_BYTES), &target) &&
            pc - target < MAX_FUNCTION_BYTES)
            return fp;
    return 0;
}

void recover_frame_pointer(struct address_space *space, struct native_stack scratch,
                           uint64_t root_sp, struct registers *registers) {
    struct search search = {
        .stopped = {
            .space = space, .stack = &scratch, .root_sp = root_sp, .registers = *registers}};
    enum unwind_end end = unwind_by_rules(&search.stopped);
    struct native_frame last = scratch.frames[scratch.count - 1];
    if (register_is_known(&search.stopped.registers, REGISTER_FP))
        return;
    uint64_t fp = 0;
    if (end == UNWIND_NEEDS_REGISTER)
        fp = find_by_prologue(&search, &last);
    else if (end == UNWIND_NO_RULE && space->modules[last.module].is_go)
        fp = find_go_record(space->memory, &last);
    // No frame inside that one changed it, or it would have been known.
    if (fp)
        register_set(registers, REGISTER_FP, fp);
}
