// The native half of job.py: an inlined function, under a lock that two threads want.
#include <pthread.h>

static pthread_mutex_t grid_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile double residual;

static inline __attribute__((always_inline)) void sweep(void) {
    for (int cell = 0; cell < 400000; cell++)
        residual = residual * 0.5 + cell;
}

void solve(int sweep_count) {
    pthread_mutex_lock(&grid_lock);
    for (int i = 0; i < sweep_count; i++)
        sweep();
    pthread_mutex_unlock(&grid_lock);
}
