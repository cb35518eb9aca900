// Prints the CPU nanoseconds of one region's begin and end. Usage: regions COUNT NAME...
#include <auger.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    enum { FIRST_NAME = 2 };
    if (argc <= FIRST_NAME)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    double start_ns = cpu_ns();
    for (long i = 0, name = FIRST_NAME; i < count; i++) {
        auger_region_begin(argv[name]);
        __asm__ volatile("" ::: "memory");
        auger_region_end();
        name = name + 1 < argc ? name + 1 : FIRST_NAME;
    }
    printf("%.2f\n", (cpu_ns() - start_ns) / (double)count);
    return 0;
}
