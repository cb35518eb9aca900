/* A collector-style write barrier: faults on a protected page are handled on a
 * 16 KiB alternate stack, where half the work is done. Profilers replace the
 * handler or the stack, overflow it, or cannot unwind from it to the main one. */
#include "stress.h"

enum { FAULTS = 1000, ALT_SIZE = 16384 };
static char *page, *alt;
static size_t page_size;
static volatile sig_atomic_t faults;

NOINLINE void hot_spot(void) {
    spin(300);
}

static void on_segv(int sig, siginfo_t *info, void *context) {
    char *here = __builtin_frame_address(0);

    (void)sig, (void)context;
    CHECK(info->si_addr == page);
    CHECK(here > alt && here < alt + ALT_SIZE);
    hot_spot();
    CHECK(mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0);
    faults++;
}

int main(void) {
    page_size = sysconf(_SC_PAGESIZE);
    /* The barrier page, a guard page, then the alternate stack. */
    page = mmap(NULL, 2 * page_size + ALT_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    alt = page + 2 * page_size;
    CHECK(mprotect(alt, ALT_SIZE, PROT_READ | PROT_WRITE) == 0);

    stack_t stack = {.ss_sp = alt, .ss_size = ALT_SIZE};
    struct sigaction sa = {.sa_sigaction = on_segv, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK(sigaltstack(&stack, NULL) == 0);
    CHECK(sigaction(SIGSEGV, &sa, NULL) == 0);

    for (int i = 0; i < FAULTS; i++) {
        CHECK(mprotect(page, page_size, PROT_NONE) == 0);
        *(volatile char *)page = 1;
        hot_spot();
    }
    CHECK(faults == FAULTS);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == alt);
    return ok();
}
