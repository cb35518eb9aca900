/* Built as a library that the program links, it works in a constructor, in a thread started from
 * there, in a thread's destructor, in an exit handler and in a destructor. */
#include "stress.h"
#include <threads.h>

#ifdef LIBRARY
static tss_t key;

NOINLINE void hot_spot(void) {
    spin(100000);
}

static void at_thread_end(void *unused) {
    (void)unused;
    hot_spot();
}

static int worker(void *unused) {
    (void)unused;
    hot_spot();
    return tss_set(key, &key) == thrd_success ? -7 : 0;
}

__attribute__((constructor)) static void at_load(void) {
    thrd_t thread;
    int result;
    hot_spot();
    CHECK(tss_create(&key, at_thread_end) == thrd_success && atexit(hot_spot) == 0);
    CHECK(thrd_create(&thread, worker, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

__attribute__((destructor)) static void at_unload(void) {
    hot_spot();
}
#else
int main(void) {
    return ok();
}
#endif
