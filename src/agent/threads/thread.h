// What the agent keeps for each thread. Used in the signal handler: no lock, no allocation, no
// exit.
#pragma once

#include "agent/clocks/clocks.h"
#include "agent/modules/self_memory.h"
#include "arch/stacks.h"
#include "stream/sample_writer.h"
#include "walk/python/thread_name.h"
#include "walk/walk.h"

// The sampling signal's place in the mask, as the program believes it to be.
struct shown_mask {
    bool blocks;
    // What was truly blocked along with it. siglongjmp and sigreturn change the mask unseen: once
    // these are open, so is the sampling signal.
    signal_bits companions;
    // It is truly blocked, and the clocks are stopped, because one of the program's is pending.
    bool is_holding;
};

// One slot holds the alternate signal stack, the handler's stack, this, its recent rules and the
// first buffers. Only the pages that are touched take memory.
enum {
    ALTERNATE_STACK_BYTES = 256 * 1024, // the program's SA_ONSTACK handlers may run here too
    HANDLER_STACK_BYTES = 64 * 1024,
    FIRST_BUFFER_DEPTH = 256,
};

struct thread {
    pid_t tid;
    pid_t creator_tid; // 0 if unknown
    int64_t start_ns;
    uint64_t stack_start; // both 0 if unknown
    uint64_t stack_end;
    struct thread_clocks clocks;

    // Sampling.
    struct stream_thread *entry; // NULL until it is listed
    struct sample_writer samples;
    struct sample_labels labels;
    uint16_t label_flags;
    struct label_state *label_state; // NULL until its first label
    struct walked_thread walked;
    struct walk_buffers buffers;
    struct checked_pages checked_pages;
    int64_t carried_ns[2]; // weight that waits for the next sample: user, kernel
    int64_t yielded_ns;    // likewise
    struct sample_cost cost;
    bool is_on_handler_stack;
    uint32_t sample_count;
    struct python_thread_name python_name; // as last written

    // What the program is shown.
    struct shown_mask mask;
    stack_t shown_alternate_stack; // while the agent's is the true one
    ucontext_t context;            // the one being switched to, with the sampling signal open
    signal_bits mask_before_fork;
    atomic_bool is_owed_signal; // see owed_signal.h
    atomic_bool is_being_signalled;

    // From pthread_create until the thread runs.
    void *(*routine)(void *);
    int (*c11_routine)(void *);
    void *argument;
    size_t stack_bytes;
    int destructor_calls;

    struct thread *next;
    struct thread *previous;
};

// The agent's only thread-local variable. NULL in a thread that it does not know.
extern __thread struct thread *this_thread __attribute__((tls_model("initial-exec")));

static inline void *alternate_stack_start(struct thread *thread) {
    return (char *)thread - HANDLER_STACK_BYTES - ALTERNATE_STACK_BYTES;
}

// Apart from the record, so that a thread that is never sampled touches no page for them.
static inline struct recent_rules *thread_recent_rules(struct thread *thread) {
    return (struct recent_rules *)(thread + 1);
}

// A zeroed record with its buffers; NULL without memory.
struct thread *thread_map(void);
void thread_unmap(struct thread *thread);
// Undoes the program's mlockall for every record.
void threads_unlock_memory(void);
// Zeroes it again, and gives back buffers that grew.
void thread_clear(struct thread *thread);
// False at the limit, or without memory.
bool thread_grow_buffers(struct thread *thread);

// Calls the function on the thread's handler stack, with all signals blocked by the caller. False,
// without the call, if the thread is there already: the program's own filter may run there.
static inline bool thread_call_on_handler_stack(struct thread *thread, void (*function)(void *),
                                                void *argument) {
    if (thread->is_on_handler_stack)
        return false;
    thread->is_on_handler_stack = true;
    call_on_stack(argument, function, thread);
    thread->is_on_handler_stack = false;
    return true;
}

// Writes the thread's CPU totals, as of `cpu_ns`, to its entry. Any thread may call it.
void thread_publish_totals(const struct thread *thread, int64_t cpu_ns, int64_t now_ns);
// Only the thread itself can read its name without opening a file.
void thread_update_name(struct thread *thread);
