// Does one thing that a careless tracer would spoil, until its input ends, and then prints "ok":
// unruffled WHAT
//
//   naps      works and sleeps by turns, in the calls that any stop makes fail with EINTR
//   sleeper   one thread works while another sleeps, and must never be woken
//   signals   sends itself numbered signals, which must all arrive, in order
//   transfer  writes large blocks to a slow reader, and must not see a short count
#include "../hazards/stress.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>

static atomic_bool is_over;
static atomic_int next_number;

NOINLINE void hot_spot(uint64_t us) {
    spin(us);
}

static void *naps(void *unused) {
    int epoll = epoll_create1(0), ends[2];
    sigset_t none;
    sigemptyset(&none);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 1},
                     sizeof(struct timeval)) == 0);
    for (unsigned turn = 0; !is_over; turn++) {
        hot_spot(turn % 40);
        CHECK(sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
        if (turn % 64 == 0)
            CHECK(epoll_wait(epoll, &(struct epoll_event){0}, 1, 1) == 0);
        if (turn % 256 == 0)
            CHECK(read(ends[0], &(char){0}, 1) < 0 && errno == EAGAIN);
    }
    return unused;
}

static void *sleeper(void *unused) {
    while (!is_over)
        hot_spot(1000);
    return unused;
}

static void on_signal(int number, siginfo_t *signal, void *context) {
    (void)number, (void)context;
    CHECK(signal->si_code == SI_QUEUE && signal->si_value.sival_int == next_number++);
}

static void *signals(void *unused) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGRTMIN, &action, NULL) == 0);
    for (int sent = 0; !is_over; sent++) {
        CHECK(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){sent}) == 0);
        CHECK(next_number == sent + 1);
        hot_spot(2);
    }
    return unused;
}

static void *read_slowly(void *fd) {
    static char piece[16 * 1024];
    while (read(*(int *)fd, piece, sizeof piece) > 0)
        usleep(50);
    return NULL;
}

static void *transfer(void *unused) {
    static char block[4 << 20];
    int ends[2];
    pthread_t reader;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, read_slowly, ends) == 0);
    while (!is_over)
        CHECK(write(ends[1], block, sizeof block) == sizeof block);
    close(ends[1]);
    pthread_join(reader, NULL);
    return unused;
}

static long switch_count(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *(*what)(void *) = !strcmp(argv[1], "naps")      ? naps
                            : !strcmp(argv[1], "sleeper") ? sleeper
                            : !strcmp(argv[1], "signals") ? signals
                                                          : transfer;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, what, NULL) == 0);
    int epoll = epoll_create1(0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &(struct epoll_event){.events = EPOLLIN}) == 0);
    CHECK(write(1, "ready\n", 6) == 6);
    long before = switch_count();
    while (epoll_wait(epoll, &(struct epoll_event){0}, 1, -1) != 1)
        CHECK(what == signals); // which is also stopped and continued
    // One for the sleep, and some to spare for a stop on the way into it or out.
    CHECK(what != sleeper || switch_count() - before <= 3);
    is_over = 1;
    pthread_join(thread, NULL);
    return ok();
}
