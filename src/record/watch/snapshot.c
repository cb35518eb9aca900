#include "record/watch/snapshot.h"

#include "base/safe/clock.h"
#include "record/remote/stop.h"
#include "record/watch/alarm.h"
#include "record/watch/wait_state.h"
#include "record/watch/writing.h"

#include <pthread.h>
#include <unistd.h>

enum { MAX_TRIES = 20, WEIGHT_NS = 1000 * 1000 };
enum { LONGEST_SETTLING_NS = 20 * 1000 * 1000, SETTLING_STEP_US = 50 };
#define LONGEST_STOP_WAIT_NS (2 * NS_PER_SECOND)
// For all threads together. One that waits for a core shows nothing of itself meanwhile.
#define LONGEST_PATIENCE_NS (2 * NS_PER_SECOND)

struct target {
    struct watch *watch;
    struct watched_process *process;
    struct watched_thread *thread;
    const struct alarm *alarm;
    int64_t patient_until_ns;
};

static bool read_running(const struct target *target, struct stream_sample *sample) {
    if (stop_request(target->thread->tid) != 0)
        return false;
    alarm_set(target->alarm, monotonic_ns() + LONGEST_STOP_WAIT_NS);
    struct stopped_thread stopped = {0};
    bool is_read = false;
    while (stopped.tid != target->thread->tid && stop_next(true, 0, &stopped)) {
        is_read = stopped.tid == target->thread->tid && stopped.has_registers;
        if (is_read)
            *sample = thread_read_stack(target->watch, target->process, target->thread,
                                        stopped.thread_pointer, &stopped.registers);
        stop_release(&stopped);
    }
    alarm_clear(target->alarm);
    if (!is_read || stopped.call.number < 0)
        return is_read;
    if (stopped.was_woken || call_only_waits(stopped.call.number))
        sample->labels.state = WAIT_FOR_CPU;
    else
        sample->flags |= SAMPLE_IN_KERNEL;
    return true;
}

// A running thread is first given time to block, in case it is amid a transfer.
static enum thread_activity read_activity(const struct target *target,
                                          struct schedule_counts *counts,
                                          struct blocked_call *call) {
    pid_t tid = target->thread->tid;
    proc_read_counts(tid, NULL, counts);
    enum thread_activity activity = proc_read_activity(tid, NULL, call);
    if (activity != ACTIVITY_RUNNING)
        return activity;
    int64_t last_cpu_ns = counts->cpu_ns + CPU_NS_BEFORE_FIRST_STOP;
    int64_t deadline_ns = monotonic_ns() + LONGEST_SETTLING_NS;
    while (activity != ACTIVITY_ENDED &&
           monotonic_ns() <
               MAX(deadline_ns, activity == ACTIVITY_RUNNING ? target->patient_until_ns : 0)) {
        usleep(SETTLING_STEP_US);
        proc_read_counts(tid, NULL, counts);
        activity = proc_read_activity(tid, NULL, call);
        // Other waits are sat out, or a thread that is mostly at work would mostly be seen in one.
        if (activity == ACTIVITY_RUNNING
                ? counts->cpu_ns >= last_cpu_ns
                : activity == ACTIVITY_BLOCKED && call_may_be_half_done(call))
            break;
    }
    return activity;
}

static void sample_thread(const struct target *target) {
    struct watched_thread *thread = target->thread;
    struct stream_sample sample = {.flags = SAMPLE_INCOMPLETE};
    bool is_read = false;
    for (int tries = 0; tries < MAX_TRIES && !is_read; tries++) {
        struct schedule_counts counts = {0};
        struct blocked_call call;
        enum thread_activity activity = read_activity(target, &counts, &call);
        if (activity == ACTIVITY_ENDED || !thread_list(target->watch, target->process, thread))
            return;
        if (activity == ACTIVITY_RUNNING) {
            is_read = !target->process->is_hidden && read_running(target, &sample);
            // One that was just passing through a wait is better seen in it, or at its work.
            is_read &= sample.labels.state != WAIT_FOR_CPU || tries >= MAX_TRIES / 2;
            if (!is_read)
                sample = (struct stream_sample){.flags = SAMPLE_INCOMPLETE};
            continue;
        }
        is_read = activity == ACTIVITY_HIDDEN || target->process->is_hidden;
        if (is_read)
            thread_set_hidden_wait(target->watch, target->process, thread);
        else
            is_read = thread_read_wait(target->watch, target->process, thread, &call, &counts);
        thread_update_holder(thread);
        if (is_read)
            sample = wait_as_sample(&thread->wait);
    }
    if (!is_read)
        process_note_refusal(target->watch, target->process);
    sample.flags |= SAMPLE_WITHOUT_PERF;
    thread->polled_ns = monotonic_ns();
    thread_publish(thread, thread->polled_ns);
    thread_write(target->watch, target->process, thread, sample, thread->thread_labels, WEIGHT_NS);
}

struct snapshot_request {
    const struct watch_settings *settings;
    const pid_list *pids;
};

static void *take_snapshot(void *context) {
    const struct snapshot_request *request = context;
    const struct watch_settings *settings = request->settings;
    SCOPED(watch_deinit) struct watch watch;
    watch_init(&watch, settings);
    alarm_prepare();
    SCOPED(alarm_deinit) struct alarm alarm = alarm_create();
    int64_t patient_until_ns = monotonic_ns() + LONGEST_PATIENCE_NS;
    vector_for_each (pid, request->pids)
        watch_add_process(&watch, *pid, false);
    for (size_t i = 0; i < watch.processes.count; i++) {
        struct watched_process *process = watch.processes.items[i];
        if (!process_refresh(&watch, process))
            continue;
        vector_for_each (thread, &process->threads) {
            sample_thread(&(struct target){&watch, process, *thread, &alarm, patient_until_ns});
            if (!settings->ignores_children)
                watch_add_children(&watch, (*thread)->tid, false);
        }
    }
    return NULL;
}

// On a thread of its own, whose end withdraws any request to stop that was not answered in time.
void watch_snapshot(const struct watch_settings *settings, const pid_list *pids) {
    struct snapshot_request request = {settings, pids};
    pthread_t thread;
    if (pthread_create(&thread, NULL, take_snapshot, &request) == 0)
        pthread_join(thread, NULL);
    else
        take_snapshot(&request);
}
