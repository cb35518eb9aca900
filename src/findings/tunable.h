// Time that a setting in the environment may change, with no change to the program.
#pragma once

enum tunable {
    TUNABLE_FRESH_MEMORY,   // the kernel maps and clears pages
    TUNABLE_ALLOCATOR,      // in glibc's malloc and free
    TUNABLE_REFERENCE_BLAS, // or the reference LAPACK
    TUNABLE_OPENMP_WAITING,
    TUNABLE_BLAS_WAITING,
    TUNABLE_OPENMP_WORK,
    TUNABLE_BLAS_WORK,
    TUNABLE_CROWDING, // threads of OpenMP or a BLAS wait for cores
    TUNABLE_COUNT
};

struct rule_context;

// After the last rule, and before the findings are sorted. Sets their `tunable_pct`, and has each
// finding that a setting may mend say so.
void weigh_tunables(struct rule_context *context);
