/* Does all its work inside signal handlers, half of it two handlers deep.
 * Unwinders stop at the signal trampoline or apply the wrong rule to the
 * interrupted frame, and so never reach main. */
#include "stress.h"

static volatile sig_atomic_t handled;

NOINLINE void hot_spot(void) {
    spin(10000);
}

static void on_signal(int sig) {
    hot_spot();
    if (sig == SIGUSR1)
        raise(SIGUSR2);
    handled++;
}

int main(void) {
    CHECK(signal(SIGUSR1, on_signal) != SIG_ERR);
    CHECK(signal(SIGUSR2, on_signal) != SIG_ERR);
    for (int i = 0; i < 30; i++)
        CHECK(raise(SIGUSR1) == 0);
    CHECK(handled == 60);
    return ok();
}
