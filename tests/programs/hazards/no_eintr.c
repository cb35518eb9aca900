/* Two threads alternate work with nanosleep, poll, select, epoll_wait and
 * sem_timedwait, and fail on any EINTR. SA_RESTART does not restart these calls,
 * so a sampling signal that arrives during or just before one shows through. */
#include "stress.h"
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>

NOINLINE void hot_spot(void) {
    spin(150);
}

static void wait_briefly(int how, int epoll_fd, sem_t *sem) {
    struct timespec ts = {0, 50000};
    struct timeval tv = {0, 50};
    struct epoll_event event;

    switch (how) {
    case 0:
        CHECK(nanosleep(&ts, NULL) == 0);
        break;
    case 1:
        CHECK(poll(NULL, 0, 1) == 0);
        break;
    case 2:
        CHECK(select(0, NULL, NULL, NULL, &tv) == 0);
        break;
    case 3:
        CHECK(epoll_wait(epoll_fd, &event, 1, 1) == 0);
        break;
    default:
        clock_gettime(CLOCK_REALTIME, &ts);
        if ((ts.tv_nsec += 50000) >= 1000000000) {
            ts.tv_nsec -= 1000000000;
            ts.tv_sec++;
        }
        CHECK(sem_timedwait(sem, &ts) == -1 && errno == ETIMEDOUT);
    }
}

static NOINLINE void *worker(void *arg) {
    int epoll_fd = epoll_create1(0);
    sem_t sem;

    CHECK(epoll_fd >= 0 && sem_init(&sem, 0, 0) == 0);
    for (int i = 0; i < 2000; i++) {
        hot_spot();
        wait_briefly(i % 5, epoll_fd, &sem);
    }
    return arg;
}

int main(void) {
    run_threads(2, worker, NULL);
    return ok();
}
