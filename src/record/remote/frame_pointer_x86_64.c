// A function with a frame pointer begins: push %rbp; mov %rsp,%rbp; more pushes; sub $N,%rsp. So at
// a call fp is at least sp + N + the pushes, and usually just that. The search goes up from there,
// over words that are alive and so hold no stale return address, unless the frame has a part of
// variable size. Past those, only a call to this very function is believed.
#include "record/remote/frame_pointer.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    PROLOGUE_BYTES = 96,
    NEAR_WORDS = 16, // arguments on the stack, and alignment
    FAR_WORDS = 32 * 1024,
    MAX_GO_FRAME_BYTES = 1 << 20,
};

struct search {
    struct unwinder stopped;
    struct fde function;
};

// Compilers mix other instructions in, so the bytes are searched rather than decoded.
static uint64_t locals_bytes(struct memory *memory, const struct fde *function) {
    static const uint8_t set_frame_pointer[] = {0x48, 0x89, 0xe5};
    size_t size = MIN(function->end - function->start, PROLOGUE_BYTES);
    const uint8_t *code = memory_view(memory, function->start, size);
    const uint8_t *at = code ? memmem(code, size, set_frame_pointer, 3) : NULL;
    for (; at && at + 7 <= code + size; at++) {
        struct cursor operand = cursor_over(at + 3, 4);
        if (memcmp(at, "\x48\x83\xec", 3) == 0) // sub $byte,%rsp
            return cursor_u8(&operand);
        if (memcmp(at, "\x48\x81\xec", 3) == 0) // sub $word,%rsp
            return cursor_u32(&operand);
        if (memcmp(at, "\x48\x83\xc4\x80", 4) == 0) // add $-128,%rsp
            return 128;
    }
    return 0;
}

static uint64_t pushed_bytes(const struct cfi_row *row) {
    int64_t lowest = -2 * WORD_BYTES;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (row->registers[i].kind == CFI_AT_CFA_OFFSET)
            lowest = MIN(lowest, row->registers[i].offset);
    return -lowest - 2 * WORD_BYTES;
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

// Through a PLT stub too: jmp *SLOT(%rip), perhaps after endbr64 and bnd.
static bool calls_function(struct memory *memory, uint64_t target, uint64_t function) {
    if (!target || target == function || !is_jump_stub(memory, target))
        return target == function;
    while ((memory_u32(memory, target) & 0xffff) != 0x25ff)
        target++;
    return memory_word(memory, target + 6 + (int32_t)memory_u32(memory, target + 2)) == function;
}

static bool is_frame(const struct search *search, uint64_t fp, bool needs_direct_call) {
    struct address_space *space = search->stopped.space;
    uint64_t pc = memory_word(space->memory, fp + WORD_BYTES), target = 0;
    bool is_after_call = follows_call(space->memory, pc, &target);
    if (needs_direct_call)
        return is_after_call && calls_function(space->memory, target, search->function.start) &&
               leads_to_root(search, fp);
    return (is_after_call || is_signal_return(space->memory, pc)) && leads_to_root(search, fp);
}

static uint64_t find_by_prologue(struct search *search, const struct native_frame *frame) {
    struct address_space *space = search->stopped.space;
    struct cfi_row row;
    if (!eh_frame_find(&space->modules[frame->module].tables, frame->address, &search->function) ||
        !cfi_row_at(&search->function, frame->address, &row))
        return 0;
    uint64_t lowest =
        frame->sp + pushed_bytes(&row) + locals_bytes(space->memory, &search->function);
    if (is_frame(search, lowest, false))
        return lowest;
    for (uint64_t word = 1, ignored; word < FAR_WORDS; word++) {
        uint64_t fp = lowest + word * WORD_BYTES;
        if (!memory_read_word(space->memory, fp, &ignored))
            break;
        if (is_frame(search, fp, word > NEAR_WORDS))
            return fp;
    }
    return 0;
}

// Go has no rules, but every frame record is a pointer up the stack and then a return address.
static uint64_t find_go_record(struct memory *memory, uint64_t sp) {
    for (uint64_t fp = sp, target; fp < sp + 4 * NEAR_WORDS * WORD_BYTES; fp += WORD_BYTES)
        if (memory_word(memory, fp) - fp - 1 < MAX_GO_FRAME_BYTES &&
            follows_call(memory, memory_word(memory, fp + WORD_BYTES), &target))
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
        fp = find_go_record(space->memory, last.sp);
    // No frame inside that one changed it, or it would have been known.
    if (fp)
        register_set(registers, REGISTER_FP, fp);
}
