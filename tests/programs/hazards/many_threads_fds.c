/* 900 live threads under RLIMIT_NOFILE 1024 while the program opens 500 files;
 * every 30th thread then works. A profiler that keeps a descriptor per thread
 * makes the opens fail, or runs out itself and misses the later threads. */
#include "stress.h"

enum { THREADS = 900, FILES = 500 };
static pthread_barrier_t barrier;

NOINLINE void hot_spot(void) {
    spin(20000);
}

static NOINLINE void *worker(void *arg) {
    pthread_barrier_wait(&barrier); /* all threads exist */
    pthread_barrier_wait(&barrier); /* all files are open */
    if ((intptr_t)arg % 30 == 0)
        hot_spot();
    pthread_barrier_wait(&barrier);
    return arg;
}

int main(void) {
    static pthread_t t[THREADS];
    pthread_attr_t attr;

    lower_limit(RLIMIT_NOFILE, 1024);
    CHECK(pthread_attr_init(&attr) == 0);
    CHECK(pthread_attr_setstacksize(&attr, 256 * 1024) == 0);
    CHECK(pthread_barrier_init(&barrier, NULL, THREADS + 1) == 0);
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&t[i], &attr, worker, (void *)i) == 0);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < FILES; i++)
        CHECK(open("/dev/null", O_RDONLY) >= 0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(t[i], NULL) == 0);
    return ok();
}
