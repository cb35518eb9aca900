// Work shared among the cores that this process may use.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

size_t usable_cpu_count(void);

// Calls job(index, context) once for each index below `count`, starting them in rising order, and
// returns when all are done. Where no thread can be started, the caller does them all.
void parallel_for(size_t count, void (*job)(size_t index, void *context), void *context);
// From here on, the calling thread counts one CPU and runs all its jobs itself.
void parallel_keep_to_one_cpu(void);

// One job that runs beside the caller's work, or at once where no thread can be started. It must
// not be moved until it has been waited for. Zeroed, it is done.
struct side_job {
    void (*run)(void *context);
    void *context;
    pthread_t thread;
    bool has_thread;
};

void side_job_start(struct side_job *job, void (*run)(void *context), void *context);
void side_job_wait(struct side_job *job);
