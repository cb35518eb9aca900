// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/layout.h"

// In the table: the offset is stored this far into _Py_DebugOffsets.
#define FROM_DEBUG_OFFSETS 0x80000000u
#define PUBLISHED_AT(position) (FROM_DEBUG_OFFSETS | (position))

enum { MAX_OFFSET_BYTES = 1 << 20, FREE_THREADED_POSITION = 16 };

static const struct python_layout layouts[] = {
#include "walk/python/layouts.inc"
};

_Static_assert(ARRAY_COUNT(layouts) == NEWEST_PYTHON_MINOR - OLDEST_PYTHON_MINOR + 1,
               "one layout for each version");

static bool read_published_offsets(struct memory *memory, uint64_t runtime,
                                   struct python_layout *layout) {
    const char *cookie = memory_view(memory, runtime, 8);
    if (!cookie || memcmp(cookie, "xdebugpy", 8) != 0)
        return false;
    uint32_t fields[sizeof *layout / sizeof(uint32_t)];
    memcpy(fields, layout, sizeof fields);
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
        if (!(fields[i] & FROM_DEBUG_OFFSETS))
            continue;
        uint64_t offset = memory_word(memory, runtime + (fields[i] & ~FROM_DEBUG_OFFSETS));
        if (offset > MAX_OFFSET_BYTES)
            return false;
        fields[i] = offset;
    }
    memcpy(layout, fields, sizeof fields);
    layout->gil_holder -= layout->interpreter_gil;
    layout->gil_locked -= layout->interpreter_gil;
    return true;
}

bool python_layout_find(struct memory *memory, uint64_t runtime, uint32_t minor_version,
                        struct python_layout *layout, bool *is_free_threaded) {
    for (size_t i = 0; i < ARRAY_COUNT(layouts); i++) {
        if (layouts[i].minor_version != minor_version)
            continue;
        *layout = layouts[i];
        bool is_published = layout->runtime_interpreters & FROM_DEBUG_OFFSETS;
        *is_free_threaded = is_published && memory_word(memory, runtime + FREE_THREADED_POSITION);
        return !is_published || read_published_offsets(memory, runtime, layout);
    }
    return false;
}
