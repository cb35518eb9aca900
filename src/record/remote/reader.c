#include "record/remote/reader.h"

#include "arch/ptrace.h"
#include "record/remote/frame_pointer.h"
#include "record/remote/link_register.h"
#include "walk/operands/sampling.h"

#include <sys/syscall.h>

enum { FIRST_DEPTH = 1024 };

void remote_thread_deinit(struct remote_thread *thread) {
    vector_deinit(&thread->pages);
}

void stack_reader_deinit(struct stack_reader *reader) {
    free(reader->buffers.native);
}

static bool grow(struct stack_reader *reader) {
    size_t depth = MAX(4 * reader->buffers.depth, FIRST_DEPTH);
    if (depth > MAX_STACK_DEPTH)
        return false;
    free(reader->buffers.native);
    reader->buffers = walk_buffers_over(allocate_array(depth, WALK_BYTES_PER_DEPTH), depth);
    return true;
}

// Without stopping the thread. glibc gives the kernel the address of a list inside the thread's
// descriptor.
static uint64_t find_thread_pointer(struct memory *memory, pid_t tid) {
    uint64_t list = 0;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &list, &size) == 0
               ? thread_descriptor_start(memory, list)
               : 0;
}

static struct walk_result walk_whole(struct stack_reader *reader, struct remote_space *remote,
                                     struct remote_thread *thread, const struct registers *known) {
    struct walk_result result;
    do {
        struct registers registers = *known;
        struct native_stack scratch = {reader->buffers.native, .capacity = reader->buffers.depth};
        bool is_sure = !HAS_LINK_REGISTER || register_is_known(&registers, REGISTER_RETURN) ||
                       recover_link_register(&remote->space, &registers);
        if (!register_is_known(&registers, REGISTER_FP))
            recover_frame_pointer(&remote->space, scratch, thread->walked.root_sp, &registers);
        result = walk_stack(&remote->space, &thread->walked, &registers, &reader->buffers);
        struct stack_frame *innermost = &reader->buffers.merged[result.frame_count - 1];
        if (!is_sure && innermost->kind == STACK_FRAME_NATIVE)
            innermost->kind = STACK_FRAME_GUESSED;
    } while (result.needs_larger_buffers && grow(reader));
    return result;
}

// From outside, every read is a copy already.
struct remote_objects {
    struct object_memory copies;
    struct memory *memory;
};

static const void *view_object(struct memory *objects, uint64_t address, size_t size) {
    return memory_view(((struct remote_objects *)objects)->memory, address, size);
}

struct walk_result stack_reader_walk(struct stack_reader *reader, struct remote_space *remote,
                                     pid_t tid, struct remote_thread *thread,
                                     uint64_t thread_pointer, struct registers registers) {
    if (!reader->buffers.depth)
        grow(reader);
    remote_space_begin(remote, tid, &thread->pages);
    if (!memory_view(&remote->memory, registers.values[REGISTER_PC], 1))
        return (struct walk_result){0};
    uint64_t *pthread = &thread->walked.python.pthread;
    if (thread_pointer || !*pthread)
        *pthread = thread_pointer ? thread_pointer : find_thread_pointer(&remote->memory, tid);
    for (int tries = 0; tries < 2; tries++) {
        struct walk_result result = walk_whole(reader, remote, thread, &registers);
        if (remote_space_confirm(remote, reader->buffers.merged, result.frame_count)) {
            page_cache_list_used(remote->pages, &thread->pages);
            struct remote_objects objects = {{{.view = view_object}}, &remote->memory};
            struct due_visits due;
            operands_choose(&remote->space, &thread->walked.python, &result, &reader->buffers,
                            &due);
            operands_read(&remote->space, &objects.copies, result.python, &due);
            return result;
        }
    }
    return (struct walk_result){0};
}
