// x86-64, for arch/arch.h alone. Safe in a signal handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/common.h"

#include <sys/syscall.h>

// DWARF's numbering.
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7,
    REGISTER_PC = 16,
    REGISTER_RETURN = REGISTER_PC, // the column of the return address in unwind rules
    REGISTER_COUNT = 17,
    // rbx, rbp and r12 to r15
    CALLEE_SAVED_REGISTERS = 1 << 3 | 1 << REGISTER_FP | 0xf << 12,
    // A call pushes the return address, so at a function's entry the caller's sp is this far up.
    ENTRY_FRAME_BYTES = 8,
    HAS_LINK_REGISTER = false,
    HAS_WEAK_MEMORY_ORDER = false,
    RED_ZONE_BYTES = 128, // below sp, yet safe from signals
    LONGEST_CALL_BYTES = 7,
    LONG_BRANCH_BYTES = 6,
};

// How far below the caller's sp the return address is, given what a rule says. Here a call decides
// that, and a constant keeps it off the unwinder's critical path.
static inline uint64_t return_address_depth(UNUSED uint64_t stated_bytes) {
    return ENTRY_FRAME_BYTES;
}

static inline uint64_t strip_return_address(uint64_t address) {
    return address;
}

enum { MAX_PAGE_BYTES = 4096, SMALLEST_SIGNAL_STACK_BYTES = 2048 };

static inline size_t page_bytes(void) {
    return MAX_PAGE_BYTES;
}

// What the kernel pushes to deliver a signal, with AVX-512 state.
static inline size_t signal_frame_bytes(void) {
    return 3584;
}

// The number of a call that newer architectures were not given, such as open or poll.
#define LEGACY_SYSCALL(name) SYS_##name
#define ELF_ARCHITECTURE EM_X86_64
#define SECCOMP_ARCHITECTURE AUDIT_ARCH_X86_64
#define GLIBC_FIRST_VERSION "GLIBC_2.2.5"
#define GLIBC_SPAWN_VERSION "GLIBC_2.15"

static inline long raw_syscall_(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline unsigned scalable_vector_bits(void) {
    return 0;
}

#define SYSCALL_WRAPPER_CODE(next, special, first_number, second_number)                           \
    "endbr64\n"                                                                                    \
    "mov " #next "(%rip), %r11\n"                                                                  \
    "test %r11, %r11\n"                                                                            \
    "jz " #special "\n"                                                                            \
    "cmp $" #first_number ", %edi\n"                                                               \
    "je " #special "\n"                                                                            \
    "cmp $" #second_number ", %edi\n"                                                              \
    "je " #special "\n"                                                                            \
    "jmp *%r11\n"
