// Runs in the signal handler: no lock, no allocation, no exit.
#include "arch/unwinding.h"

#include "arch/aarch64/encoding.h"

#include <signal.h>
#include <sys/syscall.h>

// A context holds x0 to x30, sp and pc in a row, which is DWARF's order.
enum { REGISTERS_OFFSET = offsetof(ucontext_t, uc_mcontext.regs) };

void registers_from_signal(const ucontext_t *context, struct registers *registers) {
    memcpy(registers->values, (const char *)context + REGISTERS_OFFSET, sizeof registers->values);
    registers->known = ALL_REGISTERS;
}

// The call's number stays in x8.
bool call_has_just_returned(const ucontext_t *context, struct returned_call *call) {
    uint64_t number = context->uc_mcontext.regs[8];
    *call = (struct returned_call){UINT64_MAX, context->uc_mcontext.regs[0]};
    return number >= SYS_read && number <= SYS_pwritev;
}

bool registers_from_signal_frame(struct memory *memory, uint64_t sp, struct registers *registers) {
    if (!memory_read(memory, sp + sizeof(siginfo_t) + REGISTERS_OFFSET, registers->values,
                     sizeof registers->values))
        return false;
    registers->known = ALL_REGISTERS;
    return true;
}

// 0, which is no instruction, if there can be none.
static uint32_t instruction_at(struct memory *memory, uint64_t address) {
    return address % INSTRUCTION_BYTES ? 0 : memory_u32(memory, address);
}

bool follows_call(struct memory *memory, uint64_t address, uint64_t *target) {
    uint32_t call = instruction_at(memory, address - INSTRUCTION_BYTES);
    *target = is_direct_call(call) ? far_target(call, address - INSTRUCTION_BYTES) : 0;
    return *target ? memory_view(memory, *target, 1) != NULL : is_indirect_call(call);
}

uint64_t jump_stub_slot(struct memory *memory, uint64_t address) {
    uint32_t code[STUB_INSTRUCTIONS];
    return memory_read(memory, address, code, sizeof code) ? stub_slot(code, address) : 0;
}

bool is_signal_return(struct memory *memory, uint64_t address) {
    const uint32_t move_rt_sigreturn_to_x8 = 0xd2801168;
    return instruction_at(memory, address) == move_rt_sigreturn_to_x8 &&
           instruction_at(memory, address + INSTRUCTION_BYTES) == SVC_0;
}

uint32_t epilogue_frame_bytes(struct memory *memory, uint64_t address, bool *restores_fp) {
    const uint32_t pop_record = 0xa8c17bfd; // ldp x29, x30, [sp], #16
    *restores_fp = instruction_at(memory, address) == pop_record &&
                   instruction_at(memory, address + INSTRUCTION_BYTES) == RET;
    return *restores_fp ? 2 * sizeof(uint64_t) : 0;
}

uint32_t plt_header_frame_bytes(struct memory *memory, uint64_t address) {
    enum { INSTRUCTIONS_AFTER_PUSH = 4 };
    const uint32_t push_pair = 0xa9bf7bf0; // stp x16, x30, [sp, #-16]!
    for (uint64_t back = 1; back <= INSTRUCTIONS_AFTER_PUSH; back++)
        if (instruction_at(memory, address - back * INSTRUCTION_BYTES) == push_pair)
            return 2 * sizeof(uint64_t);
    return 0;
}

bool begins_go_stack(UNUSED struct memory *memory, UNUSED uint64_t address) {
    return false;
}

uint64_t long_branch_target(const uint8_t *bytes, uint64_t address) {
    uint32_t instruction;
    memcpy(&instruction, bytes, sizeof instruction);
    return address % INSTRUCTION_BYTES ? 0 : branch_target_of(instruction, address);
}
