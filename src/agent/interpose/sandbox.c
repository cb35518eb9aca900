// A program that forbids itself system calls, or the clock, would die of the agent's. So the agent
// gives up what the sandbox does not allow, before that begins.
#include "agent/interpose/own_calls.h"
#include "agent/interpose/privileges.h"
#include "agent/interpose/seccomp_filter.h"
#include "agent/state/variables.h"
#include "agent/threads/last_signals.h"
#include "agent/threads/registry.h"
#include "stream/definitions.h"
#include "stream/properties.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>

enum { MAX_ERRNO = 4095 };

#define CALLS(...) ((const int[]){__VA_ARGS__, -1})

static bool allows_all(const struct sock_fprog *filter, const int *calls, bool may_fail) {
    for (; *calls >= 0; calls++)
        if (!seccomp_filter_allows(filter, *calls, may_fail))
            return false;
    return true;
}

static bool allows_sampling(const struct sock_fprog *filter) {
    bool can_load_modules = seccomp_filter_allows(filter, SYS_openat, false);
    return allows_all(filter, CALLS(VITAL_CALLS), false) &&
           allows_all(filter, CALLS(SAMPLING_CALLS), true) &&
           (!can_load_modules || allows_all(filter, CALLS(MODULE_CALLS), true));
}

static void give_up_children(void) {
    privileges_prepare_for_loss();
    agent_enter_sandbox();
    // system and popen hand `environ` on where no wrapper sees it. Spoiling the value of our own
    // variable, in place, leaves the agent idle in their shell.
    char *settings = (char *)environment_get(environ, SETTINGS_VARIABLE);
    if (settings && *settings)
        *settings = '-';
}

static void give_up_sampling(void) {
    bool may_read_files = !agent.is_in_sandbox;
    give_up_children();
    signal_bits mask = change_true_mask(SIG_BLOCK, ALL_SIGNALS);
    if (agent_open_stream())
        stream_add_property(
            &agent.process->stream, PROPERTY_NOTE_PREFIX "stopped-early",
            "sampling stopped early, where the program entered a sandbox that forbids "
            "it: turn that off, or use `auger record -p PID`");
    threads_flush();
    agent.process->pid = 0;
    // A filter may be for all threads, and would kill one that returns from the handler. Twice,
    // since a thread that was in there may have started a clock.
    for (int round = 0; round < 2; round++) {
        threads_stop_clocks();
        if (may_read_files)
            threads_await_last_signals();
    }
    this_thread = NULL;
    change_true_mask(SIG_SETMASK, mask);
}

// Libraries probe the kernel with addresses that it will refuse.
static bool is_readable(const struct sock_fprog *filter) {
    struct checked_pages checked = {0};
    struct self_memory own = self_memory_begin(&checked, 0, 0, 0);
    return memory_view(&own.memory, (uintptr_t)filter, sizeof *filter) && filter->len &&
           memory_view(&own.memory, (uintptr_t)filter->filter,
                       filter->len * sizeof *filter->filter);
}

static void before_filter(const struct sock_fprog *filter) {
    if (!agent_owns_process() || !is_readable(filter))
        return;
    agent_add_filter(seccomp_filter_allows(filter, SYS_readlinkat, true),
                     allows_all(filter, CALLS(MODULE_CALLS), true));
    if (!allows_sampling(filter))
        give_up_sampling();
    else if (!allows_all(filter, CALLS(NEW_PROCESS_CALLS), true))
        give_up_children();
}

static void before_strict_mode(void) {
    if (agent_owns_process())
        give_up_sampling();
}

// The first two words are cut to the int that may have been passed.
static void before_prctl(const long *words) {
    if (words[0] == PR_SET_SECCOMP && words[1] == SECCOMP_MODE_FILTER)
        before_filter((const void *)words[2]);
    else if ((words[0] == PR_SET_SECCOMP && words[1] == SECCOMP_MODE_STRICT) ||
             (words[0] == PR_SET_TSC && words[1] == PR_TSC_SIGSEGV))
        before_strict_mode();
}

static void before_seccomp(const long *words) {
    if (words[0] == SECCOMP_SET_MODE_FILTER)
        before_filter((const void *)words[2]);
    else if (words[0] == SECCOMP_SET_MODE_STRICT && !words[1] && !words[2])
        before_strict_mode();
}

static void take_words(va_list arguments, size_t count, long *words) {
    for (size_t i = 0; i < count; i++)
        words[i] = va_arg(arguments, long);
}

// An allocator makes such calls as it starts, when dlsym, which may allocate, must not be used.
static long call_kernel(long number, const long *words) {
    long result = raw_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if ((unsigned long)result < -(unsigned long)MAX_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

EXPORTED int prctl(int option, ...) {
    long words[6] = {option};
    va_list arguments;
    va_start(arguments, option);
    take_words(arguments, 4, words + 1);
    va_end(arguments);
    before_prctl((const long[]){option, (int)words[1], words[2]});
    if (!real_functions.prctl)
        return (int)call_kernel(SYS_prctl, words);
    return real_functions.prctl(option, words[1], words[2], words[3], words[4]);
}

__attribute__((used)) long syscall_of_interest(long number, ...);
long syscall_of_interest(long number, ...) {
    number = (int)number;
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    take_words(arguments, 6, words);
    va_end(arguments);
    if (number == SYS_prctl || number == SYS_seccomp)
        (number == SYS_prctl ? before_prctl : before_seccomp)(
            (const long[]){(int)words[0], (int)words[1], words[2]});
    if (!real_functions.syscall)
        return call_kernel(number, words);
    return real_functions.syscall(number, words[0], words[1], words[2], words[3], words[4],
                                  words[5]);
}

_Static_assert(offsetof(struct real_functions, syscall) == 0, "the wrapper jumps through it");
DEFINE_SYSCALL_WRAPPER(real_functions, syscall_of_interest, SYS_prctl, SYS_seccomp);
