/* hot_spot calls code generated in anonymous memory and unmapped after
 * use. The code keeps a frame pointer but has no file, symbol or unwind table, so
 * profilers drop the sample or cannot get from it back to its caller. */
#include "stress.h"

#ifdef __aarch64__
static const uint32_t code[] = {
    0xa9be7bfd, /*    stp  x29, x30, [sp, #-32]! */
    0x910003fd, /*    mov  x29, sp               */
    0xd2800001, /*    mov  x1, #0                */
    0x8b000021, /* 1: add  x1, x1, x0            */
    0xf1000400, /*    subs x0, x0, #1            */
    0x54ffffc1, /*    b.ne 1b                    */
    0xaa0103e0, /*    mov  x0, x1                */
    0xa8c27bfd, /*    ldp  x29, x30, [sp], #32   */
    0xd65f03c0, /*    ret                        */
};
#else
static const unsigned char code[] = {
    0x55,                   /*    push %rbp           */
    0x48, 0x89, 0xe5,       /*    mov  %rsp,%rbp      */
    0x48, 0x83, 0xec, 0x20, /*    sub  $32,%rsp       */
    0x31, 0xc0,             /*    xor  %eax,%eax      */
    0x48, 0x01, 0xf8,       /* 1: add  %rdi,%rax      */
    0x48, 0x6b, 0xc0, 0x01, /*    imul $1,%rax,%rax   */
    0x48, 0xff, 0xcf,       /*    dec  %rdi           */
    0x75, 0xf4,             /*    jnz  1b             */
    0xc9,                   /*    leave               */
    0xc3,                   /*    ret                 */
};
#endif

NOINLINE void hot_spot(uint64_t (*sum_to)(uint64_t)) {
    const uint64_t n = UINT64_C(30000) * ROUNDS_PER_US;

    CHECK(sum_to(n) == n * (n + 1) / 2);
}

int main(void) {
    for (int i = 0; i < 20; i++) {
        void *p =
            mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(p != MAP_FAILED);
        memcpy(p, code, sizeof code);
        CHECK(mprotect(p, sizeof code, PROT_READ | PROT_EXEC) == 0);
        __builtin___clear_cache(p, (char *)p + sizeof code);
        hot_spot((uint64_t(*)(uint64_t))p);
        CHECK(munmap(p, sizeof code) == 0);
    }
    return ok();
}
