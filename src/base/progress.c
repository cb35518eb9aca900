#include "base/progress.h"

#include "base/safe/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

// A thread of its own draws, so that one long step (a huge DWARF index) still shows.
static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool running;
    const char *activity;
    uint64_t done, total;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static bool wait_for_end(int64_t wait_ns) {
    struct timespec deadline = timespec_from_ns(clock_ns(CLOCK_REALTIME) + wait_ns);
    while (progress.running && !pthread_cond_timedwait(&progress.ended, &progress.lock, &deadline))
        continue;
    return !progress.running;
}

static void *draw_until_end(UNUSED void *argument) {
    bool on_terminal = isatty(STDERR_FILENO), drawn = false;
    int64_t repeat_ns = on_terminal ? 100 * NS_PER_MS : 10 * NS_PER_SECOND;
    pthread_mutex_lock(&progress.lock);
    for (int64_t wait_ns = NS_PER_SECOND; !wait_for_end(wait_ns); wait_ns = repeat_ns) {
        if (!progress.activity)
            continue;
        char share[32] = "";
        if (progress.total)
            snprintf(share, sizeof share, " %.0f %%", 100.0 * progress.done / progress.total);
        fprintf(stderr, on_terminal ? "\r\033[Kauger: %s...%s" : "auger: %s...%s\n",
                progress.activity, share);
        drawn = true;
    }
    if (drawn && on_terminal)
        fputs("\r\033[K", stderr);
    pthread_mutex_unlock(&progress.lock);
    return NULL;
}

void progress_begin(void) {
    pthread_mutex_lock(&progress.lock);
    progress.activity = NULL;
    if (!progress.running)
        progress.running = pthread_create(&progress.thread, NULL, draw_until_end, NULL) == 0;
    pthread_mutex_unlock(&progress.lock);
}

void progress_step(const char *activity, uint64_t done, uint64_t total) {
    pthread_mutex_lock(&progress.lock);
    progress.activity = activity;
    progress.done = done;
    progress.total = total;
    pthread_mutex_unlock(&progress.lock);
}

void progress_end(void) {
    pthread_mutex_lock(&progress.lock);
    bool was_running = progress.running;
    progress.running = false;
    pthread_cond_signal(&progress.ended);
    pthread_mutex_unlock(&progress.lock);
    if (was_running)
        pthread_join(progress.thread, NULL);
}
