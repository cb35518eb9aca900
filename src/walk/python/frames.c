// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/frames.h"

#include "walk/python/objects.h"

enum {
    OWNED_BY_GENERATOR = 1,
    FIRST_SHIM_OWNER = 3, // and above: no Python code, but the mark of a call from C
    LAST_SHIM_OWNER = 4,
    MAX_BYTECODE_BYTES = 1 << 28,
    SMALLEST_CHUNK_BYTES = 16 * 1024,
    MAX_INTERPRETERS = 256,
    MAX_THREADS = 1 << 16,
    // Each page of a code object and its names costs a system call to check, so most walks go by
    // what the frames alone show, until a full one finds that this program needs more.
    WALKS_PER_FULL_CHECK = 8,
    TRANSIENT_FRAMES_CHECKED = 8, // the innermost, in every walk
};

struct chain {
    struct address_space *space;
    struct python_runtime *runtime;
    struct python_stack *stack;
    struct code_object code; // the last one read, which recursion reuses
    size_t first_unmarked;
    uint64_t cframe;
    uint64_t chunk;
    bool is_full_check;
};

static inline bool is_shim(uint8_t owner) {
    return owner >= FIRST_SHIM_OWNER && owner <= LAST_SHIM_OWNER;
}

static void mark_frames(struct chain *chain, uint64_t marker) {
    if (chain->first_unmarked < chain->stack->count)
        chain->stack->frames[chain->first_unmarked].marker = marker;
    chain->first_unmarked = chain->stack->count;
}

// Negative before the first instruction.
static inline int64_t position_in_bytecode(const struct chain *chain, const uint8_t *frame,
                                           uint64_t code) {
    const struct python_layout *layout = &chain->runtime->layout;
    struct memory *memory = chain->space->memory;
    if (!layout->code_bytecode)
        return (int64_t)int_field(frame, layout->frame_position) *
               (layout->minor_version == 10 ? 2 : 1);
    uint64_t bytecode = code + layout->code_bytecode;
    uint32_t copy = layout->frame_copy ? int_field(frame, layout->frame_copy) : 0;
    if (copy) // the array begins with its length
        bytecode = memory_word(memory, memory_word(memory, code + layout->code_copies) +
                                           (1 + (uint64_t)copy) * sizeof(uint64_t));
    return (int64_t)(word_field(frame, layout->frame_position) - bytecode);
}

// Of all that tells where a frame is, short of following a pointer.
static inline uint64_t key_of_place(uint64_t code, uint64_t globals, uint64_t position) {
    return hash_u64(code ^ globals << 16) + position;
}

static uint64_t key_of_frame(const struct python_layout *layout, const uint8_t *frame,
                             uint64_t code, bool is_generator) {
    uint64_t position = layout->code_bytecode ? word_field(frame, layout->frame_position)
                                              : (uint32_t)int_field(frame, layout->frame_position);
    return key_of_place(code + is_generator, word_field(frame, layout->frame_globals), position);
}

// Field by field: a copy of the whole would wait for its parts to reach memory.
static inline void set_frame(struct python_frame *frame, uint64_t address,
                             struct code_position found, uint64_t position_bytes) {
    frame->frame.place = python_place(found.line, position_bytes / 2 + 1);
    frame->frame.owner = found.code_id;
    frame->frame.kind = STACK_FRAME_PYTHON;
    frame->marker = 0;
    frame->address = address;
    frame->is_library = found.is_library;
}

enum frame_reading { FRAME_IS_WRONG, FRAME_IS_STARTING, FRAME_IS_FOUND };

static __attribute__((noinline)) enum frame_reading read_code(struct chain *chain,
                                                              const uint8_t *frame, uint64_t code,
                                                              bool is_generator, int64_t position,
                                                              uint64_t key,
                                                              struct code_position *found) {
    const struct python_layout *layout = &chain->runtime->layout;
    bool is_other_code = code != chain->code.address || !code;
    if (is_other_code &&
        !code_object_read(chain->space->memory, chain->runtime, code, &chain->code))
        return FRAME_IS_WRONG;
    if (layout->code_bytecode) // from 3.11 it stands just before the globals
        chain->code.function = word_field(frame, layout->frame_globals - sizeof(uint64_t)) &
                               ~(uint64_t)REFERENCE_TAG_MASK;
    if (layout->code_bytecode && !is_generator && position < chain->code.prelude_bytes)
        return FRAME_IS_STARTING;
    return code_position_locate(chain->space, chain->runtime, &chain->code, MAX(position, 0), key,
                                found)
               ? FRAME_IS_FOUND
               : FRAME_IS_WRONG;
}

static ALWAYS_INLINE bool add_frame(struct chain *chain, uint64_t address, const uint8_t *frame,
                                    uint8_t owner) {
    const struct python_layout *layout = &chain->runtime->layout;
    uint64_t code = word_field(frame, layout->frame_code) & ~(uint64_t)REFERENCE_TAG_MASK;
    uint64_t key = key_of_frame(layout, frame, code, owner == OWNED_BY_GENERATOR);
    int64_t position = position_in_bytecode(chain, frame, code);
    struct code_position found;
    if (position < -2 || position > MAX_BYTECODE_BYTES)
        return false;
    if (UNLIKELY(chain->is_full_check ||
                 !code_position_recall(word_cache_view(chain->space->code_cache), key, &found) ||
                 (found.is_transient && chain->stack->count < TRANSIENT_FRAMES_CHECKED))) {
        struct code_position read;
        enum frame_reading reading =
            read_code(chain, frame, code, owner == OWNED_BY_GENERATOR, position, key, &read);
        // As in a traceback, a frame that is still being set up is left out.
        if (reading != FRAME_IS_FOUND)
            return reading == FRAME_IS_STARTING;
        found = read;
    }
    set_frame(&chain->stack->frames[chain->stack->count++], address, found, MAX(position, 0));
    return true;
}

bool python_stack_add_suspended(struct address_space *space, struct python_runtime *runtime,
                                uint64_t address, struct python_stack *stack) {
    struct chain chain = {.space = space,
                          .runtime = runtime,
                          .stack = stack,
                          .is_full_check = runtime->reuses_code_objects};
    const uint8_t *frame = memory_view(space->memory, address, runtime->layout.frame_locals);
    return frame && stack->count < stack->capacity &&
           add_frame(&chain, address, frame, OWNED_BY_GENERATOR);
}

static ALWAYS_INLINE bool read_frame(struct chain *chain, uint64_t address, uint64_t *previous) {
    const struct python_layout *layout = &chain->runtime->layout;
    struct memory *memory = chain->space->memory;
    size_t size = layout->frame_owner ? layout->frame_owner + 1 : layout->frame_position + 4;
    const uint8_t *frame = memory_view(memory, address, size);
    if (!frame)
        return false;
    // A chunk is freed whole, so one frame in it answers for its callers there.
    if (address - chain->chunk < SMALLEST_CHUNK_BYTES)
        memory->vouched[VOUCHED_PYTHON_FRAMES] = (struct address_range){chain->chunk, address};
    *previous = word_field(frame, layout->frame_previous);
    uint8_t owner = layout->frame_owner ? frame[layout->frame_owner] : 0;
    if (owner >= FIRST_SHIM_OWNER) {
        mark_frames(chain, address);
        return is_shim(owner);
    }
    if (!add_frame(chain, address, frame, owner))
        return false;
    if (layout->frame_is_entry && frame[layout->frame_is_entry]) {
        mark_frames(chain, chain->cframe);
        chain->cframe = memory_word(memory, chain->cframe + layout->cframe_previous);
    }
    return true;
}

// Takes the callers that nearly all frames have, as read_frame() would: those further down in the
// same chunk, at a place that is remembered, and the shims between them. Returns the first other.
static __attribute__((noinline)) uint64_t take_common_frames(struct chain *chain,
                                                             uint64_t address) {
    const struct python_layout *layout = &chain->runtime->layout;
    const struct memory *memory = chain->space->memory;
    struct python_stack *stack = chain->stack;
    struct python_frame *next = &stack->frames[stack->count];
    const struct python_frame *end = &stack->frames[stack->capacity],
                              *end_of_inner = &stack->frames[TRANSIENT_FRAMES_CHECKED];
    struct word_cache_view cache = word_cache_view(chain->space->code_cache);
    struct address_range unread = memory->vouched[VOUCHED_PYTHON_FRAMES];
    uint64_t last_shim = memory->window_start, last_code = UINT64_MAX, last_pointer = 0;
    struct code_position found = {0};
    while (next < end) {
        const uint8_t *frame = (const uint8_t *)address;
        if (UNLIKELY(address < unread.start || address >= unread.end)) {
            if (address <= last_shim || address >= memory->window_end ||
                memory->window_end - address <= layout->frame_owner ||
                !is_shim(frame[layout->frame_owner]))
                break;
            stack->count = next - stack->frames;
            mark_frames(chain, last_shim = address);
            address = word_field(frame, layout->frame_previous);
            continue;
        }
        if (address + layout->frame_owner >= unread.end || frame[layout->frame_owner] ||
            (layout->frame_is_entry && frame[layout->frame_is_entry]))
            break;
        uint64_t code = word_field(frame, layout->frame_code) & ~(uint64_t)REFERENCE_TAG_MASK;
        uint64_t pointer = word_field(frame, layout->frame_position);
        uint64_t position = pointer - code - layout->code_bytecode;
        if (code != last_code || pointer != last_pointer) { // else it has called itself
            uint64_t key = key_of_place(code, word_field(frame, layout->frame_globals), pointer);
            if (position > MAX_BYTECODE_BYTES || !code_position_recall(cache, key, &found) ||
                (found.is_transient && next < end_of_inner))
                break;
            last_code = code;
            last_pointer = pointer;
        }
        unread.end = address;
        address = word_field(frame, layout->frame_previous);
        set_frame(next++, unread.end, found, position);
    }
    stack->count = next - stack->frames;
    return address;
}

// Adds the whole chain, or nothing.
static ALWAYS_INLINE bool read_chain(struct chain *chain, uint64_t frame) {
    struct python_stack *stack = chain->stack;
    size_t count_before = chain->first_unmarked = stack->count;
    const struct python_layout *layout = &chain->runtime->layout;
    bool has_common_frames = chain->space->memory->is_own && !chain->is_full_check &&
                             layout->thread_chunk && !layout->frame_copy;
    uint64_t landmark = 0; // moved on at each power of two, to notice a loop
    for (size_t steps = 1; frame && stack->count < stack->capacity; steps++) {
        bool loops = frame == landmark;
        if ((steps & (steps - 1)) == 0)
            landmark = frame;
        if (loops || !read_frame(chain, frame, &frame)) {
            stack->count = count_before;
            return false;
        }
        if (has_common_frames)
            frame = take_common_frames(chain, frame);
    }
    mark_frames(chain, UNKNOWN_MARKER);
    return true;
}

// 3.11 may show a loop's _PyCFrame before its first frame is there and marked as the entry. Every
// frame would then be taken for that of the next loop inwards.
static bool is_entering_loop(const struct chain *chain, uint64_t cframe) {
    const struct python_layout *layout = &chain->runtime->layout;
    struct memory *memory = chain->space->memory;
    uint64_t outer = memory_word(memory, cframe + layout->cframe_previous);
    uint64_t caller = outer ? memory_word(memory, outer + layout->cframe_frame) : 0;
    uint64_t address = memory_word(memory, cframe + layout->cframe_frame);
    const uint8_t *frame = caller ? memory_view(memory, address, layout->frame_owner + 1) : NULL;
    return frame && (address == caller || (word_field(frame, layout->frame_previous) == caller &&
                                           !frame[layout->frame_is_entry]));
}

static ALWAYS_INLINE bool read_thread_state(struct chain *chain, uint64_t state) {
    const struct python_layout *layout = &chain->runtime->layout;
    struct memory *memory = chain->space->memory;
    uint64_t top = memory_word(memory, state + layout->thread_frame);
    chain->chunk = layout->thread_chunk ? memory_word(memory, state + layout->thread_chunk) : 0;
    if (!layout->cframe_previous)
        return read_chain(chain, top);
    if (layout->frame_is_entry && is_entering_loop(chain, top))
        top = memory_word(memory, top + layout->cframe_previous);
    // The loop publishes its _PyCFrame just before it fills it in: then the one outside holds.
    for (int tries = 0; tries < 2 && top; tries++) {
        chain->cframe = top;
        if (read_chain(chain, memory_word(memory, top + layout->cframe_frame)))
            return true;
        top = memory_word(memory, top + layout->cframe_previous);
    }
    return false;
}

uint64_t python_gil_address(struct memory *memory, const struct python_runtime *runtime,
                            uint64_t state) {
    const struct python_layout *layout = &runtime->layout;
    if (layout->runtime_gil)
        return runtime->address + layout->runtime_gil;
    uint64_t interpreter =
        memory_word(memory, state ? state + layout->thread_interpreter
                                  : runtime->address + layout->runtime_interpreters);
    return memory_word(memory, interpreter + layout->interpreter_gil_pointer);
}

static void read_interpreter_state(const struct chain *chain, uint64_t state) {
    const struct python_runtime *runtime = chain->runtime;
    const struct python_layout *layout = &runtime->layout;
    struct memory *memory = chain->space->memory;
    uint64_t interpreter = memory_word(memory, state + layout->thread_interpreter);
    uint64_t gil = python_gil_address(memory, runtime, state);
    chain->stack->holds_gil = memory_u32(memory, gil + layout->gil_locked) == 1 &&
                              memory_word(memory, gil + layout->gil_holder) == state;
    uint64_t gc = layout->runtime_gc ? runtime->address + layout->runtime_gc
                                     : interpreter + layout->interpreter_gc;
    chain->stack->interpreter_is_collecting =
        memory_u32(memory, gc + layout->gc_collecting) == 1 &&
        (!layout->gc_youngest ||
         memory_word(memory, gc + layout->gc_youngest) == gc + layout->gc_generations);
}

// Adds the frames of `state` if it is this thread's. Returns whether there were any.
static ALWAYS_INLINE bool try_thread_state(struct chain *chain, struct python_thread *thread,
                                           uint64_t state) {
    struct python_stack *stack = chain->stack;
    uint32_t pthread_offset = chain->runtime->layout.thread_pthread;
    if (memory_word(chain->space->memory, state + pthread_offset) != thread->pthread)
        return false;
    size_t count_before = stack->count;
    stack->is_torn |= !read_thread_state(chain, state);
    if (!count_before) {
        read_interpreter_state(chain, state);
        thread->state = state;
    }
    return stack->count > count_before;
}

// CPython's own way to the state is thread-local storage, whose first use may allocate and which
// cannot be called from outside. So the lists are searched, and the answer remembered.
void python_stack_read(struct address_space *space, struct python_runtime *runtime,
                       struct python_thread *thread, struct python_stack *stack) {
    const struct python_layout *layout = &runtime->layout;
    struct memory *memory = space->memory;
    struct chain chain = {.space = space,
                          .runtime = runtime,
                          .stack = stack,
                          .is_full_check = runtime->reuses_code_objects ||
                                           ++thread->walks % WALKS_PER_FULL_CHECK == 0};
    uint64_t interpreter = memory_word(memory, runtime->address + layout->runtime_interpreters);
    if (!interpreter)
        return;
    uint64_t next = memory_word(memory, interpreter + layout->interpreter_next);
    if (!next && thread->state && try_thread_state(&chain, thread, thread->state))
        return;

    // The newest interpreter comes first, and it is the one that an older one has called.
    *stack = (struct python_stack){.frames = stack->frames, .capacity = stack->capacity};
    for (int i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
        uint64_t state = memory_word(memory, interpreter + layout->interpreter_threads);
        for (int j = 0; state && j < MAX_THREADS && !try_thread_state(&chain, thread, state); j++)
            state = memory_word(memory, state + layout->thread_next);
        interpreter = memory_word(memory, interpreter + layout->interpreter_next);
    }
}
