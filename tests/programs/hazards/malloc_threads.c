/* Four threads allocate and free blocks of mixed sizes and check their contents.
 * A profiler that allocates in its signal handler (directly, or through lazy TLS
 * or lazy unwinder set-up) deadlocks on an arena lock or corrupts the heap. */
#include "stress.h"

enum { SLOTS = 256, ROUNDS = 3125 * ROUNDS_PER_US };

NOINLINE void hot_spot(uint32_t seed) {
    unsigned char *block[SLOTS] = {0};

    for (int i = 0; i < ROUNDS; i++) {
        seed = seed * 1664525 + 1013904223;
        unsigned slot = seed >> 24;
        CHECK(!block[slot] || block[slot][0] == slot);
        free(block[slot]);
        block[slot] = malloc(1 + (seed >> 8) % 4000);
        CHECK(block[slot]);
        block[slot][0] = slot;
    }
    for (int i = 0; i < SLOTS; i++)
        free(block[i]);
}

static NOINLINE void *worker(void *arg) {
    hot_spot((uintptr_t)arg);
    return arg;
}

int main(void) {
    run_threads(4, worker, NULL);
    return ok();
}
