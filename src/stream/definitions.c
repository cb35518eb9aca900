// Runs in the signal handler: no lock, no allocation, no exit.
#include "stream/definitions.h"

#include "base/safe/short_text.h"
#include "stream/properties.h"

#include <string.h>

#define SPAN_OF(object) ((struct byte_span){(const uint8_t *)&(object), sizeof(object)})

static struct byte_span span_with_nul(const char *string) {
    return (struct byte_span){(const uint8_t *)string, strlen(string) + 1};
}

static size_t total_size(const struct byte_span *parts, size_t part_count) {
    size_t size = 0;
    for (size_t i = 0; i < part_count; i++)
        size += parts[i].size;
    return size;
}

static void *add_entry(struct stream_writer *writer, enum stream_entry_kind kind,
                       const struct byte_span *parts, size_t part_count) {
    uint8_t *contents = stream_claim(writer, total_size(parts, part_count)), *next = contents;
    if (!contents)
        return NULL;
    for (size_t i = 0; i < part_count; next += parts[i++].size)
        if (parts[i].size)
            memcpy(next, parts[i].bytes, parts[i].size);
    stream_commit(contents, kind);
    return contents;
}

void stream_add_property(struct stream_writer *writer, const char *key, const char *value) {
    struct byte_span parts[] = {span_with_nul(key), span_with_nul(value)};
    add_entry(writer, ENTRY_PROPERTY, parts, ARRAY_COUNT(parts));
}

void stream_add_number(struct stream_writer *writer, const char *key, uint64_t number) {
    char digits[24];
    struct short_text text = short_text_over(digits, sizeof digits);
    short_text_add_number(&text, number, 10);
    stream_add_property(writer, key, digits);
}

void stream_add_module(struct stream_writer *writer, struct stream_module module, const char *path,
                       struct byte_span build_id, struct byte_span image) {
    module.build_id_bytes = build_id.size;
    module.image_bytes = image.size;
    struct byte_span parts[] = {SPAN_OF(module), build_id, image, span_with_nul(path)};
    add_entry(writer, ENTRY_MODULE, parts, ARRAY_COUNT(parts));
}

void stream_add_symbol(struct stream_writer *writer, struct stream_symbol symbol,
                       const char *name) {
    struct byte_span parts[] = {SPAN_OF(symbol), span_with_nul(name)};
    add_entry(writer, ENTRY_SYMBOL, parts, ARRAY_COUNT(parts));
}

uint32_t stream_add_code(struct stream_writer *writer, const struct python_code *code) {
    if (writer->code_ids + 1 >= MAX_CODE_OBJECTS)
        return 0;
    struct stream_code stored = {.id = ++writer->code_ids,
                                 .first_line = code->first_line,
                                 .name_bytes = code->name.characters.size,
                                 .file_bytes = code->file.characters.size,
                                 .name_character_bytes = code->name.character_bytes,
                                 .file_character_bytes = code->file.character_bytes};
    struct byte_span parts[] = {SPAN_OF(stored), code->name.characters, code->file.characters};
    bool is_added = add_entry(writer, ENTRY_CODE, parts, ARRAY_COUNT(parts));
    return is_added && stored.id < MAX_CODE_OBJECTS ? stored.id : 0;
}

struct stream_thread *stream_add_thread(struct stream_writer *writer, struct stream_thread thread) {
    thread.id = ++writer->thread_ids;
    return add_entry(writer, ENTRY_THREAD, &SPAN_OF(thread), 1);
}

void stream_add_thread_name(struct stream_writer *writer, const struct stream_thread *thread,
                            const char *name) {
    char key[32];
    struct short_text text = short_text_over(key, sizeof key);
    short_text_add(&text, PROPERTY_THREAD_NAME_PREFIX);
    short_text_add_number(&text, thread->id, 10);
    stream_add_property(writer, key, name);
}

bool stream_add_attachment(struct stream_writer *writer, struct stream_attachment attachment,
                           const char *name, const struct byte_span *pieces, size_t piece_count) {
    size_t size = total_size(pieces, piece_count);
    if (size > MAX_ATTACHMENT_BYTES || piece_count > MAX_ATTACHMENT_PIECES)
        return false;
    attachment.contents_bytes = size;
    struct byte_span parts[2 + MAX_ATTACHMENT_PIECES] = {SPAN_OF(attachment), span_with_nul(name)};
    for (size_t i = 0; i < piece_count; i++)
        parts[2 + i] = pieces[i];
    return add_entry(writer, ENTRY_ATTACHMENT, parts, 2 + piece_count);
}

uint64_t stream_name_file(struct stream_writer *writer, const char *path) {
    uint64_t key = 0;
    for (const char *at = path; *at; at++)
        key = hash_u64(key + (uint8_t)*at);
    key = key >> 16 ?: 1; // every sample that has it repeats it
    uint64_t *named = &writer->named_files[key % ARRAY_COUNT(writer->named_files)];
    if (__atomic_exchange_n(named, key, __ATOMIC_RELAXED) != key)
        stream_add_attachment(writer, (struct stream_attachment){ATTACHMENT_FILE_NAME, .key = key},
                              path, NULL, 0);
    return key;
}

void stream_add_code_detail(struct stream_writer *writer, enum code_detail detail, uint32_t code_id,
                            const struct byte_span *pieces, size_t piece_count) {
    struct stream_attachment attachment = {.kind = detail == CODE_BYTECODE ? ATTACHMENT_BYTECODE
                                                                           : ATTACHMENT_OPERANDS,
                                           .key = code_id};
    stream_add_attachment(writer, attachment, "", pieces, piece_count);
}

void stream_add_reading(struct stream_writer *writer, const struct stream_reading *reading) {
    struct byte_span used = SPAN_OF(*reading);
    used.size -= (MAX_READING_VALUES - reading->value_count) * sizeof *reading->values;
    add_entry(writer, ENTRY_READING, &used, 1);
}

void stream_add_jit_object(struct stream_writer *writer, const char *compiler,
                           struct byte_span image, struct address_range code, int64_t time_ns) {
    // Samples' times are cut to microseconds, and an object outlasts the one whose place it takes.
    time_ns -= image.size ? NS_PER_US : 2 * NS_PER_US;
    struct stream_attachment object = {ATTACHMENT_JIT_OBJECT, .key = code.start,
                                       .time_ns = time_ns};
    struct stream_symbol nameless = {code.start, code.end - code.start, .valid_from_ns = time_ns};
    if (!image.size || !stream_add_attachment(writer, object, compiler, &image, 1))
        stream_add_symbol(writer, nameless, "");
}

void stream_add_cell(struct stream_writer *writer, const char *file, uint32_t number,
                     struct byte_span text) {
    stream_add_attachment(writer, (struct stream_attachment){ATTACHMENT_CELL, .key = number}, file,
                          &text, 1);
}
