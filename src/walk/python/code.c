// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/code.h"

#include "walk/python/lines.h"

enum {
    MAX_STRING_CHARACTERS = 4096,
    MAX_LINE_TABLE_BYTES = 64 << 20,
    HASHED_BYTES = 256,
    MAX_LINE = (1 << 22) - 1,
    MAX_ATTACHED_BYTES = 1 << 20,
};

struct code_contents {
    struct python_code names;
    struct byte_span line_table;
    uint16_t hash;
};

static bool is_code_type(struct memory *memory, const struct python_runtime *runtime,
                         uint64_t type) {
    if (LIKELY(type == runtime->code_type))
        return true;
    // A program that embeds Python may hold the loader's copy of the type. The name is shared.
    uint32_t type_name = runtime->layout.bytes_size + sizeof(uint64_t);
    return memory_word(memory, type + type_name) ==
           memory_word(memory, runtime->code_type + type_name);
}

bool code_object_read(struct memory *memory, const struct python_runtime *runtime, uint64_t address,
                      struct code_object *code) {
    const struct python_layout *layout = &runtime->layout;
    size_t size = MAX(layout->code_bytecode, layout->code_line_table + sizeof(uint64_t));
    const uint8_t *bytes = memory_view(memory, address, size);
    if (!bytes || !is_code_type(memory, runtime, word_field(bytes, layout->object_type)))
        return false;
    *code = (struct code_object){.address = address,
                                 .name = word_field(bytes, layout->code_name),
                                 .file = word_field(bytes, layout->code_file),
                                 .line_table = word_field(bytes, layout->code_line_table),
                                 .first_line = int_field(bytes, layout->code_first_line)};
    if (layout->code_bytecode) {
        // _co_firsttraceable is not published; only co_extra lies between it and the bytecode.
        uint32_t fixed_end = layout->code_copies ? layout->code_copies : layout->code_bytecode;
        code->prelude_bytes = 2 * (uint32_t)int_field(bytes, fixed_end - 2 * sizeof(uint64_t));
        // Nor are these, which stand on either side of co_firstlineno.
        code->stack_size = int_field(bytes, layout->code_first_line - sizeof(int32_t));
        code->variable_count = int_field(bytes, layout->code_first_line + sizeof(int32_t));
    }
    return true;
}

bool python_string_read(struct memory *memory, const struct python_runtime *runtime,
                        uint64_t address, struct python_string *string) {
    enum { KIND_MASK = 7, COMPACT = 1 << 3, ASCII = 1 << 4 };
    const struct python_layout *layout = &runtime->layout;
    const uint8_t *header = memory_view(memory, address, layout->string_ascii_data);
    if (!header)
        return false;
    unsigned interned_bits = runtime->is_free_threaded && layout->minor_version >= 14 ? 8 : 2;
    uint32_t state = (uint32_t)int_field(header, layout->string_state) >> interned_bits;
    uint64_t length = word_field(header, layout->string_length), kind = state & KIND_MASK;
    uint64_t data = address + layout->string_ascii_data;
    // Any other string has a longer header: a UTF-8 copy, and until 3.12 a wide one.
    if (!(state & ASCII) || !(state & COMPACT))
        data += (layout->minor_version >= 12 ? 2 : 3) * sizeof(uint64_t);
    if (!(state & COMPACT))
        data = memory_word(memory, data);
    size_t size = MIN(length, MAX_STRING_CHARACTERS) * kind;
    *string = (struct python_string){{memory_view(memory, data, size), size}, kind};
    return string->characters.bytes && (kind == 1 || kind == 2 || kind == 4);
}

static uint64_t hash_span(uint64_t hash, struct byte_span span) {
    struct cursor bytes = cursor_over(span.bytes, MIN(span.size, HASHED_BYTES));
    while (cursor_left(&bytes) >= sizeof(uint64_t))
        hash = hash_u64(hash ^ cursor_u64(&bytes));
    while (cursor_left(&bytes))
        hash = hash * 257 + cursor_u8(&bytes);
    return hash_u64(hash + span.size);
}

static bool starts_with(struct python_string string, const char *ascii) {
    return string.characters.size >= strlen(ascii) &&
           !memcmp(string.characters.bytes, ascii, strlen(ascii));
}

// The methods that dataclasses and namedtuple compile all have one name. Only their functions have
// the class's.
static void name_generated_method(struct memory *memory, const struct python_runtime *runtime,
                                  const struct code_object *code, struct python_code *names) {
    if (LIKELY(!starts_with(names->file, "<string>")) || !code->function ||
        !(starts_with(names->name, "__create_fn__.") ||
          (starts_with(names->name, "<lambda>") && code->first_line == 1)))
        return;
    // After its type, a function has its globals, builtins, name, qualified name and code.
    uint64_t field = code->function + runtime->layout.object_type + 4 * sizeof(uint64_t);
    struct python_string name;
    if (memory_word(memory, field + sizeof(uint64_t)) == code->address &&
        python_string_read(memory, runtime, memory_word(memory, field), &name))
        names->name = name;
}

// The line table is viewed only as far as it is hashed.
static bool read_contents(struct memory *memory, const struct python_runtime *runtime,
                          const struct code_object *code, struct code_contents *contents) {
    const struct python_layout *layout = &runtime->layout;
    uint64_t size;
    if (!python_string_read(memory, runtime, code->name, &contents->names.name) ||
        !python_string_read(memory, runtime, code->file, &contents->names.file) ||
        !memory_read_word(memory, code->line_table + layout->bytes_size, &size) ||
        size > MAX_LINE_TABLE_BYTES)
        return false;
    name_generated_method(memory, runtime, code, &contents->names);
    contents->names.first_line = code->first_line;
    contents->line_table = (struct byte_span){
        memory_view(memory, code->line_table + layout->bytes_data, MIN(size, HASHED_BYTES)), size};
    if (!contents->line_table.bytes)
        return false;
    uint64_t hash = hash_span(code->first_line, contents->names.name.characters);
    hash = hash_span(hash, contents->names.file.characters);
    contents->hash = hash_span(hash, contents->line_table);
    return true;
}

static bool view_bytes_object(struct memory *memory, const struct python_layout *layout,
                              uint64_t object, struct byte_span *span) {
    span->size = memory_word(memory, object + layout->bytes_size);
    span->bytes = span->size <= MAX_ATTACHED_BYTES
                      ? memory_view(memory, object + layout->bytes_data, span->size)
                      : NULL;
    return span->bytes != NULL;
}

void code_attach_bytecode(struct address_space *space, const struct python_runtime *runtime,
                          const struct code_object *code, uint32_t code_id) {
    uint64_t key = hash_u64(code_id);
    if (!space->attach || word_cache_get(space->code_cache, key))
        return;
    word_cache_put(space->code_cache, key, true);
    const struct python_layout *layout = &runtime->layout;
    struct memory *memory = space->memory;
    struct byte_span instructions = {0}, lines, handlers = {0};
    if (layout->code_bytecode) {
        // After its length come co_consts, co_names and co_exceptiontable.
        uint64_t length = code->address + layout->bytes_size;
        instructions.size = 2 * MIN(memory_word(memory, length), MAX_ATTACHED_BYTES);
        instructions.bytes =
            memory_view(memory, code->address + layout->code_bytecode, instructions.size);
        view_bytes_object(memory, layout, memory_word(memory, length + 3 * sizeof(uint64_t)),
                          &handlers);
    } else {
        uint64_t field = code->address + layout->code_first_line + sizeof(uint64_t); // co_code
        view_bytes_object(memory, layout, memory_word(memory, field), &instructions);
    }
    if (!instructions.bytes || (handlers.size && !handlers.bytes) ||
        !view_bytes_object(memory, layout, code->line_table, &lines))
        return;
    struct bytecode_header header = {layout->minor_version, instructions.size, lines.size,
                                     handlers.size};
    struct byte_span pieces[] = {
        {(const uint8_t *)&header, sizeof header}, instructions, lines, handlers};
    space->attach(space, CODE_BYTECODE, code_id, pieces, ARRAY_COUNT(pieces));
}

static bool contains(struct python_string string, const char *ascii) {
    size_t length = strlen(ascii);
    for (size_t at = 0; at + length <= string.characters.size; at++)
        if (string.characters.bytes[at] == (uint8_t)*ascii &&
            !memcmp(string.characters.bytes + at, ascii, length))
            return true;
    return false;
}

static bool looks_like_library(struct python_string file) {
    return contains(file, "/lib/python3") || contains(file, "/lib64/python3") ||
           contains(file, "-packages/") || contains(file, "<frozen ");
}

// /tmp/ipykernel_77/3147812342.py, or in a terminal <ipython-input-7-5f2a>.
bool is_cell_file(struct python_string file) {
    return (contains(file, "/ipykernel_") || contains(file, "<ipython-input-")) &&
           !contains(file, "ipykernel_launcher");
}

static void notice_asyncio(struct python_runtime *runtime, const struct python_code *names,
                           uint64_t code) {
    if (contains(names->file, "/asyncio/events.py") && contains(names->name, "_run") &&
        !contains(names->name, "_run_") && !contains(names->name, "_runn"))
        runtime->asyncio_handle_code = code;
    if (contains(names->file, "/asyncio/base_events.py") && contains(names->name, "_run_once"))
        runtime->asyncio_loop_code = code;
}

static bool is_current(struct python_runtime *runtime, union cached_code cached, uint16_t hash) {
    if (cached.word && cached.contents_hash != hash)
        runtime->reuses_code_objects = true;
    return cached.word && cached.contents_hash == hash;
}

static union cached_code find_or_define(struct address_space *space, struct python_runtime *runtime,
                                        const struct code_object *code,
                                        const struct code_contents *contents) {
    uint64_t key = hash_combine(hash_combine(code->address, code->name),
                                hash_combine(code->file, code->line_table));
    union cached_code cached = {.word = word_cache_get(space->code_cache, key)};
    if (is_current(runtime, cached, contents->hash))
        return cached;
    cached.id = space->define_code(space, &contents->names);
    notice_asyncio(runtime, &contents->names, code->address);
    if (is_cell_file(contents->names.file))
        runtime->has_cells = true;
    cached.contents_hash = contents->hash;
    cached.is_library = looks_like_library(contents->names.file);
    cached.is_transient = !cached.is_library && !starts_with(contents->names.file, "/");
    if (cached.id)
        word_cache_put(space->code_cache, key, cached.word);
    if (cached.id && !cached.is_library)
        code_attach_bytecode(space, runtime, code, cached.id);
    return cached;
}

static uint32_t find_line(struct memory *memory, const struct python_runtime *runtime,
                          const struct code_object *code, size_t table_size,
                          uint64_t position_bytes) {
    const void *table =
        memory_view(memory, code->line_table + runtime->layout.bytes_data, table_size);
    if (!table)
        return 0;
    uint32_t line = python_line_at(runtime->layout.minor_version, cursor_over(table, table_size),
                                   code->first_line, position_bytes);
    return line <= MAX_LINE ? line : 0;
}

bool code_position_locate(struct address_space *space, struct python_runtime *runtime,
                          const struct code_object *code, uint64_t position_bytes, uint64_t key,
                          struct code_position *position) {
    struct code_contents contents;
    if (!read_contents(space->memory, runtime, code, &contents))
        return false;
    union cached_code cached = {.word = word_cache_get(space->code_cache, key)};
    if (!is_current(runtime, cached, contents.hash)) {
        cached = find_or_define(space, runtime, code, &contents);
        if (!cached.id)
            return false;
        cached.line =
            find_line(space->memory, runtime, code, contents.line_table.size, position_bytes);
        word_cache_put(space->code_cache, key, cached.word);
    }
    *position = code_position_of(cached);
    return true;
}
