// Writes the entries that samples refer to. Runs in the signal handler: no lock, no allocation, no
// exit. When the stream cannot grow, each does nothing.
#pragma once

#include "base/safe/program_memory.h"
#include "base/safe/python_operands.h"
#include "stream/writer.h"

void stream_add_property(struct stream_writer *writer, const char *key, const char *value);
void stream_add_number(struct stream_writer *writer, const char *key, uint64_t number);

// `module`'s two lengths are taken from the spans.
void stream_add_module(struct stream_writer *writer, struct stream_module module, const char *path,
                       struct byte_span build_id, struct byte_span image);
void stream_add_symbol(struct stream_writer *writer, struct stream_symbol symbol, const char *name);
// Returns its new id, or 0.
uint32_t stream_add_code(struct stream_writer *writer, const struct python_code *code);
// Gives it an id, and returns the entry for the caller to keep up to date; or NULL.
struct stream_thread *stream_add_thread(struct stream_writer *writer, struct stream_thread thread);
// A name from Python or ITT, which replaces the kernel's in the profile.
void stream_add_thread_name(struct stream_writer *writer, const struct stream_thread *thread,
                            const char *name);

enum { MAX_ATTACHMENT_PIECES = 6, MAX_ATTACHMENT_BYTES = 32 << 20 };

// Its contents are the pieces, end to end. False if it was not written.
bool stream_add_attachment(struct stream_writer *writer, struct stream_attachment attachment,
                           const char *name, const struct byte_span *pieces, size_t piece_count);
void stream_add_code_detail(struct stream_writer *writer, enum code_detail detail, uint32_t code_id,
                            const struct byte_span *pieces, size_t piece_count);
// Returns the ATTRIBUTE_FILE of that path, and writes the path unless that was done of late.
uint64_t stream_name_file(struct stream_writer *writer, const char *path);
void stream_add_reading(struct stream_writer *writer, const struct stream_reading *reading);
// One of GDB's JIT interface. An empty image says that `code` has lost its names.
void stream_add_jit_object(struct stream_writer *writer, const char *compiler,
                           struct byte_span image, struct address_range code, int64_t time_ns);
// `text` may be empty, to give only the number.
void stream_add_cell(struct stream_writer *writer, const char *file, uint32_t number,
                     struct byte_span text);
