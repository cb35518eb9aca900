/* Threads with 16 KiB stacks, 6 KiB of which the program uses itself. A profiler
 * that unwinds on the thread's stack overflows it, and one with large static TLS
 * makes pthread_create fail. */
#include "stress.h"
#include <limits.h>

NOINLINE void hot_spot(void) {
    char buffer[6144];

    memset(buffer, 0x5a, sizeof buffer);
    ESCAPE(buffer);
    spin(150000);
    for (size_t i = 0; i < sizeof buffer; i++)
        CHECK(buffer[i] == 0x5a);
}

static NOINLINE void *worker(void *arg) {
    hot_spot();
    return arg;
}

int main(void) {
    pthread_attr_t attr;
    size_t size = PTHREAD_STACK_MIN > 16384 ? PTHREAD_STACK_MIN : 16384;

    CHECK(pthread_attr_init(&attr) == 0);
    CHECK(pthread_attr_setstacksize(&attr, size) == 0);
    run_threads(4, worker, &attr);
    return ok();
}
