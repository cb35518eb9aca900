// Measures itself, to be run with and without the agent.
//
//   footprint starts COUNT    execs itself that often, and prints the microseconds of each start
//   footprint threads COUNT   prints its resident kilobytes once that many threads have worked
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t all_worked;

static double clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int time_starts(int argc, char **argv) {
    char done[32], first_us[32];
    long count = argc > 3 ? atol(argv[3]) : 0;
    double start_us = argc > 3 ? atof(argv[4]) : clock_us(CLOCK_MONOTONIC);
    if (count == atol(argv[2]))
        return printf("%f\n", (clock_us(CLOCK_MONOTONIC) - start_us) / (double)count) < 0;
    snprintf(done, sizeof done, "%ld", count + 1);
    snprintf(first_us, sizeof first_us, "%f", start_us);
    return execl(argv[0], argv[0], argv[1], argv[2], done, first_us, (char *)NULL);
}

static int work_at_depth(int depth, double cpu_us) {
    volatile int frame = depth;
    if (depth > 0)
        return work_at_depth(depth - 1, cpu_us) + frame;
    while (clock_us(CLOCK_THREAD_CPUTIME_ID) < cpu_us)
        for (frame = 0; frame < 10000; frame++)
            continue;
    return 0;
}

static void *work_then_wait(void *unused) {
    work_at_depth(100, 15000);
    pthread_barrier_wait(&all_worked);
    pause();
    return unused;
}

static int measure_memory(unsigned count) {
    pthread_barrier_init(&all_worked, NULL, count + 1);
    for (pthread_t thread; count > 0; count--)
        pthread_create(&thread, NULL, work_then_wait, NULL);
    work_at_depth(100, 300000);
    pthread_barrier_wait(&all_worked);
    char line[256];
    for (FILE *totals = fopen("/proc/self/smaps_rollup", "r"); fgets(line, sizeof line, totals);)
        if (strncmp(line, "Rss:", 4) == 0)
            printf("%ld\n", atol(line + 4));
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    return strcmp(argv[1], "starts") == 0 ? time_starts(argc, argv) : measure_memory(atoi(argv[2]));
}
