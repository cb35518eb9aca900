// Reads a stream, which may be cut, damaged, or still growing.
#pragma once

#include "base/error.h"
#include "base/safe/cursor.h"
#include "base/string_list.h"
#include "base/vector.h"
#include "stream/packing.h"

// Reads in pieces, so that memory does not grow with the stream.
struct stream_reader {
    int fd;
    struct stream_header header;
    uint64_t position; // of the next entry
    uint64_t end;      // what was there when it was opened
    bool has_writer;   // a process on this machine still had it mapped for writing
    bool is_unlocked;  // its writer's lock is known to be gone
    bool has_spare_room;
    bool is_cut;     // shorter than its header says
    bool is_damaged; // some bytes were passed over
    // Stop at an entry that is still being written rather than pass over it.
    bool waits_for_writer;
    VECTOR(uint8_t) buffer;
    uint64_t buffer_position;
    struct stream_unpacker unpacker;
};

enum stream_status {
    STREAM_OPENED,
    STREAM_UNREADABLE, // errno says why
    STREAM_NO_HEADER,  // cut before its end, or not yet written
    STREAM_TOO_NEW,
};

// The reader must be given to stream_reader_deinit() whatever the status.
enum stream_status stream_reader_open(struct stream_reader *reader, const char *path);
// Cuts the sparse file of a stream to its length, if it is provably finished and can be written.
void stream_trim(const struct stream_reader *reader, const char *path);
// Packs each long stream of the folder that is provably finished. Returns their paths, each for
// stream_replace_by_packed().
string_list streams_pack_aside(const char *folder);
void stream_reader_deinit(struct stream_reader *reader);
#define SCOPED_STREAM_READER SCOPED(stream_reader_deinit) struct stream_reader

// `contents` lasts until the next call. It ends early in an entry that is cut.
struct stream_entry {
    enum stream_entry_kind kind;
    struct cursor contents;
    uint64_t position; // set the reader's to this, to read it again
};

bool stream_reader_next(struct stream_reader *reader, struct stream_entry *entry);

// The first value of that key, for the caller to free; or NULL.
char *stream_file_property(const char *path, const char *wanted);

struct module_entry {
    struct stream_module fixed;
    struct byte_span build_id;
    struct byte_span image;
    const char *path;
};

struct attachment_entry {
    struct stream_attachment fixed;
    const char *name;
    struct byte_span contents;
};

// Each is false for an entry that is cut or makes no sense.
bool stream_parse_property(struct cursor contents, const char **key, const char **value);
bool stream_parse_module(struct cursor contents, struct module_entry *module);
bool stream_parse_symbol(struct cursor contents, struct stream_symbol *symbol, const char **name);
bool stream_parse_code(struct cursor contents, uint32_t *id, struct python_code *code);
bool stream_parse_thread(struct cursor contents, struct stream_thread *thread);
bool stream_parse_attachment(struct cursor contents, struct attachment_entry *attachment);
bool stream_parse_reading(struct cursor contents, struct stream_reading *reading);

// Gives a block's samples one by one. Zeroed at first, it can be used for block after block.
struct sample_reader {
    uint32_t thread;
    struct stream_sample sample;
    size_t kept_frame_count;     // of the sample before it in the block
    struct byte_span fixed_part; // the sample's bytes before its frames
    bool is_damaged;             // the block
    struct cursor bytes;
    VECTOR(struct stack_frame) frames;
};

void sample_reader_begin(struct sample_reader *samples, struct cursor contents);
bool sample_reader_next(struct sample_reader *samples);
void sample_reader_deinit(struct sample_reader *samples);

// Turns a sample, but for its frames, into the next one of its block. False if that is damaged.
bool stream_read_fixed_part(struct cursor *bytes, struct stream_sample *sample);
