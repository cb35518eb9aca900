// Runs in the signal handler: no lock, no allocation, no exit.
#include "agent/sources/handler.h"

#include "agent/modules/loader.h"
#include "agent/sources/time.h"
#include "agent/threads/owed_signal.h"
#include "agent/threads/shown_mask.h"

#include <errno.h>

struct stored_action {
    struct sigaction action;
    // A signal sent to a thread is lost if ours is pending there. Go then waits for it for ever,
    // and does not mind extra ones, so it gets all of ours.
    bool is_go;
};

// A ring, so that a handler never reads an action that is being written.
static struct stored_action actions[8];
static _Atomic unsigned actions_begun, current_action;
static const struct handler_hooks *_Atomic hooks;

static void on_signal(int number, siginfo_t *signal, void *context);

const struct sigaction *program_action(void) {
    return &actions[current_action].action;
}

static bool has_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

bool program_handles_signal(void) {
    return has_handler(program_action());
}

bool is_agent_handler(const struct sigaction *action) {
    return action->sa_sigaction == on_signal;
}

static bool is_go_code(uint64_t address) {
    struct checked_pages checked = {0};
    struct self_memory own = self_memory_begin(&checked, 0, 0, 0);
    struct loaded_object object;
    struct elf_image image;
    return loader_find(&own.memory, address, &object) &&
           elf_image_read(&own.memory, object.start, &image) && image.is_go;
}

static void store_action(const struct sigaction *action) {
    unsigned index = ++actions_begun % ARRAY_COUNT(actions);
    actions[index] = (struct stored_action){*action, has_handler(action) &&
                                                         is_go_code((uintptr_t)action->sa_handler)};
    current_action = index;
}

// The clocks never interrupt a sleep, so whether calls restart can be left to the program.
static bool install(struct sigaction *replaced) {
    bool restarts = !program_handles_signal() || (program_action()->sa_flags & SA_RESTART);
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0)};
    *bits_of(&action.sa_mask) = ALL_SIGNALS; // cancellation's too, which sigfillset leaves out
    return real_functions.__sigaction(SAMPLING_SIGNAL, &action, replaced) == 0;
}

bool handler_install(void) {
    struct sigaction replaced = {0};
    if (!install(&replaced))
        return false;
    store_action(&replaced);
    return true;
}

void handler_set_hooks(const struct handler_hooks *new_hooks) {
    hooks = new_hooks;
}

void program_action_set(const struct sigaction *action) {
    store_action(action);
    install(NULL);
}

bool is_clock_signal(const siginfo_t *signal) {
    if (signal->si_code != POLL_IN)
        return is_timer_signal(signal);
    // Only F_SETSIG could give the program's own signals this code.
    return !program_handles_signal() ||
           (this_thread && (signal->si_fd == this_thread->clocks.perf.signal_tag ||
                            counters_have_tag(&this_thread->clocks.counters, signal->si_fd)));
}

static void call_program_handler(int number, siginfo_t *signal, ucontext_t *context) {
    struct sigaction action = *program_action();
    if (!has_handler(&action))
        return;
    if (action.sa_flags & SA_RESETHAND)
        program_action_set(&(struct sigaction){.sa_handler = SIG_DFL});
    signal_bits mask = *bits_of(&context->uc_sigmask) | *bits_of(&action.sa_mask);
    change_true_mask(SIG_SETMASK, action.sa_flags & SA_NODEFER ? mask : mask | SAMPLING_BIT);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, signal, context);
    else
        action.sa_handler(number);
}

static void queue_again(const siginfo_t *signal) {
    // A process may be addressed by any of its threads, and only a thread may forge its own sender.
    long tid = raw_syscall(SYS_gettid);
    if (signal->si_code == SI_TKILL)
        raw_syscall(SYS_rt_tgsigqueueinfo, raw_syscall(SYS_getpid), tid, SAMPLING_SIGNAL, signal);
    else
        raw_syscall(SYS_rt_sigqueueinfo, tid, SAMPLING_SIGNAL, signal);
}

// A clock may have fired since the handler began, and the kernel would keep only that signal.
static __attribute__((noinline)) void leave_pending(const siginfo_t *signal) {
    siginfo_t later;
    signal_bits set = SAMPLING_BIT;
    bool has_later = raw_syscall(SYS_rt_sigtimedwait, &set, &later, &(struct timespec){0},
                                 sizeof set) == SAMPLING_SIGNAL;
    queue_again(signal);
    if (has_later && !is_clock_signal(&later))
        queue_again(&later);
}

struct delivery {
    const siginfo_t *signal;
    const ucontext_t *context;
};

static void sample_on_own_stack(void *argument) {
    const struct delivery *delivery = argument;
    int saved_errno = errno;
    sample_on_signal(this_thread, delivery->signal, delivery->context);
    owed_signal_resend_if_lost(this_thread);
    errno = saved_errno;
}

static void on_signal(int number, siginfo_t *signal, void *context) {
    struct thread *thread = this_thread;
    if (UNLIKELY(!is_clock_signal(signal))) {
        if (signal->si_code == SI_TKILL)
            owed_signal_settle(thread);
        if (masks_hold_if_blocked(context))
            leave_pending(signal);
        else
            call_program_handler(number, signal, context);
        return;
    }
    const struct handler_hooks *around = hooks;
    if (UNLIKELY(around) ? around->enter(signal, context) : thread && agent_is_sampling()) {
        // The stack that the signal came on may be the program's, and nearly full.
        thread_call_on_handler_stack(thread, sample_on_own_stack,
                                     &(struct delivery){signal, context});
        if (UNLIKELY(around))
            around->leave();
    }
    if (UNLIKELY(actions[current_action].is_go))
        call_program_handler(number, signal, context);
}
