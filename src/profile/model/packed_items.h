// Lists of small structs that may be too long for memory, as a series of compressed blocks.
#pragma once

#include "profile/model/blocks.h"

enum { ITEMS_PER_BLOCK = 1024, MAX_ITEM_BYTES = 48 };

// An item is a whole number of 64-bit words.
void series_pack_items(struct block_store *store, struct series *series, const void *items,
                       size_t count, size_t item_bytes);
// `items` has room for ITEMS_PER_BLOCK.
MUST_CHECK struct error *series_unpack_items(const struct block_store *store,
                                             const struct block *block, size_t item_bytes,
                                             void *items, size_t *count);
