// Work shared among the cores that this process may use.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

size_t usable_cpu_count(void);
// As pthread_create(), for work that is to run at once, beside the caller's.
bool thread_start_beside(pthread_t *thread, void *(*run)(void *), void *argument);

// Calls job(index, context) once for each index below `count`, starting them in rising order, and
// returns when all are done. Where no thread can be started, the caller does them all.
void parallel_for(size_t count, void (*job)(size_t index, void *context), void *context);
// From here on, the calling thread counts one CPU and runs all its jobs itself.
void parallel_keep_to_one_cpu(void);
