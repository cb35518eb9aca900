// Rank 1 computes for three times as long as the others, which wait for it in MPI.
// Usage: uneven_ranks [MESSAGES]. With a count, the ranks only pass that many messages round.
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

__attribute__((noinline)) static void relax(double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}

int main(int count, char **words) {
    static double numbers[1 << 18];
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long messages = count > 1 ? strtol(words[1], NULL, 10) : 0;
    for (long i = 0; i < messages; i++)
        MPI_Allreduce(MPI_IN_PLACE, numbers, 1 << 18, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (!messages)
        relax(rank == 1 ? 0.6 : 0.2);
    MPI_Barrier(MPI_COMM_WORLD);
#ifdef OVER_TCP
    // MPICH 4.0 with UCX can hang if one rank begins to finalize while another is in the barrier.
    nanosleep(&(struct timespec){.tv_nsec = 200 * 1000 * 1000}, NULL);
#endif
    MPI_Finalize();
    return 0;
}
