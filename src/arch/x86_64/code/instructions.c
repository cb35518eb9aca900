#include "arch/instructions.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define CALL_THROUGH_SLOT "\xff\x15"
#define CALL_DIRECT "\xe8"
#define JUMP_NEAR "\xe9"
#define JUMP_SHORT "\xeb"
#define PUSH_NUMBER "\x68"
#define MOVE_TO_R11 "\x41\xbb"
#define TWO_BYTE_NOP "\x66\x90"
#define PUSH_AND_SET_RBP "\x55\x48\x89\xe5"
#define POP_RBP "\x5d"

// Steps over these bytes if they come next.
static bool accept(struct cursor *code, const char *bytes) {
    size_t size = strlen(bytes);
    return cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0 &&
           cursor_bytes(code, size);
}

// Linkers do not always state the size. A stub of 8 bytes is a jump and a nop.
uint64_t plt_stub_offset(struct cursor section, uint64_t stated_entry_bytes, uint64_t offset) {
    bool is_short = accept(&section, JUMP_THROUGH_SLOT) && cursor_bytes(&section, 4) &&
                    accept(&section, TWO_BYTE_NOP);
    return offset - offset % (is_short || stated_entry_bytes == 8 ? 8 : 16);
}

bool plt_stub_decode(struct cursor code, uint64_t address, struct plt_stub *stub) {
    accept(&code, ENDBR64);
    if (accept(&code, PUSH_NUMBER)) { // the lazy half of a stub in .plt.sec
        *stub = (struct plt_stub){.relocation_index = cursor_u32(&code)};
        return !code.failed;
    }
    if (accept(&code, MOVE_TO_R11)) // mold's
        cursor_u32(&code);
    accept(&code, BND_PREFIX);
    if (!accept(&code, JUMP_THROUGH_SLOT))
        return false;
    int32_t distance = (int32_t)cursor_u32(&code);
    *stub = (struct plt_stub){.slot = address + cursor_offset(&code) + distance};
    return !code.failed;
}

uint64_t sole_jump_target(struct cursor code, uint64_t address, uint64_t end) {
    accept(&code, ENDBR64);
    if (accept(&code, PUSH_AND_SET_RBP) && !accept(&code, POP_RBP))
        return 0;
    int64_t distance;
    if (accept(&code, JUMP_NEAR))
        distance = (int32_t)cursor_u32(&code);
    else if (accept(&code, JUMP_SHORT))
        distance = (cursor_u8(&code) ^ 0x80) - 0x80;
    else
        return 0;
    uint64_t next = address + cursor_offset(&code);
    return code.failed || next > end ? 0 : next + distance;
}

bool prologue_sets_frame_pointer(struct cursor code) {
    accept(&code, ENDBR64);
    return accept(&code, PUSH_AND_SET_RBP);
}

bool is_call_of_size(struct cursor code, size_t size) {
    enum { CALL_NEAR = 0xe8, CALL_NEAR_BYTES = 5, INDIRECT = 0xff, INDIRECT_CALL = 2 };
    if (size == CALL_NEAR_BYTES)
        return cursor_u8(&code) == CALL_NEAR;
    return size >= 2 && cursor_u8(&code) == INDIRECT &&
           (cursor_u8(&code) >> 3 & 7) == INDIRECT_CALL;
}

static struct branch_target read_distance(struct cursor code, uint64_t address, bool is_short,
                                          bool is_slot) {
    int64_t distance = is_short ? (cursor_u8(&code) ^ 0x80) - 0x80 : (int32_t)cursor_u32(&code);
    struct branch_target target = {.end = address + cursor_offset(&code)};
    *(is_slot ? &target.slot : &target.address) = target.end + distance;
    return code.failed ? (struct branch_target){0} : target;
}

struct branch_target call_target(struct cursor code, uint64_t address, size_t size) {
    bool is_slot = accept(&code, CALL_THROUGH_SLOT);
    if ((is_slot || accept(&code, CALL_DIRECT)) && cursor_offset(&code) + sizeof(int32_t) == size)
        return read_distance(code, address, false, is_slot);
    return (struct branch_target){0};
}

// A short conditional jump is left out: one byte in sixteen looks like it.
struct branch_target jump_target(struct cursor code, uint64_t address) {
    bool is_slot = accept(&code, JUMP_THROUGH_SLOT),
         is_short = !is_slot && accept(&code, JUMP_SHORT);
    if (is_slot || is_short || accept(&code, JUMP_NEAR) ||
        (cursor_u8(&code) == 0x0f && cursor_u8(&code) >> 4 == 8))
        return read_distance(code, address, is_short, is_slot);
    return (struct branch_target){0};
}

static uint64_t bytes_subtracted_from_sp(const uint8_t *at) {
    struct cursor operand = cursor_over(at + 3, 4);
    if (memcmp(at, "\x48\x83\xec", 3) == 0) // sub $byte,%rsp
        return cursor_u8(&operand);
    if (memcmp(at, "\x48\x81\xec", 3) == 0) // sub $word,%rsp
        return cursor_u32(&operand);
    return memcmp(at, "\x48\x83\xc4\x80", 4) == 0 ? 128 : 0; // add $-128,%rsp
}

// Compilers mix other instructions in, so the bytes are searched rather than decoded.
struct frame_shape frame_shape_of(struct memory *memory, struct address_range function) {
    enum { INSTRUCTION_BYTES = 7, PROLOGUE_BYTES = 96, MAX_FUNCTION_BYTES = 8 * 1024 };
    size_t size = MIN(function.end - function.start, MAX_FUNCTION_BYTES);
    const uint8_t *code = memory_view(memory, function.start, size + INSTRUCTION_BYTES);
    const uint8_t *start = code ? memmem(code, size, "\x48\x89\xe5", 3) : NULL; // mov %rsp,%rbp
    struct frame_shape shape = {.is_variable = !start};
    for (const uint8_t *at = start; at && at < code + size; at++) {
        if (!shape.locals_bytes && at < start + PROLOGUE_BYTES)
            shape.locals_bytes = bytes_subtracted_from_sp(at);
        shape.is_aligned |= memcmp(at, "\x48\x83\xe4", 3) == 0; // and $byte,%rsp
        // sub REGISTER,%rsp
        shape.is_variable |= (at[0] & 0xfb) == 0x48 && at[1] == 0x29 && (at[2] & 0xc7) == 0xc4;
    }
    return shape;
}
