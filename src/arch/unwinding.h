// What the unwinder knows of the processor. Runs in the signal handler: no lock, no allocation, no
// exit.
#pragma once

#include "arch/arch.h"
#include "base/safe/program_memory.h"

#include <sys/ucontext.h>

#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define ALL_REGISTERS (REGISTER_BIT(REGISTER_COUNT) - 1)

struct registers {
    uint64_t values[REGISTER_COUNT];
    uint64_t known; // a bit for each
};

static inline bool register_is_known(const struct registers *registers, uint64_t number) {
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= REGISTER_BIT(number);
}

void registers_from_signal(const ucontext_t *context, struct registers *registers);

struct returned_call {
    uint64_t first_argument; // UINT64_MAX where the result has replaced it
    uint64_t result;
};
// Whether the signal came on the way back from a system call that may have read or written.
bool call_has_just_returned(const ucontext_t *context, struct returned_call *call);

// Whether a call instruction ends at `address`. `target` is where it goes, or 0 if it is indirect.
bool follows_call(struct memory *memory, uint64_t address, uint64_t *target);
// If the code at `address` only jumps on through a pointer, as a PLT stub does: where that is.
uint64_t jump_stub_slot(struct memory *memory, uint64_t address);
// Whether the code at `address` is the return path of a signal handler.
bool is_signal_return(struct memory *memory, uint64_t address);
// From the sp at that code, the registers that the signal interrupted.
bool registers_from_signal_frame(struct memory *memory, uint64_t sp, struct registers *registers);
// If the code at `address` only drops its frame and returns, as CPython's perf trampolines do: the
// frame's size, with the return address. Else 0.
uint32_t epilogue_frame_bytes(struct memory *memory, uint64_t address, bool *restores_fp);
// What the PLT's first entry has pushed by `address`, where the linker gives it no rules. Else 0.
uint32_t plt_header_frame_bytes(struct memory *memory, uint64_t address);
// Whether the return address is in Go's mstart or mcall, which begin a stack. Older Go
// leaves a frame pointer of some other thread or goroutine in place there.
bool begins_go_stack(struct memory *memory, uint64_t address);

// Where the bytes would jump if they were a long conditional branch at `address`; else 0.
uint64_t long_branch_target(const uint8_t *bytes, uint64_t address);
