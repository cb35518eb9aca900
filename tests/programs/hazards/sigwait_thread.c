/* The usual server pattern: all signals are blocked and one thread collects them
 * with sigwait, then with signalfd. It expects only the SIGUSR1 it is sent, but
 * under a signal-based profiler it is handed the profiler's signal too. */
#include "stress.h"
#include <semaphore.h>
#include <sys/signalfd.h>

enum { ROUNDS = 20 };
static sigset_t all;
static sem_t handled;

NOINLINE void hot_spot(int us) {
    spin(us);
}

static NOINLINE void serve(int us) {
    hot_spot(us);
    KEEP_FRAME();
}

static void *collector(void *arg) {
    int fd = signalfd(-1, &all, 0);

    CHECK(fd >= 0);
    for (int i = 0; i < ROUNDS; i++) {
        struct signalfd_siginfo info;
        int sig;
        if (i < ROUNDS / 2) {
            CHECK(sigwait(&all, &sig) == 0);
        } else {
            CHECK(read(fd, &info, sizeof info) == sizeof info);
            sig = info.ssi_signo;
        }
        if (sig != SIGUSR1)
            fprintf(stderr, "received signal %d\n", sig);
        CHECK(sig == SIGUSR1);
        serve(10000);
        sem_post(&handled);
    }
    return arg;
}

int main(void) {
    pthread_t t;

    sigfillset(&all);
    CHECK(pthread_sigmask(SIG_SETMASK, &all, NULL) == 0);
    CHECK(sem_init(&handled, 0, 0) == 0);
    CHECK(pthread_create(&t, NULL, collector, NULL) == 0);
    for (int i = 0; i < ROUNDS; i++) {
        serve(20000);
        CHECK(kill(getpid(), SIGUSR1) == 0);
        CHECK(sem_wait(&handled) == 0);
    }
    CHECK(pthread_join(t, NULL) == 0);
    return ok();
}
