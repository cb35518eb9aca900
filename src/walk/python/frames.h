// Reads a thread's Python frames. Runs in the signal handler: no lock, no allocation, no exit.
//
// The thread may have been stopped halfway through linking a frame, so every pointer is checked.
#pragma once

#include "walk/address_space.h"
#include "walk/python/runtime.h"

#define UNKNOWN_MARKER UINT64_MAX

struct python_frame {
    struct stack_frame frame;
    // From 3.11: an address in the native frame of the interpreter loop that runs this one; 0 if
    // that loop also runs the frame before.
    uint64_t marker;
    uint64_t address; // of the interpreter's own frame, or 0 if it is not running
    bool is_library;  // by the look of its path
};

struct python_stack {
    struct python_frame *frames; // innermost first
    size_t count;
    size_t capacity;
    bool is_torn; // the chain could not be read, and is left out
    bool holds_gil;
    bool interpreter_is_collecting;
};

// What is remembered of a thread between walks. Begin with `pthread` alone.
struct python_thread {
    uint64_t pthread; // its pthread_t, which is also its thread pointer (fs_base)
    uint64_t state;   // its PyThreadState, as last found
    uint32_t walks;
    uint32_t operand_turns, reading_debt; // see walk/operands/sampling.c
};

void python_stack_read(struct address_space *space, struct python_runtime *runtime,
                       struct python_thread *thread, struct python_stack *stack);
// Adds the frame of a coroutine or a generator. False if it cannot be read, or there is no room.
bool python_stack_add_suspended(struct address_space *space, struct python_runtime *runtime,
                                uint64_t address, struct python_stack *stack);

// Of the interpreter of that PyThreadState; if `state` is 0, of the newest. 0 if there is none yet.
uint64_t python_gil_address(struct memory *memory, const struct python_runtime *runtime,
                            uint64_t state);
