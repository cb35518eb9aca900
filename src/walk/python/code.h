// From a code object and a position in it to an id and a line. Runs in the signal handler: no lock,
// no allocation, no exit.
#pragma once

#include "walk/address_space.h"
#include "walk/python/runtime.h"

// The fixed part of a code object.
struct code_object {
    uint64_t address;
    uint64_t name;
    uint64_t file;
    uint64_t line_table;
    uint64_t function; // that runs it, where a frame says; else 0
    uint32_t first_line;
    uint32_t prelude_bytes;              // from 3.11: what runs before the frame counts as started
    uint32_t variable_count, stack_size; // from 3.11: in slots, which a frame has in this order
};

// False if there is no code object at `address`.
bool code_object_read(struct memory *memory, const struct python_runtime *runtime, uint64_t address,
                      struct code_object *code);

// Where a frame is.
struct code_position {
    uint32_t code_id;
    uint32_t line;
    bool is_library;   // by the look of its file's path
    bool is_transient; // it seems to be from exec or eval, whose code is soon freed
};

// The cache holds one for each code object, and one for each position in it that has been sampled.
union cached_code {
    uint64_t word;
    struct {
        uint64_t id : 24;
        uint64_t line : 22;
        uint64_t is_transient : 1;
        uint64_t is_library : 1;
        uint64_t contents_hash : 16;
    };
};

static inline struct code_position code_position_of(union cached_code cached) {
    return (struct code_position){cached.id, cached.line, cached.is_library, cached.is_transient};
}

// `key` stands for the code object and the position. False if nothing is remembered under it.
static inline bool code_position_recall(struct word_cache_view cache, uint64_t key,
                                        struct code_position *position) {
    union cached_code cached = {.word = word_cache_view_get(cache, key)};
    *position = code_position_of(cached);
    return cached.word != 0;
}

// Reads what the code object points to, and remembers the answer. Code objects die and a new one
// may give the same key: if it finds that, it sets the runtime's `reuses_code_objects`.
bool code_position_locate(struct address_space *space, struct python_runtime *runtime,
                          const struct code_object *code, uint64_t position_bytes, uint64_t key,
                          struct code_position *position);

// Has the instructions kept, unless they have been. Code that does not look like a library's needs
// no such call.
void code_attach_bytecode(struct address_space *space, const struct python_runtime *runtime,
                          const struct code_object *code, uint32_t code_id);

// The characters are a view. The object's type is not checked.
bool python_string_read(struct memory *memory, const struct python_runtime *runtime,
                        uint64_t address, struct python_string *string);

// Whether a code object of this file name is a notebook cell's.
bool is_cell_file(struct python_string file);

// A field of a structure that memory_view() has shown.
static inline uint64_t word_field(const uint8_t *structure, uint32_t offset) {
    uint64_t value;
    memcpy(&value, structure + offset, sizeof value);
    return value;
}

static inline int32_t int_field(const uint8_t *structure, uint32_t offset) {
    int32_t value;
    memcpy(&value, structure + offset, sizeof value);
    return value;
}
