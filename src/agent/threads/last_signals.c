#include "agent/threads/last_signals.h"

#include "agent/threads/registry.h"
#include "base/safe/short_text.h"

#include <fcntl.h>

static signal_bits signals_after(const char *status, const char *label) {
    const char *digit = NULL;
    while (*status && !(digit = after_prefix(status, label)))
        status++;
    signal_bits signals = 0;
    for (; digit && *digit >= '0'; digit++)
        signals = signals << 4 | (*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
    return signals;
}

static bool has_signal_to_finish(pid_t tid) {
    static char status[4096]; // under the threads' lock
    char path[64];
    struct short_text text = short_text_over(path, sizeof path);
    short_text_add(&text, "/proc/self/task/");
    short_text_add_number(&text, tid, 10);
    short_text_add(&text, "/status");
    long fd = raw_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long size = raw_syscall(SYS_pread64, fd, status, sizeof status - 1, 0);
    raw_syscall(SYS_close, fd);
    status[MAX(size, 0)] = '\0';
    signal_bits blocked = signals_after(status, "SigBlk:\t");
    // The handler blocks the signals of glibc's own too, which a program's calls cannot.
    return (blocked & SIGNAL_BIT(32)) ||
           (signals_after(status, "SigPnd:\t") & ~blocked & SAMPLING_BIT);
}

static bool is_any_busy(void) {
    bool is_busy = false;
    signal_bits mask = threads_lock();
    for (struct thread *thread = agent.process->live_threads; thread && !is_busy;
         thread = thread->next)
        is_busy = thread != this_thread && has_signal_to_finish(thread->tid);
    threads_unlock(mask);
    return is_busy;
}

// Twice in a row, since for a moment a signal is neither pending nor blocked.
void threads_await_last_signals(void) {
    enum { MOST_NAPS = 1000, NAP_NS = NS_PER_MS };
    for (int naps = 0, quiet_count = 0; naps < MOST_NAPS; naps++) {
        quiet_count = is_any_busy() ? 0 : quiet_count + 1;
        if (quiet_count == 2)
            return;
        raw_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}
