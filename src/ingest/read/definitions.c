// Reads what a stream's samples refer to, and makes its process and tracks.
#include "ingest/steps.h"

#include "ingest/samples/labels.h"
#include "ingest/samples/waits.h"
#include "profile/model/notes.h"
#include "stream/properties.h"
#include "symbols/loaded_object.h"

// Stands for the size and time of a file that was gone, so that no later one matches it.
enum { NO_SUCH_FILE = 1 };

static const char *keep(struct ingest *ingest, const char *string) {
    return arena_copy(&ingest->arena, string, strlen(string));
}

static uint32_t intern_binary(struct ingest *ingest, const struct module_entry *entry) {
    struct profile *profile = ingest->profile;
    SCOPED_TEXT build_id = {0};
    for (size_t i = 0; i < entry->build_id.size; i++)
        text_printf(&build_id, "%02x", entry->build_id.bytes[i]);
    bool was_deleted = entry->fixed.flags & MODULE_WAS_DELETED;
    struct module module = {.path = profile_intern(profile, entry->path),
                            .build_id = profile_intern(profile, text_string(&build_id)),
                            .size_bytes = was_deleted ? NO_SUCH_FILE : entry->fixed.size_bytes,
                            .mtime_ns = was_deleted ? NO_SUCH_FILE : entry->fixed.mtime_ns};
    // Deleted files without a build id have nothing to be told apart by, so each stands alone.
    if (was_deleted && !module.build_id)
        module.mtime_ns += (int64_t)ingest->binaries.count;
    module_id id = profile_intern_module(profile, module);
    uint32_t index = ingest->binaries.count;
    if (id_map_get(&ingest->binary_of_module_id, id, &index))
        return index;
    id_map_set(&ingest->binary_of_module_id, id, index);
    struct binary binary = {.module = id,
                            .identity = {profile_string(profile, module.path),
                                         profile_string(profile, module.build_id),
                                         module.size_bytes, module.mtime_ns},
                            .flags = entry->fixed.flags};
    if (entry->image.size)
        binary.image = (struct byte_span){
            (uint8_t *)arena_copy(&ingest->arena, entry->image.bytes, entry->image.size),
            entry->image.size};
    vector_push(&ingest->binaries, binary);
    return index;
}

static bool add_module(struct ingest *ingest, struct ingested_stream *stream, struct cursor bytes) {
    struct module_entry entry;
    if (!stream_parse_module(bytes, &entry))
        return false;
    uint32_t binary = intern_binary(ingest, &entry);
    id_map_set(&stream->binary_of_module, entry.fixed.id, binary);
    if (entry.fixed.flags & MODULE_IS_PYTHON)
        vector_push(&stream->python_binaries, binary);
    if (!ingest->python_version)
        ingest->python_version = entry.fixed.python_version;
    return true;
}

static bool add_symbol(struct ingest *ingest, struct ingested_stream *stream, struct cursor bytes) {
    struct stream_symbol entry;
    const char *name;
    uint32_t binary;
    if (!stream_parse_symbol(bytes, &entry, &name))
        return false;
    struct known_symbol symbol = {entry.start, entry.size_bytes, entry.valid_from_ns,
                                  keep(ingest, name)};
    if (entry.module == GENERATED_CODE)
        vector_push(&stream->generated_symbols, symbol);
    else if (id_map_get(&stream->binary_of_module, entry.module, &binary))
        vector_push(&ingest->binaries.items[binary].symbols, symbol);
    return true;
}

static string_id intern_python_string(struct profile *profile, struct python_string string) {
    enum { ESCAPED_BYTE_BASE = 0xdc00 }; // how Python keeps a file name's bytes that are not UTF-8
    uint8_t all_bits = 0;
    for (size_t i = 0; i < string.characters.size; i++)
        all_bits |= string.characters.bytes[i];
    if (string.character_bytes == 1 && all_bits < 0x80)
        return string_pool_intern_bytes(&profile->strings, (const char *)string.characters.bytes,
                                        string.characters.size);
    SCOPED_TEXT utf8 = {0};
    struct cursor characters = cursor_over(string.characters.bytes, string.characters.size);
    for (uint32_t character = 0; cursor_copy(&characters, &character, string.character_bytes);) {
        if (character >= ESCAPED_BYTE_BASE + 0x80 && character <= ESCAPED_BYTE_BASE + 0xff)
            text_append_bytes(&utf8, &(uint8_t){character - ESCAPED_BYTE_BASE}, 1);
        else
            text_append_utf8(&utf8, character);
    }
    return profile_intern(profile, text_string(&utf8));
}

static bool add_code(struct ingest *ingest, struct cursor bytes) {
    struct profile *profile = ingest->profile;
    struct python_code code;
    uint32_t id;
    if (!stream_parse_code(bytes, &id, &code))
        return false;
    struct function function = {.name = intern_python_string(profile, code.name),
                                .file = intern_python_string(profile, code.file),
                                .line = code.first_line,
                                .language = LANGUAGE_PYTHON};
    vector_push(&ingest->pending_code, (struct pending_code){id, function});
    return true;
}

static bool add_thread(struct ingested_stream *stream, struct cursor bytes) {
    struct ingested_thread thread = {0};
    if (!stream_parse_thread(bytes, &thread.entry))
        return false;
    id_map_set(&stream->index_of_thread, thread.entry.id, stream->threads.count);
    vector_push(&stream->threads, thread);
    return true;
}

static bool add_property(struct ingest *ingest, struct ingested_stream *stream,
                         struct cursor bytes) {
    const char *key, *value;
    if (!stream_parse_property(bytes, &key, &value))
        return false;
    vector_push(&stream->properties,
                (struct stream_property){keep(ingest, key), keep(ingest, value)});
    return true;
}

static void add_jit_object(struct ingest *ingest, struct ingested_stream *stream,
                           const struct attachment_entry *entry) {
    struct profile *profile = ingest->profile;
    SCOPED_LIST(address_ranges) code = {0};
    if (!loaded_object_link((uint8_t *)entry->contents.bytes, entry->contents.size, &code)) {
        profile_add_note(profile, NOTE_JIT_OBJECT_DAMAGED,
                         "what %s told debuggers about its code cannot be read, so that code has "
                         "no names: its time is right",
                         entry->name);
        return;
    }
    SCOPED_FREE char *path = string_format("[%s]", entry->name);
    struct binary binary = {.identity = {keep(ingest, path), ""},
                            .image = entry->contents,
                            .jit_compiler = entry->name};
    vector_push(&ingest->binaries, binary);
    vector_for_each (range, &code)
        vector_push(&stream->generated_symbols,
                    (struct known_symbol){range->start, range->end - range->start,
                                          entry->fixed.time_ns, "", ingest->binaries.count});
}

// `link` is what /proc says of a descriptor.
static string_id intern_file_name(struct profile *profile, const char *link) {
    if (*link == '/')
        return profile_intern(profile, link);
    // "pipe:[4711]", "anon_inode:[eventfd]"
    const char *kind = string_starts_with(link, "anon_inode:") ? strchr(link, ':') + 1 : link;
    kind += *kind == '[';
    SCOPED_FREE char *name = string_format("[%.*s]", (int)strcspn(kind, ":]"), kind);
    return profile_intern(profile, name);
}

static bool add_attachment(struct ingest *ingest, struct ingested_stream *stream,
                           struct cursor bytes) {
    struct attachment_entry entry;
    if (!stream_parse_attachment(bytes, &entry))
        return false;
    entry.name = keep(ingest, entry.name);
    entry.contents.bytes =
        (uint8_t *)arena_copy(&ingest->arena, entry.contents.bytes, entry.contents.size);
    if (entry.fixed.kind == ATTACHMENT_JIT_OBJECT)
        add_jit_object(ingest, stream, &entry);
    else if (entry.fixed.kind == ATTACHMENT_CELL)
        cell_names_add(&ingest->cells, ingest->profile, entry.name, entry.fixed.key,
                       (const char *)entry.contents.bytes);
    else if (entry.fixed.kind == ATTACHMENT_FILE_NAME)
        id_map_set(&stream->file_of_key, entry.fixed.key,
                   intern_file_name(ingest->profile, entry.name));
    else
        vector_push(&stream->attachments, entry);
    return true;
}

static bool add_reading(struct ingested_stream *stream, struct cursor bytes) {
    struct stream_reading reading;
    if (!stream_parse_reading(bytes, &reading))
        return false;
    vector_push(&stream->readings, reading);
    return true;
}

static bool add_entry(struct ingest *ingest, struct ingested_stream *stream,
                      const struct stream_entry *entry) {
    switch (entry->kind) {
    case ENTRY_PROPERTY:
        return add_property(ingest, stream, entry->contents);
    case ENTRY_MODULE:
        return add_module(ingest, stream, entry->contents);
    case ENTRY_SYMBOL:
        return add_symbol(ingest, stream, entry->contents);
    case ENTRY_CODE:
        return add_code(ingest, entry->contents);
    case ENTRY_THREAD:
        return add_thread(stream, entry->contents);
    case ENTRY_ATTACHMENT:
        return add_attachment(ingest, stream, entry->contents);
    case ENTRY_READING:
        return add_reading(stream, entry->contents);
    case ENTRY_REGION:
    case ENTRY_LABEL_FAULTS:
    case ENTRY_CONTROL:
        return ingest_read_label_entry(ingest, stream, entry);
    case ENTRY_SAMPLES:
        vector_push(&stream->block_places,
                    (struct block_place){entry->position, cursor_left(&entry->contents)});
        return true;
    default:
        return false;
    }
}

void ingest_read_definitions(struct ingest *ingest, struct ingested_stream *stream,
                             struct stream_reader *reader) {
    for (struct stream_entry entry; stream_reader_next(reader, &entry);)
        stream->is_damaged |= !add_entry(ingest, stream, &entry);
    stream->is_damaged |= reader->is_damaged;
    vector_for_each (code, &ingest->pending_code) {
        code->function.file = cell_names_file(&ingest->cells, code->function.file);
        id_map_set(&stream->function_of_code, code->id,
                   profile_intern_function(ingest->profile, code->function));
    }
    vector_deinit(&ingest->pending_code);
}

static int compare_starts(const void *left, const void *right) {
    const struct ingested_stream *a = left, *b = right;
    int order = COMPARE(a->header.start_realtime_ns, b->header.start_realtime_ns);
    return order ? order : strcmp(a->path, b->path);
}

// Monotonic clocks agree only on one machine.
static int64_t offset_from(const struct ingested_stream *first,
                           const struct ingested_stream *stream) {
    const char *first_host = stream_property(first, PROPERTY_HOST);
    const char *host = stream_property(stream, PROPERTY_HOST);
    double offset_ns = (double)(stream->header.start_ns - first->header.start_ns);
    if (first_host && host && !string_equals(first_host, host))
        offset_ns =
            (double)stream->header.start_realtime_ns - (double)first->header.start_realtime_ns;
    return offset_ns > 0 && offset_ns < 1e18 ? (int64_t)offset_ns : 0;
}

static void add_process(struct profile *profile, struct ingested_stream *stream) {
    int64_t end_ns = stream->header.end_ns;
    vector_for_each (thread, &stream->threads)
        end_ns = MAX(end_ns, thread->entry.end_ns);
    stream->process = profile_add_process(
        profile,
        (struct process){
            .pid = stream->header.pid,
            .parent_pid = stream->header.parent_pid,
            .rank = NO_RANK,
            .host = profile_intern(profile, stream_property(stream, PROPERTY_HOST)),
            .name = profile_intern(profile, stream_property(stream, PROPERTY_PROCESS_NAME)),
            .command = profile_intern(profile, stream_property(stream, PROPERTY_COMMAND)),
            .start_ns = stream->offset_ns,
            .end_ns = stream_profile_time_ns(stream, end_ns)});
    vector_for_each (thread, &stream->threads) {
        const struct stream_thread *entry = &thread->entry;
        thread->track = profile_add_track(
            profile, (struct track){.process = stream->process,
                                    .tid = entry->tid,
                                    .name = profile_intern(profile, entry->name),
                                    .start_ns = stream_profile_time_ns(stream, entry->start_ns),
                                    .end_ns = stream_profile_time_ns(
                                        stream, entry->has_ended ? entry->end_ns : end_ns),
                                    .cpu_ns = entry->cpu_ns});
    }
}

void ingest_add_processes(struct ingest *ingest) {
    vector_sort(&ingest->streams, compare_starts);
    const struct ingested_stream *first = ingest->run.path ? &ingest->run : ingest->streams.items;
    if (!first)
        return;
    ingest->profile->start_realtime_ns = MAX(first->header.start_realtime_ns, 0);
    ingest_pair_streams(ingest);
    vector_for_each (stream, &ingest->streams) {
        symbol_list_sort(&stream->generated_symbols);
        stream->offset_ns = offset_from(first, stream);
        if (!stream->agent_stream)
            add_process(ingest->profile, stream);
    }
    ingest_join_streams(ingest);
}
