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

// The kernel may queue a new thread behind its creator for a tick or two, which is all that a short
// job lasts. So it begins on another CPU, and is then free to move.
static bool start_beside(pthread_t *thread, void *(*run)(void *), void *argument) {
    cpu_set_t usable, others;
    pthread_attr_t attributes;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0 || CPU_COUNT(&usable) < 2 ||
        pthread_attr_init(&attributes) != 0)
        return pthread_create(thread, NULL, run, argument) == 0;
    others = usable;
    CPU_CLR(sched_getcpu(), &others);
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    bool has_started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    if (has_started)
        pthread_setaffinity_np(*thread, sizeof usable, &usable);
    return has_started;
}

static void *run_side_job(void *argument) {
    struct side_job *job = argument;
    job->run(job->context);
    return NULL;
}

void side_job_start(struct side_job *job, void (*run)(void *context), void *context) {
    *job = (struct side_job){run, context};
    job->has_thread = start_beside(&job->thread, run_side_job, job);
    if (!job->has_thread)
        run(context);
}

void side_job_wait(struct side_job *job) {
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    job->has_thread = false;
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
    while (started + 1 < workers && start_beside(&threads[started], run_jobs, &work))
        started++;
    run_jobs(&work);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}
