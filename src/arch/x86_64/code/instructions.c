#include "arch/instruction_set.h"
#include "arch/x86_64/code/decoding.h"

#include <elf.h>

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
static uint64_t plt_stub_offset(struct cursor section, uint64_t stated_entry_bytes,
                                uint64_t offset) {
    bool is_short = accept(&section, JUMP_THROUGH_SLOT) && cursor_bytes(&section, 4) &&
                    accept(&section, TWO_BYTE_NOP);
    return offset - offset % (is_short || stated_entry_bytes == 8 ? 8 : 16);
}

static bool plt_stub_decode(struct cursor code, uint64_t address, struct plt_stub *stub) {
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

static uint64_t sole_jump_target(struct cursor code, uint64_t address, uint64_t end) {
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

static bool prologue_sets_frame_pointer(struct cursor code) {
    accept(&code, ENDBR64);
    return accept(&code, PUSH_AND_SET_RBP);
}

static bool is_call_of_size(struct cursor code, size_t size) {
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

static struct branch_target call_target(struct cursor code, uint64_t address, size_t size) {
    bool is_slot = accept(&code, CALL_THROUGH_SLOT);
    if ((is_slot || accept(&code, CALL_DIRECT)) && cursor_offset(&code) + sizeof(int32_t) == size)
        return read_distance(code, address, false, is_slot);
    return (struct branch_target){0};
}

// A short conditional jump is left out: one byte in sixteen looks like it.
static struct branch_target jump_target(struct cursor code, uint64_t address) {
    bool is_slot = accept(&code, JUMP_THROUGH_SLOT),
         is_short = !is_slot && accept(&code, JUMP_SHORT);
    if (is_slot || is_short || accept(&code, JUMP_NEAR) ||
        (cursor_u8(&code) == 0x0f && cursor_u8(&code) >> 4 == 8))
        return read_distance(code, address, is_short, is_slot);
    return (struct branch_target){0};
}

const struct instruction_set x86_64_instruction_set = {
    .elf_machine = EM_X86_64,
    .relocation_of_64_bits = R_X86_64_64,
    .relocation_of_32_bits = R_X86_64_32,
    .longest_call_bytes = 7,
    .plt_stub_offset = plt_stub_offset,
    .plt_stub_decode = plt_stub_decode,
    .sole_jump_target = sole_jump_target,
    .prologue_sets_frame_pointer = prologue_sets_frame_pointer,
    .is_call_of_size = is_call_of_size,
    .call_target = call_target,
    .jump_target = jump_target,
    .decode = x86_64_decode,
    .format = x86_64_format,
};
