/* Assembly without unwind rules, in the three shapes that libraries have: a leaf with no frame, one
 * that uses rbp for data and keeps the old sp in rbx as OpenBLAS does, and one that calls back. */
#include "stress.h"

void bare_leaf(long rounds);
void big_frame(long rounds);
void calls_back(void (*callback)(void));

#ifdef __aarch64__
__asm__(".text\n"
        ".type bare_leaf, %function\n"
        "bare_leaf: mul x1, x1, x1; subs x0, x0, #1; b.ne bare_leaf; ret\n"
        ".size bare_leaf, . - bare_leaf\n"
        ".type big_frame, %function\n"
        "big_frame: sub sp, sp, #176; stp x19, x20, [sp]\n"
        "1: mul x1, x1, x1; subs x0, x0, #1; b.ne 1b\n"
        "  ldp x19, x20, [sp]; add sp, sp, #176; ret\n"
        ".size big_frame, . - big_frame\n"
        ".type calls_back, %function\n"
        "calls_back: stp x29, x30, [sp, #-256]!; mov x29, sp; blr x0\n"
        "  ldp x29, x30, [sp], #256; ret\n"
        ".size calls_back, . - calls_back\n");
#else
__asm__(".text\n"
        ".type bare_leaf, @function\n"
        "bare_leaf: imul %rax, %rax; dec %rdi; jnz bare_leaf; ret\n"
        ".size bare_leaf, . - bare_leaf\n"
        ".type big_frame, @function\n"
        "big_frame: push %rbx; push %rbp; push %r12; mov %rsp, %rbx\n"
        "  sub $28000, %rsp; and $-4096, %rsp; mov %rdi, %rbp\n"
        "1: imul %rax, %rax; dec %rbp; jnz 1b\n"
        "  mov %rbx, %rsp; pop %r12; pop %rbp; pop %rbx; ret\n"
        ".size big_frame, . - big_frame\n"
        ".type calls_back, @function\n"
        "calls_back: push %rbx; mov %rsp, %rbx; sub $4096, %rsp; call *%rdi\n"
        "  mov %rbx, %rsp; pop %rbx; ret\n"
        ".size calls_back, . - calls_back\n");
#endif

static NOINLINE void called_back(void) {
    spin(100000);
}

/* A frame of variable size, so that its own caller is found through rbp. */
NOINLINE void hot_spot(int size) {
    char varying[size];
    ESCAPE(varying);
    bare_leaf(187500 * ROUNDS_PER_US);
    big_frame(187500 * ROUNDS_PER_US);
    calls_back(called_back);
    KEEP_FRAME();
}

int main(int argc, char **argv) {
    (void)argv;
    hot_spot(argc * 64);
    return ok();
}
