// aarch64, for arch/arch.h alone. Safe in a signal handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/common.h"

#include <sys/auxv.h>
#include <sys/syscall.h>

// DWARF's numbering.
enum {
    REGISTER_FP = 29,
    REGISTER_RETURN = 30,
    REGISTER_SP = 31,
    REGISTER_PC = 32,
    REGISTER_COUNT = 33,
    CALLEE_SAVED_REGISTERS = 0x7ff << 19, // x19 to x29
    // A call pushes nothing, and the record of fp and lr may lie anywhere in a frame.
    ENTRY_FRAME_BYTES = 0,
    HAS_LINK_REGISTER = true,
    HAS_WEAK_MEMORY_ORDER = true,
    RED_ZONE_BYTES = 0,
    LONGEST_CALL_BYTES = 4,
    LONG_BRANCH_BYTES = 4,
};

static inline uint64_t return_address_depth(uint64_t stated_bytes) {
    return stated_bytes;
}

// Whether or not a rule says that it is signed. xpaclri does nothing on older cores.
static inline uint64_t strip_return_address(uint64_t address) {
    register uint64_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
}

enum { MAX_PAGE_BYTES = 65536, SMALLEST_SIGNAL_STACK_BYTES = 5120 };

static inline size_t page_bytes(void) {
    static _Atomic size_t known;
    if (UNLIKELY(!known))
        known = getauxval(AT_PAGESZ);
    return known;
}

// It grows with SVE's vectors.
static inline size_t signal_frame_bytes(void) {
    enum { AUXILIARY_FRAME_SIZE = 51, WITHOUT_SVE_BYTES = 4720 };
    return getauxval(AUXILIARY_FRAME_SIZE) ?: WITHOUT_SVE_BYTES;
}

#define LEGACY_SYSCALL(name) INT32_MIN
#define ELF_ARCHITECTURE EM_AARCH64
#define SECCOMP_ARCHITECTURE AUDIT_ARCH_AARCH64
#define GLIBC_FIRST_VERSION "GLIBC_2.17"
#define GLIBC_SPAWN_VERSION GLIBC_FIRST_VERSION

static inline long raw_syscall_(long number, long a, long b, long c, long d, long e, long f) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory", "cc");
    return x0;
}

// The width of SVE's vectors, which its instructions do not say; 0 without SVE.
static inline unsigned scalable_vector_bits(void) {
    enum { GET_VECTOR_BYTES = 51, BYTES_MASK = 0xffff };
    long setting = raw_syscall_(SYS_prctl, GET_VECTOR_BYTES, 0, 0, 0, 0, 0);
    return setting < 0 ? 0 : 8 * (setting & BYTES_MASK);
}

// hint #34 is `bti c`.
#define SYSCALL_WRAPPER_CODE(next, special, first_number, second_number)                           \
    "hint #34\n"                                                                                   \
    "adrp x16, " #next "\n"                                                                        \
    "ldr x16, [x16, :lo12:" #next "]\n"                                                            \
    "cbz x16, 1f\n"                                                                                \
    "cmp w0, " #first_number "\n"                                                                  \
    "b.eq 1f\n"                                                                                    \
    "cmp w0, " #second_number "\n"                                                                 \
    "b.eq 1f\n"                                                                                    \
    "br x16\n"                                                                                     \
    "1: b " #special "\n"
