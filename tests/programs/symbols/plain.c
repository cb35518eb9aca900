// A library with exported, hidden, aliased and assembly functions.
#include <stdio.h>
#include <stdlib.h>

volatile long sink;

static inline __attribute__((always_inline)) long inner(long value) {
    return sink = sink * value;
}

long exported(long value) {
    return inner(value) + 1;
}

static __attribute__((noinline)) long hidden(long value) {
    for (long i = 0; i < value; i++)
        sink += puts(getenv("HOME"));
    return sink;
}

long __internal_name(long value) {
    return hidden(value) + hidden(value + 2);
}
long public_name(long value) __attribute__((weak, alias("__internal_name")));

// No size and no unwind entry, as in OpenBLAS.
__asm__(".pushsection .text.kernel, \"ax\"\n"
        ".globl bare_kernel\n"
        ".type bare_kernel, @function\n"
        "bare_kernel: .fill 40, 1, 0x90\n"
        "ret\n"
        ".cfi_startproc\n"
        ".fill 20, 1, 0x90\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection\n");
