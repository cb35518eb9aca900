/* Workers run with every signal blocked, by inheritance or by their own call,
 * and check that the mask reads back as set. Signal-based profilers see none of
 * their time, or charge it to the idle main thread. */
#include "stress.h"

static sigset_t all;

NOINLINE void hot_spot(void) {
    spin(160000);
}

static NOINLINE void *worker(void *arg) {
    sigset_t now;

    hot_spot();
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &now) == 0);
    for (int sig = 1; sig <= SIGRTMAX; sig++)
        if (sig != SIGKILL && sig != SIGSTOP && sigismember(&all, sig) == 1)
            CHECK(sigismember(&now, sig) == 1);
    return arg;
}

static void *block_then_work(void *arg) {
    CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    return worker(arg);
}

int main(void) {
    sigset_t old;

    sigfillset(&all);
    run_threads(2, block_then_work, NULL);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, &old) == 0);
    run_threads(2, worker, NULL);
    CHECK(pthread_sigmask(SIG_SETMASK, &old, NULL) == 0);
    return ok();
}
