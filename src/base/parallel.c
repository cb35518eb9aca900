#include "base/parallel.h"

#include "base/safe/common.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

// A login node has hundreds of cores and other users.
enum { MAX_WORKERS = 16 };

struct work {
    void (*job)(size_t index, void *context);
    void *context;
    size_t count;
    atomic_size_t next;
};

static _Thread_local bool keeps_to_one_cpu;

void parallel_keep_to_one_cpu(void) {
    keeps_to_one_cpu = true;
}

size_t usable_cpu_count(void) {
    cpu_set_t cpus;
    return !keeps_to_one_cpu && sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                                              : 1;
}

static void *run_jobs(void *argument) {
    struct work *work = argument;
    for (size_t index; (index = work->next++) < work->count;)
        work->job(index, work->context);
    return NULL;
}

void parallel_for(size_t count, void (*job)(size_t index, void *context), void *context) {
    struct work work = {.job = job, .context = context, .count = count};
    size_t cpus = usable_cpu_count(), workers = MIN(MIN(cpus, count), MAX_WORKERS), started = 0;
    pthread_t threads[MAX_WORKERS];
    while (started + 1 < workers && pthread_create(&threads[started], NULL, run_jobs, &work) == 0)
        started++;
    run_jobs(&work);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}
