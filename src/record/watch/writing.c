#include "record/watch/writing.h"

#include "base/safe/clock.h"
#include "record/watch/wait_state.h"
#include "stream/definitions.h"
#include "stream/properties.h"
#include "walk/python/thread_name.h"

#include <errno.h>
#include <sys/utsname.h>

static void copy_launcher_variables(struct stream_writer *stream, pid_t tid) {
    static const char *const names[] = {LAUNCHER_VARIABLES, THREAD_VARIABLES};
    SCOPED_TEXT environment = {0};
    proc_read(tid, "environ", &environment);
    SCOPED_FREE char **variables = proc_split_words(&environment);
    for (char **variable = variables; *variable; variable++) {
        char *value = *variable, *name = strsep(&value, "=");
        for (size_t i = 0; value && i < ARRAY_COUNT(names); i++) {
            if (!string_equals(name, names[i]))
                continue;
            SCOPED_FREE char *key = string_format(PROPERTY_VARIABLE_PREFIX "%s", name);
            stream_add_property(stream, key, value);
        }
    }
}

static void describe_process(struct watched_process *process, pid_t tid) {
    struct stream_writer *stream = &process->stream;
    struct utsname system;
    if (uname(&system) == 0)
        stream_add_property(stream, PROPERTY_HOST, system.nodename);
    SCOPED_TEXT text = {0};
    proc_thread_name(process->pid, &text);
    stream_add_property(stream, PROPERTY_PROCESS_NAME, text_string(&text));
    proc_read(tid, "cmdline", &text);
    for (size_t i = 0; i + 1 < text.length; i++)
        if (!text.bytes[i])
            text.bytes[i] = ' ';
    stream_add_property(stream, PROPERTY_COMMAND, text_string(&text));
    copy_launcher_variables(stream, tid);
}

// An agent knows only the numbers of its own pid namespace, and the two streams must agree.
static pid_t number_in_stream(const struct watched_process *process, pid_t tid) {
    int64_t innermost = tid;
    for (int depth = 1; !process->is_stopped_for_samples; depth++) {
        int64_t number = proc_status_number(tid, "NSpid", depth);
        if (number <= 0)
            break;
        innermost = number;
    }
    return (pid_t)innermost;
}

static bool open_stream(struct watch *watch, struct watched_process *process,
                        const struct watched_thread *first) {
    if (process->tried_stream)
        return process->stream.header != NULL;
    process->tried_stream = true;
    int64_t start_ns = MIN(process->found_ns, first->start_ns);
    struct stream_header header = {
        .pid = number_in_stream(process, process->pid),
        .parent_pid = (int32_t)proc_stat_field(process->pid, STAT_PARENT),
        .start_ns = start_ns,
        .start_realtime_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - start_ns),
        .tick_ns = watch->tick_ns,
        .flags = (process->is_stopped_for_samples ? STREAM_USED_PTRACE : 0) |
                 (watch->settings.samples_waits ? STREAM_HAS_WAITS : 0) |
                 (process_is_sampled(watch, process) ? 0 : STREAM_HAS_CALLERS),
        .image_id = process->image.id};
    int error = stream_writer_open_in(&process->stream, watch->settings.stream_folder, &header);
    if (error) {
        run_log_note(watch->settings.log, "stopped-early",
                     "a process's samples could not be written (%s): make room, and record again",
                     strerror(error));
        return false;
    }
    describe_process(process, first->tid);
    process->space = remote_space_create(&process->image, &process->stream, watch->pages);
    process->space->omits_source = watch->settings.omits_source;
    remote_space_begin(process->space, first->tid, NULL);
    if (!process->is_hidden)
        remote_space_find_python(process->space);
    return true;
}

bool thread_list(struct watch *watch, struct watched_process *process,
                 struct watched_thread *thread) {
    if (thread->entry || !open_stream(watch, process, thread))
        return thread->entry != NULL;
    bool is_in_namespace = process->stream.header->pid != process->pid;
    thread->own_tid = is_in_namespace ? number_in_stream(process, thread->tid) : thread->tid;
    thread->entry =
        stream_add_thread(&process->stream, (struct stream_thread){.tid = thread->own_tid,
                                                                   .start_ns = thread->start_ns});
    if (!thread->entry)
        return false;
    process->stream.header->thread_count++;
    thread->samples.thread = thread->entry->id;
    if (thread->tid == process->pid)
        thread->remote.walked.root_sp = proc_stat_field(thread->tid, STAT_FIRST_SP);
    return true;
}

void thread_publish(struct watched_thread *thread, int64_t now_ns) {
    thread->entry->end_ns = now_ns;
    // Threads are mostly named just after they start, and only one that has run since can have
    // named itself.
    if (now_ns < thread->name.next_ns || thread->active_ns < thread->name.read_ns)
        return;
    thread->name.read_ns = now_ns;
    thread->name.next_ns = now_ns + MIN(now_ns - thread->start_ns, NS_PER_SECOND);
    SCOPED_TEXT name = {0};
    proc_thread_name(thread->tid, &name);
    if (name.length)
        snprintf(thread->entry->name, sizeof thread->entry->name, "%s", name.bytes);
}

// Within a reading. Like the kernel's name, it is asked for less often as the thread ages.
static void update_python_name(struct watched_process *process, struct watched_thread *thread) {
    struct remote_space *remote = process->space;
    const struct python_thread *python = &thread->remote.walked.python;
    int64_t now_ns = thread->polled_ns;
    if (!python->state || !remote->space.python || now_ns < thread->name.next_python_ns)
        return;
    thread->name.next_python_ns = now_ns + MIN(now_ns - thread->start_ns, 4 * NS_PER_SECOND);
    struct python_thread_name name;
    if (thread->tid == process->pid ||
        !python_thread_name_read(&remote->memory, remote->space.python, python, &name) ||
        hash_bytes(&name, sizeof name) == thread->name.python_hash)
        return;
    thread->name.python_hash = hash_bytes(&name, sizeof name);
    stream_add_thread_name(&process->stream, thread->entry, name.text);
}

struct stream_sample thread_read_stack(struct watch *watch, struct watched_process *process,
                                       struct watched_thread *thread, uint64_t thread_pointer,
                                       const struct registers *registers) {
    struct walk_result result = stack_reader_walk(&watch->reader, process->space, thread->tid,
                                                  &thread->remote, thread_pointer, *registers);
    update_python_name(process, thread);
    watch->reader.python_frame_count = result.python_frame_count;
    if (result.has_generated_code)
        stream_set_flag(&process->stream, STREAM_HAS_GENERATED_CODE);
    return (struct stream_sample){.flags = (result.is_complete ? 0 : SAMPLE_INCOMPLETE) |
                                           (result.is_collecting ? SAMPLE_COLLECTING : 0) |
                                           (result.holds_gil ? SAMPLE_HOLDS_GIL : 0),
                                  .frames = watch->reader.buffers.merged,
                                  .frame_count = result.frame_count};
}

bool thread_read_wait(struct watch *watch, struct watched_process *process,
                      struct watched_thread *thread, const struct blocked_call *call,
                      struct schedule_counts *counts) {
    struct registers registers = {0};
    register_set(&registers, REGISTER_SP, call->sp);
    register_set(&registers, REGISTER_PC, call->pc);
    struct stream_sample sample = thread_read_stack(watch, process, thread, 0, &registers);
    struct wait_kind kind = wait_kind_of(process->space, thread->remote.walked.python.state, *call,
                                         thread->stop.interrupted_call);
    SCOPED_FREE char *file = watch->settings.samples_waits ? file_of_call(thread->tid, call) : NULL;
    int64_t timeslices = counts->timeslices;
    if (!proc_read_counts(thread->tid, &thread->counts_file, counts) ||
        counts->timeslices != timeslices)
        return false;
    struct wait *wait = &thread->wait;
    *wait = (struct wait){.is_known = true,
                          .timeslices = timeslices,
                          .flags = sample.flags,
                          .labels = {.state = kind.state, .wait_object = kind.object},
                          .thread_labels = thread->thread_labels,
                          .is_mutex = kind.is_mutex,
                          .file = file ? stream_name_file(&process->stream, file) : 0,
                          .request_bytes = request_bytes_of(call, kind.state),
                          .frames = wait->frames};
    wait->frames.count = 0;
    for (size_t i = 0; i < sample.frame_count; i++)
        vector_push(&wait->frames, sample.frames[i]);
    idle_loop_begin(&thread->idle_loop, &watch->reader, process->space, sample.frame_count);
    return true;
}

void thread_set_hidden_wait(struct watch *watch, struct watched_process *process,
                            struct watched_thread *thread) {
    struct wait *wait = &thread->wait;
    *wait = (struct wait){.is_known = true,
                          .timeslices = -1,
                          .flags = SAMPLE_INCOMPLETE,
                          .labels.state = WAIT_OTHER,
                          .frames = wait->frames};
    wait->frames.count = 0;
    thread->idle_loop.tasks.count = 0;
    SCOPED_TEXT call = {0};
    if (process->is_hidden ||
        (!proc_read(thread->tid, "syscall", &call) && (errno == EPERM || errno == EACCES)))
        process_note_refusal(watch, process);
}

void thread_update_holder(struct watched_thread *thread) {
    struct wait *wait = &thread->wait;
    if (wait->is_mutex)
        wait->labels.holder = mutex_holder(thread->tid, wait->labels.wait_object);
}

void thread_read_tasks(struct watched_process *process, struct watched_thread *thread) {
    if (!idle_loop_wants_reading(&thread->idle_loop) || thread->activity != ACTIVITY_BLOCKED)
        return;
    struct idle_loop *idle = &thread->idle_loop;
    remote_space_begin(process->space, thread->tid, NULL);
    idle_loop_read(idle, process->space, thread->remote.walked.python.state,
                   thread->wait.frames.items);
}

void thread_write(struct watch *watch, struct watched_process *process,
                  struct watched_thread *thread, struct stream_sample sample,
                  struct thread_labels thread_labels, int64_t weight_ns) {
    if (weight_ns <= 0 || !thread->entry ||
        !control_keeps(watch->settings.control, thread_labels.flags, thread_labels.event))
        return;
    sample.flags |= thread_labels.flags & LABEL_IN_EVENT ? SAMPLE_IN_EVENT : 0;
    sample.labels.region = thread_labels.region;
    sample.labels.event = thread_labels.event;
    thread_write_unfiltered(watch, process, thread, sample, weight_ns);
}

void thread_write_unfiltered(struct watch *watch, struct watched_process *process,
                             struct watched_thread *thread, struct stream_sample sample,
                             int64_t weight_ns) {
    sample.time_ns = thread->polled_ns - process->stream.header->start_ns;
    sample.weight = weight_ns;
    vector_reserve(&thread->written_frames, sample.frame_count);
    thread->samples.previous = thread->written_frames.items;
    sample_writer_add(&thread->samples, &process->stream, &sample);
    watch->sample_count++;
}

struct stream_sample wait_as_sample(const struct wait *wait) {
    return (struct stream_sample){.flags = wait->flags,
                                  .labels = wait->labels,
                                  .frames = wait->frames.items,
                                  .frame_count = wait->frames.count};
}
