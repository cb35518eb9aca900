#include "record/watch/alarm.h"

#include "base/safe/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

static void on_alarm(UNUSED int number) {
}

void alarm_prepare(void) {
    sigaction(ALARM_SIGNAL, &(struct sigaction){.sa_handler = on_alarm}, NULL);
}

struct alarm alarm_create(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, ALARM_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = ALARM_SIGNAL,
                             ._sigev_un._tid = (pid_t)syscall(SYS_gettid)};
    struct alarm alarm = {0};
    alarm.exists = timer_create(CLOCK_MONOTONIC, &event, &alarm.timer) == 0;
    return alarm;
}

void alarm_deinit(struct alarm *alarm) {
    if (alarm->exists)
        timer_delete(alarm->timer);
}

void alarm_set(const struct alarm *alarm, int64_t monotonic_ns) {
    struct itimerspec times = {.it_value = timespec_from_ns(monotonic_ns),
                               .it_interval = timespec_from_ns(NS_PER_MS)};
    if (alarm->exists)
        timer_settime(alarm->timer, TIMER_ABSTIME, &times, NULL);
}

void alarm_clear(const struct alarm *alarm) {
    if (alarm->exists)
        timer_settime(alarm->timer, 0, &(struct itimerspec){0}, NULL);
}

void alarm_sleep_until(int64_t monotonic_ns) {
    struct timespec until = timespec_from_ns(monotonic_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
