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

static size_t next_loop(const struct address_space *space, const struct python_runtime *runtime,
                        const struct native_stack *native, size_t first) {
    while (first < native->count && !is_interpreter_loop(space, runtime, &native->frames[first]))
        first++;
    return MIN(first, native->count);
}

// Fills `merged` from its end, with the native frames from `done` on.
struct weaver {
    const struct code_module *modules;
    const struct native_frame *done, *end;
    struct stack_frame *next;
};

static inline void copy_native(struct weaver *weaver) {
    const struct native_frame *frame = weaver->done++;
    *--weaver->next = (struct stack_frame){
        .place = frame->address - weaver->modules[frame->module].load_bias,
        .owner = frame->module,
        .kind = frame->caller_guessed ? STACK_FRAME_GUESSED : STACK_FRAME_NATIVE};
}

static inline bool holds_marker(const struct weaver *weaver, uint64_t marker) {
    const struct native_frame *frame = weaver->done;
    return LIKELY(frame + 1 < weaver->end) && UNLIKELY(marker < frame[1].sp) && marker >= frame->sp;
}

void merge_stacks(const struct address_space *space, const struct python_runtime *runtime,
                  const struct native_stack *native, bool native_is_whole,
                  const struct python_stack *python, struct stack_frame *merged) {
    struct weaver weaver = {space->modules, native->frames, native->frames + native->count,
                            merged + native->count + python->count};
    bool has_markers = python->count && runtime->layout.frame_owner;
    size_t search_from = 0;
    if (python->count && !has_markers && native_is_whole &&
        innermost_loop_is_idle(space, runtime, native, python->count))
        search_from = next_loop(space, runtime, native, 0) + 1;

    const struct python_frame *end = python->frames + python->count;
    for (const struct python_frame *frame = python->frames; frame < end; frame++) {
        uint64_t marker = frame->marker;
        if (UNLIKELY(marker | !has_markers)) {
            struct weaver before = weaver;
            if (has_markers) {
                while (weaver.done < weaver.end && !holds_marker(&weaver, marker))
                    copy_native(&weaver);
            } else {
                search_from = next_loop(space, runtime, native, search_from) + 1;
                while (weaver.done < &native->frames[search_from - 1])
                    copy_native(&weaver);
            }
            // In a whole stack, a frame without a loop of its own joins the one that it called.
            if (weaver.done == weaver.end && native_is_whole)
                weaver = before;
        }
        *--weaver.next = frame->frame;
    }
    while (weaver.done < weaver.end)
        copy_native(&weaver);
}
