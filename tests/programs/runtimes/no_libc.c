// Has a loader but no libc, and keeps its own thread pointer, as Go's position-independent programs
// do.
#include <asm/prctl.h>
#include <sys/syscall.h>

void _start(void);

static void call_kernel(long number, long first, long second, long third) {
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
}

__attribute__((noinline)) static void hot_spot(void) {
    for (long i = 0; i < 1000000000; i++)
        __asm__ volatile("");
}

void _start(void) {
    call_kernel(SYS_arch_prctl, ARCH_SET_FS, 0, 0);
    hot_spot();
    call_kernel(SYS_write, 1, (long)"ok\n", 3);
    call_kernel(SYS_exit_group, 0, 0, 0);
}
