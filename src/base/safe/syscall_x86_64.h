// System calls without libc. Safe in a signal handler: no lock, no allocation, no exit.
//
// libc's wrappers will not do inside another program: open, read and close are cancellation points,
// all of them set errno, and any may be replaced by a sanitizer or an I/O tracer.
#pragma once

#include <sys/syscall.h>

// Returns the result, or minus the error number.
static inline long raw_syscall_(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define RAW_SYSCALL_(number, a, b, c, d, e, f, ...)                                                \
    raw_syscall_(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
// raw_syscall(SYS_name, up to six arguments)
#define raw_syscall(...) RAW_SYSCALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0)

enum { PAGE_BYTES = 4096 };
