#include "arch/aarch64/code/decoding.h"
#include "arch/aarch64/code/notation.h"
#include "arch/aarch64/encoding.h"
#include "arch/instruction_set.h"

#include <elf.h>

static bool plt_stub_decode(struct cursor code, uint64_t address, struct plt_stub *stub) {
    uint32_t words[STUB_INSTRUCTIONS] = {0};
    cursor_copy(&code, words, sizeof words);
    *stub = (struct plt_stub){.slot = stub_slot(words, address)};
    return stub->slot != 0;
}

// Stubs have four to six instructions, and the section does not say which.
static uint64_t plt_stub_offset(struct cursor section, UNUSED uint64_t stated_entry_bytes,
                                uint64_t offset) {
    enum { LONGEST_STUB_BYTES = 6 * INSTRUCTION_BYTES };
    offset -= offset % INSTRUCTION_BYTES;
    for (uint64_t back = 0; back < LONGEST_STUB_BYTES && back <= offset;
         back += INSTRUCTION_BYTES) {
        struct cursor code = section;
        struct plt_stub stub;
        cursor_seek(&code, cursor_offset(&section) + offset - back);
        if (plt_stub_decode(code, UINT64_C(1) << 40, &stub))
            return offset - back;
    }
    return offset;
}

static uint32_t first_after_landing_pad(struct cursor *code) {
    uint32_t instruction = cursor_u32(code);
    while (instruction == BTI_C || instruction == PACIASP)
        instruction = cursor_u32(code);
    return instruction;
}

static uint64_t sole_jump_target(struct cursor code, uint64_t address, uint64_t end) {
    uint64_t start = cursor_offset(&code);
    uint32_t instruction = first_after_landing_pad(&code);
    uint64_t next = address + cursor_offset(&code) - start;
    return instruction >> 26 == 0x05 && next <= end
               ? far_target(instruction, next - INSTRUCTION_BYTES)
               : 0;
}

// Optimized code does that too, here. Unoptimized code begins with that, or with room for a leaf.
static bool prologue_sets_frame_pointer(struct cursor code) {
    uint32_t instruction = first_after_landing_pad(&code);
    return (instruction & 0xffc07fff) == 0xa9807bfd || // stp x29, x30, [sp, #N]!
           (instruction & 0xff8003ff) == 0xd10003ff;   // sub sp, sp, #N
}

static bool is_call_of_size(struct cursor code, size_t size) {
    uint32_t instruction = cursor_u32(&code);
    return size == INSTRUCTION_BYTES &&
           (is_direct_call(instruction) || is_indirect_call(instruction));
}

static struct branch_target call_target(struct cursor code, uint64_t address, size_t size) {
    uint32_t instruction = cursor_u32(&code);
    if (size != INSTRUCTION_BYTES || !is_direct_call(instruction))
        return (struct branch_target){0};
    return (struct branch_target){far_target(instruction, address),
                                  .end = address + INSTRUCTION_BYTES};
}

static struct branch_target jump_target(struct cursor code, uint64_t address) {
    uint64_t target =
        address % INSTRUCTION_BYTES ? 0 : branch_target_of(cursor_u32(&code), address);
    return (struct branch_target){target, .end = target ? address + INSTRUCTION_BYTES : 0};
}

const struct instruction_set aarch64_instruction_set = {
    .elf_machine = EM_AARCH64,
    .relocation_of_64_bits = R_AARCH64_ABS64,
    .relocation_of_32_bits = R_AARCH64_ABS32,
    .longest_call_bytes = INSTRUCTION_BYTES,
    .plt_stub_offset = plt_stub_offset,
    .plt_stub_decode = plt_stub_decode,
    .sole_jump_target = sole_jump_target,
    .prologue_sets_frame_pointer = prologue_sets_frame_pointer,
    .is_call_of_size = is_call_of_size,
    .call_target = call_target,
    .jump_target = jump_target,
    .decode = aarch64_decode,
    .format = aarch64_format,
    .binutils_name = "aarch64",
};
