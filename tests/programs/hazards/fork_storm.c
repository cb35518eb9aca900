/* A threaded parent forks 120 children, two at a time; the children do the work.
 * Timers are not inherited, so profilers lose the children, or the children
 * inherit a held lock or overwrite the parent's output. */
#include "stress.h"
#include <stdatomic.h>

static atomic_int done;

NOINLINE void hot_spot(void) {
    spin(5000);
}

static void *background(void *arg) {
    while (!done) {
        void *p = malloc(5000);
        ESCAPE(p);
        spin(20);
        free(p);
        usleep(1000);
    }
    return arg;
}

int main(void) {
    pthread_t t;

    CHECK(pthread_create(&t, NULL, background, NULL) == 0);
    for (int round = 0; round < 60; round++) {
        pid_t pid[2];
        for (int i = 0; i < 2; i++) {
            if ((pid[i] = fork()) == 0) {
                hot_spot();
                exit(10 + i);
            }
        }
        for (int i = 0; i < 2; i++)
            expect_exit(pid[i], 10 + i);
    }
    CHECK(wait(NULL) == -1 && errno == ECHILD); /* no children but its own */
    done = 1;
    CHECK(pthread_join(t, NULL) == 0);
    return ok();
}
