// Allocates and computes on OpenMP's threads: for other allocators, and for the sanitizers.
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static long hot_spot(long rounds) {
    long total = 0;
    for (long round = 0; round < rounds; round++) {
        volatile long *numbers = malloc(64 * sizeof *numbers);
        for (int i = 0; i < 64; i++)
            total += numbers[i] = i;
        free((void *)numbers);
    }
    return total;
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? atol(argv[1]) : 1, total = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+ : total) num_threads(2)
#endif
    for (int half = 0; half < 2; half++)
        total += hot_spot(rounds);
    puts(total == 2 * rounds * 2016 ? "ok" : "wrong");
    return 0;
}
