// Runs in the signal handler: no lock, no allocation, no exit.
#include "agent/sources/time.h"

#include "agent/core/sample.h"
#include "agent/sources/files.h"
#include "agent/state/gate.h"

// After a sample that took t, signals in the next 9t only add their weight to the next one.
enum { REST_FACTOR = 9 };

static void (*signal_hook)(int64_t now_ns);

void time_set_signal_hook(void (*hook)(int64_t now_ns)) {
    signal_hook = hook;
}

static bool recording_is_over(int64_t now_ns) {
    struct stream_writer *stream = &agent.process->stream;
    if (agent.settings.deadline_ns && (uint64_t)now_ns >= agent.settings.deadline_ns) {
        stream_set_flag(stream, STREAM_WAS_PAUSED);
        return true;
    }
    return gate_is_stopped() || (stream->header && stream->header->stop_errno);
}

// A tick often comes just after a perf sample, and the next one in the kernel may be far away, in
// code that did not earn its weight. Ticks are rare, so they rest only when samples are very slow.
static bool is_resting(const struct thread *thread, struct clock_charge charge, int64_t now_ns) {
    return now_ns < thread->cost.rest_until_ns &&
           (!charge.in_kernel || REST_FACTOR * thread->cost.last_ns > agent.tick_ns);
}

static ALWAYS_INLINE bool record_and_pay(struct thread *thread, const ucontext_t *context,
                                         struct source_reading reading, struct sample_cost *cost) {
    if (!sample_record(thread, context, reading))
        return false;
    // The lesser of two costs, since one alone may be a page fault or another task's turn.
    int64_t end_ns = agent_clock_ns(CLOCK_MONOTONIC), cost_ns = end_ns - reading.time_ns;
    cost->rest_until_ns = end_ns + REST_FACTOR * MIN(cost_ns, cost->last_ns);
    thread->entry->handler_ns += MIN(cost_ns, cost->last_ns + agent.tick_ns / 8);
    cost->last_ns = cost_ns;
    return true;
}

static ALWAYS_INLINE void sample_or_carry(struct thread *thread, const ucontext_t *context,
                                          struct clock_charge charge, int64_t now_ns) {
    int64_t *carried_ns = &thread->carried_ns[charge.in_kernel];
    charge.weight_ns = *carried_ns += charge.weight_ns;
    bool is_early =
        charge.can_wait && 2 * charge.weight_ns + agent.tick_ns <= 2 * thread->clocks.period_ns;
    struct source_reading reading = {.flags = (charge.in_kernel ? SAMPLE_IN_KERNEL : 0) |
                                              (charge.without_perf ? SAMPLE_WITHOUT_PERF : 0),
                                     .weight = charge.weight_ns,
                                     .time_ns = now_ns,
                                     .admit = charge.in_kernel ? note_file_of_call : NULL,
                                     .argument = (void *)context};
    if (!is_early && !is_resting(thread, charge, now_ns) &&
        record_and_pay(thread, context, reading, &thread->cost))
        *carried_ns = 0;
}

static struct clock_charge charge_signal(struct thread *thread, const siginfo_t *signal) {
    if (LIKELY(!gate_is_used()))
        return clocks_charge(&thread->clocks, signal);
    bool keeps = gate_keeps(thread->label_flags, thread->labels.event);
    return clocks_charge_gated(&thread->clocks, signal, keeps, thread->entry != NULL);
}

static ALWAYS_INLINE void on_clock_signal(struct thread *thread, const siginfo_t *signal,
                                          const ucontext_t *context, int64_t now_ns) {
    struct clock_charge charge = charge_signal(thread, signal);
    if (thread->entry)
        thread->entry->signal_count++;
    if (charge.weight_ns)
        sample_or_carry(thread, context, charge, now_ns);
    if (charge.wants_perf_change && thread->entry)
        clocks_change_perf(&thread->clocks, thread->tid);
    thread_publish_totals(thread, thread->clocks.counted_cpu_ns, now_ns);
}

static void sample_counter(struct thread *thread, const ucontext_t *context, size_t index,
                           uint64_t overflows, int64_t now_ns) {
    struct counter *counter = &thread->clocks.counters.list[index];
    counter->carried += overflows;
    struct source_reading reading = {.flags = (agent.settings.counters[index].event + 1)
                                              << SAMPLE_METRIC_SHIFT,
                                     .weight = counters_weigh(&thread->clocks.counters, index),
                                     .time_ns = now_ns};
    if (counter->carried < counter_stride(counter) || now_ns < counter->cost.rest_until_ns ||
        !record_and_pay(thread, context, reading, &counter->cost))
        return;
    counter->carried = 0;
    counter->sample_count++;
}

static void on_signal_with_counters(struct thread *thread, const siginfo_t *signal,
                                    const ucontext_t *context, int64_t now_ns) {
    struct thread_counters *counters = &thread->clocks.counters;
    size_t count = MIN(agent.settings.counter_count, MAX_COUNTERS);
    uint64_t overflows[MAX_COUNTERS];
    for (size_t i = 0; i < count; i++)
        overflows[i] = counters_take_overflows(counters, i);
    if (is_timer_signal(signal) || !counters->has_signal_coming)
        on_clock_signal(thread, signal, context, now_ns);
    else
        counters->has_signal_coming = false;
    bool keeps = control_keeps(gate_control, thread->label_flags, thread->labels.event);
    for (size_t i = 0; keeps && i < count; i++)
        if (overflows[i])
            sample_counter(thread, context, i, overflows[i], agent_clock_ns(CLOCK_MONOTONIC));
    // What the handler itself has caused is not the program's, though it too sends a signal.
    for (size_t i = 0; i < count; i++)
        counters_take_overflows(counters, i);
}

void sample_on_signal(struct thread *thread, const siginfo_t *signal, const ucontext_t *context) {
    int64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC);
    if (UNLIKELY(recording_is_over(now_ns))) {
        clocks_end(&thread->clocks);
        return;
    }
    if (UNLIKELY(agent.settings.counter_count))
        on_signal_with_counters(thread, signal, context, now_ns);
    else
        on_clock_signal(thread, signal, context, now_ns);
    if (UNLIKELY(signal_hook))
        signal_hook(now_ns);
}
