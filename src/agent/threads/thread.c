// Runs in the signal handler: no lock, no allocator, no exit.
#include "agent/threads/thread.h"

#include "agent/threads/slots.h"

#include <sys/prctl.h>

__thread struct thread *this_thread;

enum {
    // The walk's buffers, then the copy of the last stack.
    BYTES_PER_DEPTH = WALK_BYTES_PER_DEPTH + 2 * sizeof(struct stack_frame),
    BYTES_BEFORE_RECORD = ALTERNATE_STACK_BYTES + HANDLER_STACK_BYTES,
    SLOT_BYTES = BYTES_BEFORE_RECORD + sizeof(struct thread) + sizeof(struct recent_rules) +
                 FIRST_BUFFER_DEPTH * BYTES_PER_DEPTH,
};

static void use_buffers(struct thread *thread, void *bytes, size_t depth) {
    thread->buffers = walk_buffers_over(bytes, depth);
    thread->samples.previous = (struct stack_frame *)((char *)bytes + depth * WALK_BYTES_PER_DEPTH);
    thread->samples.previous_count = 0;
}

static void unmap_grown_buffers(struct thread *thread) {
    if (thread->buffers.depth > FIRST_BUFFER_DEPTH)
        unmap_pages(thread->buffers.native, thread->buffers.depth * BYTES_PER_DEPTH);
}

struct thread *thread_map(void) {
    char *slot = slot_take(SLOT_BYTES);
    if (!slot)
        return NULL;
    struct thread *thread = (struct thread *)(slot + BYTES_BEFORE_RECORD);
    thread_clear(thread);
    return thread;
}

void thread_unmap(struct thread *thread) {
    unmap_grown_buffers(thread);
    slot_give_back((char *)thread - BYTES_BEFORE_RECORD, SLOT_BYTES);
}

void threads_unlock_memory(void) {
    slots_unlock(SLOT_BYTES);
}

void thread_clear(struct thread *thread) {
    unmap_grown_buffers(thread);
    *thread = (struct thread){.shown_alternate_stack.ss_flags = SS_DISABLE};
    use_buffers(thread, thread_recent_rules(thread) + 1, FIRST_BUFFER_DEPTH);
}

bool thread_grow_buffers(struct thread *thread) {
    size_t depth = 4 * thread->buffers.depth;
    void *bytes = depth <= MAX_STACK_DEPTH ? map_unlocked_pages(depth * BYTES_PER_DEPTH) : NULL;
    if (!bytes)
        return false;
    unmap_grown_buffers(thread);
    use_buffers(thread, bytes, depth);
    return true;
}

void thread_publish_totals(const struct thread *thread, int64_t cpu_ns, int64_t now_ns) {
    if (!thread->entry)
        return;
    struct cpu_totals totals = clocks_totals_at(&thread->clocks, cpu_ns);
    thread->entry->cpu_ns = totals.sampled_ns;
    thread->entry->perf_cpu_ns = totals.with_perf_ns;
    thread->entry->end_ns = now_ns;
}

void thread_update_name(struct thread *thread) {
    if (thread->entry)
        raw_syscall(SYS_prctl, PR_GET_NAME, thread->entry->name);
}
