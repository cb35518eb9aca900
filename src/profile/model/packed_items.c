// Each word is kept as its difference from the same word of the item before.
#include "profile/model/packed_items.h"

#include "profile/model/records.h"

enum { WORD_BYTES = sizeof(uint64_t), MAX_ITEM_WORDS = MAX_ITEM_BYTES / WORD_BYTES };

void series_pack_items(struct block_store *store, struct series *series, const void *items,
                       size_t count, size_t item_bytes) {
    for (size_t first = 0; first < count; first += ITEMS_PER_BLOCK) {
        vector_reserve(&series->open, BLOCK_PLAIN_BYTES);
        uint8_t *out = series->open.items;
        uint64_t last[MAX_ITEM_WORDS] = {0}, words[MAX_ITEM_WORDS];
        for (size_t i = first; i < MIN(first + ITEMS_PER_BLOCK, count); i++) {
            memcpy(words, (const char *)items + i * item_bytes, item_bytes);
            for (size_t word = 0; word < item_bytes / WORD_BYTES; word++) {
                out = put_zigzag(out, wrapped_difference(words[word], last[word]));
                last[word] = words[word];
            }
        }
        series->open.count = out - series->open.items;
        series_seal(store, series);
    }
    series_close(store, series);
}

struct error *series_unpack_items(const struct block_store *store, const struct block *block,
                                  size_t item_bytes, void *items, size_t *count) {
    SCOPED_TEXT compressed = {0};
    SCOPED_TEXT plain = {0};
    TRY(block_read(store, block, &compressed));
    if (!block_expand(&compressed, &plain))
        return error_create("a temporary file is damaged: check the disk and try again");
    struct cursor records = cursor_over(plain.bytes, plain.length);
    uint64_t words[MAX_ITEM_WORDS] = {0};
    for (*count = 0; cursor_left(&records) && *count < ITEMS_PER_BLOCK; ++*count) {
        for (size_t word = 0; word < item_bytes / WORD_BYTES; word++)
            words[word] += (uint64_t)cursor_zigzag(&records);
        memcpy((char *)items + *count * item_bytes, words, item_bytes);
    }
    return NULL;
}
