/* hot_spot calls x86-64 code generated in anonymous memory and unmapped after
 * use. The code keeps a frame pointer but has no file, symbol or unwind table, so
 * profilers drop the sample or cannot get from it back to its caller. */
#include "stress.h"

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

NOINLINE void hot_spot(uint64_t (*sum_to)(uint64_t)) {
    const uint64_t n = 24000000;

    CHECK(sum_to(n) == n * (n + 1) / 2);
}

int main(void) {
    for (int i = 0; i < 20; i++) {
        void *p =
            mmap(NULL, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(p != MAP_FAILED);
        memcpy(p, code, sizeof code);
        CHECK(mprotect(p, sizeof code, PROT_READ | PROT_EXEC) == 0);
        hot_spot((uint64_t(*)(uint64_t))p);
        CHECK(munmap(p, sizeof code) == 0);
    }
    return ok();
}
