// Threads trade blocks of every size and kind, and check their contents, while the main thread
// forks children that allocate too, and a timer's handler maps and unmaps pages.
#include "stress.h"

#include <stdatomic.h>

enum { THREAD_COUNT = 4, ROUNDS = 25 * ROUNDS_PER_US, SLOT_COUNT = 256, LARGEST_SHIFT = 20 };

static size_t *_Atomic slots[SLOT_COUNT];

static void trade(unsigned *seed) {
    size_t size = sizeof size + rand_r(seed) % (1u << rand_r(seed) % LARGEST_SHIFT);
    size_t *block = malloc(size);
    *block = (size_t)block;
    block = atomic_exchange(&slots[rand_r(seed) % SLOT_COUNT], block);
    size_t address = (size_t)block;
    if (block && size % 2)
        block = realloc(block, 2 * size);
    if (block && *block != address)
        abort();
    free(block);
}

NOINLINE static void hot_spot(void) {
    spin(100000);
}

static void *worker(void *argument) {
    unsigned seed = (size_t)argument;
    for (int round = 0; round < ROUNDS; round++)
        trade(&seed);
    hot_spot();
    KEEP_FRAME();
    return NULL;
}

static void on_alarm(int number) {
    size_t size = (size_t)number << 16;
    munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size);
}

int main(void) {
    signal(SIGALRM, on_alarm);
    struct timeval interval = {0, 1600000 / ROUNDS_PER_US};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_create(&threads[i], NULL, worker, (void *)i);
    for (unsigned seed = 0; seed < 10; seed++) {
        int status;
        if (fork() == 0) {
            for (int round = 0; round < ROUNDS / 100; round++)
                trade(&seed);
            _exit(0);
        }
        if (wait(&status) < 0 || status != 0)
            abort();
    }
    for (size_t i = 0; i < THREAD_COUNT; i++)
        pthread_join(threads[i], NULL);
    return ok();
}
