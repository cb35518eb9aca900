#include "stream/packing.h"

#include "base/file.h"

#include <fcntl.h>
#include <zstd.h>

enum {
    PIECE_BYTES = 4 << 20,
    PIECE_BITS = 22,           // stacks recur from far back
    SHORT_RUN_BYTES = 1 << 20, // there the user waits, and a few kilobytes do not matter
    FIRST_OFFSET = sizeof(struct stream_header),
};

DEFINE_SCOPED_POINTER(ZSTD_CCtx, ZSTD_freeCCtx)

static bool write_pieces(int from, int to, struct stream_header header) {
    SCOPED_POINTER(ZSTD_freeCCtx) ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor || lseek(to, FIRST_OFFSET, SEEK_SET) < 0)
        return false;
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_windowLog, PIECE_BITS);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    if (header.used_bytes < SHORT_RUN_BYTES)
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    size_t piece_bytes = MIN(header.used_bytes, PIECE_BYTES),
           room = ZSTD_compressBound(piece_bytes);
    SCOPED_FREE uint8_t *plain = reallocate_array(NULL, piece_bytes, 1),
                        *packed = reallocate_array(NULL, room, 1);
    for (uint64_t position = FIRST_OFFSET; position < header.used_bytes; position += PIECE_BYTES) {
        size_t size = MIN(header.used_bytes - position, PIECE_BYTES);
        if (pread(from, plain, size, (off_t)position) != (ssize_t)size)
            return false;
        size = ZSTD_compress2(compressor, packed, room, plain, size);
        if (ZSTD_isError(size) || !write_fully(to, &(uint32_t){size}, sizeof(uint32_t)) ||
            !write_fully(to, packed, size))
            return false;
    }
    header.packed_bytes = lseek(to, 0, SEEK_CUR);
    return pwrite(to, &header, sizeof header, 0) == sizeof header;
}

static char *draft_path(const char *path) {
    return string_format("%s.tmp", path);
}

bool stream_pack_aside(int fd, struct stream_header header, const char *path) {
    SCOPED_FREE char *draft = draft_path(path);
    int to = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (to < 0)
        return false;
    bool is_whole = write_pieces(fd, to, header);
    if (close(to) == 0 && is_whole)
        return true;
    unlink(draft);
    return false;
}

void stream_replace_by_packed(const char *path) {
    SCOPED_FREE char *draft = draft_path(path);
    if (rename(draft, path) != 0)
        unlink(draft);
}

void stream_unpacker_deinit(struct stream_unpacker *unpacker) {
    vector_deinit(&unpacker->plain);
}

// 0 past the file's end.
static uint32_t size_of_piece_at(int fd, uint64_t offset) {
    uint32_t size;
    return pread(fd, &size, sizeof size, (off_t)offset) == sizeof size ? size : 0;
}

static void load_piece(struct stream_unpacker *unpacker, int fd, uint64_t piece) {
    if (!unpacker->piece_plus_one || unpacker->piece_plus_one > piece + 1) {
        unpacker->piece_plus_one = 1;
        unpacker->piece_offset = FIRST_OFFSET;
    }
    for (; unpacker->piece_plus_one <= piece; unpacker->piece_plus_one++)
        unpacker->piece_offset += sizeof(uint32_t) + size_of_piece_at(fd, unpacker->piece_offset);
    size_t size =
        MIN(size_of_piece_at(fd, unpacker->piece_offset), ZSTD_compressBound(PIECE_BYTES));
    SCOPED_FREE uint8_t *packed = NEW_ARRAY(uint8_t, size);
    ssize_t got = pread(fd, packed, size, (off_t)(unpacker->piece_offset + sizeof(uint32_t)));
    vector_reserve(&unpacker->plain, PIECE_BYTES);
    size = got > 0 ? ZSTD_decompress(unpacker->plain.items, PIECE_BYTES, packed, got) : 0;
    unpacker->plain.count = size;
    if (ZSTD_isError(size)) {
        memset(unpacker->plain.items, 0, unpacker->plain.count = PIECE_BYTES);
        unpacker->met_damage = true;
    }
}

size_t stream_unpack(struct stream_unpacker *unpacker, int fd, uint8_t *out, size_t size,
                     uint64_t position) {
    size_t done = 0;
    while (done < size) {
        uint64_t piece = (position + done - FIRST_OFFSET) / PIECE_BYTES,
                 offset = (position + done - FIRST_OFFSET) % PIECE_BYTES;
        if (unpacker->piece_plus_one != piece + 1)
            load_piece(unpacker, fd, piece);
        if (offset >= unpacker->plain.count)
            break;
        size_t part = MIN(size - done, unpacker->plain.count - offset);
        memcpy(out + done, unpacker->plain.items + offset, part);
        done += part;
    }
    return done;
}

uint64_t stream_packed_reach(int fd, uint64_t file_bytes) {
    uint64_t reach = FIRST_OFFSET, offset = FIRST_OFFSET;
    for (uint32_t size; (size = size_of_piece_at(fd, offset)); reach += PIECE_BYTES)
        if ((offset += sizeof size + size) > file_bytes)
            break;
    return reach;
}
