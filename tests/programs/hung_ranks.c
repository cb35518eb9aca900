// A job that never ends: one rank does not join the others in MPI_Allreduce.
// Usage: hung_ranks receive|elsewhere|sleep|compute. The word says what rank 1 does instead.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void add_up(double *number) {
    MPI_Allreduce(MPI_IN_PLACE, number, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    *number /= 2;
}

__attribute__((noinline)) static void go_astray(const char *how, double *number, MPI_Comm other) {
    if (strcmp(how, "receive") == 0)
        MPI_Recv(number, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strcmp(how, "elsewhere") == 0)
        MPI_Allreduce(MPI_IN_PLACE, number, 1, MPI_DOUBLE, MPI_SUM, other);
    if (strcmp(how, "sleep") == 0)
        pause();
    for (volatile long i = 0;; i++)
        continue;
}

int main(int count, char **words) {
    int rank;
    double number = 1;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm other;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        puts("ready");
        fflush(stdout);
        go_astray(words[1], &number, other);
    }
    add_up(&number);
    MPI_Finalize();
    return 0;
}
