/* Uses SIGURG, the signal that auger samples with: it counts its own, blocks them, collects them
 * with sigwait, signalfd and sigsuspend, and has a busy thread answer each one sent to it. */
#include "stress.h"
#include <poll.h>
#include <stdatomic.h>
#include <sys/signalfd.h>

enum { EXCHANGES = 3000 };
static atomic_int received, done;
static sigset_t urgent;

static void on_urgent(int number, siginfo_t *info, void *context) {
    (void)context;
    CHECK(number == SIGURG && info->si_pid == getpid());
    received++;
}

NOINLINE void hot_spot(int us) {
    spin(us);
}

static void check_pending(int expected) {
    sigset_t pending;
    hot_spot(5000);
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGURG) == expected);
}

static void check_blocking(void) {
    int number, before = received, fd = signalfd(-1, &urgent, SFD_NONBLOCK);
    struct signalfd_siginfo info;
    sigset_t open;
    CHECK(sigprocmask(SIG_BLOCK, &urgent, &open) == 0);
    check_pending(0);
    CHECK(kill(getpid(), SIGURG) == 0);
    check_pending(1);
    CHECK(sigwait(&urgent, &number) == 0 && number == SIGURG);
    check_pending(0);
    CHECK(raise(SIGURG) == 0);
    check_pending(1);
    CHECK(read(fd, &info, sizeof info) == sizeof info && (pid_t)info.ssi_pid == getpid());
    CHECK(read(fd, &info, sizeof info) == -1 && received == before);
    CHECK(raise(SIGURG) == 0 && sigsuspend(&open) == -1 && received == before + 1);
    CHECK(raise(SIGURG) == 0 && received == before + 1);
    CHECK(sigprocmask(SIG_SETMASK, &open, NULL) == 0 && received == before + 2);
}

static void *send_and_wait(void *target) {
    for (int i = 0; i < EXCHANGES; i++) {
        int before = received;
        CHECK(pthread_kill(*(pthread_t *)target, SIGURG) == 0);
        for (time_t start = time(NULL); received == before; usleep(20))
            CHECK(time(NULL) < start + 10);
        CHECK(received == before + 1);
    }
    done = 1;
    return NULL;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_urgent, .sa_flags = SA_SIGINFO}, old;
    sigaddset(&urgent, SIGURG);
    CHECK(sigaction(SIGURG, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    hot_spot(200000);
    CHECK(received == 0 && raise(SIGURG) == 0 && received == 1);
    check_blocking();

    pthread_t self = pthread_self(), sender;
    CHECK(pthread_create(&sender, NULL, send_and_wait, &self) == 0);
    while (!done)
        hot_spot(100);
    CHECK(pthread_join(sender, NULL) == 0);

    CHECK(signal(SIGURG, SIG_IGN) == action.sa_handler);
    hot_spot(200000);
    return ok();
}
