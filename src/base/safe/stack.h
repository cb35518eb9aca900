// A sampled stack, as the walker gives it and the stream stores it. Plain data, used in the signal
// handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/common.h"

// Of native frames, and of Python frames. A deeper stack keeps its inner end and is incomplete.
enum { MAX_STACK_DEPTH = 65536 };

// In one process; their ids are below these.
enum { MAX_MODULES = 1 << 12, MAX_CODE_OBJECTS = 1 << 24 };

// The numbers are stored in streams: add to them, never renumber.
enum stack_frame_kind {
    STACK_FRAME_NATIVE = 0,
    STACK_FRAME_GUESSED = 1, // native, and no unwind rule led from it to its caller
    STACK_FRAME_PYTHON = 2,
};

// The owner of a native frame in no module, whose place is then its address.
enum { GENERATED_CODE = 0 };

struct stack_frame {
    // Native: an address inside the instruction, less the module's load bias. Python: see
    // python_place().
    uint64_t place;
    uint32_t owner; // the id of the module, or of the code object
    uint32_t kind;
};

enum { PYTHON_LINE_BITS = 24 };

// The executing line, or 0; and the instruction's offset in 16-bit units plus one, or 0.
static inline uint64_t python_place(uint32_t line, uint32_t instruction_plus_one) {
    return (uint64_t)instruction_plus_one << PYTHON_LINE_BITS | line;
}

struct byte_span {
    const uint8_t *bytes;
    size_t size;
};

// A string as CPython keeps it.
struct python_string {
    struct byte_span characters;
    uint8_t character_bytes; // 1 (Latin-1), 2 or 4
};

// What must outlive a code object to name its frames.
struct python_code {
    struct python_string name;
    struct python_string file;
    uint32_t first_line;
};
