// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/cells.h"

#include "base/safe/cursor.h"
#include "base/safe/utf8.h"
#include "walk/python/objects.h"

enum { MOST_KEYS = 1 << 15, MOST_TRIES = 3, MOST_PROBES = 16 };

static bool read_cell_file(const struct python_objects *objects, uint64_t object,
                           struct python_string *file) {
    return python_text_read(objects, object, file) && is_cell_file(*file);
}

// Its place in the set, which holds 0 if it is new; NULL if it is there, or there is no room.
static uint32_t *place_of_new(struct notebook_cells *cells, struct python_string file,
                              uint32_t *hash) {
    uint64_t sum = 0;
    for (size_t i = 0; i < file.characters.size; i++)
        sum = sum * 257 + file.characters.bytes[i];
    *hash = (uint32_t)hash_u64(sum) ?: 1;
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        uint32_t *place = &cells->copied_files[(*hash + probe) % MAX_CELLS];
        if (!*place || *place == *hash)
            return *place ? NULL : place;
    }
    return NULL;
}

// Returns the new size. What does not fit is left out.
static size_t append_utf8(uint8_t *bytes, size_t size, size_t capacity,
                          struct python_string string) {
    struct cursor characters = cursor_over(string.characters.bytes, string.characters.size);
    for (uint32_t character = 0; size + UTF8_MAX_BYTES < capacity &&
                                 cursor_copy(&characters, &character, string.character_bytes);)
        size += utf8_encode(character, bytes + size);
    return size;
}

// Returns the text's size. `length` is its characters, without the line breaks at its end.
static size_t copy_lines(const struct python_objects *objects, uint64_t lines, uint8_t *text,
                         uint64_t *length) {
    size_t size = 0;
    struct python_string line;
    uint64_t object, characters = 0;
    for (size_t i = 0; python_text_read(objects, object = python_item(objects, lines, i), &line);
         i++) {
        if (size + UTF8_MAX_BYTES * (line.characters.size + 1) >= MAX_CELL_BYTES)
            break;
        size_t start = size;
        size = append_utf8(text, size, MAX_CELL_BYTES, line);
        if (size == start || text[size - 1] != '\n') // a very long line has been cut
            text[size++] = '\n';
        characters += python_field(objects, object, 0);
        *length = size - start > 1 ? characters - 1 : *length;
    }
    return size;
}

static bool begins_text(struct python_string string, struct byte_span text) {
    struct cursor characters = cursor_over(string.characters.bytes, string.characters.size);
    struct cursor rest = cursor_over(text.bytes, text.size);
    for (uint32_t character = 0; cursor_copy(&characters, &character, string.character_bytes);) {
        uint8_t encoded[UTF8_MAX_BYTES];
        size_t size = utf8_encode(character, encoded);
        const uint8_t *next = cursor_bytes(&rest, size);
        if (!next || memcmp(next, encoded, size) != 0)
            return false;
    }
    return true;
}

// The list In holds each cell's text at its number. Of equal cells the latest counts.
static uint32_t find_number(const struct python_objects *objects, uint64_t inputs,
                            struct byte_span text, uint64_t length) {
    for (uint64_t number = MIN(python_field(objects, inputs, 0), MOST_KEYS); number-- > 1;) {
        uint64_t input = python_item(objects, inputs, number);
        struct python_string string;
        if (python_field(objects, input, 0) == length &&
            python_text_read(objects, input, &string) && begins_text(string, text))
            return number;
    }
    return 0;
}

// A module's dict, a method's function and (from 3.10) a function's globals each come first.
static uint64_t find_line_cache(const struct python_objects *objects, uint64_t globals) {
    uint64_t function = python_field(objects, python_dict_item(objects, globals, "get_ipython"), 0);
    uint64_t dict = python_field(objects, function, objects->runtime->layout.minor_version < 10);
    dict = python_field(objects, python_dict_item(objects, dict, "sys"), 0);
    dict = python_dict_item(objects, dict, "modules");
    dict = python_field(objects, python_dict_item(objects, dict, "linecache"), 0);
    return python_dict_item(objects, dict, "cache");
}

static void copy_new_cells(struct address_space *space, const struct python_objects *objects,
                           uint64_t globals) {
    enum { LINES_IN_ENTRY = 2 };
    struct notebook_cells *cells = space->notebook_cells;
    struct python_entries cache = python_dict_entries(objects, find_line_cache(objects, globals));
    uint64_t inputs = python_dict_item(objects, globals, "_ih");
    for (uint64_t i = 0; i < MIN(cache.count, MOST_KEYS); i++) {
        struct python_string file;
        uint32_t hash, *place;
        if (!read_cell_file(objects, python_entry_key(objects, cache, i), &file) ||
            !(place = place_of_new(cells, file, &hash)))
            continue;
        uint64_t length = 0;
        uint64_t lines =
            python_item(objects, python_entry_value(objects, cache, i), LINES_IN_ENTRY);
        struct byte_span text = {cells->text, copy_lines(objects, lines, cells->text, &length)};
        cells->file[append_utf8((uint8_t *)cells->file, 0, sizeof cells->file, file)] = '\0';
        *place = hash;
        space->define_cell(
            space,
            &(struct notebook_cell){cells->file, find_number(objects, inputs, text, length), text});
    }
}

// False if the frame is a cell's, and its text could not be had this time.
static bool examine(struct address_space *space, const struct python_runtime *runtime,
                    uint64_t frame) {
    const struct python_layout *layout = &runtime->layout;
    struct python_objects objects = {space->memory, runtime, MOST_KEYS};
    struct notebook_cells *cells = space->notebook_cells;
    uint64_t code =
        memory_word(space->memory, frame + layout->frame_code) & ~(uint64_t)REFERENCE_TAG_MASK;
    struct python_string file;
    uint32_t hash;
    if (!read_cell_file(&objects, memory_word(space->memory, code + layout->code_file), &file))
        return true;
    if (atomic_exchange(&cells->is_in_use, true))
        return false;
    if (place_of_new(cells, file, &hash))
        copy_new_cells(space, &objects, memory_word(space->memory, frame + layout->frame_globals));
    bool is_copied = !place_of_new(cells, file, &hash);
    cells->is_in_use = false;
    return is_copied;
}

void notebook_cells_note(struct address_space *space, const struct python_runtime *runtime,
                         const struct python_stack *stack) {
    enum { KEY_OF_TRIES = 0xce11, MOST_FRAMES = 16 };
    uint32_t last_code = 0;
    for (size_t i = 0, count = 0; i < stack->count && count < MOST_FRAMES; i++) {
        const struct python_frame *frame = &stack->frames[i];
        if (frame->is_library || !frame->address || frame->frame.owner == last_code)
            continue;
        count++;
        last_code = frame->frame.owner;
        uint64_t key = hash_combine(hash_u64(KEY_OF_TRIES), frame->frame.owner);
        uint64_t tries = word_cache_get(space->code_cache, key);
        if (UNLIKELY(tries < MOST_TRIES))
            word_cache_put(space->code_cache, key,
                           examine(space, runtime, frame->address) ? MOST_TRIES : tries + 1);
    }
}
