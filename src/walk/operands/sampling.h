// Decides at which samples a frame's operands are read, and reads them. Runs in the signal handler:
// no lock, no allocation, no exit.
//
// A reading costs several samples. So an instruction is read at its first few samples and then at
// ever longer intervals, and a thread that keeps meeting new ones is held to a share of its
// samples.
#pragma once

#include "walk/walk.h"

// The program's objects may be freed or unmapped at any moment, by any thread, so they are read
// only through copies.
struct object_memory {
    struct memory memory;
    // Both are optional. Before each reading; false if there can be none.
    bool (*begin)(struct object_memory *memory);
    // May end all views, to make room for more.
    void (*forget)(struct object_memory *memory);
};

// One frame at one sample.
struct frame_visit {
    const struct python_frame *frame;
    size_t frames_below;
    uint64_t number; // among the samples of its instruction
};

struct due_visits {
    size_t count; // mostly 0
    struct frame_visit list[2];
};

// After a walk, counts the visits of two of its frames, and lists those that are due for a reading.
void operands_choose(struct address_space *space, struct python_thread *thread,
                     const struct walk_result *walk, const struct walk_buffers *buffers,
                     struct due_visits *due);
// While the thread still stands where it did.
void operands_read(struct address_space *space, struct object_memory *copies,
                   const struct python_runtime *runtime, const struct due_visits *due);
