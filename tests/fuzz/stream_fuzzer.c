// Reads the input as a raw stream: every entry, and every sample.
#include "base/file.h"
#include "base/memory.h"
#include "base/table.h"
#include "stream/reader.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

// What a parser hands back is read to its end, so that a pointer out of bounds shows.
static volatile uint64_t sink;

static void read_entry(struct stream_entry entry, struct sample_reader *samples) {
    const char *name, *value;
    struct module_entry module;
    struct python_code code;
    if (stream_parse_property(entry.contents, &name, &value))
        sink = strlen(name) + strlen(value);
    if (stream_parse_module(entry.contents, &module))
        sink = strlen(module.path) + hash_bytes(module.image.bytes, module.image.size);
    if (stream_parse_symbol(entry.contents, &(struct stream_symbol){0}, &name))
        sink = strlen(name);
    sink = stream_parse_code(entry.contents, &(uint32_t){0}, &code);
    sink = stream_parse_thread(entry.contents, &(struct stream_thread){0});
    if (entry.kind != ENTRY_SAMPLES)
        return;
    for (sample_reader_begin(samples, entry.contents); sample_reader_next(samples);)
        if (samples->sample.frame_count)
            sink = samples->sample.frames[samples->sample.frame_count - 1].place;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED_FD int fd = memfd_create("stream", MFD_CLOEXEC);
    SCOPED_FREE char *path = string_format("/proc/self/fd/%d", fd);
    if (!write_fully(fd, bytes, size))
        abort();
    SCOPED_STREAM_READER reader;
    SCOPED(sample_reader_deinit) struct sample_reader samples = {0};
    if (stream_reader_open(&reader, path) == STREAM_OPENED)
        for (struct stream_entry entry; stream_reader_next(&reader, &entry);)
            read_entry(entry, &samples);
    return 0;
}
