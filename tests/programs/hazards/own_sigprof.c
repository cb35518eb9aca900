/* Runs its own 100 Hz SIGPROF timer, checks the tick count against its CPU time,
 * then restores the default action and keeps working. A profiler on the same
 * signal or timer skews the count, goes blind, or gets the program killed. */
#include "stress.h"

static volatile sig_atomic_t ticks;

static void on_tick(int sig) {
    (void)sig;
    ticks++;
}

NOINLINE void hot_spot(int us) {
    spin(us);
}

int main(void) {
    struct itimerval on = {{0, 10000}, {0, 10000}}, off = {{0, 0}, {0, 0}};

    CHECK(signal(SIGPROF, on_tick) != SIG_ERR);
    clock_t start = clock();
    CHECK(setitimer(ITIMER_PROF, &on, NULL) == 0);
    hot_spot(500000);
    CHECK(setitimer(ITIMER_PROF, &off, NULL) == 0);
    double expected = (clock() - start) * 100.0 / CLOCKS_PER_SEC;
    CHECK(ticks > expected * 0.5 && ticks < expected * 1.5);

    CHECK(signal(SIGPROF, SIG_DFL) == on_tick);
    hot_spot(150000);
    return ok();
}
