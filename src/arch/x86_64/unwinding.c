// Runs in the signal handler: no lock, no allocation, no exit.
#include "arch/unwinding.h"

static void registers_from_array(const greg_t *saved, struct registers *registers) {
    static const uint8_t places[REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < REGISTER_COUNT; i++)
        registers->values[i] = saved[places[i]];
    registers->known = ALL_REGISTERS;
}

void registers_from_signal(const ucontext_t *context, struct registers *registers) {
    registers_from_array(context->uc_mcontext.gregs, registers);
}

// The instruction leaves its return address in rcx.
bool call_has_just_returned(const ucontext_t *context, struct returned_call *call) {
    const greg_t *registers = context->uc_mcontext.gregs;
    *call = (struct returned_call){registers[REG_RDI], registers[REG_RAX]};
    return registers[REG_RCX] == registers[REG_RIP];
}

bool registers_from_signal_frame(struct memory *memory, uint64_t sp, struct registers *registers) {
    gregset_t saved;
    if (!memory_read(memory, sp + offsetof(ucontext_t, uc_mcontext.gregs), saved, sizeof saved))
        return false;
    registers_from_array(saved, registers);
    return true;
}

static int32_t displacement_at(const uint8_t *bytes) {
    int32_t displacement;
    memcpy(&displacement, bytes, sizeof displacement);
    return displacement;
}

// The length of the indirect call (FF /2) in these `size` bytes, or 0 if they begin with none.
static size_t indirect_call_length(const uint8_t *bytes, size_t size) {
    unsigned mode = bytes[1] >> 6, operation = bytes[1] >> 3 & 7, base = bytes[1] & 7;
    if (bytes[0] != 0xff || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool has_index = base == 4;
    if (has_index && size > 2)
        base = bytes[2] & 7;
    size_t displacement_bytes = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return 2 + has_index + displacement_bytes;
}

bool follows_call(struct memory *memory, uint64_t address, uint64_t *target) {
    const uint8_t *bytes = memory_view(memory, address - LONGEST_CALL_BYTES, LONGEST_CALL_BYTES);
    if (!bytes)
        return false;
    const uint8_t *end = bytes + LONGEST_CALL_BYTES;
    *target = end[-5] == 0xe8 ? address + displacement_at(end - 4) : 0;
    if (*target && memory_view(memory, *target, 1))
        return true;
    *target = 0;
    for (size_t length = 2; length <= LONGEST_CALL_BYTES; length++)
        if (indirect_call_length(end - length, length) == length)
            return true;
    return false;
}

uint64_t jump_stub_slot(struct memory *memory, uint64_t address) {
    enum { JUMP_BYTES = 6 };
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, bnd_prefix = 0xf2;
    const uint8_t *bytes = memory_view(memory, address, sizeof endbr64 + 1 + JUMP_BYTES);
    if (!bytes)
        return 0;
    size_t at = memcmp(bytes, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += bytes[at] == bnd_prefix;
    bool jumps = bytes[at] == 0xff && bytes[at + 1] == 0x25;
    return jumps ? address + at + JUMP_BYTES + displacement_at(bytes + at + 2) : 0;
}

bool is_signal_return(struct memory *memory, uint64_t address) {
    // mov $SYS_rt_sigreturn, %rax; syscall
    static const uint8_t code[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
    const uint8_t *bytes = memory_view(memory, address, sizeof code);
    return bytes && memcmp(bytes, code, sizeof code) == 0;
}

uint32_t epilogue_frame_bytes(struct memory *memory, uint64_t address, bool *restores_fp) {
    enum { POP_RBP = 0x5d, RET = 0xc3 };
    static const uint8_t add_to_sp[] = {0x48, 0x83, 0xc4};
    const uint8_t *bytes = memory_view(memory, address, sizeof add_to_sp + 2);
    if (!bytes)
        return 0;
    *restores_fp = bytes[0] == POP_RBP && bytes[1] == RET;
    if (*restores_fp)
        return 2 * ENTRY_FRAME_BYTES;
    bool adds =
        memcmp(bytes, add_to_sp, sizeof add_to_sp) == 0 && bytes[3] <= INT8_MAX && bytes[4] == RET;
    return adds ? ENTRY_FRAME_BYTES + bytes[3] : 0;
}

uint32_t plt_header_frame_bytes(UNUSED struct memory *memory, UNUSED uint64_t address) {
    return 0;
}

bool begins_go_stack(struct memory *memory, uint64_t address) {
    enum { CALL_BYTES = 5, FUNCTION_ALIGNMENT = 32 };
    static const uint8_t mcall[] = {0x41, 0xff, 0xd4, 0x58, 0xe9}; // call *%r12; pop %rax; jmp
    const uint8_t *bytes = memory_view(memory, address - CALL_BYTES, CALL_BYTES + 2);
    if (!bytes)
        return false;
    // All of mstart is a call and a ret.
    bool is_mstart = (address - CALL_BYTES) % FUNCTION_ALIGNMENT == 0 && bytes[0] == 0xe8 &&
                     bytes[CALL_BYTES] == 0xc3;
    return is_mstart || memcmp(bytes + 2, mcall, sizeof mcall) == 0;
}

uint64_t long_branch_target(const uint8_t *bytes, uint64_t address) {
    if (bytes[0] != 0x0f || (bytes[1] & 0xf0) != 0x80)
        return 0;
    return address + LONG_BRANCH_BYTES + displacement_at(bytes + 2);
}
