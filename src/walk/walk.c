// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/walk.h"

#include "walk/jit_objects.h"
#include "walk/python/cells.h"
#include "walk/python/merge.h"
#include "walk/python/tasks.h"

struct walk_buffers walk_buffers_over(void *bytes, size_t depth) {
    struct walk_buffers buffers = {.native = bytes, .depth = depth};
    buffers.python = (struct python_frame *)(buffers.native + depth);
    buffers.merged = (struct stack_frame *)(buffers.python + depth);
    return buffers;
}

// The outermost, since an extension may drag in a second copy of the interpreter that never starts.
static struct python_runtime *interpreter_of(const struct address_space *space,
                                             const struct native_stack *native) {
    for (size_t i = space->python ? native->count : 0; i-- > 0;)
        if (space->modules[native->frames[i].module].python)
            return space->modules[native->frames[i].module].python;
    return NULL;
}

struct walk_result walk_stack(struct address_space *space, struct walked_thread *thread,
                              const struct registers *registers,
                              const struct walk_buffers *buffers) {
    enum { MOST_WALKS = 4 };
    struct native_stack native;
    enum unwind_end end;
    int walk_count = 0;
    do { // a JIT's new object brings unwind rules
        native = (struct native_stack){.frames = buffers->native, .capacity = buffers->depth};
        end = unwind_stack(space, registers, thread->root_sp, &native);
    } while (UNLIKELY(native.has_generated_code) && jit_objects_note(space, &native) &&
             ++walk_count < MOST_WALKS);

    struct python_stack python = {.frames = buffers->python, .capacity = buffers->depth};
    struct python_runtime *runtime = interpreter_of(space, &native);
    if (runtime) // it is loaded, since the thread is inside it
        space->memory->vouched[VOUCHED_PYTHON_DATA] = runtime->data;
    else if (end != UNWIND_AT_ROOT)
        runtime = space->python;
    if (runtime)
        python_stack_read(space, runtime, &thread->python, &python);
    if (runtime && runtime->has_cells && space->notebook_cells)
        notebook_cells_note(space, runtime, &python);
    merge_stacks(space, runtime, &native, end == UNWIND_AT_ROOT, &python, buffers->merged);
    size_t frame_count = native.count + python.count;
    if (runtime && runtime->asyncio_handle_code)
        frame_count =
            asyncio_insert_awaiters(space, runtime, &python, buffers->merged, frame_count);

    // The collector's flag is the interpreter's, not the thread's. Without a GIL to tell whose it
    // is, the other threads are stopped unless they are outside the interpreter.
    bool runs_interpreter =
        python.holds_gil || (runtime && runtime->is_free_threaded &&
                             space->modules[native.frames[0].module].python == runtime);
    bool python_is_full = python.count == python.capacity;
    return (struct walk_result){
        .frame_count = frame_count,
        .is_complete = end == UNWIND_AT_ROOT && !python.is_torn && !python_is_full,
        .needs_larger_buffers = end == UNWIND_FULL || python_is_full,
        .has_generated_code = native.has_generated_code,
        .holds_gil = python.holds_gil,
        .python = runtime,
        .python_frame_count = python.count,
        .is_collecting = python.interpreter_is_collecting && runs_interpreter};
}

void code_module_describe(struct memory *memory, const struct elf_image *image,
                          struct code_module *module) {
    *module = (struct code_module){.load_bias = image->load_bias, .is_go = image->is_go};
    if (!image->unwind_start)
        return;
    size_t size = image->unwind_end - image->unwind_start;
    const uint8_t *bytes = memory->view_tables(memory, image->unwind_start, size);
    if (!bytes)
        return;
    module->tables =
        (struct eh_frame){.bytes = bytes, .size = size, .address = image->unwind_start};
    eh_frame_use_header(&module->tables, image->eh_frame_header);
}
