/* Sets an alternate signal stack too small for any signal, then one with room for just its own
 * handler, and then none. It also works in a handler that blocks every signal. */
#include "stress.h"

/* The least that the kernel takes, and then room for one signal. */
#ifdef __aarch64__
enum { SMALLEST_BYTES = 5120, ENOUGH_BYTES = 10240 };
#else
enum { SMALLEST_BYTES = 2048, ENOUGH_BYTES = 8192 };
#endif
static char *guarded;

NOINLINE void hot_spot(int us) {
    spin(us);
}

static void on_small_stack(int number) {
    char used[2500];
    memset(used, number, sizeof used);
    ESCAPE(used);
    CHECK(used > guarded && used < guarded + ENOUGH_BYTES);
    hot_spot(10000);
}

static void blocking_all(int number) {
    hot_spot(30000 * number / SIGUSR2);
}

static void set_stack(size_t size) {
    stack_t stack = {.ss_sp = guarded, .ss_size = size, .ss_flags = size ? 0 : SS_DISABLE}, now;
    CHECK(sigaltstack(&stack, NULL) == 0 && sigaltstack(NULL, &now) == 0);
    CHECK(now.ss_size == size && now.ss_flags == stack.ss_flags);
    hot_spot(100000);
}

int main(void) {
    stack_t first;
    CHECK(sigaltstack(NULL, &first) == 0 && first.ss_flags == SS_DISABLE);
    size_t page = getpagesize();
    guarded = mmap(NULL, page + ENOUGH_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    guarded += page;
    CHECK(mprotect(guarded, ENOUGH_BYTES, PROT_READ | PROT_WRITE) == 0);
    struct sigaction action = {.sa_handler = on_small_stack, .sa_flags = SA_ONSTACK}, now;
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    set_stack(SMALLEST_BYTES);
    set_stack(ENOUGH_BYTES);
    CHECK(raise(SIGUSR1) == 0);
    CHECK(sigaction(SIGUSR1, NULL, &now) == 0 && !sigismember(&now.sa_mask, SIGURG));
    set_stack(0);

    action = (struct sigaction){.sa_handler = blocking_all};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0);
    for (int i = 0; i < 10; i++)
        CHECK(raise(SIGUSR2) == 0);
    CHECK(sigaction(SIGUSR2, NULL, &now) == 0 && sigismember(&now.sa_mask, SIGURG));
    return ok();
}
