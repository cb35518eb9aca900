// Runs in the signal handler: no lock, no allocation, no exit.
#include "agent/core/sample.h"

#include "agent/modules/copied_memory.h"
#include "agent/modules/self_space.h"
#include "agent/regions/labels.h"
#include "stream/definitions.h"

#include <ucontext.h>

enum { SAMPLES_PER_BATCH = 64 };

static void (*observe)(const struct stream_sample *sample);

void sample_set_observer(void (*observer)(const struct stream_sample *sample)) {
    observe = observer;
}

bool thread_list(struct thread *thread) {
    if (thread->entry)
        return true;
    if (!agent_open_stream())
        return false;
    thread->entry = stream_add_thread(
        &agent.process->stream, (struct stream_thread){.tid = thread->tid,
                                                       .creator_tid = thread->creator_tid,
                                                       .start_ns = thread->start_ns,
                                                       .end_ns = thread->start_ns,
                                                       .pthread = thread->walked.python.pthread,
                                                       .stack_start = thread->stack_start,
                                                       .stack_end = thread->stack_end});
    if (thread->entry) {
        thread->samples.thread = thread->entry->id;
        thread_update_name(thread);
        labels_on_listed(thread);
    }
    return thread->entry != NULL;
}

// At the first sample, the second, the fourth and so on: threads are mostly named as they start.
static void update_python_name(struct thread *thread, const struct address_space *space) {
    struct python_thread_name name;
    if (LIKELY(thread->sample_count & (thread->sample_count + 1)) || !space->python ||
        thread->walked.root_sp ||
        !python_thread_name_read(space->memory, space->python, &thread->walked.python, &name) ||
        memcmp(&name, &thread->python_name, sizeof name) == 0)
        return;
    thread->python_name = name;
    stream_add_thread_name(&agent.process->stream, thread->entry, name.text);
}

// Apart, so that its buffer is not on the stack during the walk.
static __attribute__((noinline)) void read_operands(struct address_space *space,
                                                    const struct python_runtime *runtime,
                                                    const struct due_visits *due) {
    struct copied_memory copied;
    copied_memory_init(&copied, space->memory);
    operands_read(space, &copied.objects, runtime, due);
}

static bool walk(struct thread *thread, const ucontext_t *context, int64_t time_ns,
                 struct walk_result *result) {
    struct registers registers;
    registers_from_signal(context, &registers);
    struct self_memory memory =
        self_memory_begin(&thread->checked_pages, registers.values[REGISTER_SP],
                          thread->stack_start, thread->stack_end);
    struct self_space space = self_space_begin(&memory.memory);
    space.time_ns = time_ns;
    space.space.recent_rules = thread_recent_rules(thread);
    if (UNLIKELY(!thread->samples.block_bytes)) // any that are there name another stream's modules
        *space.space.recent_rules = (struct recent_rules){0};
    do
        *result = walk_stack(&space.space, &thread->walked, &registers, &thread->buffers);
    while (result->needs_larger_buffers && thread_grow_buffers(thread));
    update_python_name(thread, &space.space);
    struct due_visits due;
    operands_choose(&space.space, &thread->walked.python, result, &thread->buffers, &due);
    if (due.count)
        read_operands(&space.space, result->python, &due);
    return !space.met_unready_module;
}

static bool walk_and_write(struct thread *thread, const ucontext_t *context,
                           struct source_reading reading) {
    struct sampled_process *process = agent.process;
    struct walk_result result;
    if (!thread_list(thread) || !walk(thread, context, reading.time_ns, &result))
        return false;
    if (result.has_generated_code)
        stream_set_flag(&process->stream, STREAM_HAS_GENERATED_CODE);
    struct stream_sample sample = {.flags = reading.flags |
                                            (result.is_complete ? 0 : SAMPLE_INCOMPLETE) |
                                            (result.is_collecting ? SAMPLE_COLLECTING : 0) |
                                            (result.holds_gil ? SAMPLE_HOLDS_GIL : 0),
                                   .time_ns = reading.time_ns - process->start_ns,
                                   .weight = reading.weight,
                                   .labels = thread->labels,
                                   .frames = thread->buffers.merged,
                                   .frame_count = result.frame_count};
    sample.labels.state = reading.wait_state;
    sample.flags |= thread->label_flags & LABEL_IN_EVENT ? SAMPLE_IN_EVENT : 0;
    if (UNLIKELY(reading.admit) && !reading.admit(&sample, reading.argument))
        return false;
    if (++thread->sample_count % SAMPLES_PER_BATCH == 0) {
        process->sample_count += SAMPLES_PER_BATCH;
        thread_update_name(thread);
    }
    if (UNLIKELY(observe))
        observe(&sample);
    return sample_writer_add(&thread->samples, &process->stream, &sample);
}

struct own_sample {
    ucontext_t context;
    struct source_reading reading;
    bool is_written;
};

static void write_own_sample(void *argument) {
    struct own_sample *own = argument;
    own->is_written = walk_and_write(this_thread, &own->context, own->reading);
}

// As in the handler, signals are blocked and the program's stack is spared.
static __attribute__((noinline)) bool record_own_stack(struct thread *thread,
                                                       struct source_reading reading) {
    struct own_sample own = {.reading = reading};
    signal_bits mask = change_true_mask(SIG_BLOCK, ALL_SIGNALS);
    getcontext(&own.context);
    thread_call_on_handler_stack(thread, write_own_sample, &own);
    change_true_mask(SIG_SETMASK, mask);
    return own.is_written;
}

bool sample_record(struct thread *thread, const ucontext_t *context,
                   struct source_reading reading) {
    return context ? walk_and_write(thread, context, reading) : record_own_stack(thread, reading);
}
