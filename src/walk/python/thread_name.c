// Runs in the signal handler: no lock, no allocation, no exit.
//
// The outermost frame of such a thread is Thread._bootstrap, and the name is its self._name.
// CPython publishes little of how an object keeps its attributes, so whatever is read is checked,
// and a version that differs gives no name rather than a wrong one.
#include "walk/python/thread_name.h"

#include "base/safe/cursor.h"
#include "base/safe/utf8.h"
#include "walk/python/code.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    MAX_FRAMES = 4096,
    MAX_ATTRIBUTES = 256,
    FIRST_SHIM_OWNER = 3,
    REFERENCE_TAG_MASK = 3,
    TYPE_DICT_OFFSET_WORD = 34, // tp_dictoffset, in words after an object's header
    // Somewhere among these words a class keeps the keys that its instances share.
    FIRST_SHARED_KEYS_WORD = 96,
    LAST_SHARED_KEYS_WORD = 128,
    KEYS_ARE_GENERAL = 0,
    KEYS_ARE_SHARED = 2,
};

struct objects {
    struct memory *memory;
    const struct python_runtime *runtime;
    uint32_t minor_version;
    uint64_t header_bytes; // of any object
    uint64_t string_type;
};

static uint64_t word_at(const struct objects *objects, uint64_t address) {
    return memory_word(objects->memory, address);
}

static uint64_t type_of(const struct objects *objects, uint64_t object) {
    return word_at(objects, object + objects->runtime->layout.object_type);
}

static bool read_string(const struct objects *objects, uint64_t address,
                        struct python_string *string) {
    return type_of(objects, address) == objects->string_type &&
           python_string_read(objects->memory, objects->runtime, address, string);
}

static bool string_is(const struct objects *objects, uint64_t address, struct byte_span ascii) {
    struct python_string string;
    return read_string(objects, address, &string) && string.characters.size == ascii.size &&
           memcmp(string.characters.bytes, ascii.bytes, ascii.size) == 0;
}
#define STRING_IS(objects, address, literal)                                                       \
    string_is(objects, address, (struct byte_span){(const uint8_t *)(literal), sizeof(literal) - 1})

static void encode(struct python_string string, struct python_thread_name *name) {
    struct cursor characters = cursor_over(string.characters.bytes, string.characters.size);
    *name = (struct python_thread_name){0};
    size_t length = 0;
    for (uint32_t character = 0; length + UTF8_MAX_BYTES < sizeof name->text &&
                                 cursor_copy(&characters, &character, string.character_bytes);)
        length += utf8_encode(character, (uint8_t *)name->text + length);
}

static uint64_t outermost_frame(const struct objects *objects, uint64_t state) {
    const struct python_layout *layout = &objects->runtime->layout;
    uint64_t frame = word_at(objects, state + layout->thread_frame), outermost = 0;
    if (layout->cframe_previous)
        frame = word_at(objects, frame + layout->cframe_frame);
    for (int i = 0; frame && i < MAX_FRAMES; i++) {
        uint8_t owner = 0;
        if (layout->frame_owner)
            memory_read(objects->memory, frame + layout->frame_owner, &owner, 1);
        outermost = owner < FIRST_SHIM_OWNER ? frame : outermost;
        frame = word_at(objects, frame + layout->frame_previous);
    }
    return outermost;
}

// `values` is 0 if the entries hold them.
static uint64_t find_name_in(const struct objects *objects, uint64_t keys, uint64_t values) {
    uint64_t count, entries, key_offset = WORD_BYTES, entry_bytes = 3 * WORD_BYTES;
    if (objects->minor_version <= 10) {
        uint64_t slots = word_at(objects, keys + WORD_BYTES);
        count = word_at(objects, keys + 4 * WORD_BYTES);
        entries = keys + 5 * WORD_BYTES + slots * (slots <= UINT8_MAX ? 1 : 2);
    } else {
        uint32_t sizes_and_kind = memory_u32(objects->memory, keys + WORD_BYTES);
        count = word_at(objects, keys + 3 * WORD_BYTES);
        entries = keys + 4 * WORD_BYTES + (UINT64_C(1) << (sizes_and_kind >> 8 & 31));
        if ((sizes_and_kind >> 16 & 0xff) != KEYS_ARE_GENERAL) {
            key_offset = 0;
            entry_bytes = 2 * WORD_BYTES;
        }
    }
    for (uint64_t i = 0; i < count && count <= MAX_ATTRIBUTES; i++) {
        uint64_t key = entries + i * entry_bytes + key_offset;
        if (STRING_IS(objects, word_at(objects, key), "_name"))
            return word_at(objects, values ? values + i * WORD_BYTES : key + WORD_BYTES);
    }
    return 0;
}

// From 3.13 an array of values begins with its sizes.
static uint64_t first_value(const struct objects *objects, uint64_t values) {
    return values && objects->minor_version >= 13 ? values + WORD_BYTES : values;
}

static uint64_t find_name_in_dict(const struct objects *objects, uint64_t dict) {
    uint64_t keys_field = dict + objects->header_bytes + 2 * WORD_BYTES;
    return find_name_in(objects, word_at(objects, keys_field),
                        first_value(objects, word_at(objects, keys_field + WORD_BYTES)));
}

static uint64_t find_name_in_values(const struct objects *objects, uint64_t type, uint64_t values) {
    for (uint64_t word = FIRST_SHARED_KEYS_WORD; word <= LAST_SHARED_KEYS_WORD; word++) {
        uint64_t keys = word_at(objects, type + word * WORD_BYTES);
        bool are_keys =
            (memory_u32(objects->memory, keys + WORD_BYTES) >> 16 & 0xff) == KEYS_ARE_SHARED;
        uint64_t name = are_keys ? find_name_in(objects, keys, values) : 0;
        if (name)
            return name;
    }
    return 0;
}

// From 3.11 an object has no dict until one is asked for; the pointers lie before the object.
static uint64_t find_name(const struct objects *objects, uint64_t self) {
    uint64_t type = type_of(objects, self);
    if (objects->minor_version <= 10) {
        uint64_t field = type + objects->header_bytes + TYPE_DICT_OFFSET_WORD * WORD_BYTES;
        return find_name_in_dict(objects, word_at(objects, self + word_at(objects, field)));
    }
    uint64_t dict =
        word_at(objects, self - (objects->runtime->is_free_threaded ? 1 : 3) * WORD_BYTES);
    if (dict && dict % 2 == 0)
        return find_name_in_dict(objects, dict);
    uint64_t values = objects->minor_version == 11   ? word_at(objects, self - 4 * WORD_BYTES)
                      : objects->minor_version == 12 ? dict + 1
                                                     : self + objects->header_bytes;
    return find_name_in_values(objects, type, first_value(objects, values));
}

bool python_thread_name_read(struct memory *memory, const struct python_runtime *runtime,
                             const struct python_thread *thread, struct python_thread_name *name) {
    const struct python_layout *layout = &runtime->layout;
    uint64_t state = thread->state;
    if (!state || memory_word(memory, state + layout->thread_pthread) != thread->pthread)
        return false;
    struct objects objects = {memory, runtime, layout->minor_version,
                              layout->object_type + WORD_BYTES};
    uint64_t frame = outermost_frame(&objects, state), untagged = ~(uint64_t)REFERENCE_TAG_MASK;
    struct code_object code;
    if (!code_object_read(memory, runtime, word_at(&objects, frame + layout->frame_code) & untagged,
                          &code))
        return false;
    objects.string_type = type_of(&objects, code.name);
    if (!STRING_IS(&objects, code.name, "Thread._bootstrap") &&
        !STRING_IS(&objects, code.name, "_bootstrap"))
        return false;
    uint64_t self = word_at(&objects, frame + layout->frame_locals) & untagged;
    struct python_string string;
    if (!read_string(&objects, find_name(&objects, self), &string))
        return false;
    encode(string, name);
    return name->text[0] != '\0';
}
