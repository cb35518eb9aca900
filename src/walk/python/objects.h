// Python's objects, read without the interpreter's help. Runs in the signal handler: no lock, no
// allocation, no exit.
//
// CPython publishes little of how an object keeps its attributes, so whatever is read is checked,
// and a version that differs gives nothing rather than something wrong. Any address may be given;
// 0 stands for no object.
#pragma once

#include "walk/python/code.h"

enum { WORD_BYTES = sizeof(uint64_t), REFERENCE_TAG_MASK = 3 };

// In words after the header that all objects have.
enum type_field {
    TYPE_NAME = 1,
    TYPE_BASIC_SIZE = 2,
    TYPE_FLAGS = 19,
    TYPE_BASE = 30,
    TYPE_DICT = 31,
    TYPE_DICT_OFFSET = 34,
};

#define TYPE_HAS_MANAGED_DICT (UINT64_C(1) << 4)
#define TYPE_IS_CLASS (UINT64_C(1) << 9) // made at run time
#define TYPE_IS_INT (UINT64_C(1) << 24)
#define TYPE_IS_LIST (UINT64_C(1) << 25)
#define TYPE_IS_TUPLE (UINT64_C(1) << 26)
#define TYPE_IS_STRING (UINT64_C(1) << 28)
#define TYPE_IS_DICT (UINT64_C(1) << 29)
#define TYPE_IS_TYPE (UINT64_C(1) << 31)

struct python_objects {
    struct memory *memory;
    const struct python_runtime *runtime;
    uint32_t most_keys; // that a look-up reads; 0 for a small dict's
};

static inline uint64_t python_field_address(const struct python_objects *objects, uint64_t object,
                                            uint64_t word) {
    return object + objects->runtime->layout.object_type + (1 + word) * WORD_BYTES;
}

// The word that stands `word` words after the object's header.
static inline uint64_t python_field(const struct python_objects *objects, uint64_t object,
                                    uint64_t word) {
    return object ? memory_word(objects->memory, python_field_address(objects, object, word)) : 0;
}

static inline uint64_t python_type_of(const struct python_objects *objects, uint64_t object) {
    return python_field(objects, object, (uint64_t)-1);
}

static inline bool python_is(const struct python_objects *objects, uint64_t object,
                             uint64_t type_flags) {
    return python_field(objects, python_type_of(objects, object), TYPE_FLAGS) & type_flags;
}

// False unless it is a str.
bool python_text_read(const struct python_objects *objects, uint64_t object,
                      struct python_string *string);
bool python_text_is(const struct python_objects *objects, uint64_t object, const char *ascii);

// A dict's entries, in the order in which they were added.
struct python_entries {
    uint64_t count, first_key, entry_bytes;
    uint64_t values; // 0 if the entries hold them
};

struct python_entries python_dict_entries(const struct python_objects *objects, uint64_t dict);
uint64_t python_entry_key(const struct python_objects *objects, struct python_entries entries,
                          uint64_t index);
uint64_t python_entry_value(const struct python_objects *objects, struct python_entries entries,
                            uint64_t index);
// By a key that is a str, among the first `most_keys`.
uint64_t python_dict_item(const struct python_objects *objects, uint64_t dict, const char *key);
// One that the object itself holds, not its class.
uint64_t python_attribute(const struct python_objects *objects, uint64_t object, const char *name);
// Of a list or a tuple.
uint64_t python_item(const struct python_objects *objects, uint64_t sequence, uint64_t index);
// -1 unless it is an int from 0 to 2^60.
int64_t python_size_value(const struct python_objects *objects, uint64_t object);
