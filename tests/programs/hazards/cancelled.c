/* Threads are cancelled at once, and with a request that must wait for their own cancellation
 * point. A handler that calls read or close acts on it too early, and one that is unwound dies. */
#include "stress.h"
#include <stdatomic.h>

static atomic_int started, finished_work, cleaned_up;

NOINLINE void hot_spot(int us) {
    spin(us);
}

static void clean_up(void *unused) {
    (void)unused;
    cleaned_up++;
}

static NOINLINE void *worker(void *is_asynchronous) {
    pthread_cleanup_push(clean_up, NULL);
    // NOLINTNEXTLINE(concurrency-thread-canceltype-asynchronous)
    pthread_setcanceltype(is_asynchronous ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED,
                          NULL);
    started++;
    do
        hot_spot(12000);
    while (is_asynchronous);
    finished_work++;
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    enum { ROUNDS = 40 };
    for (intptr_t round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, worker, (void *)(round % 2)) == 0);
        while (started == round)
            usleep(100);
        usleep(round % 2 ? 9000 : 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    CHECK(finished_work == ROUNDS / 2 && cleaned_up == ROUNDS);
    return ok();
}
