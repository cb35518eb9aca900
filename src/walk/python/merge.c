// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/merge.h"

static bool is_interpreter_loop(const struct address_space *space,
                                const struct python_runtime *runtime,
                                const struct native_frame *frame) {
    const struct address_range *parts = runtime->interpreter_loop;
    return space->modules[frame->module].python == runtime &&
           ((frame->address >= parts[0].start && frame->address < parts[0].end) ||
            (frame->address >= parts[1].start && frame->address < parts[1].end));
}

// Before 3.11 each loop runs one frame. The innermost has none while it starts or ends.
static bool innermost_loop_is_idle(const struct address_space *space,
                                   const struct python_runtime *runtime,
                                   const struct native_stack *native, size_t python_count) {
    size_t loops = 0;
    for (size_t i = 0; i < native->count; i++)
        loops += is_interpreter_loop(space, runtime, &native->frames[i]);
    return loops == python_count + 1;
}

// The native frame, from `first` outwards, whose part of the stack holds the marker.
static size_t frame_holding(const struct native_stack *native, size_t first, uint64_t marker) {
    for (size_t i = first; i + 1 < native->count; i++)
        if (marker >= native->frames[i].sp && marker < native->frames[i + 1].sp)
            return i;
    return native->count;
}

static size_t next_loop(const struct address_space *space, const struct python_runtime *runtime,
                        const struct native_stack *native, size_t first) {
    while (first < native->count && !is_interpreter_loop(space, runtime, &native->frames[first]))
        first++;
    return MIN(first, native->count);
}

// Fills `merged` from its end.
struct weaver {
    const struct address_space *space;
    const struct native_stack *native;
    size_t native_done;
    struct stack_frame *next;
};

static void copy_native_until(struct weaver *weaver, size_t end) {
    for (; weaver->native_done < end; weaver->native_done++) {
        const struct native_frame *frame = &weaver->native->frames[weaver->native_done];
        *--weaver->next = (struct stack_frame){
            .place = frame->address - weaver->space->modules[frame->module].load_bias,
            .owner = frame->module,
            .kind = frame->caller_guessed ? STACK_FRAME_GUESSED : STACK_FRAME_NATIVE};
    }
}

void merge_stacks(const struct address_space *space, const struct python_runtime *runtime,
                  const struct native_stack *native, bool native_is_whole,
                  const struct python_stack *python, struct stack_frame *merged) {
    struct weaver weaver = {space, native, 0, merged + native->count + python->count};
    bool has_markers = python->count && runtime->layout.frame_owner;
    size_t search_from = 0;
    if (python->count && !has_markers && native_is_whole &&
        innermost_loop_is_idle(space, runtime, native, python->count))
        search_from = next_loop(space, runtime, native, 0) + 1;

    for (size_t i = 0; i < python->count; i++) {
        size_t loop = weaver.native_done;
        if (!has_markers)
            loop = next_loop(space, runtime, native, search_from);
        else if (i == 0 || python->frames[i].marker != python->frames[i - 1].marker)
            loop = frame_holding(native, weaver.native_done, python->frames[i].marker);
        search_from = loop + 1;
        // In a whole stack, a frame without a loop of its own joins the one that it called.
        if (loop < native->count || !native_is_whole)
            copy_native_until(&weaver, loop);
        *--weaver.next = python->frames[i].frame;
    }
    copy_native_until(&weaver, native->count);
}
