// One case of using gperftools' interface for each word that it is given.
#include "burn.h"

#include <gperftools/profiler.h>

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

DEFINE_BURNER(first)
DEFINE_BURNER(second)
DEFINE_BURNER(unseen)
DEFINE_BURNER(in_old_thread)
DEFINE_BURNER(in_new_thread)
DEFINE_BURNER(in_child)

static pthread_barrier_t turn;
static atomic_bool is_over;

static void *old_thread(void *unused) {
    for (int round = 0; round < 2; round++) {
        pthread_barrier_wait(&turn);
        in_old_thread(150);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void *new_thread(void *unused) {
    in_new_thread(150);
    return unused;
}

static void *sleeper(void *unused) {
    while (!is_over)
        assert(usleep(20 * 1000) == 0);
    return unused;
}

static void work_in_threads(void) {
    pthread_t thread;
    pthread_barrier_wait(&turn);
    pthread_create(&thread, NULL, new_thread, NULL);
    pthread_join(thread, NULL);
    pthread_barrier_wait(&turn);
}

// The second profile has no stop.
static void twice(void) {
    pthread_t old, asleep;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&old, NULL, old_thread, NULL);
    pthread_create(&asleep, NULL, sleeper, NULL);
    unseen(30);
    assert(ProfilerStart("one.prof") && access("one.prof", F_OK) == 0);
    first(150);
    work_in_threads();
    ProfilerStop();
    unseen(30);
    assert(ProfilerStart("two.prof") && chdir("/") == 0);
    second(150);
    work_in_threads();
    is_over = 1;
    pthread_join(asleep, NULL);
}

static volatile int is_wanted;

static int filter(void *argument) {
    return *(volatile int *)argument;
}

static void *trace[8];
static int depth;

static void on_trap(int number, siginfo_t *signal, void *context) {
    depth = ProfilerGetStackTrace(trace, number && signal ? 8 : 0, 0, context);
}

KEEP void *trapping(void) {
    __asm__ volatile("int3");
    return __builtin_return_address(0);
}

KEEP void *tracing(void) {
    depth = ProfilerGetStackTrace(trace, 2, 1, NULL);
    return __builtin_return_address(0);
}

static void calls(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    assert(trapping() == trace[1] && depth > 3);
    assert(tracing() == trace[0] && depth == 2);
    struct ProfilerState state;
    ProfilerStop();
    ProfilerFlush();
    ProfilerRegisterThread();
    ProfilerGetCurrentState(&state);
    assert(!state.enabled && !state.profile_name[0] && !ProfilingIsEnabledForAllThreads());
    assert(!ProfilerStart("no/such/folder"));
    assert(
        ProfilerStartWithOptions("x.prof", &(struct ProfilerOptions){filter, (void *)&is_wanted}));
    assert(!ProfilerStart("other.prof") && ProfilingIsEnabledForAllThreads());
    ProfilerDisable();
    ProfilerEnable();
    ProfilerRegisterThread();
    unseen(100);
    is_wanted = 1;
    first(200);
    ProfilerFlush();
    assert(link("x.prof", "flushed.prof") == 0);
    ProfilerGetCurrentState(&state);
    assert(state.enabled && strcmp(state.profile_name, "x.prof") == 0);
    assert(state.samples_gathered > 5 && labs(time(NULL) - state.start_time) < 100);
    ProfilerStop();
}

static void *churn(void *routine) {
    while (routine && !is_over) {
        pthread_t thread;
        pthread_create(&thread, NULL, churn, NULL);
        pthread_join(thread, NULL);
    }
    burn(0.5);
    return NULL;
}

static void stress(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, churn, threads);
    for (int i = 0; i < 60; i++) {
        assert(ProfilerStart("x.prof"));
        burn(i % 5);
        ProfilerStop();
    }
    assert(ProfilerStart("x.prof"));
    first(100);
    is_over = 1;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void family(void) {
    first(100);
    if (fork() == 0) {
        in_child(100);
        exit(0);
    }
    wait(NULL);
    if (fork() == 0)
        execl("/proc/self/exe", "profiled", "plain", (char *)NULL);
    wait(NULL);
    assert(system("true") == 0); // NOLINT(cert-env33-c)
}

static void child_of_its_own(void) {
    assert(ProfilerStart("parent.prof"));
    if (fork() == 0) {
        ProfilerStop();
        assert(ProfilerStart("child.prof"));
        in_child(100);
        exit(0);
    }
    wait(NULL);
    first(100);
}

// As servers do, which know only of gperftools' signal.
static void blocking(void) {
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_t old;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&old, NULL, old_thread, NULL);
    assert(ProfilerStart("x.prof"));
    first(100);
    work_in_threads();
    work_in_threads();
    pthread_join(old, NULL);
}

static void plain(void) {
    second(150);
}

static void killed(void) {
    first(150);
    raise(SIGKILL);
}

static void switched(void) {
    for (int round = 0; round < 2; round++) {
        unseen(30);
        raise(SIGUSR2);
        (round ? second : first)(100);
        raise(SIGUSR2);
    }
}

int run_case(const char *name);
int run_case(const char *name) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"twice", twice},   {"calls", calls},       {"stress", stress},
                 {"family", family}, {"plain", plain},       {"own", child_of_its_own},
                 {"killed", killed}, {"blocking", blocking}, {"switched", switched}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(name, cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
