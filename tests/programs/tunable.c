// Kinds of work that a setting can speed up, and one that none can. The argument chooses.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The buffers together pass the threshold above which glibc hands memory back.
static double buffers(void) {
    enum { BYTES = 1 << 20, COUNT = 4 };
    double sum = 0;
    for (int step = 0; step < 60; step++) {
        char *volatile buffer[COUNT];
        for (int i = 0; i < COUNT; i++) {
            buffer[i] = malloc(BYTES);
            memset(buffer[i], step, BYTES);
        }
        for (int i = 0; i < COUNT; i++) {
            sum += buffer[i][step];
            free(buffer[i]);
        }
    }
    return sum;
}

static double blocks(void) {
    static void *volatile held[64];
    for (int step = 0; step < 3000000; step++) {
        free(held[step % 64]);
        held[step % 64] = malloc(16 + step % 2000);
    }
    return 0;
}

static double blas(void) {
    enum { SIDE = 500 };
    static double a[SIDE * SIDE], c[SIDE * SIDE], one = 1;
    int n = SIDE;
    for (int i = 0; i < n * n; i++)
        a[i] = 1 + i % 3;
    void (*multiply)(const char *, const char *, int *, int *, int *, double *, double *, int *,
                     double *, int *, double *, double *, int *) =
        dlsym(dlopen("libblas.so.3", RTLD_NOW), "dgemm_");
    multiply("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n);
    return c[0];
}

static double arithmetic(int count) {
    double sum = 1;
    for (int i = 0; i < count; i++)
        sum = sum * 0.5 + i;
    return sum;
}

// One thread works while the others wait.
static double regions(void) {
    double sum = 0;
    for (int step = 0; step < 40; step++) {
#pragma omp parallel
#pragma omp master
        sum += arithmetic(1000000);
    }
    return sum;
}

int main(int argc, char **argv) {
    const char *work = argv[argc - 1];
    printf("sum %g\n", !strcmp(work, "buffers")   ? buffers()
                       : !strcmp(work, "blocks")  ? blocks()
                       : !strcmp(work, "blas")    ? blas()
                       : !strcmp(work, "regions") ? regions()
                                                  : arithmetic(50000000));
}
