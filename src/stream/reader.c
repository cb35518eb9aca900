#include "stream/reader.h"

#include "arch/arch.h"
#include "base/file.h"
#include "base/safe/clock.h"
#include "base/text.h"
#include "stream/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { READ_STEP_BYTES = 256 * 1024, MAX_ENTRY_BYTES = 64 << 20, MAX_RESERVED_BYTES = 16 * 1024 };

// Far past any real run, and low enough that sums of them cannot overflow.
#define MAX_TIME_NS (INT64_C(1) << 61)
#define MAX_WEIGHT (INT64_C(1) << 50)

static bool is_time(int64_t time_ns) {
    return time_ns >= 0 && time_ns < MAX_TIME_NS;
}

enum lock_state { LOCK_IS_FREE, LOCK_IS_HELD, LOCK_IS_UNKNOWN };

// A write lock would be in the way of any other reader that asks at the same moment, so it is tried
// again before a refusal is believed.
static enum lock_state writers_lock(const struct stream_reader *reader) {
    for (int tries = 0; tries < 3 && !(reader->header.flags & STREAM_IS_UNLOCKED); tries++) {
        if (flock(reader->fd, LOCK_EX | LOCK_NB) == 0)
            return flock(reader->fd, LOCK_UN) == 0 ? LOCK_IS_FREE : LOCK_IS_HELD;
        if (errno != EWOULDBLOCK)
            return LOCK_IS_UNKNOWN;
        sched_yield();
    }
    return reader->header.flags & STREAM_IS_UNLOCKED ? LOCK_IS_UNKNOWN : LOCK_IS_HELD;
}

// The distance between the two clocks tells this boot of this machine from most others.
static bool process_seems_alive(const struct stream_header *header) {
    uint64_t boot_ns = (uint64_t)header->start_realtime_ns - header->start_ns;
    uint64_t distance_ns = boot_ns - (clock_ns(CLOCK_REALTIME) - monotonic_ns());
    return !header->end_ns && header->pid > 0 && distance_ns + NS_PER_SECOND < 2 * NS_PER_SECOND &&
           (kill(header->pid, 0) == 0 || errno == EPERM);
}

static bool read_header(struct stream_reader *reader) {
    struct stream_header *header = &reader->header;
    return pread(reader->fd, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->magic, STREAM_MAGIC, sizeof header->magic) == 0;
}

enum stream_status stream_reader_open(struct stream_reader *reader, const char *path) {
    *reader = (struct stream_reader){.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    struct stream_header *header = &reader->header;
    struct stat status;
    if (reader->fd < 0)
        return STREAM_UNREADABLE;
    // The writer locks before it writes the header, and may add more until it unlocks.
    if (!read_header(reader))
        return STREAM_NO_HEADER;
    enum lock_state lock = writers_lock(reader);
    reader->is_unlocked = lock == LOCK_IS_FREE;
    reader->has_writer =
        lock == LOCK_IS_UNKNOWN ? process_seems_alive(header) : lock == LOCK_IS_HELD;
    if (!read_header(reader) || fstat(reader->fd, &status) != 0)
        return STREAM_NO_HEADER;
    if (header->version > STREAM_VERSION)
        return STREAM_TOO_NEW;
    if (header->header_bytes != sizeof *header || !is_time(header->start_ns) ||
        !is_time(header->end_ns) || !is_time(header->unlisted_cpu_ns) || header->tick_ns < 0 ||
        header->tick_ns > NS_PER_SECOND)
        return STREAM_NO_HEADER;
    reader->position = header->header_bytes;
    uint64_t reach = header->packed_bytes ? stream_packed_reach(reader->fd, status.st_size)
                                          : (uint64_t)status.st_size;
    reader->end = MIN(header->used_bytes, reach);
    reader->is_cut = reader->end < header->used_bytes;
    reader->has_spare_room = !header->packed_bytes && reader->end < (uint64_t)status.st_size;
    return STREAM_OPENED;
}

// Only a file that ends in a hole: a damaged header must not cost a finished stream its end. On a
// shared file system a free lock proves nothing, since locks may be each node's own.
void stream_trim(const struct stream_reader *reader, const char *path) {
    off_t data_end = lseek(reader->fd, 0, SEEK_HOLE);
    if (reader->is_unlocked && reader->has_spare_room && is_on_local_disk(path) &&
        (uint64_t)data_end <= reader->end + MAX_RESERVED_BYTES &&
        data_end < lseek(reader->fd, 0, SEEK_END))
        truncate(path, (off_t)reader->end);
}

string_list streams_pack_aside(const char *folder) {
    string_list packed = {0};
    enum { SHORTEST_PACKED_BYTES = 256 << 10 };
    SCOPED_STRING_LIST names = stream_folder_list(folder);
    vector_for_each (name, &names) {
        SCOPED_FREE char *path = path_join(folder, *name);
        struct stat status;
        if (stat(path, &status) != 0 || status.st_size < SHORTEST_PACKED_BYTES)
            continue;
        SCOPED_STREAM_READER reader;
        if (stream_reader_open(&reader, path) == STREAM_OPENED && reader.is_unlocked &&
            reader.end >= SHORTEST_PACKED_BYTES && !reader.is_cut && !reader.header.packed_bytes &&
            stream_pack_aside(reader.fd, reader.header, path))
            vector_push(&packed, TAKE(path));
    }
    return packed;
}

void stream_reader_deinit(struct stream_reader *reader) {
    stream_unpacker_deinit(&reader->unpacker);
    close_at_scope_end(&reader->fd);
    vector_deinit(&reader->buffer);
}

// Up to `size` bytes at the reader's position.
static struct cursor bytes_ahead(struct stream_reader *reader, size_t size) {
    size = MIN(size, reader->end - reader->position);
    uint64_t offset = reader->position - reader->buffer_position;
    if (reader->position < reader->buffer_position || offset + size > reader->buffer.count) {
        size_t wanted = MIN(MAX(size, READ_STEP_BYTES), reader->end - reader->position);
        vector_reserve(&reader->buffer, wanted);
        uint8_t *out = reader->buffer.items;
        ssize_t got = reader->header.packed_bytes
                          ? (ssize_t)stream_unpack(&reader->unpacker, reader->fd, out, wanted,
                                                   reader->position)
                          : pread(reader->fd, out, wanted, (off_t)reader->position);
        reader->is_damaged |= reader->unpacker.met_damage;
        reader->buffer.count = MAX(got, 0);
        reader->buffer_position = reader->position;
        offset = 0;
    }
    return cursor_over(reader->buffer.items + offset, MIN(size, reader->buffer.count - offset));
}

static bool is_entry_header(const struct stream_entry_header *header) {
    return header->mark == STREAM_ENTRY_MARK && header->size_bytes >= sizeof *header &&
           header->size_bytes <= MAX_ENTRY_BYTES && header->size_bytes % STREAM_ALIGNMENT == 0;
}

// The kernel's copy may have loaded the contents before the kind, or a block's length, that vouches
// for them. So they are loaded once more, and those two stay as they were.
static void read_contents_again(struct stream_reader *reader, const struct stream_entry *entry) {
    size_t size = cursor_left(&entry->contents);
    size_t kept = MIN(entry->kind == ENTRY_SAMPLES ? sizeof(struct stream_block) : 0, size);
    size_t offset = entry->contents.at - reader->buffer.items + kept;
    atomic_thread_fence(memory_order_acquire);
    pread(reader->fd, reader->buffer.items + offset, size - kept,
          (off_t)(reader->buffer_position + offset));
}

bool stream_reader_next(struct stream_reader *reader, struct stream_entry *entry) {
    while (reader->position < reader->end) {
        struct stream_entry_header header;
        struct cursor bytes = bytes_ahead(reader, sizeof header);
        if (!cursor_copy(&bytes, &header, sizeof header) ||
            (reader->waits_for_writer && header.kind == ENTRY_UNFINISHED))
            return false;
        if (!is_entry_header(&header)) {
            // Zeros are room that a thread claimed just before the process was killed.
            reader->is_damaged |= header.size_bytes || header.mark || header.kind;
            reader->position += STREAM_ALIGNMENT;
            continue;
        }
        bytes = bytes_ahead(reader, header.size_bytes);
        cursor_bytes(&bytes, sizeof header);
        *entry = (struct stream_entry){header.kind, cursor_slice(&bytes, cursor_left(&bytes)),
                                       reader->position};
        reader->position += header.size_bytes;
        if (HAS_WEAK_MEMORY_ORDER && reader->has_writer)
            read_contents_again(reader, entry);
        if (header.kind != ENTRY_UNFINISHED)
            return true;
    }
    return false;
}

static struct byte_span read_span(struct cursor *cursor, size_t size) {
    return (struct byte_span){cursor_bytes(cursor, size), size};
}

bool stream_parse_property(struct cursor contents, const char **key, const char **value) {
    *key = cursor_string(&contents);
    *value = cursor_string(&contents);
    return !contents.failed;
}

char *stream_file_property(const char *path, const char *wanted) {
    SCOPED_STREAM_READER reader;
    const char *key, *value;
    if (stream_reader_open(&reader, path) != STREAM_OPENED)
        return NULL;
    for (struct stream_entry entry; stream_reader_next(&reader, &entry);)
        if (entry.kind == ENTRY_PROPERTY && stream_parse_property(entry.contents, &key, &value) &&
            string_equals(key, wanted))
            return string_copy(value);
    return NULL;
}

bool stream_parse_module(struct cursor contents, struct module_entry *module) {
    if (!cursor_copy(&contents, &module->fixed, sizeof module->fixed))
        return false;
    module->build_id = read_span(&contents, module->fixed.build_id_bytes);
    module->image = read_span(&contents, module->fixed.image_bytes);
    module->path = cursor_string(&contents);
    return !contents.failed && module->fixed.id != GENERATED_CODE && module->fixed.id < MAX_MODULES;
}

bool stream_parse_symbol(struct cursor contents, struct stream_symbol *symbol, const char **name) {
    cursor_copy(&contents, symbol, sizeof *symbol);
    *name = cursor_string(&contents);
    return !contents.failed && symbol->module < MAX_MODULES;
}

static struct python_string read_python_string(struct cursor *cursor, size_t size, unsigned width) {
    cursor->failed |= width != 1 && width != 2 && width != 4;
    return (struct python_string){read_span(cursor, size), width};
}

bool stream_parse_code(struct cursor contents, uint32_t *id, struct python_code *code) {
    struct stream_code fixed;
    if (!cursor_copy(&contents, &fixed, sizeof fixed))
        return false;
    *id = fixed.id;
    code->first_line = fixed.first_line;
    code->name = read_python_string(&contents, fixed.name_bytes, fixed.name_character_bytes);
    code->file = read_python_string(&contents, fixed.file_bytes, fixed.file_character_bytes);
    return !contents.failed;
}

bool stream_parse_thread(struct cursor contents, struct stream_thread *thread) {
    size_t size = MIN(cursor_left(&contents), sizeof *thread);
    *thread = (struct stream_thread){0};
    if (size < offsetof(struct stream_thread, creator_tid) || !cursor_copy(&contents, thread, size))
        return false;
    thread->name[sizeof thread->name - 1] = '\0';
    return is_time(thread->start_ns) && is_time(thread->end_ns) && is_time(thread->cpu_ns) &&
           is_time(thread->perf_cpu_ns) && is_time(thread->handler_ns);
}

bool stream_parse_attachment(struct cursor contents, struct attachment_entry *attachment) {
    if (!cursor_copy(&contents, &attachment->fixed, sizeof attachment->fixed))
        return false;
    attachment->name = cursor_string(&contents);
    attachment->contents = read_span(&contents, attachment->fixed.contents_bytes);
    return !contents.failed && is_time(attachment->fixed.time_ns);
}

bool stream_parse_reading(struct cursor contents, struct stream_reading *reading) {
    *reading = (struct stream_reading){0};
    return cursor_copy(&contents, reading, offsetof(struct stream_reading, values)) &&
           reading->value_count <= MAX_READING_VALUES && is_time(reading->time_ns) &&
           cursor_copy(&contents, reading->values, reading->value_count * sizeof *reading->values);
}

void sample_reader_begin(struct sample_reader *samples, struct cursor contents) {
    struct stream_block block = {0};
    cursor_copy(&contents, &block, sizeof block);
    samples->thread = block.thread;
    samples->sample = (struct stream_sample){0};
    samples->bytes = cursor_slice(&contents, MIN(block.used_bytes, cursor_left(&contents)));
    samples->frames.count = 0;
    samples->is_damaged = false;
}

bool stream_read_fixed_part(struct cursor *bytes, struct stream_sample *sample) {
    sample->flags = cursor_varint(bytes);
    uint64_t step_us = cursor_varint(bytes);
    if (sample->flags & SAMPLE_HAS_WEIGHT)
        sample->weight = (int64_t)cursor_varint(bytes);
    if (sample->flags & SAMPLE_HAS_LABELS) {
        sample->labels.state = cursor_varint(bytes);
        sample->labels.region = cursor_varint(bytes);
        sample->labels.event = cursor_zigzag(bytes);
        sample->labels.wait_object = cursor_varint(bytes);
        sample->labels.holder = cursor_varint(bytes);
    }
    uint64_t attributes = sample->flags & SAMPLE_HAS_ATTRIBUTES ? cursor_varint(bytes) : 0;
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        sample->attributes[i] = attributes >> i & 1 ? cursor_varint(bytes) : 0;
    sample->flags &= ~(uint32_t)(SAMPLE_HAS_WEIGHT | SAMPLE_HAS_LABELS | SAMPLE_HAS_ATTRIBUTES);
    if (attributes >> ATTRIBUTE_COUNT || step_us >= MAX_TIME_NS / NS_PER_US)
        return false;
    sample->time_ns += (int64_t)step_us * NS_PER_US;
    return is_time(sample->time_ns) && sample->weight > 0 && sample->weight < MAX_WEIGHT;
}

static bool read_frames(struct sample_reader *samples) {
    struct cursor *bytes = &samples->bytes;
    uint64_t kept = cursor_varint(bytes), added = cursor_varint(bytes);
    if (kept > samples->frames.count || added > cursor_left(bytes) ||
        kept + added > 2 * MAX_STACK_DEPTH)
        return false;
    vector_reserve(&samples->frames, kept + added);
    samples->frames.count = kept + added;
    for (size_t i = kept; i < samples->frames.count; i++) {
        uint64_t owner_and_kind = cursor_varint(bytes);
        uint32_t kind = owner_and_kind & ((1 << FRAME_KIND_BITS) - 1);
        kind += kind == FRAME_KIND_ESCAPE ? cursor_varint(bytes) : 0;
        samples->frames.items[i] = (struct stack_frame){.place = cursor_varint(bytes),
                                                        .owner = owner_and_kind >> FRAME_KIND_BITS,
                                                        .kind = kind};
    }
    samples->kept_frame_count = kept;
    samples->sample.frames = samples->frames.items;
    samples->sample.frame_count = samples->frames.count;
    return !bytes->failed;
}

bool sample_reader_next(struct sample_reader *samples) {
    if (!cursor_left(&samples->bytes))
        return false;
    const uint8_t *start = samples->bytes.at;
    bool is_sound = stream_read_fixed_part(&samples->bytes, &samples->sample);
    samples->fixed_part = (struct byte_span){start, samples->bytes.at - start};
    if (is_sound && read_frames(samples))
        return true;
    samples->is_damaged = samples->bytes.failed = true;
    return false;
}

void sample_reader_deinit(struct sample_reader *samples) {
    vector_deinit(&samples->frames);
}
