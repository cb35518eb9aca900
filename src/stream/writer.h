// Appends entries to a stream through a shared mapping, so that they survive any death of the
// writer. Runs in the signal handler: no lock, no allocation, no exit. Any thread may append.
//
// No descriptor is kept, so closefrom, chroot and setuid do no harm. The mapping holds a shared
// flock, by which others can tell that the writer lives. A forked child inherits neither.
#pragma once

#include "stream/format.h"

#include <stdatomic.h>

enum { STREAM_MAPPING_COUNT = 15 };

static inline uint64_t stream_mapping_bytes(size_t level) {
    return UINT64_C(256 * 1024) << level;
}

struct stream_writer {
    struct stream_header *header; // NULL until it is open
    // Each maps the file from its start, twice as far as the one before. None is ever moved.
    uint8_t *_Atomic mappings[STREAM_MAPPING_COUNT];
    _Atomic uint64_t backed_bytes;
    uint64_t limit_bytes;
    _Atomic uint32_t thread_ids;
    _Atomic uint32_t code_ids;
    uint64_t named_files[32]; // keys of the paths that were written last
};

// `header` gives the process and its start. Returns 0 or an error number.
int stream_writer_open(struct stream_writer *writer, const char *path,
                       const struct stream_header *header);
// The same, as FOLDER/PID-START.stream.
int stream_writer_open_in(struct stream_writer *writer, const char *folder,
                          const struct stream_header *header);
// Only when no other thread can be appending.
void stream_writer_close(struct stream_writer *writer);

// Room for an entry's contents, zeroed; NULL once the stream cannot grow.
void *stream_claim(struct stream_writer *writer, size_t size);
void stream_commit(void *contents, enum stream_entry_kind kind);
// Makes sure of disk space for this much more, so that it can be written even when the disk fills.
void stream_reserve(struct stream_writer *writer, size_t size);

static inline void stream_set_flag(struct stream_writer *writer, enum stream_flag flag) {
    if (writer->header && !(writer->header->flags & flag))
        __atomic_fetch_or(&writer->header->flags, flag, __ATOMIC_RELAXED);
}
