/* 2,000 threads, four at a time, each living for about 0.3 ms of CPU. A
 * per-thread timer that starts with a full period never fires, and per-thread
 * buffers, timers or descriptors leak. */
#include "stress.h"
#include <stdatomic.h>

static atomic_int finished;

NOINLINE void hot_spot(void) {
    spin(300);
}

static NOINLINE void *worker(void *arg) {
    hot_spot();
    finished++;
    return arg;
}

int main(void) {
    for (int i = 0; i < 500; i++)
        run_threads(4, worker, NULL);
    CHECK(finished == 2000);
    return ok();
}
