/* Works, enters the sandbox that argv[1] names, and works again. All but "probes" kill for
 * something that a profiler does. */
#include "stress.h"
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), RETURN(action)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define INSTALL(...)                                                                               \
    do {                                                                                           \
        struct sock_filter steps[] = {__VA_ARGS__};                                                \
        struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};                          \
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == \
              0);                                                                                  \
    } while (0)

#ifndef WORK_US
#define WORK_US 250000
#endif

static volatile long count;

static NOINLINE void outside(void) {
    for (long i = 0; i < WORK_US * ROUNDS_PER_US; i++)
        count = i;
}

static NOINLINE void inside(void) {
    for (long i = 0; i <= WORK_US * ROUNDS_PER_US; i++)
        count = i;
}

static void *spin_for_ever(void *unused) {
    for (volatile int goes_on = 1; goes_on;) {
    }
    return unused;
}

static void work_in_child(void) {
    pid_t pid = fork();
    if (pid == 0) {
        outside();
        _exit(4);
    }
    expect_exit(pid, 4);
}

static void enter(const char *kind) {
    if (!strcmp(kind, "strict")) {
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    } else if (!strcmp(kind, "clock")) {
        CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    } else if (!strcmp(kind, "few_calls")) {
        INSTALL(LOAD(nr), IF(SYS_write, ALLOW), IF(SYS_exit_group, ALLOW), RETURN(KILL_PROCESS));
    } else if (!strcmp(kind, "by_argument")) {
        INSTALL(LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
                RETURN(ALLOW), LOAD(args[0]), IF(CLOCK_MONOTONIC, ALLOW), RETURN(TRAP));
        work_in_child();
    } else if (!strcmp(kind, "no_files")) {
        INSTALL(LOAD(nr), IF(SYS_openat, KILL_PROCESS), IF(SYS_newfstatat, KILL_PROCESS),
                RETURN(ALLOW));
        work_in_child();
    } else {
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1);
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1);
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 8) == -1);
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    bool is_strict = !strcmp(argv[1], "strict"); // which ends only one thread
    pthread_t thread;
    CHECK(is_strict || pthread_create(&thread, NULL, spin_for_ever, NULL) == 0);
    outside();
#ifdef LATE_LIBRARY
    CHECK(seteuid(geteuid()) == 0); // a profiler may list the libraries here, and never again
    double (*bessel)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "j0");
#endif
    enter(argv[1]);
    inside();
#ifdef LATE_LIBRARY
    for (long i = 0; i < 5000 * ROUNDS_PER_US; i++)
        count = (long)bessel((double)i);
#endif
    CHECK(write(1, "ok\n", 3) == 3);
    return is_strict ? (int)syscall(SYS_exit, 0) : 0;
}
