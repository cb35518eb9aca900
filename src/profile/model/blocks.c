#include "profile/model/blocks.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <zstd.h>

enum { COMPRESSION_LEVEL = 1, IMPORT_BUDGET_BYTES = 2 << 20 };

void block_store_spill_to_tmpdir(struct block_store *store) {
    store->spill_folder = string_copy(getenv("TMPDIR") ?: "/tmp");
    store->budget_bytes = IMPORT_BUDGET_BYTES;
}

void block_store_deinit(struct block_store *store) {
    ZSTD_freeCCtx(store->compressor);
    text_deinit(&store->scratch);
    free(store->spill_folder);
    if (store->spill)
        fclose(store->spill);
    *store = (struct block_store){0};
}

void series_deinit(struct block_store *store, struct series *series) {
    vector_for_each (block, &series->blocks) {
        store->memory_bytes -= block->bytes ? block->size : 0;
        free(block->bytes);
    }
    vector_deinit(&series->blocks);
    vector_deinit(&series->open);
}

static FILE *open_spill_file(const char *folder) {
    SCOPED_FREE char *path = path_join(folder, ".auger-spill-XXXXXX");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    unlink(path);
    return fdopen(fd, "r+");
}

// Where the file cannot be made or the disk is full, blocks stay in memory.
static bool spill(struct block_store *store, const void *bytes, struct block *block) {
    if (!store->spill_folder || store->memory_bytes < store->budget_bytes)
        return false;
    if (!store->spill)
        store->spill = open_spill_file(store->spill_folder);
    if (!store->spill || !write_fully(fileno(store->spill), bytes, block->size)) {
        free(TAKE(store->spill_folder));
        return false;
    }
    block->spill_offset = store->spill_bytes;
    store->spill_bytes += block->size;
    return true;
}

static size_t compress(struct block_store *store, const uint8_t *plain, size_t size) {
    if (!store->compressor && (store->compressor = ZSTD_createCCtx())) {
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_checksumFlag, 1);
    }
    size_t room = ZSTD_compressBound(size);
    char *out = text_reserve(&store->scratch, room);
    size_t result =
        store->compressor ? ZSTD_compress2(store->compressor, out, room, plain, size) : 0;
    // With this much room only a lack of memory fails, which ends the command as in memory.h.
    if (!result || ZSTD_isError(result)) {
        print_warning("out of memory: run this on a machine with more");
        exit(EXIT_STATUS_FAILURE);
    }
    return result;
}

void series_seal(struct block_store *store, struct series *series) {
    if (!series->open.count)
        return;
    struct block block = {.size = compress(store, series->open.items, series->open.count)};
    if (!spill(store, store->scratch.bytes, &block)) {
        block.bytes = reallocate_array(NULL, block.size, 1);
        memcpy(block.bytes, store->scratch.bytes, block.size);
        store->memory_bytes += block.size;
    }
    vector_push(&series->blocks, block);
    series->open.count = 0;
}

void series_close(struct block_store *store, struct series *series) {
    series_seal(store, series);
    vector_deinit(&series->open);
}

struct error *block_read(const struct block_store *store, const struct block *block,
                         struct text *compressed) {
    text_truncate(compressed, 0);
    if (block->bytes) {
        text_append_bytes(compressed, block->bytes, block->size);
        return NULL;
    }
    char *out = text_reserve(compressed, block->size);
    if (pread(fileno(store->spill), out, block->size, block->spill_offset) != (ssize_t)block->size)
        return error_create("cannot read a temporary file back (%s): check the disk and try again",
                            strerror(errno));
    text_truncate(compressed, block->size);
    return NULL;
}

bool block_expand(const struct text *compressed, struct text *plain) {
    text_truncate(plain, 0);
    size_t size = ZSTD_decompress(text_reserve(plain, BLOCK_PLAIN_BYTES), BLOCK_PLAIN_BYTES,
                                  compressed->bytes, compressed->length);
    if (ZSTD_isError(size))
        return false;
    text_truncate(plain, size);
    return true;
}
