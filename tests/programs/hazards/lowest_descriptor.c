/* One thread keeps opening a file and expects the lowest free number, while others start and work.
 * A profiler that opens anything for a moment takes that number, or closes the program's file. */
#include "stress.h"
#include <stdatomic.h>

static atomic_int done;

NOINLINE void hot_spot(int us) {
    spin(us);
}

static NOINLINE void *worker(void *arg) {
    hot_spot(10000);
    return arg;
}

static void *opener(void *arg) {
    int lowest = dup(0);
    CHECK(close(lowest) == 0);
    while (!done) {
        CHECK(dup(0) == lowest && close(lowest) == 0);
        hot_spot(5);
    }
    return arg;
}

int main(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, opener, NULL) == 0);
    for (int i = 0; i < 40; i++)
        run_threads(1, worker, NULL);
    done = 1;
    CHECK(pthread_join(thread, NULL) == 0);
    return ok();
}
