// Programs whose threads use the cores in known ways. The argument names the one to run.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noipa))

enum { WORKERS = 2, IDLERS = 6, TASKS = 20, PAGE_BYTES = 4096 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int queued, is_closed;

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline __attribute__((always_inline)) void compute(double seconds) {
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + seconds; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 50000; i++) {
        }
}

NAMED static void prepare(double seconds) {
    compute(seconds);
}

NAMED static void *solve(void *seconds) {
    compute(*(double *)seconds);
    return NULL;
}

NAMED static void *update_shared(void *unused) {
    for (int i = 0; i < TASKS; i++) {
        pthread_mutex_lock(&mutex);
        prepare(0.015);
        pthread_mutex_unlock(&mutex);
        usleep(1000);
    }
    return unused;
}

NAMED static void *serve(void *unused) {
    for (;;) {
        pthread_mutex_lock(&mutex);
        while (!queued && !is_closed)
            pthread_cond_wait(&changed, &mutex);
        int has_task = queued > 0;
        queued -= has_task;
        pthread_mutex_unlock(&mutex);
        if (!has_task)
            return unused;
        solve(&(double){0.01});
    }
}

static void post(int task_count, int closes) {
    pthread_mutex_lock(&mutex);
    queued += task_count;
    is_closed = closes;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&mutex);
}

static void run_pool(int task_count) {
    pthread_t threads[IDLERS];
    for (int i = 0; i < IDLERS; i++)
        pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < TASKS; i++) {
        prepare(0.025);
        if (i < task_count)
            post(1, 0);
    }
    post(0, 1);
    for (int i = 0; i < IDLERS; i++)
        pthread_join(threads[i], NULL);
}

static void run_team(void *(*routine)(void *), double first_seconds, double other_seconds) {
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, routine, i ? &other_seconds : &first_seconds);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

NAMED static void touch_pages(size_t count) {
    volatile char *pages =
        mmap(NULL, count * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++)
        pages[i * PAGE_BYTES] = 1;
    munmap((void *)pages, count * PAGE_BYTES);
}

NAMED static void *fault_in_thread(void *unused) {
    touch_pages(5000);
    return unused;
}

NAMED static int fault_in_main(void) {
    touch_pages(30000);
    return 0;
}

int main(int argc, char **argv) {
    const char *shape = argc > 1 ? argv[1] : "";
    if (!strcmp(shape, "serial"))
        prepare(0.5);
    if (!strcmp(shape, "serial") || !strcmp(shape, "even"))
        run_team(solve, 0.4, 0.4);
    if (!strcmp(shape, "uneven"))
        run_team(solve, 0.8, 0.1);
    if (!strcmp(shape, "locked"))
        run_team(update_shared, 0, 0);
    if (!strcmp(shape, "starved") || !strcmp(shape, "unused"))
        run_pool(strcmp(shape, "starved") ? 0 : TASKS);
    if (!strcmp(shape, "faults")) {
        fault_in_main();
        run_team(fault_in_thread, 0, 0);
        prepare(0.3);
    }
    puts("done");
    return 0;
}
