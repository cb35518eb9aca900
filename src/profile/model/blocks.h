// Series of records in compressed blocks, and the place where a profile's blocks are kept.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

enum { BLOCK_PLAIN_BYTES = 64 * 1024 };

// One zstd frame with a checksum.
struct block {
    uint8_t *bytes; // NULL if it is in the spill file
    uint64_t spill_offset;
    size_t size;
};

// Zeroed, it is empty.
struct series {
    VECTOR(struct block) blocks;
    VECTOR(uint8_t) open; // records that are in no block yet
    // In a profile that was opened from a database: the rows of its blocks.
    int64_t first_stored;
    int64_t stored_count;
};

// Blocks stay in memory up to a budget; the rest go to a file without a name. Zeroed, it is ready.
struct block_store {
    struct ZSTD_CCtx_s *compressor;
    struct text scratch;
    size_t memory_bytes;
    char *spill_folder; // NULL: never spill
    size_t budget_bytes;
    FILE *spill;
    uint64_t spill_bytes;
};

// For an import, which keeps a few megabytes in memory and the rest in $TMPDIR.
void block_store_spill_to_tmpdir(struct block_store *store);
void block_store_deinit(struct block_store *store);
void series_deinit(struct block_store *store, struct series *series);

// Compresses the open records, if any, into a block.
void series_seal(struct block_store *store, struct series *series);
// The same, for a series that gets no more records.
void series_close(struct block_store *store, struct series *series);

// Replaces the text with the compressed bytes.
MUST_CHECK struct error *block_read(const struct block_store *store, const struct block *block,
                                    struct text *compressed);
// Replaces the text with the records. False if the block is damaged.
bool block_expand(const struct text *compressed, struct text *plain);
