#include "record/machine/signal_cost.h"

#include "arch/perf.h"
#include "base/file.h"
#include "base/safe/clock.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

enum { TRIAL_COUNT = 11, PERIOD_NS = 170 * NS_PER_US, LONGEST_NS = 10 * NS_PER_MS };

static volatile sig_atomic_t signal_count;

static void count_signal(UNUSED int number) {
    signal_count++;
}

static int compare_times(const void *left, const void *right) {
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

// The timer clock's signal comes with a tick that there would be anyway, so it costs as raise().
static int64_t median_gap_ns(bool raises) {
    int64_t gaps_ns[TRIAL_COUNT], last_ns = monotonic_ns(), deadline_ns = last_ns + LONGEST_NS;
    size_t count = 0;
    for (int64_t earlier_ns = last_ns; count < TRIAL_COUNT && last_ns < deadline_ns;) {
        if (raises)
            raise(SIGURG);
        bool was_signalled = signal_count;
        int64_t now_ns = monotonic_ns();
        if (was_signalled) { // just before or just after the last reading of the clock
            gaps_ns[count++] = MAX(now_ns - last_ns, last_ns - earlier_ns);
            signal_count = 0;
            last_ns = now_ns;
        }
        earlier_ns = last_ns;
        last_ns = now_ns;
    }
    qsort(gaps_ns, count, sizeof *gaps_ns, compare_times);
    return count ? gaps_ns[count / 2] : 0;
}

static int64_t perf_gap_ns(void) {
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = (pid_t)raw_syscall(SYS_gettid)};
    SCOPED_FD int fd = (int)open_user_time_event(0, PERIOD_NS);
    return fd >= 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, SIGURG) == 0 &&
                   fcntl(fd, F_SETFL, O_ASYNC) == 0
               ? median_gap_ns(false)
               : 0;
}

int64_t signal_cost_measure_ns(bool uses_perf) {
    struct sigaction action_before;
    sigset_t own, mask_before;
    sigemptyset(&own);
    sigaddset(&own, SIGURG);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_signal}, &action_before);
    pthread_sigmask(SIG_UNBLOCK, &own, &mask_before);
    int64_t cost_ns = uses_perf ? perf_gap_ns() : median_gap_ns(true);
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    sigaction(SIGURG, &action_before, NULL);
    return cost_ns;
}
