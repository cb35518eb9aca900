// A long stream is packed once it is finished: after the header, each 4 MB of the rest becomes its
// 32-bit size and a zstd frame. Positions stay those of the plain stream.
#pragma once

#include "base/vector.h"
#include "stream/format.h"

// Writes a packed copy beside the stream. Where that cannot be done, it leaves nothing.
bool stream_pack_aside(int fd, struct stream_header header, const char *path);
void stream_replace_by_packed(const char *path);

// The piece that was unpacked last. Zeroed, it is ready.
struct stream_unpacker {
    VECTOR(uint8_t) plain;
    uint64_t piece_plus_one;
    uint64_t piece_offset; // in the file
    bool met_damage;       // that piece reads as zeros
};

void stream_unpacker_deinit(struct stream_unpacker *unpacker);
// As pread() on the plain stream.
size_t stream_unpack(struct stream_unpacker *unpacker, int fd, uint8_t *out, size_t size,
                     uint64_t position);
// How much of the plain stream the whole pieces of a file that was cut short stand for.
uint64_t stream_packed_reach(int fd, uint64_t file_bytes);
