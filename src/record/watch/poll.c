#include "record/watch/poll.h"

#include "arch/syscall.h"
#include "base/safe/clock.h"
#include "record/watch/wait_state.h"
#include "record/watch/writing.h"

#include <errno.h>

enum {
    // A thread that has slept for long is polled less often, if there are many.
    IDLE_AFTER_NS = 100 * 1000 * 1000,
    IDLE_NS_PER_THREAD = 600 * 1000,
    POLLS_PER_IDLE_AGE = 8,
    // More blocked time than this cannot have hidden between polls: a hypervisor took the CPU.
    MAX_UNSEEN_PERIODS = 8,
    // After it was seen blocked in a large transfer, a thread is not stopped for this long.
    TRANSFER_BACKOFF_CPU_NS = 10 * 1000 * 1000,
    MAX_HELPER_CPU_NS = 1000 * 1000,
    MAX_HELPER_AGE_NS = 500 * 1000 * 1000,
};

// What has happened to a thread between two polls.
struct interval {
    int64_t elapsed_ns;
    struct schedule_counts added;
    bool began_in_wait;
};

static bool takes_cpu_samples(const struct watch *watch, const struct watched_process *process) {
    return process->is_stopped_for_samples && control_keeps(watch->settings.control, 0, 0);
}

static struct interval advance(struct watch *watch, const struct watched_process *process,
                               struct watched_thread *thread, struct schedule_counts counts) {
    const struct schedule_counts *old = &thread->counts;
    int64_t now_ns = monotonic_ns();
    struct interval interval = {
        .elapsed_ns = now_ns - thread->polled_ns,
        .added = {counts.cpu_ns - old->cpu_ns, counts.queued_ns - old->queued_ns,
                  counts.timeslices - old->timeslices},
        .began_in_wait = thread->wait.is_known && (thread->wait.timeslices == old->timeslices ||
                                                   thread->activity == ACTIVITY_HIDDEN)};
    thread->counts = counts;
    thread->polled_ns = now_ns;
    if (interval.added.timeslices || interval.added.cpu_ns)
        thread->active_ns = now_ns;
    if (takes_cpu_samples(watch, process)) {
        watch->cpu_ns += interval.added.cpu_ns;
        thread->entry->cpu_ns += interval.added.cpu_ns;
        thread->unsampled.cpu_ns += interval.added.cpu_ns;
    }
    return interval;
}

static int64_t blocked_ns_in(const struct interval *interval) {
    return interval->elapsed_ns - interval->added.cpu_ns - interval->added.queued_ns;
}

static void write_wait(struct watch *watch, struct watched_process *process,
                       struct watched_thread *thread, int64_t weight_ns) {
    struct stream_sample sample = wait_as_sample(&thread->wait);
    sample.attributes[ATTRIBUTE_FILE] = thread->wait.file;
    sample.attributes[ATTRIBUTE_BYTES] = thread->wait.request_bytes;
    idle_loop_take_turn(&thread->idle_loop, &sample);
    thread_write(watch, process, thread, sample, thread->wait.thread_labels, weight_ns);
    thread->unsampled.blocked_ns -= MAX(weight_ns, 0);
}

// Queueing just after a wait belongs to that wait's stack. At any other time the thread is ready to
// run and cannot be read, so ingest lends the sample the stack of the nearest one of CPU time.
static void account_for_queue(struct watch *watch, struct watched_process *process,
                              struct watched_thread *thread, const struct interval *interval) {
    const struct schedule_counts *added = &interval->added;
    bool was_waking = interval->began_in_wait &&
                      (added->timeslices <= 1 || added->cpu_ns < added->queued_ns / 20);
    *(was_waking ? &thread->unsampled.waking_ns : &thread->unsampled.queued_ns) += added->queued_ns;
    if (was_waking && thread->unsampled.waking_ns >= watch->period_ns / 2) {
        struct stream_sample sample = wait_as_sample(&thread->wait);
        sample.labels = (struct sample_labels){.state = WAIT_FOR_CPU};
        thread_write(watch, process, thread, sample, thread->wait.thread_labels,
                     thread->unsampled.waking_ns);
        thread->unsampled.waking_ns = 0;
    }
    if (thread->unsampled.queued_ns >= watch->period_ns / 2) {
        struct stream_sample sample = {.flags = SAMPLE_BORROWS_STACK, .labels.state = WAIT_FOR_CPU};
        // It is counted once the thread has run again, and perhaps left its region.
        thread_write(watch, process, thread, sample, thread->previous_labels,
                     thread->unsampled.queued_ns);
        thread->unsampled.queued_ns = 0;
    }
}

// Settles with the wait that was seen before, which ended at some point since the last poll.
static void account_for_past(struct watch *watch, struct watched_process *process,
                             struct watched_thread *thread, const struct interval *interval,
                             enum thread_activity now) {
    int64_t blocked_ns = blocked_ns_in(interval);
    thread->unsampled.blocked_ns += blocked_ns;
    if (interval->added.timeslices > 0 || thread->activity != ACTIVITY_RUNNING ||
        now != ACTIVITY_RUNNING)
        thread->unsampled.maybe_blocked_ns += interval->elapsed_ns;
    bool has_left = interval->added.timeslices > 0 || now == ACTIVITY_RUNNING;
    if (thread->activity != ACTIVITY_RUNNING && interval->began_in_wait && has_left) {
        // Some of what seems blocked is CPU time that the kernel has yet to count.
        bool has_woken_once = now == ACTIVITY_RUNNING && interval->added.timeslices == 1;
        int64_t unsure_ns = has_woken_once ? MIN(blocked_ns, watch->tick_ns) : blocked_ns;
        write_wait(watch, process, thread,
                   MIN(blocked_ns - unsure_ns / 2, thread->unsampled.blocked_ns));
    }
    account_for_queue(watch, process, thread, interval);
}

static void account_for_wait(struct watch *watch, struct watched_process *process,
                             struct watched_thread *thread, int64_t elapsed_ns) {
    int64_t most_ns = MIN(elapsed_ns + MAX_UNSEEN_PERIODS * watch->period_ns,
                          MAX(thread->unsampled.maybe_blocked_ns, elapsed_ns));
    thread->unsampled.maybe_blocked_ns = 0;
    int64_t excess_ns = MAX(thread->unsampled.blocked_ns - most_ns, 0);
    thread->unsampled.queued_ns += excess_ns;
    thread->unsampled.blocked_ns -= excess_ns;
    thread_update_holder(thread);
    thread_read_tasks(process, thread);
    write_wait(watch, process, thread, thread->unsampled.blocked_ns);
}

// Its counts have gone with it, so it is taken to have ended halfway between the polls.
static void account_for_end(struct watch *watch, struct watched_process *process,
                            struct watched_thread *thread) {
    if (thread->activity != ACTIVITY_RUNNING && thread->wait.is_known) {
        int64_t rest_ns = (monotonic_ns() - thread->polled_ns) / 2;
        thread->entry->end_ns = thread->polled_ns += rest_ns;
        write_wait(watch, process, thread, rest_ns);
    }
    thread_end(watch, process, thread);
}

// Only a thread that has run can have changed its region or its event.
static void update_labels(const struct watch *watch, struct watched_process *process,
                          struct watched_thread *thread) {
    thread->previous_labels = thread->thread_labels;
    if (process->is_stopped_for_samples ||
        (thread->has_current_labels && thread->active_ns != thread->polled_ns))
        return;
    thread->has_current_labels =
        agent_labels_of(&process->agent_labels, watch->settings.stream_folder,
                        process->stream.header, thread->own_tid, &thread->thread_labels);
    if (thread->wait.timeslices == thread->counts.timeslices)
        thread->wait.thread_labels = thread->thread_labels;
}

static void poll_with_waits(struct watch *watch, struct watched_process *process,
                            struct watched_thread *thread, struct schedule_counts counts,
                            enum thread_activity activity, const struct blocked_call *call) {
    struct interval interval = advance(watch, process, thread, counts);
    update_labels(watch, process, thread);
    account_for_past(watch, process, thread, &interval, activity);
    thread->activity = activity;
    if (activity == ACTIVITY_HIDDEN) {
        if (!interval.began_in_wait)
            thread_set_hidden_wait(watch, process, thread);
    } else if (activity == ACTIVITY_BLOCKED &&
               !(thread->wait.is_known && thread->wait.timeslices == counts.timeslices)) {
        if (!thread_read_wait(watch, process, thread, call, &counts)) {
            thread->activity = ACTIVITY_RUNNING;
            return;
        }
        // It may have been running still when it was first counted.
        struct interval rest = advance(watch, process, thread, counts);
        thread->unsampled.blocked_ns += blocked_ns_in(&rest);
        thread->unsampled.maybe_blocked_ns += rest.elapsed_ns;
    }
    if (activity != ACTIVITY_RUNNING)
        account_for_wait(watch, process, thread, interval.elapsed_ns);
}

static void poll_cpu_only(struct watch *watch, const struct watched_process *process,
                          struct watched_thread *thread, struct schedule_counts counts,
                          enum thread_activity activity) {
    advance(watch, process, thread, counts);
    thread->activity = activity;
}

static void ask_to_stop(struct watch *watch, struct watched_process *process,
                        struct watched_thread *thread) {
    // It may only have woken to move the next piece. Its time is left as [unsampled].
    if (thread->counts.cpu_ns < thread->stop.backoff_until_cpu_ns) {
        thread->unsampled.cpu_ns = 0;
        return;
    }
    if (thread->stop.transfer == TRANSFER_UNKNOWN &&
        thread->counts.cpu_ns < thread->stop.first_cpu_ns)
        return;
    // A prefetch: the copy during the stop then finds its pages in the processor's caches.
    if (!process->is_hidden)
        remote_space_begin(process->space, thread->tid, &thread->remote.pages);
    int error = process->is_hidden ? EPERM : stop_request(thread->tid);
    if (!error) {
        thread->stop.state = STOP_AWAITED;
        watch->awaited_stop_count++;
    }
    // A thread that is ending refuses in the same words, but not for long.
    thread->stop.refusal_count = error == EPERM ? thread->stop.refusal_count + 1 : 0;
    if (thread->stop.refusal_count > 10)
        process_note_refusal(watch, process);
}

static void plan_next_poll(const struct watch *watch, struct watched_thread *thread) {
    int64_t idle_ns = thread->polled_ns - thread->active_ns;
    int64_t rest_ns = MIN(idle_ns / POLLS_PER_IDLE_AGE,
                          (int64_t)watch->thread_count * IDLE_NS_PER_THREAD * watch->rate_divisor);
    bool is_idle = thread->activity != ACTIVITY_RUNNING && idle_ns > IDLE_AFTER_NS;
    thread->next_poll_ns = 0;
    // On a multiple of a power of two, so that the watcher wakes once for all of them.
    if (is_idle && rest_ns > 2 * watch->period_ns)
        thread->next_poll_ns = (int64_t)align_up(thread->polled_ns + 1,
                                                 UINT64_C(1) << (63 - __builtin_clzll(rest_ns)));
}

// The agent opens a perf event in a thread that lives for a moment, and is none of the program's.
// Any other loses nothing by being listed late, since its counts begin with its birth.
static bool may_be_agents_helper(const struct watched_process *process,
                                 const struct watched_thread *thread, int64_t cpu_ns, long call) {
    bool is_its_call = call == NO_SYSTEM_CALL || call == SYS_close_range ||
                       call == SYS_perf_event_open || call == SYS_fcntl || call == SYS_mmap ||
                       call == SYS_close || call == SYS_exit;
    return !thread->entry && !process->is_stopped_for_samples && thread->tid != process->pid &&
           is_its_call && cpu_ns < MAX_HELPER_CPU_NS &&
           monotonic_ns() - thread->start_ns < MAX_HELPER_AGE_NS;
}

bool thread_poll(struct watch *watch, struct watched_process *process,
                 struct watched_thread *thread) {
    struct schedule_counts counts;
    struct blocked_call call = {.number = NO_SYSTEM_CALL};
    bool exists = proc_read_counts(thread->tid, &thread->counts_file, &counts);
    bool has_run = exists && memcmp(&counts, &thread->counts, sizeof counts) != 0;
    if (exists && thread->stop.state == STOP_AWAITED && proc_state_letter(thread->tid) != 'Z')
        return has_run;
    enum thread_activity activity = exists ? thread->activity : ACTIVITY_ENDED;
    if (exists && (has_run || activity == ACTIVITY_RUNNING ||
                   thread->polled_ns - thread->active_ns < IDLE_AFTER_NS))
        activity = proc_read_activity(thread->tid, &thread->call_file, &call);
    if (activity == ACTIVITY_BLOCKED && process->is_hidden)
        activity = ACTIVITY_HIDDEN;
    if (has_run && activity != ACTIVITY_ENDED && !process_image_is_current(process, thread->tid)) {
        process->has_execed = true;
        return true;
    }
    if (activity == ACTIVITY_ENDED)
        account_for_end(watch, process, thread);
    if (thread->entry)
        thread->birth_interval_ns = 0;
    if (thread->has_ended || may_be_agents_helper(process, thread, counts.cpu_ns, call.number) ||
        !thread_list(watch, process, thread))
        return has_run;
    thread->previous_activity = thread->activity;
    if (watch->settings.samples_waits)
        poll_with_waits(watch, process, thread, counts, activity, &call);
    else
        poll_cpu_only(watch, process, thread, counts, activity);
    if (call_waits_for_child(call.number))
        thread->children.listed_ns = 0;
    if (activity == ACTIVITY_BLOCKED && call.number != NO_SYSTEM_CALL)
        thread->stop.transfer = call_may_be_half_done(&call) ? TRANSFER_UNDER_WAY : TRANSFER_NONE;
    if (activity == ACTIVITY_BLOCKED && thread->stop.transfer == TRANSFER_UNDER_WAY)
        thread->stop.backoff_until_cpu_ns = thread->counts.cpu_ns + TRANSFER_BACKOFF_CPU_NS;
    thread_publish(thread, thread->polled_ns);
    plan_next_poll(watch, thread);
    if (activity == ACTIVITY_RUNNING && takes_cpu_samples(watch, process))
        ask_to_stop(watch, process, thread);
    return has_run;
}

// A thread that was only waking, or falling asleep, has spent its CPU time elsewhere.
static bool was_at_work(const struct watched_thread *thread, const struct stopped_thread *stopped,
                        const struct interval *interval) {
    bool was_queued = interval->added.timeslices > 0;
    if (stopped->call.number < 0)
        return true;
    return !stopped->was_woken && !(was_queued && (thread->previous_activity != ACTIVITY_RUNNING ||
                                                   call_only_waits(stopped->call.number)));
}

// What a thread does after its last sample is never seen, and a short one may not be seen at all.
// That evens out if its first sample, like any other, stands for a whole interval between polls.
static int64_t cpu_sample_weight_ns(const struct watched_thread *thread) {
    const struct schedule_counts *counts = &thread->counts;
    double running_share =
        (double)counts->cpu_ns / (double)(counts->cpu_ns + counts->queued_ns + 1);
    return MAX(thread->unsampled.cpu_ns,
               (int64_t)(running_share * (double)thread->birth_interval_ns));
}

static void note_cut_transfer(struct watch *watch, struct watched_thread *thread) {
    thread->stop.backoff_until_cpu_ns = thread->counts.cpu_ns + TRANSFER_BACKOFF_CPU_NS;
    if (!watch->has_cut_transfer)
        run_log_note(watch->settings.log, "short-transfer",
                     "a stop for a sample made a large transfer through a pipe or socket return "
                     "early, as Ctrl-Z would: nearly all programs then go on with the rest, but "
                     "check the output of one that calls write() without looking at its result");
    watch->has_cut_transfer = true;
}

void watch_take_stop(struct watch *watch, const struct stopped_thread *stopped) {
    int64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct watched_process *process;
    struct watched_thread *thread = watch_find_stopping(watch, stopped->tid, &process);
    struct schedule_counts counts;
    struct stream_sample sample = {0};
    bool is_read = thread && stopped->has_registers &&
                   proc_read_counts(thread->tid, &thread->counts_file, &counts) &&
                   process_image_is_current(process, thread->tid);
    struct interval interval = {0};
    if (is_read) {
        sample =
            thread_read_stack(watch, process, thread, stopped->thread_pointer, &stopped->registers);
        // Before the release, by which the watcher may lose its core, and the counts their truth.
        interval = advance(watch, process, thread, counts);
    }
    stop_release(stopped);
    if (!thread)
        return;
    thread->stop.state = STOP_NOT_REQUESTED;
    thread->entry->handler_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    watch->awaited_stop_count--;
    if (!is_read)
        return;
    if (call_was_cut(thread->tid, &stopped->call, stopped->result))
        note_cut_transfer(watch, thread);
    if (stopped->was_woken && stopped->call.number != SYS_restart_syscall)
        thread->stop.interrupted_call = stopped->call.number;
    if (watch->settings.samples_waits) {
        // Being held by auger is no wait of the program's, unless it had just begun one.
        int64_t held_ns = stopped->was_woken ? 0 : MAX(blocked_ns_in(&interval), 0);
        thread->unsampled.queued_ns += held_ns;
        thread->unsampled.blocked_ns += blocked_ns_in(&interval) - held_ns;
        thread->unsampled.maybe_blocked_ns += stopped->was_woken ? interval.elapsed_ns : 0;
        account_for_queue(watch, process, thread, &interval);
    }
    if (!sample.frame_count || !was_at_work(thread, stopped, &interval))
        return;
    sample.flags |= SAMPLE_WITHOUT_PERF | (stopped->call.number >= 0 ? SAMPLE_IN_KERNEL : 0);
    thread_write(watch, process, thread, sample, thread->thread_labels,
                 cpu_sample_weight_ns(thread));
    thread->unsampled.cpu_ns = 0;
}
