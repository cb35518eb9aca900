// Threads that compute a little and then yield, as MPI's ranks do while they wait for each other.
// It prints the wall-clock time of each part, over all threads.
#include <auger.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 4, STEPS = 100 };

static atomic_long computing_ns, waiting_ns, arrivals;

static long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

// Together the threads must outlast a tick, or on a fast processor none might ever meet one.
static __attribute__((noipa)) void compute(void) {
    for (long end_ns = now_ns() + 1200000; now_ns() < end_ns;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static __attribute__((noipa)) void await_others(int step) {
    for (arrivals++; arrivals < (long)THREADS * step;)
        sched_yield();
}

static void *work(void *unused) {
    for (int step = 1; step <= STEPS; step++) {
        long start_ns = now_ns();
        auger_region_begin("compute");
        compute();
        auger_region_end();
        long middle_ns = now_ns();
        await_others(step);
        computing_ns += middle_ns - start_ns;
        waiting_ns += now_ns() - middle_ns;
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("compute %f\nawait_others %f\n", (double)computing_ns / 1e9, (double)waiting_ns / 1e9);
}
