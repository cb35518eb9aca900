// The processes and threads that auger follows from outside. Each process writes an ordinary
// stream.
#pragma once

#include "record/remote/reader.h"
#include "record/watch/agent_labels.h"
#include "record/watch/idle_loop.h"
#include "record/watch/watch_settings.h"
#include "stream/sample_writer.h"

typedef VECTOR(struct stack_frame) frame_list;

// Where a thread was last seen waiting.
struct wait {
    bool is_known;
    int64_t timeslices; // the thread's count then: while that stays, so does the wait
    uint32_t flags;
    struct sample_labels labels;
    struct thread_labels thread_labels;
    bool is_mutex;
    uint64_t file, request_bytes; // as the attributes of a read or a write
    frame_list frames;
};

// A thread that is found running may only have woken to move the next piece of a large transfer,
// which a stop would cut short. It shows that by blocking again within this much of its CPU time.
enum { CPU_NS_BEFORE_FIRST_STOP = 2 * 1000 * 1000 };

// Time that has passed and is in no sample yet.
struct unsampled_time {
    int64_t cpu_ns;
    int64_t blocked_ns; // may be negative
    // Since its last wait was written. Between two polls in one timeslice it cannot have blocked:
    // what is missing there, a hypervisor took.
    int64_t maybe_blocked_ns;
    int64_t waking_ns; // queued for a CPU at the end of a wait
    int64_t queued_ns; // queued in the midst of its work
};

// Stopping a running thread for a sample.
struct stop_control {
    enum stop_state { STOP_NOT_REQUESTED, STOP_AWAITED } state;
    // Whether its last blocking call was one that a stop would cut short.
    enum transfer_state { TRANSFER_UNKNOWN, TRANSFER_NONE, TRANSFER_UNDER_WAY } transfer;
    int64_t first_cpu_ns;         // no stop comes before this, while that is unknown
    int64_t backoff_until_cpu_ns; // nor before this, after a transfer
    int refusal_count;
    long interrupted_call; // what restart_syscall stands for, if auger was the cause
};

struct child_listing {
    enum child_listing_state {
        CHILDREN_UNLISTED, // some may be older than the watch
        CHILDREN_STALE,    // the thread has run since, so any others are new
        CHILDREN_CURRENT,
    } state;
    int64_t listed_ns;
};

struct name_reading {
    int64_t read_ns, next_ns, next_python_ns;
    uint64_t python_hash;
};

struct watched_thread {
    pid_t tid;
    pid_t own_tid; // as the thread knows it, which differs in a pid namespace; once it is listed
    bool has_ended;
    struct proc_file counts_file, call_file;
    struct remote_thread remote;

    struct stream_thread *entry; // NULL until it is listed
    struct sample_writer samples;
    frame_list written_frames;
    struct name_reading name;

    // As of the last poll.
    int64_t start_ns, polled_ns, active_ns, next_poll_ns;
    struct schedule_counts counts;
    enum thread_activity activity, previous_activity;
    struct thread_labels thread_labels, previous_labels;
    bool has_current_labels;
    struct wait wait;
    struct idle_loop idle_loop; // if that is where it waits
    // Until its second poll, if it began between two polls of its process: the time between them.
    int64_t birth_interval_ns;

    struct unsampled_time unsampled;
    struct stop_control stop;
    struct child_listing children;
    enum caller_state { CALLER_UNKNOWN, CALLER_POSSIBLE, CALLER_NEVER } caller; // see callers.h
};

// The kernel's count for a process, against which the samples of an attach are checked.
struct usage_account {
    struct cpu_usage first, last;
    pid_t parent;
};

// See callers.h.
struct caller_polling {
    int64_t polled_ns, listed_ns, alert_until_ns, main_alert_until_ns;
    int64_t process_cpu_ns;
    int64_t cost_ns; // of a poll: a moving average
};

struct watched_process {
    pid_t pid;
    bool has_ended;
    bool is_new; // it began while auger watched, so its counts start from zero
    int64_t found_ns, refreshed_ns, next_visit_ns;
    struct usage_account usage;

    // The program that it now runs. All zero until that is known.
    bool has_image;
    struct process_image image;
    uint8_t random_bytes[16]; // which an exec changes
    bool is_hidden;           // auger may not read it
    bool was_refused;         // and the user has been told
    bool is_stopped_for_samples;
    bool has_execed;

    struct stream_writer stream;
    bool tried_stream;
    struct remote_space *space; // once there is a stream
    struct agent_labels agent_labels;
    int task_folder_fd;
    VECTOR(struct watched_thread *) threads;
    size_t live_thread_count, listed_thread_count;
    bool needs_listing;
    struct caller_polling callers;
    int64_t next_search_ns;
};

// What all of them share.
struct watch {
    struct watch_settings settings;
    VECTOR(struct watched_process *) processes;
    struct page_cache *pages;
    struct stack_reader reader;
    int64_t period_ns;    // between polls, as it now is
    int64_t rate_divisor; // by how much the rate has stepped down
    int64_t tick_ns;      // the kernel's
    size_t thread_count;
    size_t awaited_stop_count;
    uint64_t sample_count;
    int64_t cpu_ns;         // of the threads that it has met
    struct cpu_usage usage; // of the processes that have been dropped
    struct cpu_usage highest_usage;
    int64_t next_usage_ns;
    size_t refusal_count;
    bool has_tried_ptrace, lacks_ptrace;
    bool has_cut_transfer;
};

void watch_init(struct watch *watch, const struct watch_settings *settings);
void watch_deinit(struct watch *watch);
// Does nothing if it is watched already.
void watch_add_process(struct watch *watch, pid_t pid, bool is_new);
void watch_add_children(struct watch *watch, pid_t tid, bool are_new);
void watch_drop_ended_processes(struct watch *watch);
// The CPU time of all, while they were watched. Only for an attach.
struct cpu_usage watch_usage(struct watch *watch);
// NULL if there is none.
struct watched_thread *watch_find_stopping(const struct watch *watch, pid_t tid,
                                           struct watched_process **process);
// Whether a thread that was asked to stop may yet do so.
bool watch_has_live_stop(const struct watch *watch);

// Else the agent does all that is wanted, and its threads are not even listed.
static inline bool process_is_sampled(const struct watch *watch,
                                      const struct watched_process *process) {
    return process->is_stopped_for_samples || watch->settings.samples_waits;
}

// Notices an exec, new threads, and the process's end. False while it has no program to poll.
bool process_refresh(struct watch *watch, struct watched_process *process);
void process_list_threads(struct watch *watch, struct watched_process *process);
// Asked before the first reading, since some filters would kill auger for trying.
bool watch_is_sandboxed(struct watch *watch);
// Through any of its threads. False once it has gone on to another program.
bool process_image_is_current(struct watched_process *process, pid_t tid);
// Tells the user once why its stacks will be missing.
void process_note_refusal(struct watch *watch, struct watched_process *process);
void thread_end(struct watch *watch, struct watched_process *process,
                struct watched_thread *thread);
