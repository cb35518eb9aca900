#include "record/launch/signal_relay.h"

#include "base/safe/clock.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    // Slurm and systemd signal a job's processes one by one, so the witness may get its signal
    // late.
    HOLDING_NS = 50 * 1000 * 1000,
    // A stop raises no SIGCHLD, so after a signal that may cause one auger looks more often.
    ALERT_NS = 1000 * 1000 * 1000,
    ALERT_POLL_NS = 10 * 1000 * 1000,
};

static sigset_t all_signals(void) {
    sigset_t set;
    sigfillset(&set);
    return set;
}

static bool take_signal(siginfo_t *signal, int64_t timeout_ns) {
    sigset_t all = all_signals();
    struct timespec timeout = timespec_from_ns(MAX(timeout_ns, 0));
    int number;
    do // EINTR follows a stop of auger's own, and SIGCONT is then waiting
        number = sigtimedwait(&all, signal, &timeout);
    while (number < 0 && errno == EINTR);
    return number > 0;
}

void signals_take(struct inherited_signals *inherited) {
    sigset_t all = all_signals();
    sigprocmask(SIG_BLOCK, &all, &inherited->mask);
    // While SIGCHLD is ignored, no status can be waited for. The watcher's stops must not send it.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
              &inherited->child_action);
    prctl(PR_GET_PDEATHSIG, &inherited->parent_death_signal);
}

static void restore_inherited(const struct inherited_signals *inherited) {
    sigaction(SIGCHLD, &inherited->child_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
}

void signals_restore(const struct inherited_signals *inherited) {
    for (siginfo_t late; take_signal(&late, 0);)
        continue;
    restore_inherited(inherited);
}

void signals_hand_on(const struct inherited_signals *inherited) {
    if (inherited->parent_death_signal == SIGKILL) // any other is passed on
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_inherited(inherited);
}

void signals_ignore_all_but_endings(void) {
    static const int harmless[] = {SIGPIPE, SIGXFSZ, SIGXCPU, SIGALRM, SIGUSR1,
                                   SIGUSR2, SIGPROF, SIGIO,   SIGPWR,  SIGVTALRM};
    for (size_t i = 0; i < ARRAY_COUNT(harmless); i++)
        signal(harmless[i], SIG_IGN);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        signal(number, SIG_IGN);
}

static bool stops_a_process(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// The terminal sends SIGINT and SIGQUIT to the command by itself.
static bool is_for_command(const struct signal_relay *relay, const siginfo_t *signal) {
    int number = signal->si_signo;
    if (number == SIGINT || number == SIGQUIT)
        return false;
    if (signal->si_code > 0) // from the kernel
        return number != SIGCHLD && number != SIGXCPU;
    return !signal->si_pid || (signal->si_pid != getpid() && signal->si_pid != relay->witness.pid);
}

static void send_on(const struct signal_relay *relay, const siginfo_t *signal) {
    if (signal->si_code == SI_QUEUE)
        sigqueue(relay->command, signal->si_signo, signal->si_value);
    else
        kill(relay->command, signal->si_signo);
}

void signal_relay_begin(struct signal_relay *relay, pid_t command) {
    relay->command = command;
    relay->witness_group = getpgrp();
    // These may be older than the command.
    for (siginfo_t signal; take_signal(&signal, 0);)
        if (is_for_command(relay, &signal) && signal.si_pid != command)
            send_on(relay, &signal);
        else if (is_for_command(relay, &signal))
            vector_push(&relay->held, (struct held_signal){signal, monotonic_ns() + HOLDING_NS});
}

// As in the kernel, a stop and a continuation each cancel the other while it is pending.
static void hold(struct signal_relay *relay, const siginfo_t *signal) {
    size_t kept = 0;
    vector_for_each (older, &relay->held) {
        int a = older->signal.si_signo, b = signal->si_signo;
        if (!(a == SIGCONT && stops_a_process(b)) && !(b == SIGCONT && stops_a_process(a)))
            relay->held.items[kept++] = *older;
    }
    relay->held.count = kept;
    vector_push(&relay->held, (struct held_signal){*signal, monotonic_ns() + HOLDING_NS});
    if (stops_a_process(signal->si_signo))
        relay->alert_until_ns = monotonic_ns() + ALERT_NS;
}

static bool has_reached_command(struct signal_relay *relay, const struct held_signal *held) {
    const siginfo_t *signal = &held->signal;
    bool is_from_terminal =
        signal->si_code == SI_KERNEL && signal->si_signo != SIGHUP && signal->si_signo != SIGALRM;
    struct witness_report report = {signal->si_signo, signal->si_pid, held->due_ns - HOLDING_NS};
    bool was_to_job =
        relay->witness.pid ? witness_has_seen(&relay->witness, report) : is_from_terminal;
    return was_to_job && getpgid(relay->command) == relay->witness_group;
}

static void send_those_due(struct signal_relay *relay) {
    size_t done = 0;
    for (; done < relay->held.count && relay->held.items[done].due_ns <= monotonic_ns(); done++)
        if (!has_reached_command(relay, &relay->held.items[done]))
            send_on(relay, &relay->held.items[done].signal);
    relay->held.count -= done;
    if (done)
        memmove(relay->held.items, relay->held.items + done,
                relay->held.count * sizeof *relay->held.items);
}

// A command that leaves auger's group, as `timeout` does, no longer gets that group's signals.
static void keep_witness_with_command(struct signal_relay *relay) {
    pid_t group = getpgid(relay->command);
    if (group != relay->witness_group &&
        witness_tell(&relay->witness, WITNESS_FOLLOW, relay->command)) {
        relay->witness_group = group;
        relay->witness.signals.count = 0;
    }
}

static void stop_like_command(struct signal_relay *relay, int number) {
    // Whoever sent SIGSTOP may continue the command alone, which only the witness would notice.
    if (!witness_tell(&relay->witness, WITNESS_WAKE, relay->command) && number == SIGSTOP)
        return;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sighandler_t before = signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(number, before);
    witness_has_seen(&relay->witness, (struct witness_report){0}); // ends its watch
}

// auger was itself stopped a moment ago, and has been told to go on. A new stop would erase that.
static bool has_continuation_pending(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

// The watcher's ptrace stops show here too, and must stay for it to find.
static void stop_if_command_has(struct signal_relay *relay) {
    siginfo_t stop = {0};
    if (waitid(P_PID, relay->command, &stop, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stop.si_pid &&
        stop.si_code == CLD_STOPPED && !has_continuation_pending()) {
        int number = stop.si_status;
        waitid(P_PID, relay->command, &stop, WSTOPPED | WNOHANG);
        stop_like_command(relay, number);
    }
}

static bool has_ended(pid_t pid) {
    siginfo_t ended = {0};
    return waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           (ended.si_pid == pid && ended.si_code != CLD_TRAPPED);
}

static int64_t next_wakeup_ns(const struct signal_relay *relay, int64_t deadline_ns) {
    int64_t now_ns = monotonic_ns();
    if (relay->held.count)
        return MIN(deadline_ns, relay->held.items[0].due_ns);
    return now_ns < relay->alert_until_ns ? MIN(deadline_ns, now_ns + ALERT_POLL_NS) : deadline_ns;
}

bool signal_relay_wait(struct signal_relay *relay, int64_t timeout_ns) {
    int64_t deadline_ns = monotonic_ns() + timeout_ns;
    while (!has_ended(relay->command)) {
        siginfo_t signal;
        bool has_signal = take_signal(&signal, next_wakeup_ns(relay, deadline_ns) - monotonic_ns());
        if (has_signal && is_for_command(relay, &signal))
            hold(relay, &signal);
        send_those_due(relay);
        if (!has_signal && !relay->held.count) {
            keep_witness_with_command(relay);
            witness_forget_old(&relay->witness);
            stop_if_command_has(relay);
        }
        if (monotonic_ns() >= deadline_ns)
            return false;
    }
    return true;
}

void signal_relay_deinit(struct signal_relay *relay) {
    witness_deinit(&relay->witness);
    vector_deinit(&relay->held);
}

int end_like(int wait_status) {
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); // auger's own core would replace the program's
    signal(number, SIG_DFL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    return 128 + number;
}
