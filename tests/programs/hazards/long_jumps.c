/* Leaves nested calls by longjmp, then leaves a SIGALRM handler by siglongjmp to
 * time work out. Cached stacks go stale, and an alarm that interrupts the
 * profiler's handler jumps out of it with its lock or busy flag still set. */
#include "stress.h"
#include <setjmp.h>

enum { JUMPS = 200000, ALARMS = 400 };
static jmp_buf plain;
static sigjmp_buf timed_out;
static volatile int jumps, alarms;

static NOINLINE void descend(int depth) {
    if (depth > 0)
        descend(depth - 1);
    else if (depth == 0)
        longjmp(plain, 1);
    KEEP_FRAME();
}

static void on_alarm(int sig) {
    siglongjmp(timed_out, sig);
}

NOINLINE void hot_spot(int forever) {
    do
        spin(1);
    while (forever);
    descend(4);
    CHECK(!"descend returned");
}

int main(void) {
    static const struct itimerval once = {{0, 0}, {0, 1100}};

    if (setjmp(plain))
        jumps++;
    if (jumps < JUMPS)
        hot_spot(0);

    CHECK(signal(SIGALRM, on_alarm) != SIG_ERR);
    if (sigsetjmp(timed_out, 1))
        alarms++;
    if (alarms < ALARMS) {
        CHECK(setitimer(ITIMER_REAL, &once, NULL) == 0);
        hot_spot(1);
    }
    CHECK(jumps == JUMPS && alarms == ALARMS);
    return ok();
}
